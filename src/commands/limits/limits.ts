import { type PointWorth, pointWorthOf } from "../../advice/advise.js";
import { noSpend } from "../../aggregator/spend.js";
import type { AgentDigest, Digest, Selection } from "../../audit/digest/digest.js";
import { cutsOf, cutsThrough, hitsOf, lastMomentOf, select, spanOf, typeOfAgent } from "../../audit/digest/digest.js";
import { type PeriodOptions, selectionOf } from "../../audit/find/filters.js";
import { findScope, readHistory } from "../../audit/find/scope.js";
import { type Found, findAll, type Targets } from "../../audit/find/targets.js";
import { indexOf } from "../../audit/options.js";
import { basisOf, fold, noTotals, totalOf } from "../../audit/sums/fold.js";
import { distinct, flatMap, groupBy, isPresent, largest, smallest, sortBy } from "../../base/lists.js";
import { byPeriod, isoTime, type Period } from "../../base/time.js";
import { Account, configFolderOfLogs } from "../../limits/account.js";
import { type Shares, shareOut, takenBy } from "../../limits/share-out.js";
import type { LimitWindow } from "../../limits/windows.js";
import { FIVE_HOURS_MS, isInWindow, lengthOf, SEVEN_DAYS_MS, startOfMonth, windowsOf } from "../../limits/windows.js";
import { FIVE_HOUR, modelOfKind, PLAIN_RATE, SEVEN_DAY } from "../../model/limits.js";
import type { Basis, Endings, Spend } from "../../model/report-schema.js";

export interface WindowAgent extends Pick<AgentDigest, "id" | "role" | "description" | "workflow" | "failure"> {
  sessionId: string;
  sessionTitle?: string;
  project: string | null;
  type: string | null;
  models: string[];
  costUsd: number;
  total: Spend;
  /** Estimated. Null when none of its requests lies between two readings. */
  percent: number | null;
  /** Over a tenth of its cost came before the first reading, or after the last. */
  percentIsFloor?: boolean;
}

export interface Window {
  kind: string;
  resetsAt: string | null;
  hitAt: string | null;
  /** What `total` covers. */
  from: string;
  to: string;
  /** It has not been reset yet, or it is the stretch up to now. */
  isCurrent: boolean;
  /** The highest reading, and when it was last seen. */
  usedPercent: number | null;
  readAt: string | null;
  /** Used before the first reading, or while nothing ran here. */
  elsewherePercent: number | null;
  /** The parts of `total` that have no points. Absent with no readings. */
  costBeforeReadingsUsd?: number;
  costAfterReadingsUsd?: number;
  total: Spend;
  /** Largest first. */
  agents: WindowAgent[];
}

export interface Limits extends Basis {
  kind: "limits";
  /** The current ones, and then the others, latest first. */
  windows: Window[];
  /** Of the five-hour windows listed. */
  pointWorth: PointWorth[];
  /** Every refusal in the period, plain 429s too. */
  limitHits: NonNullable<Endings["limitHits"]>;
}

type Shown = LimitWindow & { isCurrent: boolean };

/** How much of a subscription is used, and by what. Targets add to the account's own sessions. */
export async function limits(targets: Targets = [], options: PeriodOptions = {}): Promise<Limits> {
  const now = Date.now();
  const { since, until } = selectionOf({ since: options.since, until: options.until });
  const end = Math.min(until ?? now, now);
  const period = { from: since ?? end - SEVEN_DAYS_MS, to: until ?? Number.POSITIVE_INFINITY };
  const found = await findAccount(targets, options);
  // The depth that `summary` has cached.
  const history = await readHistory(found, options, { depth: "advice" });
  const start = Math.min(period.from, end);
  const earliest = Math.min(start - SEVEN_DAYS_MS, startOfMonth(start));
  const sessions: Digest[] = [];
  const unread: Digest["warnings"] = [];
  for await (const session of history.digests()) {
    if (session.isForeign) continue;
    if (spanOf(session).to >= earliest) sessions.push(withoutAdvice(session));
    else unread.push(...session.warnings.filter(({ kind }) => kind === "unreadable-file"));
  }

  const hits = flatMap(sessions, hitsOf).filter(({ kind }) => kind !== PLAIN_RATE);
  const readings = flatMap(sessions, ({ limitReadings = [] }) => limitReadings);
  const known = windowsOf(readings, hits);
  const shown = shownAmong(known, period, { now, reachesBack: (since ?? until) !== undefined });

  const shownDuring = byPeriod(shown, (window) => window);
  const exact: Digest[] = [];
  const ids: string[] = [];
  for (const session of sessions) {
    const own = shownDuring(spanOf(session));
    const cuts = flatMap(own, (window) => cutsOf(selectionIn(window)));
    exact.push(cutsThrough(session, cuts) ? await history.deepen(session, "spend", cuts) : session);
    if (own.some(({ peakAt }) => peakAt !== undefined)) ids.push(session.id);
  }
  const shares = shareOut(shown, ids.length > 0 ? await new Account(found, options).activitiesOf(ids) : []);
  const sessionsDuring = byPeriod(exact, (session) => ({ from: spanOf(session).from, to: lastMomentOf(session) }));
  const covered = {
    since: smallest(shown.map(({ from }) => from)) ?? end,
    until: largest(shown.map(({ to }) => to)) ?? end,
  };
  const totalsIn = (selection: Selection) =>
    exact.map((session) => select(session, selection)).reduce(fold, noTotals());
  return {
    kind: "limits",
    ...basisOf(totalsIn(covered), { warnings: [...unread, ...history.warnings] }),
    windows: shown.map((window, index) => describe(window, sessionsDuring(window), shares[index])),
    pointWorth: pointWorthOf(shares.filter((_, index) => shown[index]?.kind === FIVE_HOUR).filter(isPresent)),
    limitHits: totalsIn({ since: period.from, until }).endings.limitHits ?? [],
  };
}

async function findAccount(targets: Targets, options: PeriodOptions): Promise<Found> {
  const { found: named } = await findScope(targets, options, (index) => ({ index, files: [] }));
  const all = findAll(indexOf({ ...options, configDir: configFolderOfLogs(named) ?? options.configDir }));
  return { ...all, files: all.files.concat(named.files) };
}

/** Only to hold less. */
function withoutAdvice(session: Digest): Digest {
  const runs = session.runs.map((run) => ({
    ...run,
    cells: run.cells.map((cell) => ({ ...cell, advice: undefined })),
  }));
  return { ...session, runs };
}

function overlaps(a: Period, b: Period): boolean {
  return a.from <= b.to && b.from <= a.to;
}

/** The current windows and the period's hits. A period that was asked for adds every other window with readings. */
function shownAmong(
  known: readonly LimitWindow[],
  period: Period,
  { now, reachesBack }: { now: number; reachesBack: boolean },
): Shown[] {
  // A reading that rose after its reset was taken by a clock that is ahead.
  const isOpen = ({ resetsAt, peakAt = 0 }: LimitWindow): boolean =>
    resetsAt !== null && (resetsAt > now || (peakAt > resetsAt && now - peakAt < FIVE_HOURS_MS));
  const latest = [...groupBy(known.filter(isOpen), ({ kind }) => kind).values()].map((open) => open.at(-1));
  const shown = known
    .map((window) => ({ ...window, isCurrent: period.to >= now && latest.includes(window) }))
    .filter(
      (window) =>
        window.isCurrent ||
        (window.hitAt !== undefined && isInWindow(window.hitAt, period)) ||
        (reachesBack && window.peakAt !== undefined && overlaps(window, period)),
    );

  const end = Math.min(period.to, now);
  const isPast = end < now;
  for (const kind of isPast && shown.length > 0 ? [] : [FIVE_HOUR, SEVEN_DAY]) {
    if (shown.some((window) => window.kind === kind && window.isCurrent)) continue;
    shown.push({ kind, resetsAt: null, from: end - (lengthOf(kind) ?? 0), to: end, isCurrent: !isPast });
  }
  return sortBy(shown, ({ isCurrent, kind, hitAt, to }) =>
    isCurrent ? [0, lengthOf(kind) ?? Number.POSITIVE_INFINITY, kind] : [1, -(hitAt ?? Math.min(to, end)), kind],
  );
}

function selectionIn({ from, to, kind }: LimitWindow): Selection {
  return { since: from, until: to, model: modelOfKind(kind) };
}

function describe(window: Shown, sessions: readonly Digest[], shares: Shares | undefined): Window {
  const selected = sessions.map((session) => select(session, selectionIn(window)));
  const agents = flatMap(selected, ({ session, slices }) => {
    const chosen = new Map(slices.map((slice) => [slice.run, slice]));
    return flatMap(session.runs, (run): WindowAgent[] => {
      const { points: percent = null, isFloor } = (shares && takenBy([shares], session.id, [run.id])) ?? {};
      const { cells = [], spend = noSpend() } = chosen.get(run) ?? {};
      if (cells.length === 0 && !percent) return [];
      const { id, role, description, workflow, failure } = run;
      const place = { sessionId: session.id, sessionTitle: session.title, project: session.cwd ?? null };
      const models = distinct(cells.map(({ model }) => model));
      const figures = { costUsd: spend.costUsd, percent, percentIsFloor: isFloor || undefined, total: spend };
      return [{ ...place, id, type: typeOfAgent(run), role, description, workflow, failure, models, ...figures }];
    });
  });
  return {
    kind: window.kind,
    resetsAt: isoTime(window.resetsAt),
    hitAt: isoTime(window.hitAt),
    from: new Date(window.from).toISOString(),
    to: new Date(window.to).toISOString(),
    isCurrent: window.isCurrent,
    usedPercent: shares?.used ?? null,
    readAt: isoTime(shares?.readAt),
    elsewherePercent: shares?.elsewhere ?? null,
    costBeforeReadingsUsd: shares?.beforeUsd,
    costAfterReadingsUsd: shares?.afterUsd,
    total: totalOf(selected.reduce(fold, noTotals())),
    agents: sortBy(agents, ({ percent, costUsd, sessionId, id }) => [-(percent ?? 0), -costUsd, sessionId, id]),
  };
}
