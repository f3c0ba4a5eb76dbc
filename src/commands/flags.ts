import { resolve } from "node:path";
import type { LoadOptions, Progress } from "../audit/options.js";
import { distinct } from "../base/lists.js";
import type { CommonFlags, FlagSpec } from "../guard/policy-flags.js";
import { amount, oneOf, onlyOne, pathOf, placesFrom, rulesAt, rulesIn } from "../guard/policy-flags.js";
import { layOver } from "../model/policy.js";
import { SORT_KEYS } from "../model/ranking.js";
import { whole } from "../table/units.js";
import { userConfigPathOf } from "../verdict/config/policy-file.js";

export const FORMATS = ["table", "json", "markdown", "csv", "html"] as const;
export type Format = (typeof FORMATS)[number];

export interface OutputFlags {
  format?: Format;
  json?: boolean;
  output?: string;
  all?: boolean;
  redact?: boolean;
  requests?: boolean;
}

/** A command's flags: those that all share, and those that are options of its value under the same name. */
export type FlagsOf<Options> = CommonFlags & OutputFlags & Omit<Options, keyof LoadOptions>;

export interface CommandSpec {
  name: string;
  summary: string;
  description: string;
  argument?: [usage: string, description: string];
  flags: readonly FlagSpec[];
  formats?: readonly Format[];
  examples: readonly string[];
  run?(...argumentsAndFlags: never[]): void | Promise<void>;
}

export const ALL_TARGETS: CommandSpec["argument"] = ["[target...]", "as for report"];
export const REQUESTS_FLAG: FlagSpec = {
  usage: "--requests",
  description: "one row per billed request, as CSV or JSON",
};

export function allFlag(description: string): FlagSpec {
  return { usage: "--all", description };
}

/** `--in`, which can be given several times. */
export function inFlag(description: string): FlagSpec {
  return { usage: "--in <target>", description, parse: (text, earlier: string[] = []) => [...earlier, pathOf(text)] };
}

/** Reads `a,b`, also over several uses of the flag. */
export function listOf<Name extends string>(names: readonly Name[]): (text: string, earlier?: Name[]) => Name[] {
  return (text, earlier = []) => distinct([...earlier, ...text.split(",").map(oneOf(names))]);
}

export const PERIOD_FLAGS: FlagSpec[] = [
  {
    usage: "--since <when>",
    description:
      "today, yesterday, a local date (2026-12-01), a month (2026-11), a time (2026-12-01T14:30) or a span (7d, 12h)",
  },
  { usage: "--until <when>", description: "the same; both ends are included" },
];

export const SOURCE_FLAG: FlagSpec = {
  usage: "--source <name>",
  description: "only the sessions that save --source gave this label",
  parse: onlyOne,
};

export const FILTER_FLAGS: FlagSpec[] = [
  { usage: "--type <name>", description: "only agents of this type; main is the main conversation", parse: onlyOne },
  { usage: "--model <name>", description: "only requests on this model or family", parse: onlyOne },
  { usage: "--branch <name>", description: "only requests on this git branch", parse: onlyOne },
  SOURCE_FLAG,
];

export const RANK_FLAGS: FlagSpec[] = [
  { usage: "--sort <key>", description: `order by ${SORT_KEYS.join(", ")}`, parse: oneOf(SORT_KEYS) },
  {
    usage: "--top <n>",
    description: "keep the first n, dearest unless sorted, and add up the rest",
    parse: amount(/^(0*[1-9]\d*)$/, "10"),
  },
];

/** The flags as options. Each session's own project is asked for its config too, unless `--project` stands in for that. */
export function optionsFrom<Flags extends CommonFlags>(flags: Flags): Omit<Flags, keyof LoadOptions> & LoadOptions {
  const nearest = userConfigPathOf(resolve(flags.project ?? "."));
  const [ofConfig, ofFlags] = [rulesAt(nearest), rulesIn(flags)];
  return {
    ...flags,
    ...placesFrom(flags),
    ...layOver(ofConfig, ofFlags),
    configPath: nearest,
    overProjectRules: flags.project ? undefined : ofFlags,
    onProgress: showProgress(),
  };
}

const PATIENCE_MS = 1000;
const CLEAR_LINE = "\r\u001b[K";

function showProgress(): Progress {
  let [isShown, shownAt] = [false, PATIENCE_MS];
  return (filesRead, files) => {
    const isDone = filesRead === files;
    if (isDone ? !isShown : performance.now() < shownAt || !process.stderr.isTTY) return;
    [isShown, shownAt] = [!isDone, performance.now() + 100];
    process.stderr.write(`${CLEAR_LINE}${isDone ? "" : `Reading logs: ${whole(filesRead)} of ${whole(files)} files`}`);
  };
}

/** Later Node versions have no such flag, and would print an error. */
const HAS_INTERRUPT_BUDGET = process.versions.node.startsWith("20.");

/** Tunes V8 for a run over many logs. A short run skips this, since loading `node:v8` takes a tenth of its time. */
export async function forLongRun<Options extends LoadOptions>(options: Options): Promise<Options> {
  const { setFlagsFromString } = await import("node:v8");
  // Left alone, it lets the heap grow to four times what is in use.
  setFlagsFromString("--heap-growing-percent=30");
  // Left alone, the optimizing compiler takes a third of the processor's time, mostly for inlining.
  setFlagsFromString("--max-inlined-bytecode-size-cumulative=200 --max-inlined-bytecode-size-absolute=600");
  const onProgress = (filesRead: number, files: number): void => {
    // While every core is reading, only the hottest code is worth compiling.
    if (HAS_INTERRUPT_BUDGET && filesRead === 0) setFlagsFromString("--interrupt-budget=1500000");
    options.onProgress?.(filesRead, files);
  };
  return { ...options, onProgress };
}
