import { addSpend, noSpend } from "../../aggregator/spend.js";
import { type AgentDigest, isBounded, select } from "../../audit/digest/digest.js";
import { digestsIn, type PeriodOptions, type ScopeOptions, selectionOf } from "../../audit/find/filters.js";
import { findScope, readHistory } from "../../audit/find/scope.js";
import { findLatest, findProject, type Targets } from "../../audit/find/targets.js";
import { periodOf } from "../../audit/history.js";
import { type BudgetResult, measureBudgets } from "../../audit/sums/budgets.js";
import { basisOf, fold, noTotals, totalOf, unattributedOf } from "../../audit/sums/fold.js";
import { SubcostError } from "../../base/errors.js";
import { distinct, entryOf, flatMap, sortBy } from "../../base/lists.js";
import { isNearMiss } from "../../base/near-miss.js";
import type { Doubt } from "../../model/expectation.js";
import { isSameModel } from "../../model/model-names.js";
import { BUDGETS, doubtsOfWarning, type Expectations, isSameType } from "../../model/policy.js";
import type { Basis, ModelGroup, Spend, Tally } from "../../model/report-schema.js";
import type { Finding, Warning } from "../../model/verdict-schema.js";
import { type Cause, FindingList, type Verdict } from "../../model/verdicts.js";
import { mayHideAgents, unseenAgents } from "../../model/warning.js";

export interface CheckOptions extends PeriodOptions, Pick<ScopeOptions, "source"> {
  /** Verdicts and causes that pass. */
  allow?: readonly (Verdict | Cause)[];
  /** Model verdicts that fail, beside `mismatch` and `overridden`. */
  failOn?: readonly Verdict[];
  /** Agent types of which at least one must have run. */
  requiredTypes?: readonly string[];
}

/** The subagents of one type. */
export interface CheckedType {
  type: string | null;
  agents: number;
  /** Those with a finding that fails the check, and those that could not be judged. */
  failing: number;
  unchecked: number;
  models: string[];
  total: Spend;
}

export interface CheckResult extends Basis {
  kind: "check";
  /** `inconclusive`: the evidence points to a breach and does not settle it, or shows nothing at all. */
  outcome: "passed" | "failed" | "inconclusive";
  sessions: number;
  /** Subagents that could be judged, and that could not. */
  checked: number;
  unchecked: number;
  findings: (Finding & { fails: boolean; isUnsettled?: true })[];
  budgets: BudgetResult[];
  missingTypes: string[];
  typesThatRan: string[];
  /** Those that fail first, and then the dearest. */
  types: CheckedType[];
  groups: ModelGroup[];
  tally: Tally;
  /** What the sessions were held against, beside `budgets`. Models have commas between them. */
  expectations: { type: string; expected: string }[];
  allowed: readonly string[];
  main: Spend;
  unattributed?: Spend;
  total: Spend;
}

export type Standing = CheckResult["outcome"];

/** The gate's one rule: a breach that was shown fails it, and it passes only when nothing is left open. */
function worstOf(standings: readonly Standing[]): Standing {
  return standings.includes("failed") ? "failed" : standings.includes("inconclusive") ? "inconclusive" : "passed";
}

export function standingOfBudget({ status }: BudgetResult): Standing {
  // Jobs rely on an unpriced agent failing a cost budget.
  if (status === "over" || status === "unpriced") return "failed";
  return status === "within" ? "passed" : "inconclusive";
}

function standingOfFinding(finding: Finding, { allow = [], failOn = [] }: CheckOptions): Standing {
  const isAllowed = ({ verdict, cause }: Pick<Finding, "verdict" | "cause">): boolean =>
    finding.subject !== "policy" && allow.some((name) => name === verdict || name === cause);
  if (isAllowed(finding)) return "passed";
  if (finding.verdict !== "unknown" || failOn.includes("unknown")) return "failed";
  return finding.suspected && !isAllowed(finding.suspected) ? "inconclusive" : "passed";
}

/** Whole sessions, or what they were to be held against, may lie in what could not be read. */
function isBlind({ warnings }: Basis, types: Iterable<CheckedType>): boolean {
  const models = flatMap(types, (type) => type.models);
  const hidesSessions = ({ kind, lowersTotal }: Warning): boolean =>
    kind === "unreadable-policy" || (lowersTotal && (kind === "unreadable-folder" || kind === "unreadable-saved"));
  const isUnread = ({ written, meant }: Doubt): boolean =>
    !meant && !models.some((model) => isSameModel(model, written.replace(/^!/, "")));
  return (
    mayHideAgents({ warnings }) || warnings.some((each) => hidesSessions(each) || doubtsOfWarning(each).some(isUnread))
  );
}

/** The library's options pass no parser, and a budget that is misspelled or no number would let everything pass. */
function refuseBadBudgets(options: CheckOptions): void {
  for (const [key, limit] of Object.entries(options)) {
    const meant = BUDGETS.find((budget) => isNearMiss(key, budget));
    if (meant) throw new SubcostError(`There is no option ${key}. Did you mean ${meant}?`);
    if (BUDGETS.some((budget) => budget === key) && !((limit ?? 0) >= 0))
      throw new SubcostError(`${key} must be a number, 0 or more.`);
  }
}

/** A gate: whether everything that was named applied, and every budget held. A period takes in all of the project's sessions. */
export async function check(targets: Targets = [], options: CheckOptions = {}): Promise<CheckResult> {
  refuseBadBudgets(options);
  const { failOn = [], requiredTypes = [] } = options;
  const period = selectionOf({ since: options.since, until: options.until });
  const { found, workflows } = await findScope(targets, options, isBounded(period) ? findProject : findLatest);
  const selection = { ...period, source: options.source, workflows };
  const history = await readHistory(found, options, { depth: "agents", ...periodOf(selection) });
  const standingOf = (finding: Finding): Standing => standingOfFinding(finding, options);
  // An expectation judges an agent that has no verdict, unless the lack of one fails the check.
  const isUnjudged = ({ entry, meetsPolicy }: AgentDigest): boolean =>
    entry?.verdict === "unknown" && (meetsPolicy === undefined || standingOf(entry) === "failed");
  const entriesOf = (run: AgentDigest): Finding[] => {
    const { entry, suspicions = [] } = run;
    const isListed = entry?.verdict === "default" ? failOn.includes("default") : isUnjudged(run);
    return entry && isListed && !suspicions.some(({ subject }) => subject === "model")
      ? [entry, ...suspicions]
      : suspicions;
  };

  const totals = noTotals();
  const entries = new FindingList();
  const types = new Map<string | null, CheckedType>();
  const budgets: BudgetResult[] = [];
  const policies = new Set<Expectations>();
  let checked = 0;
  for await (const session of digestsIn(history, selection)) {
    const selected = select(session, selection);
    const subagents = selected.slices.filter(({ run }) => run.role === "subagent");
    fold(totals, selected);
    if (selected.slices.length > 0) {
      const rules = history.rulesOf(session);
      budgets.push(...measureBudgets(session, rules));
      for (const { expectations } of rules.policies) policies.add(expectations);
    }
    for (const { suspicions = [] } of selected.lostRuns) entries.add(suspicions, session.source);
    for (const { run, cells, spend } of subagents) {
      const own = entriesOf(run);
      const row = entryOf(types, run.type, () => noneOfType(run.type));
      entries.add(own, session.source);
      row.agents++;
      row.models = distinct([...row.models, ...cells.map(({ model }) => model)]);
      addSpend(row.total, spend);
      const standing = worstOf([...(run.findings ?? []), ...own].map(standingOf));
      if (standing === "failed") row.failing++;
      if (standing === "inconclusive" || isUnjudged(run)) row.unchecked++;
      else checked++;
    }
  }

  const findings = [...totals.findings.merged(), ...entries.merged()];
  const missingTypes = requiredTypes.filter((type) => ![...types.keys()].some((ran) => isSameType(ran, type)));
  const basis = basisOf(totals, history);

  const { agents } = totals.tally;
  const unseen = unseenAgents(basis);
  const ifUnknown = (otherwise: Standing): Standing => (failOn.includes("unknown") ? "failed" : otherwise);
  const outcome = worstOf([
    ...findings.map(standingOf),
    ...budgets.map(standingOfBudget),
    missingTypes.length > 0 ? "failed" : "passed",
    unseen > 0 ? ifUnknown("passed") : "passed",
    isBlind(basis, types.values()) ? ifUnknown("inconclusive") : "passed",
    agents + unseen > 0 && checked === 0 ? "inconclusive" : "passed",
  ]);
  return {
    kind: "check",
    ...basis,
    outcome,
    sessions: totals.sessions,
    checked,
    unchecked: agents + unseen - checked,
    findings: findings.map((each) => ({
      ...each,
      fails: standingOf(each) === "failed",
      isUnsettled: standingOf(each) === "inconclusive" || undefined,
    })),
    budgets,
    missingTypes,
    typesThatRan: distinct(types.keys()),
    types: sortBy([...types.values()], ({ failing, total, type }) => [failing > 0 ? 0 : 1, -total.costUsd, type ?? ""]),
    groups: totals.groups.sorted(),
    tally: totals.tally,
    expectations: flatMap(policies, (each) => [...each].map(([type, names]) => ({ type, expected: names.join(",") }))),
    allowed: options.allow ?? [],
    main: totals.roles.main.spend,
    unattributed: unattributedOf(totals),
    total: totalOf(totals, history.warnings),
  };
}

function noneOfType(type: string | null): CheckedType {
  return { type, agents: 0, failing: 0, unchecked: 0, models: [], total: noSpend() };
}
