import { outsideOwnWorktree } from "../base/ids.js";
import { distinct } from "../base/lists.js";
import { isNearMiss } from "../base/near-miss.js";
import { type Doubt, doubtsAbout, type Expectation, readExpectation } from "./expectation.js";
import { plainName } from "./model-names.js";
import type { UserConfig } from "./policy-schema.js";
import type { GuardAction, Warning } from "./verdict-schema.js";
import { warning } from "./warning.js";

export const CONFIG_FILE_NAME = "subcost.config.json";
export const ENFORCE_MODES = ["warn", "deny", "fix"] as const;
export const EVERY_OTHER_TYPE = "*";

/** What the user asks of subagents, in flags or in `subcost.config.json`. */
export type Policy = Omit<UserConfig, "$schema" | "version" | "prices" | "expect"> & {
  /** The models that each agent type may run on, as a list or with commas, or `!opus` for any but that. `*` is every other type. */
  expect?: Record<string, string | readonly string[]>;
};

/** Limits on one session's subagents. */
export const BUDGETS = ["maxCost", "maxAgentCost", "maxAgents", "maxStartupTokens"] as const;
export type Budgets = Pick<Policy, (typeof BUDGETS)[number]>;

/**
 * Where the guard begins to look for its policy, in order. Claude can change folder or make a worktree, whose copy of
 * the file is that of the last commit, and the project's policy holds all the same.
 */
export function policyFoldersOf(projectFolder: string, workingFolder = projectFolder): string[] {
  return distinct([outsideOwnWorktree(projectFolder), projectFolder, workingFolder]);
}

/** From a worktree, its main checkout comes before the folders above both, such as the home folder. */
export function policySearchOrder(upwards: readonly string[], fromMainCheckout: readonly string[]): string[] {
  return [...upwards.filter((folder) => !fromMainCheckout.includes(folder)), ...fromMainCheckout];
}

/** By agent type. */
export type Expectations = ReadonlyMap<string, Expectation>;

export function expectationsOf({ expect = {} }: Policy): Expectations {
  return new Map(Object.entries(expect).map(([type, expectation]) => [type, readExpectation(expectation)]));
}

/** A model that the user has given a price is known, whatever its name looks like. */
export function doubtsIn(
  { expect = {}, prices }: Policy & { prices?: { models?: object } },
  knownTypes: readonly string[] = [],
): Doubt[] {
  const priced = Object.keys(prices?.models ?? {}).map(plainName);
  const doubts = Object.values(expect)
    .flatMap(doubtsAbout)
    .filter(({ written, meant }) => meant || !priced.includes(written.replace(/^!/, "")));
  return [
    ...new Map(doubts.map((doubt) => [doubt.written, doubt])).values(),
    ...typeSlipsIn(Object.keys(expect), knownTypes),
  ];
}

const looseKeyOf = (type: string): string => type.toLowerCase().replace(/[\s_-]+/g, "");

export function isSameType(type: string | null, written: string): boolean {
  return type !== null && looseKeyOf(type) === looseKeyOf(written);
}

/** As Claude Code finds a type: by its very name, or else whatever the letter case and the separators. */
export function typeMeant(written: string, types: readonly string[]): string | undefined {
  return types.includes(written) ? written : types.find((type) => isSameType(type, written));
}

/** Shorter names differ by a letter in any case. */
const SHORTEST_SLIP = 4;

/** The types in a policy that name no known one, and are one slip of typing from one that has no rule of its own. */
export function typeSlipsIn(written: readonly string[], knownTypes: readonly string[]): (Doubt & { meant: string })[] {
  const strangers = written.filter((type) => type.length >= SHORTEST_SLIP && !typeMeant(type, knownTypes));
  return strangers.flatMap((type) => {
    const meant = knownTypes.find((known) => isNearMiss(type, known) && !typeMeant(known, written));
    return meant ? [{ written: type, meant, isType: true }] : [];
  });
}

/** An agent of no known type may be one of the types that are named. */
export function expectedOf(type: string | null, expectations: Expectations): Expectation | undefined {
  if (expectations.size === 0 || (type === null && expectations.size > 1)) return undefined;
  return expectations.get(typeMeant(type ?? EVERY_OTHER_TYPE, [...expectations.keys()]) ?? EVERY_OTHER_TYPE);
}

/** The key under which a rule is written for a type of agent. */
export function keyOfRule(rule: GuardAction["rule"], type: string | null, { expect = {} }: Policy): string {
  return rule === "expect" ? (typeMeant(type ?? "", Object.keys(expect)) ?? EVERY_OTHER_TYPE) : rule;
}

/** What flags and a `subcost.config.json` say. */
export interface PolicyAndPrices extends Policy {
  prices?: UserConfig["prices"];
}

/** Each rule from `stronger` where it says something. */
export function layOver(weaker: PolicyAndPrices, stronger: PolicyAndPrices): PolicyAndPrices {
  const said = Object.entries(stronger).filter(([, value]) => value !== undefined);
  const isOverruled = (type: string): boolean => typeMeant(type, Object.keys(stronger.expect ?? {})) !== undefined;
  const kept = Object.entries(weaker.expect ?? {}).filter(([type]) => !isOverruled(type));
  return {
    ...weaker,
    ...Object.fromEntries(said),
    expect: { ...Object.fromEntries(kept), ...stronger.expect },
    prices: {
      multiplier: stronger.prices?.multiplier ?? weaker.prices?.multiplier,
      models: { ...weaker.prices?.models, ...stronger.prices?.models },
    },
  };
}

const ARROW = " → ";

/** A type's detail has the type that was meant too. */
export function doubtWarning({ written, meant, isType }: Doubt, file: string | null = null): Warning {
  return isType ? warning("doubtful-type", file, written + ARROW + meant) : warning("doubtful-name", file, written);
}

export function doubtsOfWarning({ kind, detail }: Warning): Doubt[] {
  if (kind === "doubtful-name") return doubtsAbout(detail ?? "");
  const [written = "", meant = null] = detail?.split(ARROW) ?? [];
  return kind === "doubtful-type" ? [{ written, meant, isType: true }] : [];
}
