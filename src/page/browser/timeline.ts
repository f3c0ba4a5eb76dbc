import { sumSpend } from "../../aggregator/spend.js";
import { type Selected, type Slice, typeOfAgent } from "../../audit/digest/digest.js";
import { distinct, flatMap, groupBy, isPresent, largest, smallest, sortBy, sumBy } from "../../base/lists.js";
import { isoTime } from "../../base/time.js";
import type { Spend } from "../../model/report-schema.js";
import {
  costCell,
  count,
  countCell,
  duration,
  durationCell,
  modelName,
  modelNames,
  moment,
  NO_TYPE,
  shortList,
  whole,
} from "../../table/units.js";
import { pointsCell } from "../../table/words/limits.js";
import type { PageAgent } from "../details.js";
import { change, linkTo, stateOf } from "./address.js";
import { type PageCell, tableOf } from "./blocks.js";
import { agentName, type Book, endingOf, joined } from "./book.js";
import type { Tick } from "./charts.js";
import { button, type Child, h, sectionOf } from "./dom.js";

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
function spansOf({ run, cells }: Slice): Span[] {
  // Its time is only that of the result which told of it.
  if (run.role === "unattributed") return [];
  const spans = flatMap(cells, ({ from, to }) => (from === undefined ? [] : [{ from, to: to ?? from }]));
  const ends = cells.length === run.cells.length ? [run.startedAt, run.endedAt] : [];
  return [...spans, ...flatMap(ends, (time) => (time === undefined ? [] : [{ from: time, to: time }]))];
}

/** An axis that leaves out the hours in which nothing ran. */
function timeAxisOf(slices: readonly Slice[]): TimeAxis | undefined {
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

const FIRST_ROWS = 15;

/** An agent, or all those of a workflow's run. */
interface Line {
  slices: [Slice, ...Slice[]];
  workflow?: { id: string; name: string | null };
  spend: Spend;
  span?: Span;
}

function lineOf(slices: Line["slices"], workflow?: Line["workflow"]): Line {
  const spans = flatMap(slices, spansOf);
  const [from, to] = [smallest(spans.map((span) => span.from)), largest(spans.map((span) => span.to))];
  const span = from === null || to === null ? undefined : { from, to };
  return { slices, workflow, spend: sumSpend(slices, ({ spend }) => spend), span };
}

const dearestFirst = (lines: readonly Line[]): Line[] => sortBy(lines, ({ spend }) => [-spend.costUsd]);
const agentLines = (slices: readonly Slice[]): Line[] => slices.map((slice) => lineOf([slice]));
const modelsOf = (slices: readonly Slice[]): string[] =>
  distinct(flatMap(slices, ({ cells }) => cells.map(({ model }) => model)));
const badge = (text: string): Child => text && h("span", { class: text === "running" ? "badge" : "badge bad" }, text);
const isOpen = ({ id }: { id: string }): boolean => stateOf(`open.${id}`) !== undefined;

function nameCell({ slices, workflow }: Line, { session }: Selected): PageCell {
  const models = modelNames(modelsOf(slices));
  if (workflow) {
    const text = `Workflow ${workflow.name ?? workflow.id}`;
    const failed = slices.filter(({ run }) => run.outcome === "failed").length;
    const shown = [
      button({ class: "fold", "aria-expanded": String(isOpen(workflow)) }, () => toggle(workflow), text),
      failed > 0 && badge(`${whole(failed)} failed`),
      h("small", {}, joined(count(slices.length, "agent"), models)),
    ];
    return { text, shown };
  }
  const [{ run }] = slices;
  const parent = run.parentId !== "main" && session.runs.find(({ id }) => id === run.parentId);
  const type = run.role !== "main" && run.role !== "unattributed" && (typeOfAgent(run) ?? NO_TYPE);
  const shown = [
    h("a", { href: linkTo({ session: session.id, agent: run.id }) }, agentName(run)),
    badge(endingOf(run)),
    h("small", {}, joined(run.workflow?.phase, type, models, parent && `under ${agentName(parent)}`)),
  ];
  return { text: agentName(run), shown };
}

function runCheckCell({ run }: Slice): PageCell {
  const other = run.findings?.every(({ subject }) => subject !== "model") && run.findings[0];
  return other
    ? { text: other.subject === "policy" ? "not as expected" : "wrong effort", tone: "bad" }
    : { text: run.check?.verdict ?? "", tone: run.findings ? "bad" : undefined };
}

function checkCell({ slices }: Line): PageCell {
  const first = runCheckCell(slices[0]);
  if (slices.every((slice) => runCheckCell(slice).text === first.text)) return first;
  const wrong = slices.filter(({ run }) => run.findings).length;
  return wrong > 0 ? { text: `${whole(wrong)} wrong`, tone: "bad" } : { text: "mixed", tone: "dim" };
}

/** A thin line from start to end, thick where requests were made, in the colour of their model. */
function barCell(line: Line, axis: TimeAxis, { session }: Selected, book: Book): PageCell {
  if (!line.span) return { text: "" };
  const place = ({ from, to }: Span): string =>
    `left:${Math.min(axis.positionOf(from), 99.5)}%;width:${axis.positionOf(to) - axis.positionOf(from)}%`;
  const bars = line.slices.map(({ run, cells }) =>
    cells.map(({ model, from, to = 0 }) => {
      // The work on a first request begins before its reply is logged.
      const start = from === run.cells[0]?.from && cells.length === run.cells.length ? (run.startedAt ?? from) : from;
      return start !== undefined && h("i", { style: `${place({ from: start, to })};${book.colourOf(model)}` });
    }),
  );
  const marks = [
    axis.folds.map(({ at }) => h("s", { style: `left:${at}%` })),
    h("u", { style: place(line.span) }),
    bars,
  ];
  const [{ run }] = line.slices;
  // The name beside it is the same link, for a keyboard.
  const hidden = { class: "track", tabindex: -1, "aria-hidden": "true" };
  const { workflow } = line;
  const shown = workflow
    ? button(hidden, () => toggle(workflow), marks)
    : h("a", { ...hidden, href: linkTo({ session: session.id, agent: run.id }) }, marks);
  return { text: "", value: line.span.from, shown };
}

/** Points are known for whole runs only. */
function windowCell({ slices }: Line, details: ReadonlyMap<string, PageAgent>): PageCell {
  const agents = slices.map(({ run }) => details.get(run.id));
  const known = agents.map((agent) => agent?.windowPoints).filter(isPresent);
  const isWhole = slices.every(({ run, cells }) => cells.length === run.cells.length);
  const isFloor = known.length < agents.length || agents.some((agent) => agent?.windowPointsAreFloor);
  return pointsCell(isWhole && known.length > 0 ? sumBy(known, Number) : undefined, isFloor);
}

function toggle(workflow: { id: string }): void {
  change({ [`open.${workflow.id}`]: isOpen(workflow) ? undefined : "1" });
}

/** A session's agents and its timeline in one: dearest first, with each workflow folded into a row. */
export function agentList(selected: Selected, total: Spend, book: Book): Child {
  const slices = selected.slices.filter(({ run, cells }) => run.role === "subagent" || cells.length > 0);
  const lines = flatMap(groupBy(slices, ({ run }) => run.workflow?.id).values(), (members) => {
    const { workflow } = members[0].run;
    return workflow ? [lineOf(members, workflow)] : agentLines(members);
  });
  const axis = timeAxisOf(slices);
  const { whole: ofWhole, agents = [] } = book.detailsOf(selected.session) ?? {};
  const details = new Map(agents.map((agent) => [agent.id, agent]));
  const hasPoints = !!ofWhole && agents.some(({ windowPoints }) => windowPoints !== undefined);
  const table = tableOf<Line>({
    id: "agents",
    columns: [
      { title: "Agent", class: "name", cell: (line) => nameCell(line, selected) },
      { title: "Cost", isNumeric: true, cell: ({ spend }) => costCell(spend, total) },
      { title: "Verdict", cell: checkCell },
      hasPoints && {
        title: "Window points",
        isNumeric: true,
        class: "medium",
        cell: (line) => windowCell(line, details),
      },
      { title: "Requests", isNumeric: true, class: "wide", cell: ({ spend }) => countCell(spend.requests) },
      {
        title: "Time",
        isNumeric: true,
        class: "wide",
        cell: ({ span }) => durationCell(span ? span.to - span.from : null),
      },
      !!axis && {
        title: "Timeline",
        class: "timeline",
        legend: h(
          "span",
          { class: "axis" },
          axis.ticks.map(({ at, label }) => h("em", { style: `left:${at}%` }, label)),
        ),
        cell: (line) => barCell(line, axis, selected, book),
      },
    ],
    subjects: dearestFirst(lines),
    most: FIRST_ROWS,
    unfolded: ({ workflow, slices: members }) =>
      workflow && isOpen(workflow) ? { id: workflow.id, subjects: dearestFirst(agentLines(members)) } : undefined,
  });
  const idle = axis?.folds.map(({ ms }) => duration(ms)) ?? [];
  const legend = h(
    "figcaption",
    {},
    modelsOf(slices).map((model) =>
      h("span", {}, h("i", { class: "swatch", style: book.colourOf(model) }), modelName(model)),
    ),
    idle.length > 0 && h("span", { class: "dim" }, `┊ idle time, folded: ${shortList(idle)}`),
  );
  return sectionOf("Agents", "Agents", h("figure", {}, legend, table));
}
