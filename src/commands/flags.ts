import { type Command, InvalidArgumentError, Option } from "commander";
import { reasonOf } from "../base/errors.js";
import { distinct } from "../base/lists.js";
import { SORT_KEYS } from "../results/ranking.js";
import type { FlagSpec } from "./policy-flags.js";
import { amount, oneOf, onlyOne, pathOf } from "./policy-flags.js";

export const FORMATS = ["table", "json", "markdown", "csv", "html"] as const;
export type Format = (typeof FORMATS)[number];

export interface OutputFlags {
  format?: Format;
  json?: boolean;
  output?: string;
  all?: boolean;
  redact?: boolean;
}

/** Lets commander say which flag was refused. */
export function argumentOf<Value>(
  parse: (text: string, earlier: never) => Value,
): (text: string, earlier: Value) => Value {
  return (text, earlier) => {
    try {
      return parse(text, earlier as never);
    } catch (error) {
      throw new InvalidArgumentError(reasonOf(error));
    }
  };
}

export function withFlags(command: Command, specs: readonly FlagSpec[]): Command {
  for (const { usage, description, parse } of specs) {
    const option = new Option(usage, description);
    command.addOption(parse ? option.argParser(argumentOf(parse)) : option);
  }
  return command;
}

/** `--in`, which can be given several times. */
export function inFlag(description: string): FlagSpec {
  return { usage: "--in <target>", description, parse: (text, earlier: string[] = []) => [...earlier, pathOf(text)] };
}
export function withExamples(command: Command, ...examples: string[]): Command {
  return command.addHelpText("after", `\nExamples:\n${examples.map((example) => `  ${example}`).join("\n")}`);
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
