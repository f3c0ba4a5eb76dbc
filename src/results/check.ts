import { distinct } from "../base/lists.js";
import { unseenAgents } from "../base/warning.js";
import { isSameType } from "../config/policy.js";
import { findLatest, findProject } from "../logs/find/targets.js";
import { entriesFor, FindingList, findingsOf } from "../verdict/findings.js";
import type { Cause, Verdict } from "../verdict/names.js";
import type { Finding } from "../verdict/schema.js";
import type { Run } from "../verdict/session-record.js";
import { subagentRuns } from "../verdict/session-record.js";
import type { BudgetResult } from "./budgets.js";
import { measureBudgets } from "./budgets.js";
import type { Basis } from "./schema.js";
import type { PeriodOptions } from "./scope.js";
import { loadTargets, Scope } from "./scope.js";
import { addUnpriced, basisOf } from "./totals.js";

export interface CheckOptions extends PeriodOptions {
  /** Verdicts and causes that pass. */
  allow?: readonly (Verdict | Cause)[];
  /** Model verdicts that fail, beside `mismatch` and `overridden`. */
  failOn?: readonly Verdict[];
  /** Agent types of which at least one must have run. */
  requiredTypes?: readonly string[];
}

export interface CheckResult extends Basis {
  kind: "check";
  /** `inconclusive`: agents ran, and not one could be judged. */
  outcome: "passed" | "failed" | "inconclusive";
  sessions: number;
  /** Subagents that could be judged, and that could not. */
  checked: number;
  unchecked: number;
  findings: (Finding & { fails: boolean })[];
  budgets: BudgetResult[];
  missingTypes: string[];
  typesThatRan: string[];
}

/** A gate: whether everything that was named applied, and every budget held. A period takes in all of the project's sessions. */
export async function check(targets: readonly string[] = [], options: CheckOptions = {}): Promise<CheckResult> {
  const { allow = [], failOn = [], requiredTypes = [] } = options;
  const scope = new Scope({ since: options.since, until: options.until });
  const loaded = await loadTargets(targets, options, scope.isBounded ? findProject : findLatest);
  const { prices } = loaded;
  const [wrong, others, types, unpriced] = [
    new FindingList(),
    new FindingList(),
    new Set<string | null>(),
    new Set<string>(),
  ];
  const budgets: BudgetResult[] = [];
  const isFailing = ({ verdict, cause }: Pick<Finding, "verdict" | "cause">): boolean =>
    (verdict !== "unknown" || failOn.includes(verdict)) && !allow.some((name) => name === verdict || name === cause);
  // An expectation judges an agent that has no verdict, unless the lack of one fails the check.
  const isUnjudged = ({ judged, policy }: Run): boolean =>
    judged?.model.check.verdict === "unknown" && (!policy || isFailing(judged.model.check));
  let [sessions, agents, checked] = [0, 0, 0];
  for (const session of loaded.sessions) {
    const inScope = scope.runsOf(session);
    if (inScope.length === 0) continue;
    const runs = subagentRuns(inScope);
    const unjudged = runs.filter(isUnjudged);
    wrong.add(findingsOf(runs, prices));
    others.add([
      ...(failOn.includes("default") ? entriesFor("default", runs) : []),
      ...entriesFor("unknown", unjudged),
    ]);
    budgets.push(...measureBudgets(session, session.policy, prices));
    addUnpriced(unpriced, runs, prices);
    for (const { log } of runs) types.add(log.type);
    sessions++;
    agents += runs.length;
    checked += runs.length - unjudged.length;
  }

  const fails = (finding: Finding): boolean => finding.subject === "policy" || isFailing(finding);
  const findings = [...wrong.merged(), ...others.merged()].map((finding) => ({ ...finding, fails: fails(finding) }));
  const missingTypes = requiredTypes.filter((type) => ![...types].some((ran) => isSameType(ran, type)));
  const warnings = scope.warningsWith(loaded);
  const unseen = unseenAgents({ warnings });
  // Whole sessions, or what they were to be held against, may lie in what could not be opened.
  const isBlind = warnings.some(({ kind }) =>
    ["unreadable-folder", "unreadable-saved", "unreadable-policy"].includes(kind),
  );
  const failed =
    ((unseen > 0 || isBlind) && failOn.includes("unknown")) ||
    findings.some((finding) => finding.fails) ||
    budgets.some(({ status }) => status !== "within") ||
    missingTypes.length > 0;
  return {
    kind: "check",
    ...basisOf(prices, unpriced, warnings),
    outcome: failed ? "failed" : isBlind || (agents + unseen > 0 && checked === 0) ? "inconclusive" : "passed",
    sessions,
    checked,
    unchecked: agents + unseen - checked,
    findings,
    budgets,
    missingTypes,
    typesThatRan: distinct(types),
  };
}
