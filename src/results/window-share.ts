import { flatMap, largest, smallest, sumBy } from "../base/lists.js";
import type { Digest } from "../digest/digest.js";
import { Account } from "../history/activities.js";
import type { LoadOptions } from "../history/options.js";
import type { Activity } from "../insight/limits/activity.js";
import type { WindowShare } from "../insight/limits/schema.js";
import type { Shares } from "../insight/limits/share-out.js";
import { shareOut } from "../insight/limits/share-out.js";
import type { LimitWindow } from "../insight/limits/windows.js";
import { SEVEN_DAYS_MS, windowsOf } from "../insight/limits/windows.js";
import type { PointWorth } from "../insight/limits/worth.js";
import { pointWorthOf } from "../insight/limits/worth.js";
import type { Found } from "../logs/find/targets.js";
import type { LimitReading } from "../model/limits.js";
import { FIVE_HOUR } from "../model/limits.js";
import { addParts } from "../spend/breakdown.js";
import type { PriceList } from "../spend/price-list.js";

/** Where some sessions came from. */
export interface Origin {
  found: Found;
  prices: PriceList;
}

export type SharedWindow = LimitWindow & Shares;

/** Someone else's readings are of someone else's account. */
export function fiveHourReadingsOf({ isForeign, limitReadings = [] }: Digest): LimitReading[] {
  return isForeign ? [] : limitReadings.filter(({ kind, resetsAt }) => kind === FIVE_HOUR && resetsAt !== null);
}

/** The windows that some readings are of, each shared among all of the account's sessions that ran in it. */
export async function sharedWindowsOf(
  readings: readonly LimitReading[],
  { found, prices }: Origin,
  options: LoadOptions,
  { ids, known }: { ids: readonly string[]; known?: readonly Activity[] },
): Promise<SharedWindow[]> {
  const windows = windowsOf(readings, []);
  const [from, to] = [smallest(windows.map((each) => each.from)), largest(windows.map((each) => each.to))];
  if (from === null || to === null) return [];
  const account = new Account(found, options, prices);
  const activities = await account.activitiesOf([...new Set([...ids, ...account.sessionsDuring(from, to)])], known);
  return flatMap(windows, (window) => {
    const shares = shareOut(window, activities);
    return shares ? [{ ...window, ...shares }] : [];
  });
}

/** By agent, over all the windows. */
export function pointsIn(windows: readonly SharedWindow[], sessionId: string): Map<string, number> {
  return addParts(
    new Map(),
    flatMap(windows, ({ points }) => [...(points.get(sessionId) ?? [])]),
  );
}

/** Undefined when none of the session's requests lies between two readings. */
export function windowShareOf({ id, runs }: Digest, windows: readonly SharedWindow[]): WindowShare | undefined {
  const own = windows.filter(({ points }) => points.has(id));
  const last = own.at(-1);
  if (!last) return undefined;
  const points = pointsIn(own, id);
  return {
    points: sumBy(points.values(), Number),
    subagentPoints: sumBy(runs, (run) => (run.role === "subagent" && points.get(run.id)) || 0),
    windows: own.length,
    usedPercent: last.used,
  };
}

/**
 * Gives each session that has readings its share of the five-hour window, in place, and returns what a point was worth.
 * With no readings, it reads nothing.
 */
export async function addWindowShares(
  sessions: readonly Digest[],
  origin: Origin,
  options: LoadOptions,
): Promise<PointWorth[]> {
  const read = sessions.filter((session) => fiveHourReadingsOf(session).length > 0);
  const ids = read.map(({ id }) => id);
  const windows = await sharedWindowsOf(flatMap(read, fiveHourReadingsOf), origin, options, { ids });
  const worth = pointWorthOf(windows);
  for (const session of read) {
    session.pointWorth = worth;
    session.windowShare = windowShareOf(session, windows);
    const points = pointsIn(windows, session.id);
    for (const agent of session.details?.agents ?? []) agent.windowPoints = points.get(agent.id);
  }
  return worth;
}

/** By the last week of these readings: a plan can change, and a long history need not be read for this. */
export async function recentPointWorth(
  readings: readonly LimitReading[],
  origin: Origin,
  options: LoadOptions,
): Promise<PointWorth[]> {
  const since = (largest(readings.map(({ resetsAt }) => resetsAt)) ?? 0) - SEVEN_DAYS_MS;
  const recent = readings.filter(({ resetsAt }) => (resetsAt ?? 0) > since);
  return pointWorthOf(await sharedWindowsOf(recent, origin, options, { ids: [] }));
}
