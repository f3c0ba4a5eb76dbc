import { costOf } from "../../aggregator/charge.js";
import type { PriceList } from "../../aggregator/prices.js";
import { entryOf, flatMap, groupBy, sortBy } from "../../base/lists.js";
import type { LimitReading } from "../../model/limits.js";
import type { SessionLog } from "../../model/session.js";

/** One agent's requests on one model. `usd` is null where the model has no price. */
export interface Timeline {
  agentId: string;
  model: string;
  requests: [endedAt: number, usd: number | null][];
}

/** One session's readings of one window. */
export interface Series {
  kind: string;
  resetsAt: number;
  readings: [time: number, percent: number][];
}

/** As much of a session as it takes to share a window out. It is plain JSON. */
export interface Activity {
  sessionId: string;
  timelines: Timeline[];
  series: Series[];
}

export function activityOf({ id, agents, limitReadings }: SessionLog, prices: PriceList): Activity {
  const timelines = flatMap(agents, ({ id: agentId, requests }) => {
    const byModel = new Map<string, Timeline>();
    for (const request of requests) {
      const { model, remainder } = request;
      const endTime = request.finishedAt ?? request.endTime ?? request.time;
      // A remainder is no one request, and has no moment of its own.
      if (endTime === undefined || remainder) continue;
      const timeline = entryOf(byModel, model, (): Timeline => ({ agentId, model, requests: [] }));
      timeline.requests.push([endTime, prices.tariffOf(model) ? Number(costOf(request, prices).toPrecision(7)) : null]);
    }
    return [...byModel.values()];
  });
  const ends = Float64Array.from(flatMap(timelines, ({ requests }) => requests.map(([time]) => time))).sort();
  const series = flatMap(
    groupBy(limitReadings, ({ kind, resetsAt }) => `${kind} ${resetsAt}`).values(),
    (readings): Series[] => {
      const [{ kind, resetsAt }] = readings;
      return resetsAt === null ? [] : [{ kind, resetsAt, readings: freshAmong(readings, ends) }];
    },
  );
  return { sessionId: id, timelines, series };
}

/** A session hears of the window only in its own replies, so a reading that repeats itself is as old as the last of those. */
function freshAmong(readings: readonly LimitReading[], ends: Float64Array): Series["readings"] {
  const fresh: Series["readings"] = [];
  let ended = 0;
  for (const { time, percent } of sortBy(readings, (reading) => [reading.time])) {
    while ((ends[ended] ?? Number.POSITIVE_INFINITY) <= time) ended++;
    const lastEnd = ends[ended - 1] ?? 0;
    const [previousTime = 0, previousPercent] = fresh.at(-1) ?? [];
    if (percent !== previousPercent) fresh.push([time, percent]);
    else if (lastEnd > previousTime) fresh.push([lastEnd, percent]);
  }
  return fresh;
}
