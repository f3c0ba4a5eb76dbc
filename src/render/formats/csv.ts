import { stringify } from "csv-stringify/sync";
import type { Comparison } from "../../results/compare.js";
import type { Definitions } from "../../results/definitions.js";
import type { RequestList } from "../../results/requests.js";
import type { Report } from "../../results/schema.js";
import type { Show } from "../../results/show.js";
import type { Summary } from "../../results/summary.js";
import type { Spend } from "../../spend/schema.js";
import { printable } from "../printable.js";
import { isUnpriced } from "../words/units.js";

type Value = string | number | boolean | null | undefined;

function table<Row>(rows: readonly Row[], columns: Record<string, (row: Row) => Value>): string {
  const cells = rows.map((row) => Object.values(columns).map((of) => of(row)));
  return stringify([Object.keys(columns), ...cells], {
    escape_formulas: true,
    // A spreadsheet skips leading spaces before it looks for a formula.
    cast: { string: (text) => printable(text).trimStart(), boolean: String },
  });
}

/** An unpriced cost is empty, so that no spreadsheet reads it as free. */
function costOf(spend: Spend): number | null {
  return isUnpriced(spend) ? null : Number(spend.costUsd.toFixed(9));
}

function spendColumns<Row>(spendOf: (row: Row) => Spend, prefix = ""): Record<string, (row: Row) => Value> {
  return {
    [`${prefix}input`]: (row) => spendOf(row).input,
    [`${prefix}cache_write_5m`]: (row) => spendOf(row).cacheWrite5m,
    [`${prefix}cache_write_1h`]: (row) => spendOf(row).cacheWrite1h,
    [`${prefix}cache_read`]: (row) => spendOf(row).cacheRead,
    [`${prefix}output`]: (row) => spendOf(row).output,
    [`${prefix}cost_usd`]: (row) => costOf(spendOf(row)),
  };
}

function totalColumns<Row>(spendOf: (row: Row) => Spend): Record<string, (row: Row) => Value> {
  return {
    ...spendColumns(spendOf),
    placeholder_outputs: (row) => spendOf(row).placeholderOutputs,
    unpriced_requests: (row) => spendOf(row).unpricedRequests,
  };
}

export function reportCsv({ sessions }: Report): string {
  const agents = sessions.flatMap((session) => session.agents.map((agent) => ({ ...agent, sessionId: session.id })));
  type Row = (typeof agents)[number];
  return table<Row>(agents, {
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
  });
}

export function requestsCsv({ requests }: RequestList): string {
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
  });
}

export function summaryCsv({ by, rows }: Summary): string {
  type Row = Summary["rows"][number];
  const session = { started_at: (row: Row) => row.session?.startedAt, project: (row: Row) => row.session?.project };
  return table<Row>(rows, {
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
  });
}

export function showCsv({ agent }: Show): string {
  return table(agent.detail.requests, {
    time: (row) => row.time,
    model: (row) => row.model,
    effort: (row) => row.effort,
    context: (row) => row.contextTokens,
    ...totalColumns<Spend>((row) => row),
    cache_miss: (row) => row.cacheMiss?.cause,
  });
}

export function definitionsCsv({ agents }: Definitions): string {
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
  });
}

export function compareCsv({ sides }: Comparison): string {
  const rows = sides.flatMap((side) =>
    Object.entries(side.measures).map(([measure, spread]) => ({ side, measure, spread })),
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
  });
}
