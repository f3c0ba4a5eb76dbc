import type { PointWorth } from "../../advice/advise.js";
import { adviceFrom, withSavingPoints } from "../../advice/advise.js";
import { type AdviceTotals, addAdviceRows } from "../../advice/adviser.js";
import { breakdownOf } from "../../aggregator/breakdown.js";
import { PRICES_AS_OF, type PriceSources } from "../../aggregator/prices.js";
import { sumUnlogged } from "../../aggregator/prompt-cache.js";
import { addSpend, isBilled, noSpend, sumSpend } from "../../aggregator/spend.js";
import { flatMap, sortBy, sumBy } from "../../base/lists.js";
import { durationOf, isoTime } from "../../base/time.js";
import type { LimitHit } from "../../model/limits.js";
import type { Basis, Endings, Report, Spend, Tally, UnloggedSpend } from "../../model/report-schema.js";
import type { Finding, Warning } from "../../model/verdict-schema.js";
import { FindingList } from "../../model/verdicts.js";
import { missingLogsIn, unseenAgents, warning } from "../../model/warning.js";
import type { AgentDigest, Cell, Selected, Slice } from "../digest/digest.js";
import { hasFinding, isFiltered, isInPeriod, sliceOf, takes } from "../digest/digest.js";
import { ModelGroups, modelGroupOf } from "./model-groups.js";

/** Any number of sessions added up. Every command's totals, and the page's, are one of these. */
export interface Totals {
  sessions: number;
  roles: Record<AgentDigest["role"], AgentSums>;
  parts: Map<string, number>;
  groups: ModelGroups;
  tally: Tally;
  endings: Endings;
  findings: FindingList;
  advice: AdviceTotals;
  prices: PriceSources;
  /** Estimated. It leaves out the sessions whose result has the true output. */
  missingOutput?: { tokens: number; costUsd: number };
  unlogged?: UnloggedSpend;
  unpricedModels: Set<string>;
  estimatedModels: Set<string>;
  /** Of the requests. */
  firstAt?: number;
  lastAt?: number;
  undatedRequests: number;
  /** Of the sessions that something was taken from. */
  warnings: Warning[];
}

export function noTotals(): Totals {
  const none = (): Endings["failed"] => ({ count: 0, total: noSpend() });
  const verdicts = { match: 0, overridden: 0, default: 0, mismatch: 0, unknown: 0 };
  return {
    sessions: 0,
    roles: { main: noAgentSums(), subagent: noAgentSums(), helper: noAgentSums(), unattributed: noAgentSums() },
    parts: new Map(),
    groups: new ModelGroups(),
    tally: { agents: 0, ...verdicts, wrongModel: 0, wrongEffort: 0, unmetPolicy: 0, unseen: 0 },
    endings: { failed: none(), killed: none(), running: none(), rateLimited: 0 },
    findings: new FindingList(),
    advice: new Map(),
    prices: { isCustom: false },
    estimatedModels: new Set(),
    unpricedModels: new Set(),
    undatedRequests: 0,
    warnings: [],
  };
}

/** Adds a session to the totals, and returns them. The order of sessions changes no figure. */
export function fold(totals: Totals, selected: Selected): Totals {
  const { session, selection, slices } = selected;
  totals.undatedRequests += selected.undated;
  // A file that could not be read may hold anything.
  for (const each of session.warnings) {
    // Only a report knows whether the other session is in it too.
    if (each.kind === "counted-elsewhere") continue;
    if (slices.length > 0 || each.kind === "unreadable-file") totals.warnings.push(each);
  }
  for (const run of selected.lostRuns) addFindings(totals, sliceOf(run), session.source);
  if (slices.length === 0) return totals;
  if (session.prices) totals.prices = joinedSources(totals.prices, session.prices);

  totals.sessions++;
  // A headless run's result has the output that its events lack.
  const isSettled = slices.some(({ spend }) => spend.settledOutputs > 0);
  if (!isFiltered(selection)) totals.tally.unseen += unseenAgents(session);
  for (const slice of slices) {
    addAgent(totals.roles[slice.run.role], slice);
    totals.groups.add(modelGroupOf(slice));
    if (slice.run.check) totals.tally.agents++;
    if (slice.run.check) totals.tally[slice.run.check.verdict]++;
    addFindings(totals, slice, session.source);
    addEnding(totals.endings, slice, selected);
    for (const cell of slice.cells) addCell(totals, cell, isSettled);
    for (const entry of slice.run.unlogged ?? []) {
      if (takes(entry, selected)) totals.unlogged = sumUnlogged([totals.unlogged, entry]);
    }
  }
  const rows = flatMap(slices, ({ cells }) => flatMap(cells, ({ advice }) => advice?.rows ?? []));
  addAdviceRows(totals.advice, rows, session);
  return totals;
}

export function addCell(totals: Totals, { model, from, to, spend, parts }: Cell, isSettled = false): void {
  for (const part in parts) totals.parts.set(part, (totals.parts.get(part) ?? 0) + (parts[part] ?? 0));
  if (from !== undefined) totals.firstAt = Math.min(totals.firstAt ?? from, from);
  if (to !== undefined) totals.lastAt = Math.max(totals.lastAt ?? to, to);
  if (spend.unpricedRequests > 0) totals.unpricedModels.add(model);
  if (spend.estimatedPrices > 0) totals.estimatedModels.add(model);
  if (spend.placeholderOutputs === 0 || isSettled) return;
  totals.missingOutput ??= { tokens: 0, costUsd: 0 };
  totals.missingOutput.tokens += spend.missingOutputTokens;
  totals.missingOutput.costUsd += spend.missingOutputUsd;
}

export function joinedSources(a: PriceSources, b: PriceSources): PriceSources {
  return { isCustom: a.isCustom || b.isCustom, isManaged: a.isManaged || b.isManaged || undefined };
}

function addFindings({ tally, findings }: Totals, slice: Slice, source: string | undefined): void {
  const { run } = slice;
  if (!run.findings) return;
  if (hasFinding(run, "model")) tally.wrongModel++;
  if (hasFinding(run, "effort")) tally.wrongEffort++;
  if (hasFinding(run, "policy")) tally.unmetPolicy++;
  findings.add(findingsOf(slice), source);
}

/** A run's findings, with the extra cost of the chosen cells alone. A skill's is about the cells under that skill. */
export function findingsOf({ run, cells }: Slice): Finding[] {
  const isChosen = ({ skill }: Finding): boolean => !skill || cells.some((cell) => cell.skill === skill);
  return (run.findings ?? [])
    .map((finding, index) => ({
      ...finding,
      extraCost: finding.extraCost && {
        ...finding.extraCost,
        usd: sumBy(cells, (cell) => cell.extraUsd?.[index] ?? 0),
      },
    }))
    .filter(isChosen);
}

function addEnding(endings: Endings, { run, spend }: Slice, { selection }: Selected): void {
  const { id, outcome, limitHits, failure = null } = run;
  for (const hit of limitHits ?? []) if (isInPeriod(hit.time, selection)) addHit(endings, hit);
  if (outcome !== "failed" && outcome !== "killed" && outcome !== "running") return;
  endings[outcome].count++;
  addSpend(endings[outcome].total, spend);
  if (outcome !== "failed") return;
  endings.failures ??= [];
  const alike = endings.failures.find((each) => each.failure === failure);
  if (alike) alike.agentIds.push(id);
  else endings.failures.push({ failure, agentIds: [id] });
}

function addHit(endings: Endings, { kind, time }: LimitHit): void {
  const { limitHits = [] } = endings;
  const { count = 0, lastAt = null } = limitHits.find((each) => each.kind === kind) ?? {};
  const latest = Math.max(time, lastAt ? Date.parse(lastAt) : 0);
  const others = limitHits.filter((each) => each.kind !== kind);
  endings.rateLimited++;
  endings.limitHits = sortBy([...others, { kind, count: count + 1, lastAt: isoTime(latest || null) }], (each) => [
    each.kind,
  ]);
}

/** The totals' warnings, and those about no one session. */
export function warningsOf({ warnings, undatedRequests }: Totals, general: readonly Warning[] = []): Warning[] {
  const undated = undatedRequests > 0 ? [warning("undated-requests", null, null, undatedRequests)] : [];
  return [...warnings, ...general, ...undated];
}

/** Faults that may hide spend and lie in no run's transcript. What they hide is most likely a subagent's. */
export function strayFaultsOf(totals: Totals, general: readonly Warning[] = []): number {
  return (
    missingLogsIn(warningsOf(totals, general)) - sumBy(Object.values(totals.roles), ({ spend }) => spend.missingLogs)
  );
}

/** Undefined unless a headless run's result held something beyond its events. */
export function unattributedOf({ roles: { unattributed } }: Totals): Spend | undefined {
  return isBilled(unattributed.spend) ? unattributed.spend : undefined;
}

export function totalOf(totals: Totals, general: readonly Warning[] = []): Spend {
  const total = sumSpend(Object.values(totals.roles), ({ spend }) => spend);
  total.missingLogs += strayFaultsOf(totals, general);
  return total;
}

/** Runs added up: a row of a table, or all those of one role. */
export interface AgentSums {
  spend: Spend;
  /** The runs that are counted, and what those cost. */
  runs: number;
  runsUsd: number;
  startups: number[];
  durations: number[];
  /** The runs with a verdict other than `unknown`. */
  judged: number;
  wrongModel: number;
  unnamedModel: number;
  unmetPolicy: number;
  latestStart: number | null;
}

export function noAgentSums(): AgentSums {
  return {
    spend: noSpend(),
    runs: 0,
    runsUsd: 0,
    startups: [],
    durations: [],
    judged: 0,
    wrongModel: 0,
    unnamedModel: 0,
    unmetPolicy: 0,
    latestStart: null,
  };
}

/** A run that is not counted adds its spend alone: the main conversation in a day's row, or an agent's second day. */
export function addAgent(sums: AgentSums, { run, spend }: Slice, isCounted = true): void {
  addSpend(sums.spend, spend);
  sums.latestStart = Math.max(sums.latestStart ?? 0, run.startedAt ?? 0) || null;
  if (isCounted || run.role === "subagent") sums.runsUsd += spend.costUsd;
  if (!isCounted) return;
  const verdict = run.check?.verdict;
  const duration = durationOf(run);
  sums.runs++;
  if (run.startupTokens !== undefined) sums.startups.push(run.startupTokens);
  if (duration !== null) sums.durations.push(duration);
  if (verdict && verdict !== "unknown") sums.judged++;
  if (verdict === "default") sums.unnamedModel++;
  if (hasFinding(run, "model")) sums.wrongModel++;
  if (run.meetsPolicy === false) sums.unmetPolicy++;
}

/** What a report, each of its sessions and a summary have in common. */
export type Figures = Pick<
  Report,
  "total" | "breakdown" | "groups" | "tally" | "endings" | "advice" | "missingOutput" | "unlogged"
>;

export function figuresOf(totals: Totals, general?: readonly Warning[], worth?: readonly PointWorth[]): Figures {
  const { tally, endings, missingOutput, unlogged } = totals;
  const total = totalOf(totals, general);
  const advice = withSavingPoints(adviceFrom(totals.advice, total.costUsd), worth);
  const [breakdown, groups] = [breakdownOf(totals.parts), totals.groups.sorted()];
  return { total, breakdown, groups, tally, endings, advice, missingOutput, unlogged };
}

/** What a history knows beside its digests. */
export interface Circumstances {
  warnings: readonly Warning[];
  /** Sessions from before the period were left out. */
  hasLeftOut?: boolean;
}

export function basisOf(totals: Totals, { warnings }: Circumstances): Basis {
  return {
    schemaVersion: 1,
    prices: {
      asOf: PRICES_AS_OF,
      ...totals.prices,
      estimatedModels: totals.estimatedModels.size > 0 ? [...totals.estimatedModels].sort() : undefined,
    },
    unpricedModels: [...totals.unpricedModels].sort(),
    warnings: warningsOf(totals, warnings),
  };
}
