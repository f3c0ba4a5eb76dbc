import { distinct, entryOf, sortBy } from "../base/lists.js";
import { mayHideAgents, unseenAgents } from "../base/warning.js";
import { isSameType } from "../config/policy.js";
import type { RunDigest } from "../digest/digest.js";
import { fold, noTotals, totalOf, unattributedOf } from "../digest/fold.js";
import { cutsOf, isBounded, select } from "../digest/select.js";
import { readHistory } from "../history/history.js";
import type { Targets } from "../logs/find/piped.js";
import { findLatest, findProject } from "../logs/find/targets.js";
import type { Spend } from "../spend/schema.js";
import { addSpend, noSpend } from "../spend/spend.js";
import { FindingList } from "../verdict/finding-list.js";
import type { Cause, Verdict } from "../verdict/names.js";
import type { Finding } from "../verdict/schema.js";
import { basisOf } from "./basis.js";
import type { BudgetResult } from "./budgets.js";
import { measureBudgets } from "./budgets.js";
import type { PeriodOptions, ScopeOptions } from "./period.js";
import { selectionOf } from "./period.js";
import type { Basis } from "./schema.js";
import { digestsIn, findScope } from "./scope.js";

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
  /** Those that fail first, and then the dearest. */
  types: CheckedType[];
  main: Spend;
  unattributed?: Spend;
  total: Spend;
}

/** A gate: whether everything that was named applied, and every budget held. A period takes in all of the project's sessions. */
export async function check(targets: Targets = [], options: CheckOptions = {}): Promise<CheckResult> {
  const { allow = [], failOn = [], requiredTypes = [] } = options;
  const period = selectionOf({ since: options.since, until: options.until });
  const { found, workflows } = await findScope(targets, options, isBounded(period) ? findProject : findLatest);
  const selection = { ...period, source: options.source, workflows };
  const history = await readHistory(found, options, { depth: "agents", cuts: cutsOf(period) });
  const isFailing = ({ verdict, cause }: Pick<Finding, "verdict" | "cause">): boolean =>
    (verdict !== "unknown" || failOn.includes(verdict)) && !allow.some((name) => name === verdict || name === cause);
  // An expectation judges an agent that has no verdict, unless the lack of one fails the check.
  const isUnjudged = ({ check, meetsPolicy }: RunDigest): boolean =>
    check?.verdict === "unknown" && (meetsPolicy === undefined || isFailing(check));
  const isUnnamed = ({ check }: RunDigest): boolean => check?.verdict === "default" && failOn.includes("default");

  const fails = (finding: Finding): boolean => finding.subject === "policy" || isFailing(finding);

  const totals = noTotals();
  const entries = new FindingList();
  const types = new Map<string | null, CheckedType>();
  const budgets: BudgetResult[] = [];
  let checked = 0;
  for await (const session of digestsIn(history, selection)) {
    const selected = select(session, selection);
    const subagents = selected.slices.filter(({ run }) => run.role === "subagent");
    fold(totals, selected);
    if (selected.slices.length > 0) budgets.push(...measureBudgets(session, history.rulesOf(session)));
    for (const { run, cells, spend } of subagents) {
      const own = run.entry && (isUnnamed(run) || isUnjudged(run)) ? [run.entry] : [];
      const row = entryOf(types, run.type, () => noneOfType(run.type));
      entries.add(own, session.source);
      row.agents++;
      row.models = distinct([...row.models, ...cells.map(({ model }) => model)]);
      addSpend(row.total, spend);
      if ([...(run.findings ?? []), ...own].some(fails)) row.failing++;
      if (isUnjudged(run)) row.unchecked++;
      else checked++;
    }
  }

  const findings = [...totals.findings.merged(), ...entries.merged()].map((each) => ({ ...each, fails: fails(each) }));
  const missingTypes = requiredTypes.filter((type) => ![...types.keys()].some((ran) => isSameType(ran, type)));
  const basis = basisOf(totals, history);
  const { warnings } = basis;
  const { agents } = totals.tally;
  const unseen = unseenAgents(basis);
  // Whole sessions, or what they were to be held against, may lie in what could not be opened.
  const isBlind =
    mayHideAgents(basis) ||
    warnings.some(({ kind }) => ["unreadable-folder", "unreadable-saved", "unreadable-policy"].includes(kind));
  const failed =
    ((unseen > 0 || isBlind) && failOn.includes("unknown")) ||
    findings.some((finding) => finding.fails) ||
    budgets.some(({ status }) => status !== "within") ||
    missingTypes.length > 0;
  return {
    kind: "check",
    ...basis,
    outcome: failed ? "failed" : isBlind || (agents + unseen > 0 && checked === 0) ? "inconclusive" : "passed",
    sessions: totals.sessions,
    checked,
    unchecked: agents + unseen - checked,
    findings,
    budgets,
    missingTypes,
    typesThatRan: distinct(types.keys()),
    types: sortBy([...types.values()], ({ failing, total, type }) => [failing > 0 ? 0 : 1, -total.costUsd, type ?? ""]),
    main: totals.roles.main.spend,
    unattributed: unattributedOf(totals),
    total: totalOf(totals, history.warnings),
  };
}

function noneOfType(type: string | null): CheckedType {
  return { type, agents: 0, failing: 0, unchecked: 0, models: [], total: noSpend() };
}
