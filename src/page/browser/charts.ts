import { addSpend, noSpend, sumSpend } from "../../aggregator/spend.js";
import { sliceOf } from "../../audit/digest/digest.js";
import { entryOf, largest, memoize, sumBy } from "../../base/lists.js";
import { DAY_MS, isoTime, QUARTER_HOUR_MS } from "../../base/time.js";
import type { Spend } from "../../model/report-schema.js";
import { cost, count, modelName, moment, tokens, usd, whole } from "../../table/units.js";
import type { PageAgent } from "../details.js";
import { linkWith, remember, stateOf } from "./address.js";
import { type Book, type Folded, joined } from "./book.js";
import { type Child, h, sectionOf, svg } from "./dom.js";

/** A label on an axis, at a percentage of its length. */
export interface Tick {
  at: number;
  label: string;
}

const STEPS = 4;

/** Round values from 0 up to the first that is not below `most`. */
function roundSteps(most: number): number[] {
  const unit = 10 ** Math.floor(Math.log10((most || 1) / STEPS));
  const step = unit * ([1, 2, 5].find((times) => times * unit * (STEPS + 1) >= most) ?? 10);
  return Array.from({ length: Math.max(1, Math.ceil(most / step)) + 1 }, (_, index) => index * step);
}

/** A plot between its two axes. */
function frameOf(
  plot: HTMLElement,
  steps: readonly number[],
  labelOf: (value: number) => string,
  ticks: readonly Tick[],
): Child {
  const top = steps.at(-1) ?? 1;
  const lines = steps.map((value) =>
    h("div", { class: "grid", style: `bottom:${(100 * value) / top}%` }, h("em", {}, labelOf(value))),
  );
  const labels = ticks.map(({ at, label }) => h("em", { style: `left:${at}%` }, label));
  return [h("div", { class: "frame" }, lines, plot), h("div", { class: "ticks" }, labels)];
}

const MOST_TICKS = 8;

interface Unit {
  name: string;
  /** The longest period that it is used for. */
  mostDays: number;
  /** The start of the one that holds a date, or of the one so many later. */
  start(date: Date, later: number): Date;
  tick: Intl.DateTimeFormatOptions;
  label: Intl.DateTimeFormatOptions;
}

const dayFrom = (date: Date, days: number): Date =>
  new Date(date.getFullYear(), date.getMonth(), date.getDate() + days);
const DATE = { month: "short", day: "numeric" } as const;
const CLOCK = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;

const UNITS: Unit[] = [
  {
    name: "hour",
    mostDays: 1.05,
    start: (date, later) =>
      new Date(
        date.getTime() - (date.getMinutes() * 60 + date.getSeconds() - later * 3600) * 1000 - date.getMilliseconds(),
      ),
    tick: CLOCK,
    label: { ...DATE, ...CLOCK },
  },
  { name: "day", mostDays: 100, start: dayFrom, tick: DATE, label: { ...DATE, weekday: "short", year: "numeric" } },
  {
    name: "week",
    mostDays: 700,
    start: (date, later) => dayFrom(date, 7 * later - ((date.getDay() + 6) % 7)),
    tick: { ...DATE, year: "numeric" },
    label: { ...DATE, year: "numeric" },
  },
  {
    name: "month",
    mostDays: 3000,
    start: (date, later) => new Date(date.getFullYear(), date.getMonth() + later),
    tick: { month: "short", year: "numeric" },
    label: { month: "long", year: "numeric" },
  },
  {
    name: "year",
    mostDays: Number.POSITIVE_INFINITY,
    start: (date, later) => new Date(date.getFullYear() + later, 0),
    tick: { year: "numeric" },
    label: { year: "numeric" },
  },
];

/** By the start of each hour, day or week, then by model. */
function spendOver({ taken }: Folded, unit: Unit): Map<number, Map<string, Spend>> {
  const sums = new Map<number, Map<string, Spend>>();
  const startOf = memoize((quarter: number) => unit.start(new Date(quarter * QUARTER_HOUR_MS), 0).getTime());
  for (const { slices } of taken) {
    for (const { run, cells } of slices) {
      for (const cell of cells) {
        if (cell.from === undefined) continue;
        const byModel = entryOf(sums, startOf(Math.floor(cell.from / QUARTER_HOUR_MS)), () => new Map<string, Spend>());
        addSpend(entryOf(byModel, cell.model, noSpend), sliceOf(run, [cell]).spend);
      }
    }
  }
  return sums;
}

/** A bar at the end of a period holds only the part within it, and so must its link. */
function linkToBar(start: Date, unit: Unit, { summary: { period } }: Folded): string {
  const first = Math.max(start.getTime(), period.since ? Date.parse(period.since) : Number.NEGATIVE_INFINITY);
  const last = Math.min(
    unit.start(start, 1).getTime() - 1,
    period.until ? Date.parse(period.until) : Number.POSITIVE_INFINITY,
  );
  const textOf = (time: number): string =>
    moment(isoTime(time), "minute")
      .replace(" ", "T")
      .slice(0, unit.name === "hour" ? 13 : 10);
  return linkWith({ from: textOf(first), to: textOf(last) });
}

/** The bars are one stop for Tab, and arrows move between them. */
function moveByArrows(plot: HTMLElement): void {
  const bars = [...plot.querySelectorAll("a")];
  for (const bar of bars.slice(0, -1)) bar.tabIndex = -1;
  plot.addEventListener("keydown", ({ key, target }) => {
    const step = Number(key === "ArrowRight") - Number(key === "ArrowLeft");
    bars[bars.indexOf(target as HTMLAnchorElement) + step]?.focus();
  });
}

export function timeChart(folded: Folded, book: Book): Child {
  const { since, until, firstAt, lastAt } = folded.summary.period;
  if (!firstAt || !lastAt) return undefined;
  // A period that is open, or far wider than the data, would leave the chart empty.
  const isSpanned = since && until && Date.parse(until) - Date.parse(since) < 100 * DAY_MS;
  const [first, last] = isSpanned ? [new Date(since), new Date(until)] : [new Date(firstAt), new Date(lastAt)];
  const unit = UNITS.find(({ mostDays }) => last.getTime() - first.getTime() <= mostDays * DAY_MS) as Unit;
  const starts: Date[] = [];
  for (let start = unit.start(first, 0); start <= last; start = unit.start(start, 1)) starts.push(start);
  if (starts.length < 2) return undefined;

  const sums = spendOver(folded, unit);
  const models = folded.rowsBy("model").map(({ key }) => key.model ?? "");
  const steps = roundSteps(
    largest([...sums.values()].map((each) => sumBy(each.values(), ({ costUsd }) => costUsd))) ?? 0,
  );
  const top = steps.at(-1) ?? 1;
  const labelFormat = new Intl.DateTimeFormat("en", unit.label);
  const readout = h("output", { class: "dim" }, `Choose a bar to see only that ${unit.name}.`);
  const barOf = (start: Date): HTMLElement => {
    const byModel = sums.get(start.getTime());
    if (!byModel) return h("span");
    const parts = models.flatMap((model) =>
      byModel.has(model) ? [{ model, spend: byModel.get(model) as Spend }] : [],
    );
    const label = joined(
      `${unit.name === "week" ? "Week of " : ""}${labelFormat.format(start)}: ${cost(sumSpend(parts, ({ spend }) => spend))}`,
      ...parts.map(({ model, spend }) => `${modelName(model)} ${cost(spend)}`),
    );
    const bar = h(
      "a",
      { href: linkToBar(start, unit, folded), "aria-label": label },
      parts.map(({ model, spend }) =>
        h("i", { style: `height:${(100 * spend.costUsd) / top}%;${book.colourOf(model)}` }),
      ),
    );
    for (const event of ["pointerenter", "focus"]) bar.addEventListener(event, () => readout.replaceChildren(label));
    return bar;
  };
  const plot = h("div", { class: "columns" }, starts.map(barOf));
  moveByArrows(plot);

  const tickFormat = new Intl.DateTimeFormat("en", unit.tick);
  const every = Math.ceil(starts.length / MOST_TICKS);
  const ticks = starts.flatMap((start, index) =>
    index % every === 0 ? [{ at: (100 * (index + 0.5)) / starts.length, label: tickFormat.format(start) }] : [],
  );
  const legend = models.map((model) =>
    h("a", { href: linkWith({ model }) }, h("i", { class: "swatch", style: book.colourOf(model) }), modelName(model)),
  );
  const dollars = (value: number): string => usd(value, top < 0.1 ? 3 : 2).replace(/\.0+$/, "");
  return sectionOf(
    "Over time",
    `Cost per ${unit.name}, by model`,
    h("figure", {}, h("figcaption", {}, legend), frameOf(plot, steps, dollars, ticks), readout),
  );
}

const MARKS = { miss: "▲", compaction: "◆" };

/** It answers a mouse, a finger and the arrow keys. */
export function contextChart({ points, requests }: PageAgent): Child {
  if (points.length < 2) return undefined;
  const steps = roundSteps(largest(points.map(([, , size]) => size)) ?? 0);
  const xOf = (number: number): number => (100 * (number - 1)) / (requests - 1);
  const yOf = (size: number): number => (100 * size) / (steps.at(-1) ?? 1);
  const at = (number: number, size: number): string => `left:${xOf(number)}%;bottom:${yOf(size)}%`;
  const outline = points.map(([number, , size]) => `${xOf(number)},${100 - yOf(size)}`).join(" ");
  const [cursor, readout] = [h("b", { class: "cursor" }), h("output")];
  const plot = h(
    "div",
    {
      class: "plot",
      role: "slider",
      tabindex: 0,
      "aria-label": "Request",
      "aria-valuemin": 1,
      "aria-valuemax": requests,
    },
    svg(
      "svg",
      { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
      svg("polygon", { points: `0,100 ${outline} 100,100` }),
      svg("polyline", { points: outline }),
    ),
    points.map(([number, , size, , mark]) => mark && h("b", { class: mark, style: at(number, size) }, MARKS[mark])),
    cursor,
  );

  let chosen = 0;
  const choose = (index: number): void => {
    const point = points[index];
    if (!point) return;
    const [number, time, size, cost, , event] = point;
    chosen = index;
    const when = time !== null && moment(isoTime(time), "dayAndClock");
    readout.textContent = joined(`Request ${whole(number)}`, when, `${tokens(size)} tokens`, cost, event);
    plot.setAttribute("aria-valuenow", String(number));
    plot.setAttribute("aria-valuetext", readout.textContent);
    cursor.style.cssText = at(number, size);
  };
  const chooseNearest = (number: number): void => {
    const gaps = points.map(([each]) => Math.abs(each - number));
    choose(gaps.indexOf(Math.min(...gaps)));
  };
  const point = ({ clientX }: MouseEvent): void => {
    const { left, width } = plot.getBoundingClientRect();
    chooseNearest(1 + ((clientX - left) / width) * (requests - 1));
  };
  const keep = (): void => remember({ request: String(points[chosen]?.[0]) });
  plot.addEventListener("pointermove", point);
  plot.addEventListener("pointerdown", point);
  plot.addEventListener("keydown", ({ key }) =>
    choose(chosen + Number(key === "ArrowRight") - Number(key === "ArrowLeft")),
  );
  for (const event of ["pointerup", "keyup"]) plot.addEventListener(event, keep);
  chooseNearest(Number(stateOf("request")) || requests);

  const numbers = roundSteps(requests).filter((number) => Number.isInteger(number) && number > 1 && number <= requests);
  const ticks = [1, ...numbers].map((number) => ({ at: xOf(number), label: `#${whole(number)}` }));
  const legend = h(
    "figcaption",
    {},
    h("span", { class: "miss" }, `${MARKS.miss} cache miss`),
    h("span", { class: "compaction" }, `${MARKS.compaction} compaction`),
    points.length < requests &&
      h("span", { class: "dim" }, `Drawn from ${whole(points.length)} of ${count(requests, "request")}`),
  );
  const sizeOf = (size: number): string => tokens(size).replace(".0", "");
  return sectionOf(
    "Context",
    "Tokens in its context, request by request",
    h("figure", {}, legend, frameOf(plot, steps, sizeOf, ticks), readout),
  );
}
