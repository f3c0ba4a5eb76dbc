import { flatMap, isPresent, largest, smallest } from "../base/lists.js";
import type { Digest } from "../digest/digest.js";
import { Account } from "../history/activities.js";
import type { LoadOptions } from "../history/options.js";
import type { Activity } from "../insight/limits/activity.js";
import type { Taken, WindowShare } from "../insight/limits/schema.js";
import type { Shares } from "../insight/limits/share-out.js";
import { shareOut, takenBy } from "../insight/limits/share-out.js";
import { SEVEN_DAYS_MS, windowsOf } from "../insight/limits/windows.js";
import type { PointWorth } from "../insight/limits/worth.js";
import { pointWorthOf } from "../insight/limits/worth.js";
import type { Found } from "../logs/find/targets.js";
import type { LimitReading } from "../model/limits.js";
import { FIVE_HOUR } from "../model/limits.js";

/** Someone else's readings are of someone else's account. */
export function fiveHourReadingsOf({ isForeign, limitReadings = [] }: Digest): LimitReading[] {
  return isForeign ? [] : limitReadings.filter(({ kind, resetsAt }) => kind === FIVE_HOUR && resetsAt !== null);
}

/** The windows that some readings are of, each shared among all of the account's sessions that ran in it. */
export async function sharedWindowsOf(
  readings: readonly LimitReading[],
  found: Found,
  options: LoadOptions,
  { ids, known }: { ids: readonly string[]; known?: readonly Activity[] },
): Promise<Shares[]> {
  const windows = windowsOf(readings, []);
  const [from, to] = [smallest(windows.map((each) => each.from)), largest(windows.map((each) => each.to))];
  if (from === null || to === null) return [];
  const account = new Account(found, options);
  const activities = await account.activitiesOf([...new Set([...ids, ...account.sessionsDuring(from, to)])], known);
  return windows.map((window) => shareOut(window, activities)).filter(isPresent);
}

export function takenBySubagents(windows: readonly Shares[], { id, runs }: Digest): Taken | undefined {
  return takenBy(
    windows,
    id,
    runs.flatMap((run) => (run.role === "subagent" ? [run.id] : [])),
  );
}

function windowShareOf(session: Digest, windows: readonly Shares[]): WindowShare | undefined {
  const taken = takenBy(
    windows,
    session.id,
    session.runs.map(({ id }) => id),
  );
  const last = windows.findLast(({ points }) => points.has(session.id));
  if (!taken || !last) return undefined;
  return {
    ...taken,
    subagentPoints: takenBySubagents(windows, session)?.points ?? 0,
    windows: windows.filter(({ points }) => points.has(session.id)).length,
    usedPercent: last.used,
  };
}

/** What a point was worth, and the means to give one of these sessions, at any depth, its share. With no readings, it reads nothing. */
export async function windowSharerOf(
  sessions: readonly Digest[],
  found: Found,
  options: LoadOptions,
): Promise<{ worth: PointWorth[]; withShare(session: Digest): Digest }> {
  const read = sessions.filter((session) => fiveHourReadingsOf(session).length > 0);
  const ids = read.map(({ id }) => id);
  const windows = await sharedWindowsOf(flatMap(read, fiveHourReadingsOf), found, options, { ids });
  const worth = pointWorthOf(windows);
  const withShare = (session: Digest): Digest => {
    if (fiveHourReadingsOf(session).length === 0) return session;
    const own = windows.filter(({ costs }) => costs.has(session.id));
    const runs = session.runs.map((run) => ({ ...run, taken: takenBy(own, session.id, [run.id]) }));
    return { ...session, runs, pointWorth: worth, windowShare: windowShareOf(session, own) };
  };
  return { worth, withShare };
}

/** By the last week of these readings: a plan can change, and a long history need not be read for this. */
export async function recentPointWorth(
  readings: readonly LimitReading[],
  found: Found,
  options: LoadOptions,
): Promise<PointWorth[]> {
  const since = (largest(readings.map(({ resetsAt }) => resetsAt)) ?? 0) - SEVEN_DAYS_MS;
  const recent = readings.filter(({ resetsAt }) => (resetsAt ?? 0) > since);
  return pointWorthOf(await sharedWindowsOf(recent, found, options, { ids: [] }));
}
