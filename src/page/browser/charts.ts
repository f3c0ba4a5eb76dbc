import { addSpend, noSpend, sumSpend } from "../../aggregator/spend.js";
import { entryOf, flatMap, largest, memoize, smallest, sortBy, sumBy } from "../../base/lists.js";
import { DAY_MS, HOUR_MS, isoTime, QUARTER_HOUR_MS } from "../../base/time.js";
import type { Spend } from "../../model/report-schema.js";
import { cost, count, modelName, moment, sentences, tokens, usd, whole } from "../../table/units.js";
import type { PageAgent } from "../details.js";
import { change, linkWith, remember, stateOf } from "./address.js";
import { type Book, type Folded, joined } from "./book.js";
import { button, type Child, h, sectionOf, svg } from "./dom.js";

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

export function axisOf(ticks: readonly Tick[]): HTMLElement {
  const labels = ticks.map(({ at, label }) => h("em", { style: `left:${at}%` }, label));
  return h("div", { class: "ticks" }, labels);
}

export function swatchOf(model: string, book: Book): Child {
  return [h("i", { class: "swatch", style: book.colourOf(model) }), modelName(model)];
}

/** A plot in front of its lines. */
function frameOf(plot: HTMLElement, steps: readonly number[], labelOf: (value: number) => string): Child {
  const top = steps.at(-1) ?? 1;
  const lines = steps.map((value) =>
    h("div", { class: "grid", style: `bottom:${(100 * value) / top}%` }, h("em", {}, labelOf(value))),
  );
  return h("div", { class: "frame" }, lines, plot);
}

/** Where the arrows, Home and End lead in a row of so many. */
function onMove(plot: HTMLElement, length: number, current: () => number, go: (index: number) => void): void {
  plot.addEventListener("keydown", (event) => {
    const index = { ArrowLeft: current() - 1, ArrowRight: current() + 1, Home: 0, End: length - 1 }[event.key];
    if (index === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    go(Math.max(0, Math.min(length - 1, index)));
  });
}

const [MOST_TICKS, MOST_BARS] = [8, 400];

const dayFrom = (date: Date, days: number): Date =>
  new Date(date.getFullYear(), date.getMonth(), date.getDate() + days);

/** The start of the one that holds a date, or of the one so many later. */
const UNITS = {
  hour: (date: Date, later: number) =>
    new Date(date.getTime() + later * HOUR_MS - ((date.getTime() - date.getTimezoneOffset() * 60_000) % HOUR_MS)),
  day: dayFrom,
  week: (date: Date, later: number) => dayFrom(date, 7 * later - ((date.getDay() + 6) % 7)),
};
type Unit = keyof typeof UNITS;

const DATE = { month: "short", day: "numeric" } as const;
const DAY_FORMAT = new Intl.DateTimeFormat("en", { ...DATE, weekday: "short", year: "numeric" });
const TICK_FORMAT = new Intl.DateTimeFormat("en", DATE);
const clockOf = (date: Date): string => moment(date.toISOString(), "clock").slice(0, 5);

/** By the start of each hour, day or week, then by model. */
function spendOver({ taken }: Folded, unit: Unit): Map<number, Map<string, Spend>> {
  const sums = new Map<number, Map<string, Spend>>();
  const startOf = memoize((quarter: number) => UNITS[unit](new Date(quarter * QUARTER_HOUR_MS), 0).getTime());
  for (const { from, model, spend } of flatMap(taken, ({ slices }) => flatMap(slices, ({ cells }) => cells))) {
    if (from === undefined) continue;
    const byModel = entryOf(sums, startOf(Math.floor(from / QUARTER_HOUR_MS)), () => new Map<string, Spend>());
    addSpend(entryOf(byModel, model, noSpend), spend);
  }
  return sums;
}

const usdIn = (byModel: ReadonlyMap<string, Spend>): number => sumBy(byModel.values(), ({ costUsd }) => costUsd);

/** A bar at the end of a period holds only the part within it, and so must its link. */
function linkToBar(start: Date, unit: Unit, { summary: { period } }: Folded): string {
  const first = largest([start.getTime(), period.since ? Date.parse(period.since) : null]);
  const last = smallest([UNITS[unit](start, 1).getTime() - 1, period.until ? Date.parse(period.until) : null]);
  const textOf = (time: number | null): string => moment(isoTime(time), "minute").replace(" ", "T");
  const [from, to] = [first, last].map((time) => textOf(time).slice(0, unit === "hour" ? 13 : 10));
  return linkWith({ from, to, unit: undefined });
}

/** The bars are one stop for Tab. A finger cannot hover, so its first tap only shows a bar's value. */
function makeWorkable(plot: HTMLElement): void {
  const bars = [...plot.querySelectorAll("a")];
  const current = (): number => bars.indexOf(document.activeElement as HTMLAnchorElement);
  const stopAt = (index: number): void =>
    bars.forEach((bar, at) => void bar.setAttribute("tabindex", at === index ? "0" : "-1"));
  stopAt(bars.length - 1);
  plot.addEventListener("focusin", () => stopAt(current()));
  onMove(plot, bars.length, current, (index) => bars[index]?.focus());
  let tapped: HTMLElement | null | undefined;
  plot.addEventListener("pointerdown", ({ pointerType, target }) => {
    const bar = (target as Element).closest("a");
    tapped = pointerType === "touch" && bar !== document.activeElement ? bar : undefined;
  });
  plot.addEventListener("click", (event) => {
    if (tapped) event.preventDefault();
    tapped?.focus();
    tapped = undefined;
  });
}

export function timeChart(folded: Folded, book: Book): Child {
  const { period, total } = folded.summary;
  const { since, until, firstAt, lastAt } = period;
  if (!firstAt || !lastAt || total.costUsd === 0) return undefined;
  // A period that is open, or far wider than the data, would leave the chart empty.
  const isSpanned = since && until && Date.parse(until) - Date.parse(since) < 100 * DAY_MS;
  const [first, last] = isSpanned ? [new Date(since), new Date(until)] : [new Date(firstAt), new Date(lastAt)];
  const days = (last.getTime() - first.getTime()) / DAY_MS;
  const isWeekly = (stateOf("unit") ?? (days > 100 ? "week" : "day")) === "week";
  const unit: Unit = days <= 1.05 ? "hour" : isWeekly ? "week" : "day";
  const earliest = UNITS[unit](first, 0);
  const starts: Date[] = [];
  for (let start = UNITS[unit](last, 0); start >= earliest && starts.length < MOST_BARS; start = UNITS[unit](start, -1))
    starts.unshift(start);
  if (starts.length < 2 && unit === "hour") return undefined;

  const sums = spendOver(folded, unit);
  const models = folded.rowsBy("model").map(({ key }) => key.model ?? "");
  const steps = roundSteps(largest([...sums.values()].map(usdIn)) ?? 0);
  const top = steps.at(-1) ?? 1;
  const middleOf = (index: number): number => (100 * (index + 0.5)) / starts.length;
  const barOf = (start: Date, index: number): HTMLElement => {
    const byModel = sums.get(start.getTime());
    if (!byModel) return h("span");
    const parts = sortBy([...byModel], ([model]) => [models.indexOf(model)]);
    const when = sentences(unit === "week" && "Week of", DAY_FORMAT.format(start), unit === "hour" && clockOf(start));
    const amounts = parts.map(([model, spend]) => `${modelName(model)} ${cost(spend)}`);
    const tip = [`${when}: ${cost(sumSpend(parts, ([, spend]) => spend))}`, ...amounts].join("\n");
    const attributes = {
      href: linkToBar(start, unit, folded),
      "aria-label": tip,
      "data-tip": tip,
      style: `--at:${middleOf(index)}%`,
    };
    const pieces = parts.map(([model, { costUsd }]) =>
      h("i", { style: `height:${(100 * costUsd) / top}%;${book.colourOf(model)}` }),
    );
    return h("a", attributes, pieces);
  };
  const plot = h("div", { class: "columns" }, starts.map(barOf));
  makeWorkable(plot);

  const ticks = starts
    .map((start, index) => ({
      at: middleOf(index),
      label: unit === "hour" ? clockOf(start) : TICK_FORMAT.format(start),
    }))
    .filter((_, index) => index % Math.ceil(starts.length / MOST_TICKS) === 0);
  const legend = models.map((model) => h("a", { href: linkWith({ model }) }, swatchOf(model, book)));
  const switches = ["day", "week"].map((each) =>
    button({ class: "more screen", "aria-pressed": String(each === unit) }, () => change({ unit: each }), `By ${each}`),
  );
  const caption = h("figcaption", {}, unit !== "hour" && switches, legend);
  const dollars = (value: number): string => usd(value, top < 0.1 ? 3 : 2).replace(/\.0+$/, "");
  const title = `Cost per ${unit}, by model${(starts[0] ?? earliest) > earliest ? ` (the last ${starts.length})` : ""}`;
  const figure = h("figure", {}, caption, frameOf(plot, steps, dollars), axisOf(ticks));
  const dearestDay = unit !== "hour" && dearestDayOf(unit === "day" ? sums : spendOver(folded, "day"), folded);
  return sectionOf("Over time", title, figure, dearestDay);
}

/** The tallest week need not hold it. */
function dearestDayOf(byDay: ReadonlyMap<number, Map<string, Spend>>, folded: Folded): Child {
  const [[time, byModel] = []] = sortBy([...byDay], ([, each]) => [-usdIn(each)]);
  if (!time || !byModel) return undefined;
  const link = h("a", { href: linkToBar(new Date(time), "day", folded) }, DAY_FORMAT.format(time));
  const amount = `: ${cost(sumSpend([...byModel.values()], (spend) => spend))}.`;
  return h("p", { class: "dim" }, "The dearest day was ", link, amount);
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
  const slider = {
    role: "slider",
    tabindex: 0,
    "aria-label": "Request",
    "aria-valuemin": 1,
    "aria-valuemax": requests,
  };
  const area = svg("polygon", { points: `0,100 ${outline} 100,100` });
  const marks = points.map(
    ([number, , size, , mark]) => mark && h("b", { class: mark, style: at(number, size) }, MARKS[mark]),
  );
  const drawing = svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, area);
  const plot = h("div", { class: "plot", ...slider }, drawing, marks, cursor);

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
  onMove(plot, points.length, () => chosen, choose);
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
  const figure = h("figure", {}, legend, frameOf(plot, steps, sizeOf), axisOf(ticks), readout);
  return sectionOf("Context", "Tokens in its context, request by request", figure);
}
