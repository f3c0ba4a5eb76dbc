import { isAbsolute } from "node:path";
import type { PriceOverrides } from "../aggregator/prices.js";
import { messageOf } from "../base/errors.js";
import { realPathOf } from "../base/files.js";
import { memoize, smallest } from "../base/lists.js";
import type { Budgets, Expectations, PolicyAndPrices } from "../model/policy.js";
import { BUDGETS, doubtsIn, doubtWarning, expectationsOf, layOver } from "../model/policy.js";
import type { Warning } from "../model/verdict-schema.js";
import { warning } from "../model/warning.js";
import { guardedConfigPathOf, readUserConfig } from "../verdict/config/policy-file.js";
import type { LoadOptions } from "./options.js";

/** All that holds for one session. Of each budget it is the lowest. */
export interface SessionPolicy extends Budgets {
  /** Each has to be met: its own project's, and those that were given. */
  policies: { file: string | null; expectations: Expectations }[];
  prices?: PriceOverrides;
}

/** Finds the rules that hold for a session, by the folder that it ran in. */
export class ProjectPolicies {
  /** About the rules that have been asked for. */
  readonly warnings: Warning[] = [];
  readonly #options: LoadOptions;

  readonly #pathFor = memoize((cwd: string | undefined) => {
    const { overProjectRules, configPath } = this.#options;
    const path = overProjectRules && cwd && isAbsolute(cwd) ? guardedConfigPathOf(cwd) : undefined;
    return path && configPath && realPathOf(path) === realPathOf(configPath) ? undefined : path;
  });

  readonly #rulesAt = memoize((path: string | undefined): SessionPolicy => {
    const own = path === undefined ? undefined : this.#read(path);
    const given = { file: this.#options.configPath ?? null, rules: this.#options as PolicyAndPrices };
    // Flags alone are no second policy: they lie over the project's.
    const held = own ? [{ file: path ?? null, rules: own }, ...(given.file ? [given] : [])] : [given];
    const lowest = (budget: keyof Budgets): number | undefined =>
      smallest(held.map(({ rules }) => rules[budget])) ?? undefined;
    for (const { file, rules } of held) this.#warnOfDoubts(rules, file);
    return {
      policies: held.map(({ file, rules }) => ({ file, expectations: expectationsOf(rules) })),
      prices: layOver(given.rules, own ?? {}).prices,
      ...Object.fromEntries(BUDGETS.map((budget) => [budget, lowest(budget)])),
    };
  });

  constructor(options: LoadOptions) {
    this.#options = options;
  }

  #read(path: string): PolicyAndPrices | undefined {
    try {
      return layOver(readUserConfig(path), this.#options.overProjectRules ?? {});
    } catch (error) {
      // One project's slip must not stop the sum of all the others.
      this.warnings.push(warning("unreadable-policy", path, messageOf(error).split("\n").at(-1)?.trim()));
      return undefined;
    }
  }

  #warnOfDoubts(rules: PolicyAndPrices, file: string | null): void {
    const isNew = ({ detail }: Warning): boolean => !this.warnings.some((each) => each.detail === detail);
    const doubts = doubtsIn(rules).map((doubt) => doubtWarning(doubt, file));
    this.warnings.push(...doubts.filter(isNew));
  }

  /** Someone else's session is held against the rules that were given. */
  of({ cwd, isForeign }: { cwd?: string; isForeign?: boolean }): SessionPolicy {
    return this.#rulesAt(this.#pathFor(isForeign ? undefined : cwd));
  }
}
