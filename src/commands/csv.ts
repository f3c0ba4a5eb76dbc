import { stringify } from "csv-stringify/sync";
import type { Breakdown } from "../aggregator/breakdown.js";
import { isUnpriced } from "../aggregator/spend.js";
import type { Summary } from "../audit/sums/summariser.js";
import { inPieces, sumBy } from "../base/lists.js";
import { THING_GROUPINGS } from "../model/ranking.js";
import type { Report, Spend } from "../model/report-schema.js";
import { UNATTRIBUTED } from "../model/session.js";
import { printable } from "../table/safe-text.js";
import type { Definitions } from "./agents/definitions.js";
import type { Comparison } from "./compare/compare.js";
import type { RequestList } from "./requests.js";
import type { Show } from "./show.js";

type Value = string | number | boolean | null | undefined;

type Columns<Row> = Record<string, (row: Row) => Value>;

const ROWS_PER_PIECE = 500;

/** What `--top` left out, added up, so that the columns still sum to the total. */
function restRow(spend: Spend | undefined, labels: Record<string, Value>): Record<string, Value>[] {
  const sums = { requests: ({ requests }: Spend) => requests, ...totalColumns<Spend>((row) => row) };
  return spend
    ? [{ ...labels, ...Object.fromEntries(Object.entries(sums).map(([name, of]) => [name, of(spend)])) }]
    : [];
}

const OTHERS = "(others)";

function* table<Row>(
  rows: Iterable<Row>,
  columns: Columns<Row>,
  rest: Record<string, Value>[] = [],
): Generator<string> {
  // A spreadsheet skips leading spaces before it looks for a formula.
  const options = {
    escape_formulas: true,
    cast: { string: (text: string) => printable(text).trimStart(), boolean: String },
  };
  const cells = Object.values(columns);
  yield stringify([Object.keys(columns)], options);
  const valuesOf = (row: Row): Value[] => cells.map((of) => of(row));
  for (const piece of inPieces(rows, ROWS_PER_PIECE)) yield stringify(piece.map(valuesOf), options);
  yield stringify(rest, { ...options, columns: Object.keys(columns) });
}

const PART_COLUMNS = {
  first_prompt: "first-prompt",
  tools: "tool:",
  mcp: "mcp:",
  replies: "replies",
  prompts: "prompts",
  summary: "summary",
  misses: "miss:",
  output: "output",
  extras: "extras",
};

/** A column for each kind of part, so that the columns are the same whatever tools were used. */
function breakdownColumns<Row>(breakdownOf: (row: Row) => Breakdown): Columns<Row> {
  const usdOf = (row: Row, start: string): number =>
    sumBy(Object.entries(breakdownOf(row)), ([part, usd]) => (part.startsWith(start) ? usd : 0));
  return Object.fromEntries(
    Object.entries(PART_COLUMNS).map(([name, start]) => [`part_${name}_usd`, (row: Row) => rounded(usdOf(row, start))]),
  );
}

const rounded = (usd: number): number => Number(usd.toFixed(9));

/** An unpriced cost is empty, so that no spreadsheet reads it as free. */
function costOf(spend: Spend): number | null {
  return isUnpriced(spend) ? null : rounded(spend.costUsd);
}

function spendColumns<Row>(spendOf: (row: Row) => Spend, prefix = ""): Columns<Row> {
  return {
    [`${prefix}input`]: (row) => spendOf(row).input,
    [`${prefix}cache_write_5m`]: (row) => spendOf(row).cacheWrite5m,
    [`${prefix}cache_write_1h`]: (row) => spendOf(row).cacheWrite1h,
    [`${prefix}cache_read`]: (row) => spendOf(row).cacheRead,
    [`${prefix}output`]: (row) => spendOf(row).output,
    [`${prefix}cost_usd`]: (row) => costOf(spendOf(row)),
  };
}

function totalColumns<Row>(spendOf: (row: Row) => Spend): Columns<Row> {
  return {
    ...spendColumns(spendOf),
    placeholder_outputs: (row) => spendOf(row).placeholderOutputs,
    unpriced_requests: (row) => spendOf(row).unpricedRequests,
  };
}

export function reportCsv({ sessions, otherSessions }: Report): Iterable<string> {
  const agents = sessions.flatMap((session) =>
    session.agents.map((agent) => ({
      ...agent,
      sessionId: session.id,
      title: session.title,
      sessionSource: session.source,
    })),
  );
  type Row = (typeof agents)[number];
  return table<Row>(
    agents,
    {
      session: (row) => row.sessionId,
      agent: (row) => row.id,
      parent: (row) => row.parentId,
      role: (row) => row.role,
      type: (row) => row.type,
      description: (row) => row.description,
      expected: (row) => row.check?.expected,
      source: (row) => row.check?.source,
      model: (row) => row.models.map((model) => model.id).join(" "),
      verdict: (row) => row.check?.verdict,
      cause: (row) => row.check?.cause,
      effort: (row) => row.efforts.join(" "),
      effort_verdict: (row) => row.effortCheck?.verdict,
      policy_met: (row) => row.policyCheck?.met,
      started_at: (row) => row.startedAt,
      duration_ms: (row) => row.durationMs,
      requests: (row) => row.total.requests,
      ...spendColumns<Row>((row) => row.startup, "startup_"),
      ...spendColumns<Row>((row) => row.work, "work_"),
      ...totalColumns<Row>((row) => row.total),
      session_title: (row) => row.title,
      workflow: (row) => row.workflow?.name ?? row.workflow?.id,
      phase: (row) => row.workflow?.phase,
      outcome: (row) => row.outcome,
      ...breakdownColumns<Row>((row) => row.breakdown),
      failure: (row) => row.failure,
      session_source: (row) => row.sessionSource,
      estimated_prices: (row) => row.total.estimatedPrices,
    },
    [
      ...sessions.flatMap(({ id, otherAgents }) => restRow(otherAgents?.total, { session: id, agent: OTHERS })),
      ...sessions.flatMap(({ id, unattributed }) =>
        restRow(unattributed, { session: id, agent: UNATTRIBUTED, role: UNATTRIBUTED }),
      ),
      ...restRow(otherSessions?.total, { session: OTHERS }),
    ],
  );
}

export function requestsCsv({ requests }: RequestList): Iterable<string> {
  return table(requests, {
    key: (row) => row.key,
    time: (row) => row.time,
    session: (row) => row.sessionId,
    project: (row) => row.project,
    branch: (row) => row.branch,
    agent: (row) => row.agentId,
    role: (row) => row.role,
    type: (row) => row.type,
    model: (row) => row.model,
    verdict: (row) => row.verdict,
    is_first: (row) => row.isFirst,
    ...totalColumns<Spend>((row) => row),
    source: (row) => row.source,
    skill: (row) => row.skill,
    estimated_prices: (row) => row.estimatedPrices,
  });
}

export function summaryCsv({ by, rows, rest }: Summary): Iterable<string> {
  type Row = Summary["rows"][number];
  const session = { started_at: (row: Row) => row.session?.startedAt, project: (row: Row) => row.session?.project };
  return table<Row>(
    rows,
    {
      ...Object.fromEntries(by.map((grouping) => [grouping, (row: Row) => row.key[grouping]])),
      ...(by.includes("session") ? session : {}),
      runs: (row) => row.runs,
      requests: (row) => row.requests,
      median_startup_tokens: (row) => row.medianStartupTokens,
      median_duration_ms: (row) => row.medianDurationMs,
      ...totalColumns<Row>((row) => row),
      share: (row) => Number(row.share.toFixed(6)),
      wrong_model: (row) => row.wrongModel,
      unnamed_model: (row) => row.unnamedModel,
      lacks_logs: (row) => row.lacksLogs,
      judged: (row) => row.judged,
      cost_per_run_usd: (row) => row.costPerRunUsd && rounded(row.costPerRunUsd),
      ...(THING_GROUPINGS.some((thing) => by.includes(thing)) && {
        name: (row: Row) => row.name,
        id: (row: Row) => row.id,
      }),
      unmet_policy: (row) => row.unmetPolicy,
      estimated_prices: (row) => row.estimatedPrices,
    },
    restRow(rest, { [by[0] ?? "type"]: OTHERS }),
  );
}

export function showCsv({ agent }: Show): Iterable<string> {
  return table(agent.detail.requests, {
    time: (row) => row.time,
    model: (row) => row.model,
    effort: (row) => row.effort,
    context: (row) => row.contextTokens,
    ...totalColumns<Spend>((row) => row),
    cache_miss: (row) => row.cacheMiss?.cause,
    estimated_prices: (row) => row.estimatedPrices,
  });
}

export function definitionsCsv({ agents }: Definitions): Iterable<string> {
  return table(agents, {
    name: (row) => row.name,
    scope: (row) => row.scope,
    file: (row) => row.file,
    model: (row) => row.model.runsOn,
    model_source: (row) => row.model.source,
    effort: (row) => row.effort.value,
    effort_source: (row) => row.effort.source,
    tools: (row) => row.tools?.join(" ") ?? "all",
    runs: (row) => row.runs,
    median_startup_tokens: (row) => row.medianStartupTokens,
    cost_usd: (row) => costOf(row.total),
    listing_tokens: (row) => row.listingTokens,
  });
}

export function compareCsv({ sides, change }: Comparison): Iterable<string> {
  const rows = sides.flatMap((side, index) =>
    Object.entries(side.measures).map(([measure, spread]) => ({
      side,
      measure,
      spread,
      period: change?.periods[index],
    })),
  );
  return table(rows, {
    side: (row) => row.side.label,
    runs: (row) => row.side.runs,
    measure: (row) => row.measure,
    median: (row) => row.spread?.median,
    min: (row) => row.spread?.min,
    max: (row) => row.spread?.max,
    ratio: (row) => row.spread?.ratio,
    placeholder_outputs: (row) => row.side.placeholderOutputs,
    period_cost_usd: (row) => row.period && costOf(row.period.total),
  });
}
