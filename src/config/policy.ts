import { SubcostError } from "../base/errors.js";

export const ENFORCE_MODES = ["warn", "deny", "fix"] as const;
export const EVERY_OTHER_TYPE = "*";

/** Limits on one session's subagents. */
export interface Budgets {
  /** US dollars for all of them together. */
  maxCost?: number;
  /** US dollars for any one. */
  maxAgentCost?: number;
  maxAgents?: number;
  /** Tokens in any one's first prompt. */
  maxStartupTokens?: number;
}

/** What the user asks of subagents, in flags or in `subcost.config.json`. */
export interface Policy extends Budgets {
  /** The models that each agent type may run on, as a list or with commas; `*` stands for every other type. */
  expect?: Record<string, string | readonly string[]>;
  enforce?: (typeof ENFORCE_MODES)[number];
}

/** By agent type, in lower case, the preferred model first. */
export type Expectations = ReadonlyMap<string, readonly string[]>;

const MODEL_NAME = /^[a-z\d][\w.:/@+-]*(\[1m\])?$/;

export function modelsIn(expectation: string | readonly string[]): string[] {
  const names = [expectation].flat().flatMap((text) => text.split(",").map((name) => name.trim().toLowerCase()));
  const odd = names.length === 0 ? "" : names.find((name) => !MODEL_NAME.test(name));
  // People write a model as the tables show it.
  if (odd === undefined) return names.map((name) => name.replace(/^(?=(haiku|sonnet|opus|fable)-\d)/, "claude-"));
  throw new SubcostError(`"${odd}" cannot be a model's name. List the models that are allowed, such as haiku,sonnet.`);
}

export function expectationsOf({ expect = {} }: Policy): Expectations {
  return new Map(Object.entries(expect).map(([type, expectation]) => [type, modelsIn(expectation)]));
}

const looseKeyOf = (type: string): string => type.toLowerCase().replace(/[\s_-]+/g, "");

/** As Claude Code finds a type: by its very name, or else whatever the letter case and the separators. */
export function typeMeant(written: string, types: readonly string[]): string | undefined {
  return types.includes(written) ? written : types.find((type) => looseKeyOf(type) === looseKeyOf(written));
}

/** An agent of no known type may be one of the types that are named. */
export function expectedOf(type: string | null, expectations: Expectations): readonly string[] | undefined {
  if (expectations.size === 0 || (type === null && expectations.size > 1)) return undefined;
  return expectations.get(typeMeant(type ?? EVERY_OTHER_TYPE, [...expectations.keys()]) ?? EVERY_OTHER_TYPE);
}
