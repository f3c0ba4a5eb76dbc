import { flatMap, groupBy, sortBy } from "../base/lists.js";
import { DAY_MS, HOUR_MS } from "../base/time.js";
import { FIVE_HOUR, isSameReset, type LimitHit, type LimitReading, SEVEN_DAY, SPEND } from "../model/limits.js";

export const FIVE_HOURS_MS = 5 * HOUR_MS;
export const SEVEN_DAYS_MS = 7 * DAY_MS;

/** One stretch of an account's limit. Times are in milliseconds, and both ends are included. */
export interface LimitWindow {
  kind: string;
  resetsAt: number | null;
  from: number;
  to: number;
  /** When it was first seen at its highest. Absent with no readings. */
  peakAt?: number;
  /** Its first hit. */
  hitAt?: number;
}

/** Undefined for a kind that says nothing of its length. */
export function lengthOf(kind: string): number | undefined {
  if (kind.startsWith(FIVE_HOUR)) return FIVE_HOURS_MS;
  return kind.startsWith(SEVEN_DAY) ? SEVEN_DAYS_MS : undefined;
}

export function isInWindow(time: number, { from, to }: Pick<LimitWindow, "from" | "to">): boolean {
  return time >= from && time <= to;
}

type Sign = LimitHit | LimitReading;
type Dated = Sign & { resetsAt: number };

const isReading = (sign: Sign): sign is LimitReading => "percent" in sign;

/** The windows that readings and hits tell of. A reading that names no reset belongs to none. */
export function windowsOf(readings: readonly LimitReading[], hits: readonly LimitHit[]): LimitWindow[] {
  const signs = sortBy<Sign>([...readings, ...hits], ({ time }) => [time]);
  return flatMap(
    groupBy(signs, ({ kind }) => kind),
    ([kind, own]) => {
      const windows = byReset(own.filter((sign): sign is Dated => sign.resetsAt !== null)).map(windowOf);
      // After an early reset, or under a clock that is off, the next window can open before this one was due to end.
      for (const [index, window] of windows.entries()) {
        const next = windows[index + 1];
        if (!next || next.from > window.to) continue;
        window.to = Math.max(next.from - 1, window.peakAt ?? 0, window.hitAt ?? 0);
        next.from = Math.min(window.to + 1, next.firstAt);
      }
      const undated = own.filter((sign) => sign.resetsAt === null && !isReading(sign));
      return withHits(windows, kind, undated);
    },
  );
}

/** In order of their resets, and each in order of time. */
function byReset(signs: readonly Dated[]): Dated[][] {
  const groups: Dated[][] = [];
  for (const sign of sortBy(signs, ({ resetsAt }) => [resetsAt])) {
    const last = groups.at(-1);
    if (last?.[0] && isSameReset(last[0].resetsAt, sign.resetsAt)) last.push(sign);
    else groups.push([sign]);
  }
  return groups.map((group) => sortBy(group, ({ time }) => [time]));
}

function windowOf(signs: readonly Dated[]): LimitWindow & { firstAt: number } {
  const { kind, resetsAt, time: firstAt } = signs[0] as Dated;
  const peakAt = sortBy((signs as readonly Sign[]).filter(isReading), ({ percent, time }) => [-percent, time])[0]?.time;
  const hitAt = signs.find((sign) => !isReading(sign))?.time;
  const lastAt = Math.max(peakAt ?? firstAt, hitAt ?? firstAt);
  const length = lengthOf(kind);
  const span =
    length === undefined
      ? { from: Math.min(firstAt, (hitAt ?? Number.POSITIVE_INFINITY) - FIVE_HOURS_MS), to: lastAt }
      : // A window reaches as far as its readings rose, whatever this machine's clock made of them.
        { from: Math.min(resetsAt - length, firstAt), to: Math.max(resetsAt - 1, lastAt) };
  return { kind, resetsAt, ...span, firstAt, peakAt, hitAt };
}

/** A spend limit goes by UTC. */
export function startOfMonth(time: number): number {
  return Date.parse(new Date(time).toISOString().slice(0, 7));
}

/** A hit with no reset joins the window that it lies in, or else gets a window's length before it. Its retries join it. */
function withHits(known: readonly LimitWindow[], kind: string, hits: readonly Sign[]): LimitWindow[] {
  const guessed: LimitWindow[] = [];
  const length = lengthOf(kind) ?? FIVE_HOURS_MS;
  let retriesEnd = 0;
  for (const { time } of hits) {
    const window = known.find((each) => isInWindow(time, each));
    if (window) window.hitAt = Math.min(window.hitAt ?? time, time);
    else if (time >= retriesEnd) {
      const from = kind === SPEND ? startOfMonth(time) : time - length;
      guessed.push({ kind, resetsAt: null, from, to: time, hitAt: time });
      retriesEnd = time + FIVE_HOURS_MS;
    }
    // A week or a month is not reset and filled again within a day.
    if (!window && (length === SEVEN_DAYS_MS || kind === SPEND)) retriesEnd = time + DAY_MS;
  }
  return [...known, ...guessed];
}
