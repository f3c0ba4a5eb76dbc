import { sentAt } from "../../aggregator/prompt-cache.js";
import type { Period } from "../../base/time.js";
import type { Request } from "../../model/request.js";
import type { AgentLog } from "../../model/session.js";

// A log has the times of replies, and does not say what an agent did between them. So all of this is an estimate.

/** A command can run for this long. After that, the agent is more likely waiting for its user. */
const LONGEST_CALL_MS = 10 * 60_000;
const SHORTEST_PAUSE_MS = 3 * 60_000;

const endOf = (request: Request | undefined): number | undefined => request?.endTime ?? request?.time;

/** Between a request and the next one, or the moment when its agent ended. */
export function pauseAfter(request: Request, next: Request | undefined, endedAt?: number): Period | undefined {
  const to = (next ? sentAt(next, request) : endedAt) ?? 0;
  const from = (endOf(request) ?? to) + (request.tools.length > 0 ? LONGEST_CALL_MS : 0);
  return to - from > SHORTEST_PAUSE_MS ? { from, to } : undefined;
}

/** When an agent was at work on its requests from `start` up to `end`, which have no pause between them. */
export function workOf({ requests, startedAt, endedAt }: AgentLog, start: number, end: number): Period | undefined {
  const [previous, first, last, next] = [start - 1, start, end - 1, end].map((index) => requests[index]);
  if (first?.time === undefined || first.remainder || !last) return undefined;
  // A log that began much earlier lacks the agent's first requests, or waited for its first prompt.
  const launchedAt = first.time - (startedAt ?? 0) <= LONGEST_CALL_MS ? startedAt : undefined;
  const from = (previous && pauseAfter(previous, first)?.to) ?? endOf(previous) ?? launchedAt ?? first.time;
  const to = pauseAfter(last, next, endedAt)?.from ?? (next ? undefined : endedAt) ?? 0;
  return { from: Math.min(from, first.time), to: Math.max(to, endOf(last) ?? 0, first.time) };
}
