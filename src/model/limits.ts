import { flatMap, groupBy, sortBy } from "../base/lists.js";
import { type Alias, aliasOf } from "./model-names.js";

export const FIVE_HOUR = "five_hour";
export const SEVEN_DAY = "seven_day";
/** Claude Code's word for Fable's own weekly limit. */
export const FABLE_WEEK = "seven_day_overage_included";
/** A cap on what a month may cost. */
export const SPEND = "spend";
/** A 429 that is no limit of a plan. */
export const PLAIN_RATE = "rate";

/** Sources round a reset differently. */
export const RESET_SLACK_MS = 5 * 60_000;

/** How much of a subscription's window was used at some moment. Times are in milliseconds. */
export interface LimitReading {
  time: number;
  kind: string;
  percent: number;
  resetsAt: number | null;
}

/** A request that a limit turned down. */
export interface LimitHit {
  time: number;
  /** `five_hour`, `seven_day`, `spend`, `rate` (a plain 429) or Claude Code's own word. `unknown` in an old saving. */
  kind: string;
  resetsAt: number | null;
}

export function isSameReset(a: number, b: number): boolean {
  return Math.abs(a - b) <= RESET_SLACK_MS;
}

/** The family that a window such as `seven_day_opus` is for. */
export function modelOfKind(kind: string): Alias | undefined {
  return kind === FABLE_WEEK ? "fable" : aliasOf(kind.slice(kind.lastIndexOf("_") + 1));
}

/** In order of time, and each once. */
export function distinctReadings(readings: readonly LimitReading[]): LimitReading[] {
  const once = new Map(readings.map((each) => [`${each.time} ${each.kind} ${each.percent}`, each]));
  return sortBy([...once.values()], ({ time }) => [time]);
}

/** Of readings in order of time: each window's first, and the first at its highest. */
export function firstAndHighest(readings: readonly LimitReading[]): LimitReading[] {
  return flatMap(groupBy(readings, ({ kind, resetsAt }) => `${kind} ${resetsAt}`).values(), (own) => [
    ...new Set([own[0], own.reduce((highest, each) => (each.percent > highest.percent ? each : highest))]),
  ]);
}
