import { basename } from "node:path";
import { isPresent, median, memoize, shareOf, smallest, sortBy, sumBy } from "../base/lists.js";
import { lacksLogs } from "../base/warning.js";
import { startupTokens } from "../insight/anatomy.js";
import type { Request } from "../logs/types.js";
import { charge } from "../spend/charge.js";
import type { PriceList } from "../spend/price-list.js";
import type { Spend } from "../spend/schema.js";
import { addSpend, noSpend } from "../spend/spend.js";
import { isWrong } from "../verdict/names.js";
import type { Grouping } from "./groupings.js";
import type { RunInPeriod } from "./period.js";
import { durationOf, isoTime } from "./totals.js";

export interface SummaryRow extends Spend {
  /** Its value for each grouping. Null where the logs have none. */
  key: Partial<Record<Grouping, string | null>>;
  /** With a grouping by session. */
  session?: { startedAt: string | null; project: string | null };
  /** Subagents; in a row that only the main conversation or helpers can be in, those. */
  runs: number;
  medianStartupTokens: number | null;
  medianDurationMs: number | null;
  /** Of the total cost. */
  share: number;
  /** With a grouping by session or project: logs are missing or unreadable there, so the row may be low. */
  lacksLogs: boolean;
  wrongModel: number;
  unnamedModel: number;
}

const QUARTER_HOUR = 15 * 60_000;

/** Every time zone's day begins on a quarter of an hour. */
const dayOfQuarter = memoize((quarter: number): string => {
  const time = quarter * QUARTER_HOUR;
  return new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
});

type KeyOf = (run: RunInPeriod, request?: Request, model?: string) => string | null;

const NO_KEY: KeyOf = () => null;

const KEYS: Record<Grouping, KeyOf> = {
  type: ({ log }) => (log.role === "main" ? "main" : log.type),
  model: (_run, _request, model) => model ?? null,
  session: ({ session }) => session.log.id,
  project: ({ session }) => session.log.cwd ?? basename(session.log.folder),
  branch: (_run, request) => request?.gitBranch || null,
  day: (_run, request) => (request?.time === undefined ? null : dayOfQuarter(Math.floor(request.time / QUARTER_HOUR))),
  verdict: ({ log, judged }) => judged?.model.check.verdict ?? log.role,
};

/** These hold for a whole run, which can then be added at once. */
const RUN_GROUPINGS: readonly Grouping[] = ["type", "session", "project", "verdict"];

interface Bucket {
  keys: (string | null)[];
  spend: Spend;
  runs: [RunInPeriod, ...RunInPeriod[]];
}

/** Days and sessions come in order of time, and all else dearest first. */
export function rowsBy(by: readonly Grouping[], runs: readonly RunInPeriod[], prices: PriceList): SummaryRow[] {
  const buckets = bucketsOf(by, runs, prices);
  const totalUsd = sumBy(buckets, ({ spend }) => spend.costUsd);
  const usdByLeadingKey = new Map<string | null | undefined, number>();
  for (const { keys, spend } of buckets)
    usdByLeadingKey.set(keys[0], (usdByLeadingKey.get(keys[0]) ?? 0) + spend.costUsd);
  const rankOf = (row: SummaryRow, grouping: Grouping, index: number): (string | number)[] => {
    const key = row.key[grouping] ?? null;
    if (grouping === "day") return [key ?? ""];
    if (grouping === "session") return [row.session?.startedAt ?? "", key ?? ""];
    return [-(index === 0 ? (usdByLeadingKey.get(key) ?? 0) : row.costUsd), key ?? ""];
  };
  const rows = buckets.map((bucket) => rowOf(bucket, by, totalUsd));
  return sortBy(rows, (row) => by.flatMap((grouping, index) => rankOf(row, grouping, index)));
}

function bucketsOf(by: readonly Grouping[], runs: readonly RunInPeriod[], prices: PriceList): Bucket[] {
  const buckets = new Map<string, Bucket>();
  const [firstKey = NO_KEY, secondKey = NO_KEY] = by.map((grouping) => KEYS[grouping]);
  // Neighbouring requests mostly share a bucket.
  let latest: Bucket | undefined;
  const bucketOf = (run: RunInPeriod, request?: Request, model?: string): Bucket => {
    const [first, second] = [firstKey(run, request, model), secondKey(run, request, model)];
    if (!latest || latest.keys[0] !== first || latest.keys[1] !== second) {
      const id = JSON.stringify([first, second]);
      latest = buckets.get(id) ?? { keys: [first, second], spend: noSpend(), runs: [run] };
      buckets.set(id, latest);
    }
    if (latest.runs[latest.runs.length - 1] !== run) latest.runs.push(run);
    return latest;
  };
  const isByRun = by.every((grouping) => RUN_GROUPINGS.includes(grouping));
  for (const run of runs) {
    if (isByRun) addSpend(bucketOf(run).spend, run.spend);
    else
      for (const request of run.log.requests) charge(request, prices, (model) => bucketOf(run, request, model).spend);
  }
  return [...buckets.values()];
}

function rowOf({ keys, spend, runs }: Bucket, by: readonly Grouping[], totalUsd: number): SummaryRow {
  const keepsRolesApart = by.length === 0 || by.includes("type") || by.includes("verdict");
  const counted = keepsRolesApart ? runs : runs.filter(({ log }) => log.role === "subagent");
  const verdicts = counted.map((run) => run.judged?.model.check.verdict);
  const { agents, cwd } = runs[0].session.log;
  return {
    key: Object.fromEntries(by.map((grouping, index) => [grouping, keys[index] ?? null])),
    session: by.includes("session")
      ? { startedAt: isoTime(smallest(agents.map((agent) => agent.startedAt))), project: cwd ?? null }
      : undefined,
    runs: counted.length,
    ...spend,
    medianStartupTokens: median(counted.map((run) => startupTokens(run.whole))),
    medianDurationMs: median(counted.map((run) => durationOf(run.whole)).filter(isPresent)),
    share: shareOf(spend.costUsd, totalUsd),
    lacksLogs: (by.includes("session") || by.includes("project")) && runs.some((run) => lacksLogs(run.session.log)),
    wrongModel: verdicts.filter(isWrong).length,
    unnamedModel: verdicts.filter((verdict) => verdict === "default").length,
  };
}
