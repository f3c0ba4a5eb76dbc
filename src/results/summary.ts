import { groupBy, largest, smallest, sumBy } from "../base/lists.js";
import { missingLogsIn } from "../base/warning.js";
import { adviceFrom, adviceSumsOf } from "../insight/advice/advise.js";
import { addAdviceSums, noAdviceSums } from "../insight/advice/sums.js";
import type { MissingOutput } from "../insight/missing-output.js";
import { missingOutputOf, sumMissingOutput } from "../insight/missing-output.js";
import type { PricedRun } from "../insight/priced-run.js";
import { priceRun } from "../insight/priced-run.js";
import type { Advice } from "../insight/schema.js";
import { findAll } from "../logs/find/targets.js";
import type { AgentLog } from "../model/session.js";
import type { Breakdown } from "../spend/breakdown.js";
import { addParts, breakdownOf } from "../spend/breakdown.js";
import type { Spend, UnloggedSpend } from "../spend/schema.js";
import { addSpend, noSpend, withMissingLogs } from "../spend/spend.js";
import { sumUnlogged, unloggedOf } from "../spend/unlogged.js";
import { FindingList, findingsOf } from "../verdict/findings.js";
import type { Finding } from "../verdict/schema.js";
import type { SessionRecord } from "../verdict/session-record.js";
import type { Grouping } from "./groupings.js";
import type { Loaded, LoadedSession } from "./load.js";
import type { RankOptions, SortKey } from "./ranking.js";
import { sortKeyOf } from "./ranking.js";
import type { Basis, Endings, Tally } from "./schema.js";
import type { ScopeOptions } from "./scope.js";
import { loadTargets, Scope } from "./scope.js";
import type { SummaryRow } from "./summary-rows.js";
import { RowTable } from "./summary-rows.js";
import { addToEndings, addToTally, addUnpriced, basisOf, isoTime, noEndings, noTally } from "./totals.js";

export interface SummaryOptions extends ScopeOptions, RankOptions {
  /** One grouping or two. The default is by type. */
  by?: readonly Grouping[];
  /** Adds `charts`. */
  detail?: boolean;
}

export interface Summary extends Basis {
  kind: "summary";
  by: readonly Grouping[];
  sort?: SortKey;
  filters: Pick<ScopeOptions, "type" | "model" | "branch">;
  period: {
    since: string | null;
    until: string | null;
    /** When the oldest log begins, if the period reaches back past it. */
    logsBeginAt: string | null;
    /** Of the requests that were counted. */
    firstAt: string | null;
    lastAt: string | null;
  };
  sessions: number;
  total: Spend;
  breakdown: Breakdown;
  /** Null where there was none. */
  main: SummaryRow | null;
  subagents: SummaryRow | null;
  helpers: SummaryRow | null;
  tally: Tally;
  endings: Endings;
  rows: SummaryRow[];
  /** The rows that `top` left out, added up. */
  rest?: Spend & { count: number };
  findings: Finding[];
  advice: Advice[];
  missingOutput?: MissingOutput;
  unlogged?: UnloggedSpend;
  /** This user's sessions that Claude Code will soon delete, and that nothing has saved. */
  expiring?: { sessions: number; keptDays: number };
  charts?: { byDayAndModel: SummaryRow[]; byType: SummaryRow[] };
}

const DAY_MS = 86_400_000;
const USUAL_KEPT_DAYS = 30;
const WARNING_DAYS = 7;

/** Where the money went across sessions. With no target: every project. */
export async function summary(targets: readonly string[] = [], options: SummaryOptions = {}): Promise<Summary> {
  const scope = new Scope(options);
  return summarize(await loadTargets(targets, options, findAll), scope, options);
}

/** `visit` sees each session before it is let go. */
export function summarize(
  loaded: Loaded,
  scope: Scope,
  options: SummaryOptions,
  visit?: (session: SessionRecord, runs: readonly PricedRun[], findings: readonly Finding[]) => void,
): Summary {
  const { prices } = loaded;
  const by = options.by?.length ? options.by : (["type"] as const);
  const tableBy = (...groupings: Grouping[]): RowTable => new RowTable(groupings, prices);
  const table = tableBy(...by);
  const charts = options.detail ? [tableBy("day", "model"), tableBy("type")] : [];
  const roles = { main: tableBy(), subagent: tableBy(), helper: tableBy(), unattributed: tableBy() };
  const [total, tally, endings, adviceSums] = [noSpend(), noTally(), noEndings(), noAdviceSums()];
  const [parts, unpriced, findings] = [new Map<string, number>(), new Set<string>(), new FindingList()];
  let [sessions, firstAt, lastAt]: [number, number | null, number | null] = [0, null, null];
  let missingOutput: MissingOutput | undefined;
  let unlogged: UnloggedSpend | undefined;
  let expiring: Summary["expiring"];

  for (const session of loaded.sessions) {
    const keptDays = daysKeptIfExpiring(session);
    if (keptDays !== undefined) expiring = { sessions: (expiring?.sessions ?? 0) + 1, keptDays };
    const runs = scope.runsOf(session).map((run) => priceRun(run, prices));
    if (runs.length === 0) continue;
    sessions++;
    for (const each of [table, ...charts]) each.add(runs);
    for (const [role, group] of groupBy(runs, (run) => run.log.role)) roles[role].add(group);
    for (const { log, spend, explanation } of runs) {
      addSpend(total, spend);
      addParts(parts, explanation.parts);
      firstAt = smallest([firstAt, log.requests[0]?.time]);
      lastAt = largest([lastAt, log.requests.at(-1)?.time]);
      if (log.unlogged.length > 0) unlogged = sumUnlogged([unlogged, unloggedOf(log.unlogged, prices)]);
      if (spend.placeholderOutputs > 0)
        missingOutput = sumMissingOutput([missingOutput, missingOutputOf(log.requests, prices)]);
    }
    addToTally(tally, runs, scope.isFiltered ? [] : session.log.warnings);
    addToEndings(endings, runs, (time) => scope.holds(time));
    addUnpriced(
      unpriced,
      runs.filter(({ spend }) => spend.unpricedRequests > 0),
      prices,
    );
    const found = findingsOf(runs, prices);
    findings.add(found);
    for (const { sums } of adviceSumsOf(runs, prices)) addAdviceSums(adviceSums, sums, 1, session.log.id);
    visit?.(session, runs, found);
  }

  const warnings = scope.warningsWith(loaded);
  const unowned = missingLogsIn(warnings) - total.missingLogs;
  const rowOf = (role: AgentLog["role"], missing = 0): SummaryRow | null => {
    const [row] = roles[role].rows(total.costUsd).rows;
    return row ? { ...withMissingLogs(row, missing), lacksLogs: row.missingLogs + missing > 0 } : null;
  };
  const [byDayAndModel, byType] = charts.map((chart) => chart.rows(total.costUsd).rows);
  return {
    kind: "summary",
    ...basisOf(prices, unpriced, warnings),
    by,
    sort: sortKeyOf(options),
    filters: { type: options.type, model: options.model, branch: options.branch },
    period: {
      since: isoTime(scope.since),
      until: isoTime(scope.until),
      logsBeginAt: isoTime(scope.logsBeginAt),
      firstAt: isoTime(firstAt),
      lastAt: isoTime(lastAt),
    },
    sessions,
    total: withMissingLogs(total, unowned),
    breakdown: breakdownOf(parts),
    main: rowOf("main"),
    subagents: rowOf("subagent", unowned),
    helpers: rowOf("helper"),
    tally,
    endings,
    ...table.rows(total.costUsd, options),
    findings: findings.merged(),
    advice: adviceFrom(adviceSums, total.costUsd),
    missingOutput,
    unlogged,
    expiring,
    charts: byDayAndModel && byType && { byDayAndModel, byType },
  };
}

/** How many days Claude Code keeps logs, if this session's are near their end and hold more than was saved. */
function daysKeptIfExpiring({ log, config, settings, stored }: LoadedSession): number | undefined {
  const endedAt = config.isOwn ? largest(log.agents.map((agent) => agent.endedAt)) : null;
  const keptDays = settings.setting("cleanupPeriodDays") ?? USUAL_KEPT_DAYS;
  if (endedAt === null || Date.now() - endedAt <= (keptDays - WARNING_DAYS) * DAY_MS) return undefined;
  const { transcripts } = stored.part;
  const requests = sumBy(transcripts, ({ facts }) => facts.requests.length);
  const isSaved = transcripts.every((each) => each.isSaved) || stored.savings.some((each) => each.requests >= requests);
  return isSaved ? undefined : keptDays;
}
