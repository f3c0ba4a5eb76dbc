import { groupBy } from "../../base/lists.js";
import type { Request } from "../../model/request.js";
import { hasEstimatedPrompt } from "../../model/request.js";
import { cacheWrites, promptSize } from "../../model/tokens.js";

/** Both times come from one clock, a moment apart. */
const SLACK_MS = 2000;

export interface Reconciled {
  /** Each logged request that the record has too, with the best that the two know. */
  settled: Map<Request, Request>;
  /** The recorded requests that no log has. */
  unlogged: Request[];
}

/** A log knows the prompt from a reply's first line on, and the record need not know how long a write lasts. */
function promptKeyOf({ tokens }: Request): string {
  return `${tokens.input} ${cacheWrites(tokens)} ${tokens.cacheRead}`;
}

function isDuring({ time }: Request, { time: start = 0, endTime = start }: Request, slack: number): boolean {
  return time === undefined || (time >= start - slack && time <= endTime + slack);
}

/**
 * Pairs one agent's recorded requests with its logged ones, both in order of time. The record has no message ids, so
 * two are one when they share their prompt's counts and their moment. A proxy's log can have other counts, or none:
 * as an agent asks one thing at a time, the moment alone then decides.
 */
export function reconcile(logged: readonly Request[], recorded: readonly Request[]): Reconciled {
  const settled = new Map<Request, Request>();
  const pairOff = (candidates: readonly Request[], seen: readonly Request[], slack: number): Request[] => {
    let at = 0;
    return seen.filter((request) => {
      const start = (request.time ?? 0) - slack;
      while ((candidates[at]?.time ?? start) < start) at++;
      const twin = candidates[at];
      if (!twin || !isDuring(twin, request, slack)) return true;
      settled.set(twin, settledBy(twin, request));
      at++;
      return false;
    });
  };
  const byPrompt = groupBy(logged, promptKeyOf);
  const unpaired = new Set<Request>();
  for (const [key, alike] of groupBy(recorded, promptKeyOf)) {
    for (const request of pairOff(byPrompt.get(key) ?? [], alike, SLACK_MS)) unpaired.add(request);
  }
  const rest = recorded.filter((request) => unpaired.has(request));
  return {
    settled,
    unlogged: pairOff(
      logged.filter((request) => !settled.has(request)),
      rest,
      0,
    ),
  };
}

function settledBy(logged: Request, recorded: Request): Request {
  const settled = { ...logged, requestedModel: recorded.requestedModel ?? logged.requestedModel };
  settled.finishedAt = recorded.endTime;
  if (!recorded.final || (logged.final && !logged.lacksUsage)) return settled;
  const knowsPrompt = !hasEstimatedPrompt(logged) && promptSize(logged.tokens) === promptSize(recorded.tokens);
  settled.tokens = knowsPrompt ? { ...logged.tokens, output: recorded.tokens.output } : recorded.tokens;
  settled.final = true;
  settled.lacksUsage = undefined;
  return settled;
}
