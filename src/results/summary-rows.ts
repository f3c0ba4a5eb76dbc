import { basename } from "node:path";
import { entryOf, median, memoize, shareOf, sortBy } from "../base/lists.js";
import { projectOf } from "../base/project.js";
import { startupTokens } from "../insight/anatomy.js";
import type { PricedRun } from "../insight/priced-run.js";
import type { Request } from "../model/request.js";
import { addParts } from "../spend/breakdown.js";
import { charge } from "../spend/charge.js";
import type { PriceList } from "../spend/price-list.js";
import type { Spend } from "../spend/schema.js";
import { addSpend, isUnpriced, noSpend, sumSpend, withMissingLogs } from "../spend/spend.js";
import type { Run } from "../verdict/session-record.js";
import { isWrongModel } from "../verdict/session-record.js";
import type { Grouping } from "./groupings.js";
import { THING_GROUPINGS, TIME_GROUPINGS } from "./groupings.js";
import type { RankOptions } from "./ranking.js";
import { ranked } from "./ranking.js";
import { typeOfRun } from "./scope.js";
import { durationOf, isoTime, lostLaunchesOf, startOf } from "./totals.js";

export interface SummaryRow extends Spend {
  /** Its value for each grouping. Null where the logs have none. */
  key: Partial<Record<Grouping, string | null>>;
  /** For a session, an agent or a workflow: its title, its task or its name. */
  name?: string | null;
  /** For the same: an agent's id for `show`, or else a session's for `report`. */
  id?: string;
  session?: { id: string; startedAt: string | null; project: string | null };
  /** Subagents; in a row that only the main conversation or helpers can be in, those. */
  runs: number;
  /** Of what those runs cost in this row. */
  costPerRunUsd: number | null;
  medianStartupTokens: number | null;
  medianDurationMs: number | null;
  /** Of the total cost. */
  share: number;
  /** Logs are missing or unreadable, so the row may be low. */
  lacksLogs: boolean;
  /** The runs with a verdict other than `unknown`. */
  judged: number;
  wrongModel: number;
  unnamedModel: number;
}

const QUARTER_HOUR = 15 * 60_000;
const DAY = 86_400_000;

/** Every time zone's day begins on a quarter of an hour. A week is named by its Monday. */
const datesOfQuarter = memoize((quarter: number): Record<"day" | "week" | "month", string> => {
  const time = quarter * QUARTER_HOUR;
  const local = new Date(time - new Date(time).getTimezoneOffset() * 60_000);
  const monday = new Date(local.getTime() - ((local.getUTCDay() + 6) % 7) * DAY);
  return {
    day: local.toISOString().slice(0, 10),
    week: monday.toISOString().slice(0, 10),
    month: local.toISOString().slice(0, 7),
  };
});

type KeyOf = (run: Run, request?: Request, model?: string) => string | null;

export function localDate(time: number | undefined, unit: "day" | "week" | "month"): string | null {
  return time === undefined ? null : datesOfQuarter(Math.floor(time / QUARTER_HOUR))[unit];
}

/** These hold for a whole run, which can then be added at once. */
const RUN_KEYS = {
  type: typeOfRun,
  session: ({ session }) => session.log.id,
  agent: ({ log }) => log.id,
  workflow: ({ log }) => log.workflow?.id ?? null,
  project: ({ session: { log } }) => (log.cwd ? projectOf(log.cwd) : basename(log.folder)),
  source: ({ session }) => session.log.saved?.source ?? null,
  verdict: ({ log, judged }) => judged?.model.check.verdict ?? log.role,
  outcome: ({ log }) => log.outcome ?? log.role,
} satisfies Partial<Record<Grouping, KeyOf>>;

const KEYS: Record<Grouping, KeyOf> = {
  ...RUN_KEYS,
  model: (_run, _request, model) => model ?? null,
  branch: (_run, request) => request?.gitBranch || null,
  effort: (_run, request) => request?.effort?.toLowerCase() ?? null,
  day: (_run, request) => localDate(request?.time, "day"),
  week: (_run, request) => localDate(request?.time, "week"),
  month: (_run, request) => localDate(request?.time, "month"),
};

const KEEP_ROLES_APART: readonly Grouping[] = ["type", "verdict", "outcome", "agent"];
const HOLD_WHOLE_SESSIONS: readonly Grouping[] = ["session", "project", "source"];

interface Bucket
  extends Pick<SummaryRow, "name" | "id" | "session" | "runs" | "judged" | "wrongModel" | "unnamedModel"> {
  keys: (string | null)[];
  spend: Spend;
  /** What the counted runs cost. */
  runsUsd: number;
  startups: number[];
  durations: number[];
  startedAt: number | null;
}

/** Adds sessions up into rows, and keeps nothing else of them. */
export class RowTable {
  readonly #by: readonly Grouping[];
  readonly #prices: PriceList;
  readonly #buckets = new Map<string, Bucket>();

  constructor(by: readonly Grouping[], prices: PriceList) {
    this.#by = by;
    this.#prices = prices;
  }

  /** The runs of one session. */
  add(runs: readonly PricedRun[]): void {
    const by = this.#by;
    const isByRun = by.every((grouping) => grouping in RUN_KEYS);
    const keepsRolesApart = by.length === 0 || by.some((grouping) => KEEP_ROLES_APART.includes(grouping));
    const touched = new Set<Bucket>();
    for (const run of runs) {
      const isCounted = keepsRolesApart || run.log.role === "subagent";
      for (const [bucket, spend] of isByRun
        ? [[this.#bucketOf(run, this.#keysOf(run)), run.spend] as const]
        : this.#split(run)) {
        addSpend(bucket.spend, spend);
        bucket.startedAt = Math.max(bucket.startedAt ?? 0, run.whole.startedAt ?? 0) || null;
        touched.add(bucket);
        if (isCounted) count(run, spend, bucket);
      }
    }
    const lost =
      runs[0] && by.some((grouping) => HOLD_WHOLE_SESSIONS.includes(grouping))
        ? lostLaunchesOf(runs[0].session.log)
        : 0;
    for (const { spend } of lost > 0 ? touched : []) spend.missingLogs += lost;
  }

  #keysOf(run: Run, request?: Request, model?: string): (string | null)[] {
    return this.#by.map((grouping) => KEYS[grouping](run, request, model));
  }

  #split(run: Run): Map<Bucket, Spend> {
    const shares = new Map<Bucket, Spend>();
    // Neighbouring requests mostly share a bucket.
    let latest: { keys: (string | null)[]; spend: Spend } | undefined;
    for (const request of run.log.requests) {
      charge(request, this.#prices, (model) => {
        const keys = this.#keysOf(run, request, model);
        if (!latest || latest.keys[0] !== keys[0] || latest.keys[1] !== keys[1]) {
          latest = {
            keys,
            spend: entryOf(shares, this.#bucketOf(run, keys), () => withMissingLogs(noSpend(), run.log.missingLogs)),
          };
        }
        return latest.spend;
      });
    }
    return shares;
  }

  #bucketOf(run: Run, keys: (string | null)[]): Bucket {
    const thing = THING_GROUPINGS.find((grouping) => keys[this.#by.indexOf(grouping)]);
    // An agent's or a workflow's id is its own only within its session.
    const id = `${keys[0]?.length} ${keys[0]} ${keys[1]?.length} ${keys[1]} ${thing && run.session.log.id}`;
    return entryOf(this.#buckets, id, () => {
      const counts = { runs: 0, judged: 0, wrongModel: 0, unnamedModel: 0, runsUsd: 0 };
      return {
        keys,
        ...(thing && identityOf(thing, run)),
        ...counts,
        spend: noSpend(),
        startups: [],
        durations: [],
        startedAt: null,
      };
    });
  }

  /** Times and sessions come in order of time, and all else dearest first, unless another order is asked for. */
  rows(totalUsd: number, order: RankOptions = {}): { rows: SummaryRow[]; rest?: Spend & { count: number } } {
    const buckets = [...this.#buckets.values()];
    const usdByLeadingKey = addParts(
      new Map(),
      buckets.map(({ keys, spend }) => [keys[0] ?? "", spend.costUsd]),
    );
    const rankOf = ({ keys, spend, session }: Bucket, grouping: Grouping, index: number): (string | number)[] => {
      const key = keys[index] ?? "";
      if (TIME_GROUPINGS.includes(grouping)) return [key];
      if (grouping === "session") return [session?.startedAt ?? "", key];
      return [-(index === 0 && this.#by.length > 1 ? (usdByLeadingKey.get(key) ?? 0) : spend.costUsd), key];
    };
    const usual = sortBy(buckets, (bucket) => this.#by.flatMap((grouping, index) => rankOf(bucket, grouping, index)));
    const { kept, rest } = ranked(usual, order, ({ spend, runs, runsUsd, durations, startedAt, name, keys }) => ({
      spend: order.sort === "per-run" ? { ...spend, costUsd: runsUsd } : spend,
      runs,
      durationMs: order.sort === "duration" ? median(durations) : null,
      startedAt: order.sort === "start" ? isoTime(startedAt) : null,
      name: name ?? keys.join(" "),
    }));
    return {
      rows: kept.map((bucket) => rowOf(bucket, this.#by, totalUsd)),
      rest: rest.length > 0 ? { ...sumSpend(rest, ({ spend }) => spend), count: rest.length } : undefined,
    };
  }
}

function identityOf(
  thing: (typeof THING_GROUPINGS)[number],
  { log, session }: Run,
): Pick<SummaryRow, "name" | "id" | "session"> {
  const { id, title = null, cwd = null } = session.log;
  const place = { id, startedAt: isoTime(thing === "agent" ? log.startedAt : startOf(session.log)), project: cwd };
  if (thing === "agent" && log.role !== "main")
    return { name: log.description ?? log.type, id: log.id, session: place };
  return { name: thing === "workflow" ? (log.workflow?.name ?? null) : title, id, session: place };
}

function count(run: Run, spend: Spend, bucket: Bucket): void {
  const verdict = run.judged?.model.check.verdict;
  const duration = durationOf(run.whole);
  bucket.runs++;
  bucket.runsUsd += spend.costUsd;
  if (run.whole.requests.length > 0) bucket.startups.push(startupTokens(run.whole));
  if (duration !== null) bucket.durations.push(duration);
  if (verdict && verdict !== "unknown") bucket.judged++;
  if (verdict === "default") bucket.unnamedModel++;
  if (isWrongModel(run)) bucket.wrongModel++;
}

function rowOf(bucket: Bucket, by: readonly Grouping[], totalUsd: number): SummaryRow {
  const { keys, name, id, session, runs, spend, judged, wrongModel, unnamedModel } = bucket;
  return {
    key: Object.fromEntries(by.map((grouping, index) => [grouping, keys[index] ?? null])),
    name,
    id,
    session,
    runs,
    ...spend,
    costPerRunUsd: runs > 0 && !isUnpriced(spend) ? bucket.runsUsd / runs : null,
    medianStartupTokens: median(bucket.startups),
    medianDurationMs: median(bucket.durations),
    share: shareOf(spend.costUsd, totalUsd),
    lacksLogs: spend.missingLogs > 0,
    judged,
    wrongModel,
    unnamedModel,
  };
}
