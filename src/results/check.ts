import { distinct } from "../base/lists.js";
import { unseenAgents } from "../base/warning.js";
import { entriesFor, findingsOf } from "../verdict/findings.js";
import type { Cause, Verdict } from "../verdict/names.js";
import type { Finding } from "../verdict/schema.js";
import { subagentRuns } from "../verdict/session-record.js";
import { type BudgetResult, type Budgets, measureBudgets } from "./budgets.js";
import { audit, basisOf, type LoadOptions } from "./load.js";
import { findOrLatest } from "./report.js";
import type { Basis } from "./schema.js";

export interface CheckOptions extends LoadOptions, Budgets {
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
  /** Subagents that could be judged, and that could not. */
  checked: number;
  unchecked: number;
  findings: (Finding & { fails: boolean })[];
  budgets: BudgetResult[];
  missingTypes: string[];
  typesThatRan: string[];
}

/** A gate: whether everything that was named applied, and every budget held. */
export async function check(targets: readonly string[] = [], options: CheckOptions = {}): Promise<CheckResult> {
  const { allow = [], failOn = [], requiredTypes = [] } = options;
  const audited = await audit(findOrLatest(targets, options), "counts", options);
  const runs = subagentRuns(audited.runs);

  const fails = ({ subject, verdict, cause }: Finding): boolean =>
    subject === "policy" ||
    ((verdict !== "unknown" || failOn.includes(verdict)) && !allow.some((name) => name === verdict || name === cause));
  const findings = [
    ...findingsOf(runs, audited.prices),
    ...(failOn.includes("default") ? entriesFor("default", runs) : []),
    ...entriesFor("unknown", runs),
  ].map((finding) => ({ ...finding, fails: fails(finding) }));
  const budgets = audited.sessions.flatMap((session) => measureBudgets(session, options, audited.prices));
  const typesThatRan = distinct(runs.map((run) => run.log.type));
  const missingTypes = requiredTypes.filter((type) => !typesThatRan.includes(type));
  const checked = runs.filter((run) => run.judged?.model.check.verdict !== "unknown" || run.policy).length;

  const unseen = unseenAgents(audited);
  const failed =
    (unseen > 0 && failOn.includes("unknown")) ||
    findings.some((finding) => finding.fails) ||
    budgets.some(({ status }) => status !== "within") ||
    missingTypes.length > 0;
  return {
    kind: "check",
    ...basisOf(audited, runs),
    outcome: failed ? "failed" : runs.length + unseen > 0 && checked === 0 ? "inconclusive" : "passed",
    checked,
    unchecked: runs.length + unseen - checked,
    findings,
    budgets,
    missingTypes,
    typesThatRan,
  };
}
