import { addParts } from "../../aggregator/breakdown.js";
import { isBilled, isUnpriced, sumSpend, withMissingLogs } from "../../aggregator/spend.js";
import { entryOf, groupBy, median, shareOf, smallest, sortBy, sumBy } from "../../base/lists.js";
import { DAY_MS, isoTime, localCalendar, type TimeUnit } from "../../base/time.js";
import type { Grouping, RankOptions, SortKey } from "../../model/ranking.js";
import { ranked, sortKeyOf, THING_GROUPINGS, TIME_GROUPINGS } from "../../model/ranking.js";
import type { Basis, Spend } from "../../model/report-schema.js";
import type { Finding } from "../../model/verdict-schema.js";
import type { AgentDigest, Cell, Digest, Selected, Selection, Slice } from "../digest/digest.js";
import { select, sliceOf, typeOfAgent } from "../digest/digest.js";
import type { ScopeOptions } from "../find/filters.js";
import type { AgentSums, Circumstances, Figures, Totals } from "./fold.js";
import { addAgent, basisOf, figuresOf, fold, noAgentSums, noTotals, strayFaultsOf } from "./fold.js";
import { lostLaunchesOf } from "./model-groups.js";

export interface Layout extends RankOptions {
  /** One grouping or two. The default is by type. */
  by?: readonly Grouping[];
  /** Adds `charts`. */
  detail?: boolean;
}

export interface SummaryOptions extends ScopeOptions, Layout {}

export interface Summary extends Basis, Figures {
  kind: "summary";
  by: readonly Grouping[];
  sort?: SortKey;
  filters: Pick<Selection, "type" | "model" | "branch" | "source"> & { workflow?: string };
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
  /** Null where there was none. */
  main: SummaryRow | null;
  subagents: SummaryRow | null;
  helpers: SummaryRow | null;
  rows: SummaryRow[];
  /** The rows that `top` left out, added up. */
  rest?: Rest;
  findings: Finding[];
  /** By skill: the sessions whose logs do not say, and whose requests therefore count under none. */
  sessionsLackingSkills?: number;
  /** This user's sessions that Claude Code will soon delete, and that nothing has saved. */
  expiring?: { sessions: number; keptDays: number };
  charts?: { byDayAndModel: SummaryRow[]; byType: SummaryRow[] };
}

const WARNING_DAYS = 7;

export function isNearExpiry(endedAt: number | undefined, keptDays: number): boolean {
  return endedAt !== undefined && Date.now() - endedAt > (keptDays - WARNING_DAYS) * DAY_MS;
}

/** Takes in digests one by one, and keeps only sums. It touches no disk, so a page can run it too. */
export class Summariser {
  readonly #selection: Selection;
  readonly #layout: Layout;
  readonly #totals = noTotals();
  readonly #table: RowTable;
  readonly #charts: RowTable[];
  #oldest: number | null = null;
  #expiring: Summary["expiring"];
  #lackingSkills = 0;

  constructor(selection: Selection, layout: Layout) {
    this.#selection = selection;
    this.#layout = layout;
    this.#table = new RowTable(layout.by?.length ? layout.by : ["type"]);
    this.#charts = layout.detail ? [new RowTable(["day", "model"]), new RowTable(["type"])] : [];
  }

  /** Returns what it took of the session. */
  add(session: Digest): Selected {
    const selected = select(session, this.#selection);
    fold(this.#totals, selected);
    for (const table of [this.#table, ...this.#charts]) table.add(selected);
    if (session.lacksSkills && selected.slices.some(({ spend }) => isBilled(spend))) this.#lackingSkills++;
    this.#oldest = smallest([this.#oldest, session.startedAt]);
    const { unsavedKeptDays: keptDays, endedAt } = session;
    if (keptDays !== undefined && isNearExpiry(endedAt, keptDays)) {
      this.#expiring = { sessions: (this.#expiring?.sessions ?? 0) + 1, keptDays };
    }
    return selected;
  }

  finish(circumstances: Circumstances): Summary {
    const totals = this.#totals;
    const { since, until, type, model, branch, source, workflows } = this.#selection;
    const figures = figuresOf(totals, circumstances.warnings);
    const { total } = figures;
    const rowOfRole = (role: keyof Totals["roles"], missingLogs = 0): SummaryRow | null => {
      const sums = totals.roles[role];
      return sums.runs > 0 ? rowOf({ ...sums, spend: withMissingLogs(sums.spend, missingLogs) }, total.costUsd) : null;
    };
    const [byDayAndModel, byType] = this.#charts.map((chart) => chart.rows(total.costUsd).rows);
    const oldest = circumstances.hasLeftOut ? null : this.#oldest;
    const reachesPastLogs = since !== undefined && oldest !== null && since < new Date(oldest).setHours(0, 0, 0, 0);
    return {
      kind: "summary",
      ...basisOf(totals, circumstances),
      by: this.#table.by,
      sort: sortKeyOf(this.#layout),
      filters: { type, model, branch, source, workflow: workflows?.join(", ") },
      period: {
        since: isoTime(since),
        until: isoTime(until),
        logsBeginAt: isoTime(reachesPastLogs ? oldest : null),
        firstAt: isoTime(totals.firstAt),
        lastAt: isoTime(totals.lastAt),
      },
      sessions: totals.sessions,
      ...figures,
      main: rowOfRole("main"),
      subagents: rowOfRole("subagent", strayFaultsOf(totals, circumstances.warnings)),
      helpers: rowOfRole("helper"),
      ...this.#table.rows(total.costUsd, this.#layout),
      findings: totals.findings.merged(),
      expiring: this.#expiring,
      sessionsLackingSkills: this.#table.by.includes("skill") ? this.#lackingSkills : undefined,
      charts: byDayAndModel && byType && { byDayAndModel, byType },
    };
  }
}

export interface SummaryRow extends Spend {
  /** Its value for each grouping. Null where the logs have none. */
  key: Partial<Record<Grouping, string | null>>;
  /** For a session, an agent or a workflow: its title, its task or its name. */
  name?: string | null;
  /** For the same: an agent's id for `show`, or else a session's for `report`. */
  id?: string;
  session?: { id: string; startedAt: string | null; project: string | null; source?: string };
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
  /** The runs that did not meet an expectation. */
  unmetPolicy: number;
}

/** What adds up over rows. */
export type RowSum = Spend & Pick<SummaryRow, "runs" | "judged" | "wrongModel" | "unnamedModel" | "unmetPolicy">;
export type Rest = RowSum & { count: number };

export function sumOfRows(rows: readonly RowSum[]): RowSum {
  return {
    ...sumSpend(rows, (row) => row),
    runs: sumBy(rows, (row) => row.runs),
    judged: sumBy(rows, (row) => row.judged),
    wrongModel: sumBy(rows, (row) => row.wrongModel),
    unnamedModel: sumBy(rows, (row) => row.unnamedModel),
    unmetPolicy: sumBy(rows, (row) => row.unmetPolicy),
  };
}

type Key = string | null;

/** These hold for a whole run, which can then be added at once. */
const RUN_KEYS = {
  type: typeOfAgent,
  session: (_run, session) => session.id,
  agent: ({ id }) => id,
  workflow: ({ workflow }) => workflow?.id ?? null,
  phase: ({ workflow }) => workflow?.phase ?? null,
  project: (_run, session) => session.project,
  source: (_run, session) => session.source ?? null,
  verdict: ({ check, role }) => check?.verdict ?? role,
  outcome: ({ outcome, role }) => outcome ?? role,
} satisfies Partial<Record<Grouping, (run: AgentDigest, session: Digest) => Key>>;

const isOfRuns = (grouping: Grouping): grouping is keyof typeof RUN_KEYS => grouping in RUN_KEYS;

const KEEP_ROLES_APART: readonly Grouping[] = ["type", "verdict", "outcome", "agent"];
const HOLD_WHOLE_SESSIONS: readonly Grouping[] = ["session", "project", "source"];

type Identity = Pick<SummaryRow, "name" | "id" | "session">;

interface Bucket {
  keys: Key[];
  identity: Identity;
  sums: AgentSums;
}

/** Adds sessions up into rows, and keeps nothing else of them. */
export class RowTable {
  readonly by: readonly Grouping[];
  readonly #buckets = new Map<Key | undefined, Bucket>();
  readonly #calendar = localCalendar();

  constructor(by: readonly Grouping[]) {
    this.by = by;
  }

  add({ session, slices }: Selected): void {
    const isByRun = this.by.every(isOfRuns);
    const keepsRolesApart = this.by.some((grouping) => KEEP_ROLES_APART.includes(grouping));
    const lost = this.by.some((grouping) => HOLD_WHOLE_SESSIONS.includes(grouping)) ? lostLaunchesOf(session) : 0;
    const touched = new Set<Bucket>();
    const addTo = (bucket: Bucket, slice: Slice, isFirst = true): void => {
      const { role } = slice.run;
      addAgent(bucket.sums, slice, isFirst && (keepsRolesApart ? role !== "unattributed" : role === "subagent"));
      if (lost > 0) touched.add(bucket);
    };
    for (const slice of slices) {
      const { run, cells } = slice;
      if (isByRun || (cells.length === 0 && run.role === "subagent")) addTo(this.#bucketOf(session, run), slice);
      else {
        const cellsByBucket = groupBy(cells, (cell) => this.#bucketOf(session, run, cell));
        // It is counted in the row of its first request, so that the counts add up.
        for (const [bucket, own] of cellsByBucket) addTo(bucket, sliceOf(run, own), own[0] === cells[0]);
      }
    }
    for (const { sums } of touched) sums.spend.missingLogs += lost;
  }

  #keyOf(grouping: Grouping, session: Digest, run: AgentDigest, cell: Cell | undefined): Key {
    if (isOfRuns(grouping)) return RUN_KEYS[grouping](run, session);
    if (grouping === "model" || grouping === "branch" || grouping === "effort" || grouping === "skill")
      return cell?.[grouping] ?? null;
    const time = cell ? cell.from : run.startedAt;
    return time === undefined ? null : this.#calendar(time)[grouping satisfies TimeUnit];
  }

  #bucketOf(session: Digest, run: AgentDigest, cell?: Cell): Bucket {
    const keys = this.by.map((grouping) => this.#keyOf(grouping, session, run, cell));
    const thing = THING_GROUPINGS.find((grouping) => keys[this.by.indexOf(grouping)]);
    // An agent's or a workflow's id is its own only within its session.
    const isOwnKey = keys.length === 1 && (thing === undefined || thing === "session");
    return entryOf(this.#buckets, isOwnKey ? keys[0] : JSON.stringify([keys, thing && session.id]), () => ({
      keys,
      identity: thing ? identityOf(thing, session, run) : {},
      sums: noAgentSums(),
    }));
  }

  /** Times and sessions come in order of time, and all else dearest first, unless another order is asked for. */
  rows(totalUsd: number, order: RankOptions = {}): { rows: SummaryRow[]; rest?: Rest } {
    const buckets = [...this.#buckets.values()];
    const costs = buckets.map(({ keys, sums }) => [keys[0] ?? "", sums.spend.costUsd] as const);
    const usdByLeadingKey = addParts(new Map(), costs);
    const rankOf = ({ keys, sums, identity }: Bucket, grouping: Grouping, index: number): (string | number)[] => {
      const key = keys[index] ?? "";
      if (TIME_GROUPINGS.includes(grouping)) return [key];
      if (grouping === "session") return [identity.session?.startedAt ?? "", key];
      return [-(index === 0 && this.by.length > 1 ? (usdByLeadingKey.get(key) ?? 0) : sums.spend.costUsd), key];
    };
    const usual = sortBy(buckets, (bucket) => this.by.flatMap((grouping, index) => rankOf(bucket, grouping, index)));
    const { kept, rest } = ranked(usual, order, ({ sums, identity, keys }) => ({
      spend: order.sort === "per-run" ? { ...sums.spend, costUsd: sums.runsUsd } : sums.spend,
      runs: sums.runs,
      durationMs: order.sort === "duration" ? median(sums.durations) : null,
      startedAt: order.sort === "start" ? isoTime(sums.latestStart) : null,
      name: identity.name ?? keys.join(" "),
    }));
    const keyOf = (keys: Key[]): SummaryRow["key"] =>
      Object.fromEntries(this.by.map((grouping, index) => [grouping, keys[index] ?? null]));
    const rowsOf = (some: Bucket[]): SummaryRow[] =>
      some.map(({ sums, keys, identity }) => rowOf(sums, totalUsd, { key: keyOf(keys), ...identity }));
    return {
      rows: rowsOf(kept),
      rest: rest.length > 0 ? { ...sumOfRows(rowsOf(rest)), count: rest.length } : undefined,
    };
  }
}

function identityOf(thing: (typeof THING_GROUPINGS)[number], session: Digest, run: AgentDigest): Identity {
  const { id, title = null, cwd = null, source } = session;
  const place = { id, startedAt: isoTime((thing === "agent" ? run : session).startedAt), project: cwd, source };
  if (thing === "agent" && run.role !== "main")
    return { name: run.description ?? run.type, id: run.id, session: place };
  return { name: thing === "workflow" ? (run.workflow?.name ?? null) : title, id, session: place };
}

function rowOf(sums: AgentSums, totalUsd: number, label: Identity & Pick<SummaryRow, "key"> = { key: {} }): SummaryRow {
  const { runs, spend, judged, wrongModel, unnamedModel, unmetPolicy } = sums;
  return {
    ...label,
    runs,
    ...spend,
    costPerRunUsd: runs > 0 && !isUnpriced(spend) ? sums.runsUsd / runs : null,
    medianStartupTokens: median(sums.startups),
    medianDurationMs: median(sums.durations),
    share: shareOf(spend.costUsd, totalUsd),
    lacksLogs: spend.missingLogs > 0,
    judged,
    wrongModel,
    unnamedModel,
    unmetPolicy,
  };
}
