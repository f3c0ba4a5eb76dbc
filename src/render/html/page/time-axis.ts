import { flatMap, sortBy, sumBy } from "../../../base/lists.js";
import { isoTime } from "../../../digest/local-time.js";
import type { Slice } from "../../../digest/select.js";
import { moment } from "../../words/units.js";
import type { Tick } from "./chart-frame.js";

/** A longer stretch with no request is folded. */
const IDLE_MS = 30 * 60_000;
/** All folds together take at most this percentage of the width. */
const FOLDED_WIDTH = 20;
const TICKS = [0, 33, 66];

export interface Span {
  from: number;
  to: number;
}

export interface TimeAxis {
  /** As a percentage of the width. */
  positionOf(time: number): number;
  ticks: Tick[];
  folds: { at: number; ms: number }[];
}

/** When it made the requests that were chosen. A whole run begins at its launch. */
export function spansOf({ run, cells }: Slice): Span[] {
  // Its time is only that of the result which told of it.
  if (run.role === "unattributed") return [];
  const spans = flatMap(cells, ({ from, to }) => (from === undefined ? [] : [{ from, to: to ?? from }]));
  const ends = cells.length === run.cells.length ? [run.startedAt, run.endedAt] : [];
  return [...spans, ...flatMap(ends, (time) => (time === undefined ? [] : [{ from: time, to: time }]))];
}

/** An axis that leaves out the hours in which nothing ran. */
export function timeAxisOf(slices: readonly Slice[]): TimeAxis | undefined {
  const busy: (Span & { at: number })[] = [];
  for (const { from, to } of sortBy(flatMap(slices, spansOf), (span) => [span.from])) {
    const last = busy.at(-1);
    if (last && from - last.to <= IDLE_MS) last.to = Math.max(last.to, to);
    else busy.push({ from, to, at: 0 });
  }
  const [first, last] = [busy[0], busy.at(-1)];
  if (!first || !last) return undefined;

  const foldWidth = Math.min(3, FOLDED_WIDTH / busy.length);
  const perMs = (100 - foldWidth * (busy.length - 1)) / (sumBy(busy, ({ from, to }) => to - from) || 1);
  let reached = 0;
  for (const span of busy) {
    span.at = reached;
    reached += (span.to - span.from) * perMs + foldWidth;
  }
  const isOneDay = moment(isoTime(first.from), "day") === moment(isoTime(last.to), "day");
  const labelAt = (at: number): string => {
    const span = busy.findLast((each) => each.at <= at) ?? first;
    return moment(isoTime(Math.min(span.to, span.from + (at - span.at) / perMs)), isOneDay ? "clock" : "dayAndClock");
  };
  return {
    positionOf(time) {
      const { from, at } = busy.findLast((each) => each.from <= time) ?? first;
      return at + (time - from) * perMs;
    },
    ticks: TICKS.map((at) => ({ at, label: labelAt(at) })),
    folds: busy
      .slice(1)
      .map(({ at, from }, index) => ({ at: at - foldWidth / 2, ms: from - (busy[index]?.to ?? from) })),
  };
}
