import { entryOf, largest, memoize, sumBy } from "../../../base/lists.js";
import { DAY_MS } from "../../../base/time.js";
import { isoTime, QUARTER_HOUR_MS } from "../../../digest/local-time.js";
import { sliceOf } from "../../../digest/select.js";
import type { Spend } from "../../../spend/schema.js";
import { addSpend, noSpend, sumSpend } from "../../../spend/spend.js";
import { cost, modelName, moment, usd } from "../../words/units.js";
import { linkWith } from "./address.js";
import type { Book, Folded } from "./book.js";
import { frameOf, roundSteps } from "./chart-frame.js";
import type { Child } from "./dom.js";
import { h, sectionOf } from "./dom.js";
import { joined } from "./names.js";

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
