import { recordsFolderOf } from "../history/options.js";
import { activityOf } from "../insight/limits/activity.js";
import type { Taken } from "../insight/limits/schema.js";
import type { Shares } from "../insight/limits/share-out.js";
import { takenBy } from "../insight/limits/share-out.js";
import { MODULE_VARIABLE } from "../model/guard.js";
import type { LimitReading } from "../model/limits.js";
import { fiveHourReadingsOf, sharedWindowsOf, takenBySubagents } from "../results/window-share.js";
import { keepReading } from "../store/status-readings.js";
import type { LiveContext, LiveSession } from "./context.js";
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
  { log, found, prices }: LiveSession,
  { options }: LiveContext,
): Promise<Shares[]> {
  if (readings.length === 0) return [];
  return sharedWindowsOf(readings, found, options, { ids: [], known: [activityOf(log, prices)] });
}

/** Of the five-hour window. Undefined where no two readings lie around a request of theirs. */
export async function pointsTakenBy(
  agentIds: readonly string[],
  session: LiveSession,
  context: LiveContext,
): Promise<Taken | undefined> {
  return takenBy(await windowsWith(fiveHourReadingsOf(session.digest), session, context), session.log.id, agentIds);
}

export async function currentWindowOf(session: LiveSession, context: LiveContext): Promise<Status["window"]> {
  const open = fiveHourReadingsOf(session.digest).filter(({ resetsAt }) => (resetsAt ?? 0) > Date.now());
  const window = (await windowsWith(open, session, context)).at(-1);
  return window && { usedPercent: window.used, taken: takenBySubagents([window], session.digest) };
}
