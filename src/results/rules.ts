import { messageOf } from "../base/errors.js";
import { memoize } from "../base/lists.js";
import { warning } from "../base/warning.js";
import type { Warning } from "../base/warning-schema.js";
import { doubtWarnings } from "../config/doubts.js";
import type { Expectations, Policy } from "../config/policy.js";
import { expectationsOf } from "../config/policy.js";
import type { PriceOverrides } from "../spend/price-list.js";

/** What flags and a `subcost.config.json` say. */
export interface Rules extends Policy {
  prices?: PriceOverrides;
}

/** Finds and reads the config of the project that a session ran in. */
export interface ProjectRules {
  pathFor(workingFolder: string): string | undefined;
  read(path: string): Rules;
}

export interface SessionRules {
  /** One total has one price list, so a project's prices apply only when all the sessions share its config. */
  prices?: PriceOverrides;
  of(workingFolder: string | undefined): { policy: Policy; expectations: Expectations };
}

export function sessionRules(
  given: Rules & { projectRules?: ProjectRules },
  workingFolders: readonly string[],
  warnings: Warning[],
): SessionRules {
  const { projectRules } = given;
  const paths = new Map(workingFolders.map((folder) => [folder, projectRules?.pathFor(folder)]));
  const [only, ...others] = new Set(paths.values());
  const shared = only && others.length === 0 ? projectRules?.read(only) : undefined;
  const rulesAt = memoize((path: string | undefined) => {
    let policy = shared ?? given;
    try {
      if (path && !shared) policy = projectRules?.read(path) ?? given;
    } catch (error) {
      // One project's slip must not stop the sum of all the others.
      warnings.push(warning("unreadable-policy", path ?? null, messageOf(error).split("\n").at(-1)?.trim()));
    }
    warnings.push(...doubtWarnings(policy, path));
    return { policy, expectations: expectationsOf(policy) };
  });
  return { prices: (shared ?? given).prices, of: (folder) => rulesAt(paths.get(folder ?? "")) };
}
