import { dirname } from "node:path";
import { isPresent, sumBy } from "../base/lists.js";
import { recordsFolderOf } from "../history/options.js";
import { activityOf } from "../insight/limits/activity.js";
import { MODULE_VARIABLE } from "../model/guard.js";
import type { LimitReading } from "../model/limits.js";
import type { SharedWindow } from "../results/window-share.js";
import { fiveHourReadingsOf, pointsIn, sharedWindowsOf, windowShareOf } from "../results/window-share.js";
import { keepReading } from "../store/status-readings.js";
import type { LiveContext, LiveSession } from "./context.js";
import { findLive } from "./context.js";
import type { HookEvent } from "./hook-event.js";
import type { Status } from "./status.js";

/** The plugin's module takes its own readings. A disk that is full costs the reading, and not the line. */
export function keepReadings(event: HookEvent): void {
  if (event.limits.length === 0 || process.env[MODULE_VARIABLE] === event.sessionId) return;
  try {
    keepReading(recordsFolderOf({}), event);
  } catch {}
}

async function windowsWith(
  readings: readonly LimitReading[],
  { log, prices }: LiveSession,
  { event, options }: LiveContext,
): Promise<SharedWindow[]> {
  if (readings.length === 0) return [];
  const found = findLive(event.sessionId, dirname(event.transcriptPath), options);
  return sharedWindowsOf(readings, { found, prices }, options, { ids: [], known: [activityOf(log, prices)] });
}

/** Of the five-hour window. Undefined where no two readings lie around a request of theirs. */
export async function pointsTakenBy(
  agentIds: readonly string[],
  session: LiveSession,
  context: LiveContext,
): Promise<number | undefined> {
  const points = pointsIn(await windowsWith(fiveHourReadingsOf(session.digest), session, context), session.log.id);
  const known = agentIds.map((id) => points.get(id)).filter(isPresent);
  return known.length > 0 ? sumBy(known, Number) : undefined;
}

export async function currentWindowOf(session: LiveSession, context: LiveContext): Promise<Status["window"]> {
  const open = fiveHourReadingsOf(session.digest).filter(({ resetsAt }) => (resetsAt ?? 0) > Date.now());
  const window = (await windowsWith(open, session, context)).at(-1);
  return window && { usedPercent: window.used, points: windowShareOf(session.digest, [window])?.subagentPoints };
}
