import { memoize } from "./lists.js";

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;
/** A `Date` holds no later moment. */
export const LATEST_SECOND = 8.64e12;

export const QUARTER_HOUR_MS = 15 * 60_000;

export type TimeUnit = "hour" | "day" | "week" | "month";

/** Reads times in the zone that the process has when this is called. */
export function localCalendar(): (time: number) => Record<TimeUnit, string> {
  // Every zone's hours begin on a quarter of an hour.
  const namesOfQuarter = memoize((quarter: number): Record<TimeUnit, string> => {
    const time = quarter * QUARTER_HOUR_MS;
    const local = new Date(time - new Date(time).getTimezoneOffset() * 60_000);
    const monday = new Date(local.getTime() - ((local.getUTCDay() + 6) % 7) * DAY_MS);
    const text = local.toISOString();
    return {
      hour: `${text.slice(0, 10)} ${text.slice(11, 13)}:00`,
      day: text.slice(0, 10),
      week: monday.toISOString().slice(0, 10),
      month: text.slice(0, 7),
    };
  });
  return (time) => namesOfQuarter(Math.floor(time / QUARTER_HOUR_MS));
}

/** The longest stretch of UTC that never lies in two local hours. */
export function cellLengthMs(): number {
  const year = new Date().getFullYear();
  const isWholeHours = [0, 6].every((month) => new Date(year, month).getTimezoneOffset() % 60 === 0);
  return isWholeHours ? HOUR_MS : QUARTER_HOUR_MS;
}

export function isoTime(time: number | null | undefined): string | null {
  return time === null || time === undefined ? null : new Date(time).toISOString();
}

/** From the first line of a transcript to its last reply, or the error that it died on. */
export function durationOf({ startedAt, endedAt }: { startedAt?: number; endedAt?: number }): number | null {
  return startedAt === undefined || endedAt === undefined ? null : Math.max(0, endedAt - startedAt);
}

/** Both ends are included. */
export interface Period {
  from: number;
  to: number;
}

/** Finds the items that overlap a period, in their own order, without looking at them all for each period. */
export function byPeriod<Item>(items: readonly Item[], spanOf: (item: Item) => Period): (period: Period) => Item[] {
  const spans = items.map((item, index) => ({ item, index, ...spanOf(item) })).sort((a, b) => a.from - b.from);
  let reach = Number.NEGATIVE_INFINITY;
  const reaches = spans.map(({ to }) => {
    reach = Math.max(reach, to);
    return reach;
  });
  return ({ from, to }) => {
    const first = firstIndexWhere(reaches, (end) => end >= from);
    const last = firstIndexWhere(spans, (span) => span.from > to);
    const found = spans.slice(first, last).filter((span) => span.to >= from);
    return found.sort((a, b) => a.index - b.index).map(({ item }) => item);
  };
}

/** For a test that holds from some item on. The length when it never does. */
function firstIndexWhere<Item>(items: readonly Item[], holds: (item: Item) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(items[middle] as Item)) high = middle;
    else low = middle + 1;
  }
  return low;
}
