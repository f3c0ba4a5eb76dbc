import { resolve } from "node:path";
import { parseArgs } from "node:util";
import type { LoadOptions } from "../audit/options.js";
import { environmentOf } from "../base/environment.js";
import { reasonOf, SubcostError } from "../base/errors.js";
import { nearestOf } from "../base/spelling.js";
import { isReadable, readExpectation } from "../model/expectation.js";
import { ENFORCE_MODES, type Policy, type PolicyAndPrices } from "../model/policy.js";
import { readPriceFile, readUserConfig } from "../verdict/config/policy-file.js";

/** The flags that a hook shares with the other commands, in no parser's terms: a hook has no time to load one. */
export interface CommonFlags extends Omit<Policy, "expect"> {
  project?: string;
  configDir?: string;
  prices?: string;
  trustConfig?: boolean;
  cache?: boolean;
  expect?: [type: string, models: string][];
}

export interface FlagSpec {
  /** As the help shows it. */
  usage: string;
  description: string;
  conflicts?: string[];
  /** Throws a `SubcostError` for a value that will not do. */
  parse?(text: string, earlier: never): unknown;
}

export function amount(pattern: RegExp, example: string): (text: string) => number {
  return (text) => {
    const digits = pattern.exec(text)?.[1];
    if (digits === undefined) throw new SubcostError(`Give a number such as ${example}.`);
    return Number(digits);
  };
}

export function oneOf<Name extends string>(names: readonly Name[]): (text: string) => Name {
  return (typed) => {
    const name = names.find((each) => each === typed.trim());
    if (name) return name;
    const near = nearestOf(typed, names);
    throw new SubcostError(`${near ? `Did you mean ${near}? ` : ""}The choices are ${names.join(", ")}.`);
  };
}

/** A shell leaves `~` as it is in `--to=~/team`, and an unset variable leaves nothing. */
export function pathOf(text: string): string {
  if (!text.trim()) throw new SubcostError("It is empty. Give a path.");
  return text.replace(/^~(?=$|[\\/])/, () => environmentOf().homeFolder);
}

/** For a flag whose second use would look like "this one too". */
export function onlyOne(text: string, earlier?: string): string {
  if (earlier !== undefined && earlier !== text) throw new SubcostError(`It takes one value, and has "${earlier}".`);
  return text;
}

function addExpectation(text: string, earlier: CommonFlags["expect"] = []): CommonFlags["expect"] {
  const [, type, models] = /^\s*([^=]*[^=\s])\s*=(.*\S.*)$/.exec(text) ?? [];
  if (!type || !models) throw new SubcostError("Write it as type=model, such as Explore=haiku.");
  const odd = readExpectation(models).find((name) => !isReadable(name));
  if (odd !== undefined)
    throw new SubcostError(`"${odd}" cannot be a model's name. Write it as haiku,sonnet or !opus.`);
  return [...earlier, [type, models.trim()]];
}

const dollars = amount(/^\$?(\d+\.?\d*|\.\d+)$/, "2.50");

export const CONFIG_FLAGS: FlagSpec[] = [
  { usage: "--project <dir>", description: "the project's folder, in place of the one in the logs", parse: pathOf },
  { usage: "--config-dir <dir>", description: "Claude Code's config folder, in place of ~/.claude", parse: pathOf },
  { usage: "--prices <file>", description: "add or replace prices, or multiply them", parse: pathOf },
  { usage: "--no-cache", description: "read every log anew, and leave the cache alone" },
];

export const TRUST_FLAG: FlagSpec = {
  usage: "--trust-config",
  description: "take the files on disk as the ones the run used, though they are newer",
};

export const EXPECT_FLAG: FlagSpec = {
  usage: "--expect <type=models>",
  description: "the models that a type may run on, or !opus for any but that; * for every other type (repeatable)",
  parse: addExpectation,
};

export const VERDICT_FLAGS: FlagSpec[] = [...CONFIG_FLAGS, TRUST_FLAG, EXPECT_FLAG];

export const BUDGET_FLAGS: FlagSpec[] = [
  { usage: "--max-cost <usd>", description: "most that a session's subagents may cost", parse: dollars },
  { usage: "--max-agent-cost <usd>", description: "most that one subagent may cost", parse: dollars },
  { usage: "--max-agents <n>", description: "most subagents in a session", parse: amount(/^(\d{1,15})$/, "10") },
  {
    usage: "--max-startup-tokens <n>",
    description: "largest first prompt of any subagent",
    parse: amount(/^(\d{1,15})$/, "30000"),
  },
];

/** What only the guard holds. */
export const GUARD_FLAGS: FlagSpec[] = [
  {
    usage: "--max-limit-percent <n>",
    description: "stop subagents once a window of your subscription is this full",
    parse: amount(/^(100|\d\d?(?:\.\d+)?)%?$/, "80, up to 100"),
  },
  { usage: "--enforce <mode>", description: "warn (the default), deny or fix", parse: oneOf(ENFORCE_MODES) },
];

export const HOOK_FLAGS: FlagSpec[] = [...VERDICT_FLAGS, ...BUDGET_FLAGS, ...GUARD_FLAGS];

/** Reads a hook's or the status line's flags. */
export function parseFlags(args: readonly string[], specs: readonly FlagSpec[]): CommonFlags {
  const specsByFlag = new Map(specs.map((spec) => [spec.usage.split(" ")[0], spec]));
  const takesValue = ({ usage }: FlagSpec): boolean => usage.includes("<");
  const options = Object.fromEntries(
    Array.from(specsByFlag, ([flag, spec]) => [flag?.slice(2), { type: takesValue(spec) ? "string" : "boolean" }]),
  );
  const flags: Record<string, unknown> = {};
  for (const token of parseArgs({ args: [...args], options, strict: false, tokens: true }).tokens) {
    const flag = token.kind === "option" ? token.rawName : (args[token.index] ?? "");
    const spec = specsByFlag.get(flag);
    if (!spec || token.kind !== "option") throw new SubcostError(`There is no flag ${flag}.`);
    if (takesValue(spec) !== (token.value !== undefined)) {
      throw new SubcostError(`${flag} ${takesValue(spec) ? "needs a" : "takes no"} value.`);
    }
    const key = flag.replace(/^--(no-)?/, "").replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());
    const value = token.value ?? !flag.startsWith("--no-");
    try {
      flags[key] = spec.parse && typeof value === "string" ? spec.parse(value, flags[key] as never) : value;
    } catch (error) {
      throw new SubcostError(`${flag} ${value}: ${reasonOf(error)}`);
    }
  }
  return flags;
}

export function rulesIn({ expect = [], prices, ...flags }: CommonFlags): PolicyAndPrices {
  const { maxCost, maxAgentCost, maxAgents, maxStartupTokens, maxLimitPercent, enforce } = flags;
  return {
    expect: Object.fromEntries(expect),
    prices: prices === undefined ? undefined : readPriceFile(resolve(prices)),
    maxCost,
    maxAgentCost,
    maxAgents,
    maxStartupTokens,
    maxLimitPercent,
    enforce,
  };
}

/** Those of a `subcost.config.json`, for the flags to be laid over. */
export function rulesAt(configPath: string | undefined): PolicyAndPrices {
  return configPath ? readUserConfig(configPath) : {};
}

export function placesFrom({ project, configDir, trustConfig, cache = true }: CommonFlags): LoadOptions {
  return { project, configDir, trustConfig, cache };
}
