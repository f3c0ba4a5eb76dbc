import { sumSpend } from "../../aggregator/spend.js";
import type { AgentDigest, Digest, Selected, Slice } from "../../audit/digest/digest.js";
import { distinct, flatMap, groupBy, largest, smallest, sortBy, sumBy } from "../../base/lists.js";
import { DAY_MS, isoTime, type Period } from "../../base/time.js";
import { cost, count, duration, modelNames, moment, whole } from "../../table/units.js";
import { linkTo, stateOf, stepTo } from "./address.js";
import { type PageCell, tableOf } from "./blocks.js";
import { agentName, type Book, endingOf, joined } from "./book.js";
import { axisOf, swatchOf, type Tick } from "./charts.js";
import { type Attributes, button, type Child, h, sectionOf } from "./dom.js";

/** A longer stretch in which no agent sent a request is folded. */
const IDLE_MS = 30 * 60_000;
/** All folds together take at most this percentage of the width, and ticks lie at least this far apart. */
const [FOLDED_WIDTH, TICK_GAP] = [20, 9];
const TICK_SECONDS = [1, 2, 5, 10, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200];
const FIRST_ROWS = 25;
const ENDINGS = { failed: { mark: "✕", colour: "--bad" }, killed: { mark: "■", colour: "--warn" } };

/** When an agent was at work on the chosen requests, and on which model. One that never got a reply has none. */
function spansOf({ run: { cells: all, role, startedAt, endedAt }, cells }: Slice): (Period & { model?: string })[] {
  if (all.length === 0 && role === "subagent" && startedAt) return [{ from: startedAt, to: endedAt ?? startedAt }];
  const spans: (Period & { model: string })[] = [];
  for (const { model, work } of cells) {
    const last = spans.at(-1);
    if (work && last?.model === model && work.from <= last.to) last.to = Math.max(last.to, work.to);
    else if (work) spans.push({ model, ...work });
  }
  return spans;
}

/** Without its pauses, such as the wait before a resume. Null where the logs have no time. */
export function workingMsOf(slice: Slice): number | null {
  const spans = spansOf(slice);
  return spans.length > 0 ? sumBy(spans, ({ from, to }) => to - from) : null;
}

interface TimeAxis {
  /** As a percentage of the width. */
  positionOf(time: number): number;
  ticks: Tick[];
  folds: { at: number; ms: number }[];
}

/** An axis that leaves out the hours in which nothing ran. */
function timeAxisOf(spans: readonly Period[]): TimeAxis {
  const busy: (Period & { at: number })[] = [];
  for (const { from, to } of sortBy(spans, (span) => [span.from])) {
    const last = busy.at(-1);
    if (last && from - last.to <= IDLE_MS) last.to = Math.max(last.to, to);
    else busy.push({ from, to, at: 0 });
  }
  const foldWidth = Math.min(3, FOLDED_WIDTH / busy.length);
  const perMs = (100 - foldWidth * (busy.length - 1)) / (sumBy(busy, ({ from, to }) => to - from) || 1);
  const stepMs = 1000 * (TICK_SECONDS.find((seconds) => seconds * 1000 * perMs >= TICK_GAP) ?? DAY_MS / 1000);
  const spansDays = distinct(spans.map(({ from }) => moment(isoTime(from), "day"))).length > 1;
  const ticks: Tick[] = [];
  let reached = 0;
  for (const span of busy) {
    span.at = reached;
    reached += (span.to - span.from) * perMs + foldWidth;
    const zoneMs = new Date(span.from).getTimezoneOffset() * 60_000;
    const firstRound = Math.ceil((span.from - zoneMs) / stepMs) * stepMs + zoneMs;
    // A stretch that is too short for a round time still says when it was.
    for (let time = firstRound > span.to ? span.from : firstRound; time <= span.to; time += stepMs) {
      const at = span.at + (time - span.from) * perMs;
      const label = moment(isoTime(time), spansDays ? "dayAndClock" : "clock");
      if (at - (ticks.at(-1)?.at ?? -100) >= TICK_GAP)
        ticks.push({ at, label: stepMs < 60_000 || spansDays ? label : label.slice(0, 5) });
    }
  }
  const positionOf = (time: number): number => {
    const { from = time, at = 0 } = busy.findLast((each) => each.from <= time) ?? {};
    return at + (time - from) * perMs;
  };
  const folds = busy
    .slice(1)
    .map(({ at, from }, index) => ({ at: at - foldWidth / 2, ms: from - (busy[index]?.to ?? from) }));
  return { positionOf, ticks, folds };
}

/** An agent, or all those of a workflow's run. */
interface Line extends Period {
  slices: readonly [Slice, ...Slice[]];
  workflow?: AgentDigest["workflow"];
}

function lineOf(slices: Line["slices"], workflow?: Line["workflow"]): Line {
  const spans = flatMap(slices, spansOf);
  return {
    slices,
    workflow,
    from: smallest(spans.map(({ from }) => from)) ?? 0,
    to: largest(spans.map(({ to }) => to)) ?? 0,
  };
}

const nameOf = ({ slices, workflow }: Line): string =>
  workflow ? `Workflow ${workflow.name ?? workflow.id}` : agentName(slices[0].run);
function zoom(id: string): void {
  stepTo({ open: stateOf("open") === id ? undefined : id });
  // Its row has moved.
  document.getElementById(`zoom-${id}`)?.focus();
}

/** A workflow zooms to its agents, and an agent leads to its view. */
function controlOf({ slices, workflow }: Line, session: Digest, attributes: Attributes, content: Child): HTMLElement {
  if (workflow) return button(attributes, () => zoom(workflow.id), content);
  return h("a", { ...attributes, href: linkTo({ session: session.id, agent: slices[0].run.id }) }, content);
}

function nameCell(line: Line, session: Digest): PageCell {
  const { slices, workflow } = line;
  const attributes = workflow && {
    id: `zoom-${workflow.id}`,
    class: "more",
    "aria-expanded": String(stateOf("open") === workflow.id),
  };
  const endings = Object.keys(ENDINGS).map((ending) => {
    const ended = slices.filter(({ run }) => run.outcome === ending).length;
    return ended > 0 && h("span", { class: ending }, workflow ? ` ${whole(ended)}\u00a0${ending}` : ` ${ending}`);
  });
  const size = workflow && h("span", { class: "dim" }, ` ${count(slices.length, "agent")}`);
  return {
    text: nameOf(line),
    shown: [controlOf(line, session, attributes ?? {}, nameOf(line)), size, endings],
  };
}

function tipOf(line: Line): string {
  const { slices, workflow, from, to } = line;
  const [{ run }] = slices;
  const models = modelNames(flatMap(slices, ({ cells }) => cells.map(({ model }) => model)));
  const spend = sumSpend(slices, (slice) => slice.spend);
  const when = `${moment(isoTime(from), "clock")} to ${moment(isoTime(to), "clock")}`;
  return [
    workflow
      ? joined(nameOf(line), models)
      : joined(nameOf(line), run.workflow?.phase, run.type, models, endingOf(run)),
    joined(
      when,
      !workflow && `about ${duration(workingMsOf(slices[0]))} at work`,
      count(spend.requests, "request"),
      cost(spend),
    ),
  ].join("\n");
}

/** A thin line from start to end, thick where it was at work, in the colour of its model or of a bad ending. */
function barCell(line: Line, { positionOf, ticks, folds }: TimeAxis, session: Digest, book: Book): PageCell {
  const place = ({ from, to }: Period): string =>
    `left:${Math.min(positionOf(from), 99.7)}%;width:${positionOf(to) - positionOf(from)}%`;
  const bars = line.slices.map((slice) => {
    const { outcome } = slice.run;
    const ending = outcome === "failed" || outcome === "killed" ? ENDINGS[outcome] : undefined;
    const colourOf = (model = ""): string =>
      ending && !(line.workflow && model) ? `background:var(${ending.colour})` : book.colourOf(model);
    const spans = spansOf(slice);
    const end = `left:calc(${positionOf(spans.at(-1)?.to ?? 0)}% + 7px);z-index:1`;
    return [
      spans.map((span) => h("i", { style: `${place(span)};${colourOf(span.model)}` })),
      ending && h("b", { class: outcome, style: end }, ending.mark),
    ];
  });
  const lines = [
    ticks.map(({ at }) => h("s", { style: `left:${at}%` })),
    folds.map(({ at }) => h("s", { class: "folded", style: `left:${at}%` })),
    h("u", { style: place(line) }),
  ];
  // The name beside it does the same, for a keyboard.
  const track = { class: "track", tabindex: -1, "aria-hidden": "true", "data-tip": tipOf(line) };
  const style = `width:100%;--at:${positionOf(line.from)}%`;
  return { text: "", shown: controlOf(line, session, { ...track, style }, [lines, bars]) };
}

/** A session's agents in the order of their launch, each workflow in one row. One that is opened has the whole width. */
export function timeline({ session, slices }: Selected, book: Book): Child {
  const timed = slices.filter((slice) => spansOf(slice).length > 0);
  const groups = groupBy(timed, ({ run }) => run.workflow?.id ?? run);
  const opened = groups.get(stateOf("open") ?? "");
  const wholeLines = (opened ? [opened] : [...groups.values()]).map((members) =>
    lineOf(members, members[0].run.workflow),
  );
  const agentLines = (opened ?? []).map((slice) => lineOf([slice]));
  const lines = [...wholeLines, ...sortBy(agentLines, ({ from }) => [from])];
  if (lines.length === 0) return undefined;
  const spans = flatMap(opened ?? timed, spansOf);
  const axis = timeAxisOf(spans);
  const table = tableOf<Line>({
    id: opened ? "workflow" : "timeline",
    columns: [
      { title: "Agent", class: "name", cell: (line) => nameCell(line, session) },
      {
        title: "Timeline",
        class: "timeline",
        legend: axisOf(axis.ticks),
        cell: (line) => barCell(line, axis, session, book),
      },
    ],
    subjects: lines,
    most: FIRST_ROWS,
  });
  const models = distinct(spans.map(({ model }) => model)).map((model) => h("span", {}, swatchOf(model, book)));
  const idle = axis.folds.length > 0 && `‖ idle time, folded: ${duration(sumBy(axis.folds, ({ ms }) => ms))}`;
  const legend = h("figcaption", {}, models, h("span", { class: "dim" }, joined("A thin line is a pause", idle)));
  return sectionOf("Timeline", "Timeline", h("figure", {}, legend, table));
}
