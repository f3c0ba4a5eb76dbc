import { isPresent, shareOf } from "../../base/lists.js";
import { cacheWrites } from "../../model/tokens.js";
import type { Grouping } from "../../results/groupings.js";
import { THING_GROUPINGS, TIME_GROUPINGS } from "../../results/groupings.js";
import { dearest } from "../../results/ranking.js";
import type { Summary } from "../../results/summary.js";
import type { SummaryRow } from "../../results/summary-rows.js";
import type { Spend } from "../../spend/schema.js";
import { isBilled, isUnpriced, sumSpend } from "../../spend/spend.js";
import type { Cell, ColumnOf, Document, ViewOptions } from "../document.js";
import { headline, note, paragraph, table } from "../document.js";
import { adviceSection } from "../words/advice.js";
import { answerOf } from "../words/answer.js";
import { breakdownCaveat, breakdownTable } from "../words/breakdown.js";
import { startOfId } from "../words/findings.js";
import { basisNotes, endingNotes, floorNotes, unloggedNotes } from "../words/notes.js";
import {
  capitalised,
  costCell,
  count,
  countCell,
  decimalsFor,
  durationCell,
  lastPartOf,
  moment,
  NO_TYPE,
  NOTHING,
  outputCell,
  percent,
  sentences,
  shortPath,
  shortSessionId,
  tokenCell,
  whole,
  wrongCell,
} from "../words/units.js";
import { findingSection } from "./report.js";

const MOST_ROWS = 15;

/** A row of the summary, or a sum under it. */
type Line = Spend & Partial<SummaryRow> & { label?: string };

function keyText(grouping: Grouping, { key, id, name }: Line, options: ViewOptions): string {
  const value = key?.[grouping];
  if (value === null || value === undefined) return grouping === "type" ? NO_TYPE : "(none)";
  if (grouping === "agent" && value === "main") return `main of ${shortSessionId(id ?? "")}`;
  if (grouping === "agent") return value === "unattributed" ? value : startOfId(value);
  if (grouping === "workflow") return name ?? value;
  return grouping === "session" ? shortSessionId(value) : grouping === "project" ? shortPath(value, options) : value;
}

function keyColumns({ by }: Summary, options: ViewOptions): ColumnOf<Line>[] {
  return by.map((grouping, index) => ({
    title: grouping === "week" ? "Week from" : capitalised(grouping),
    // An id is needed whole for the next command.
    shrink:
      grouping === "agent" || grouping === "session"
        ? undefined
        : { to: grouping === "model" ? 26 : 16, by: grouping === "workflow" ? "cut" : "wrap" },
    wants: 32,
    cell: (line) => (line.label === undefined ? keyText(grouping, line, options) : index === 0 ? line.label : ""),
  }));
}

function numeric(
  title: string,
  cell: (line: Line) => Cell | string,
  dropRank?: number,
  group?: string,
): ColumnOf<Line> {
  return { title, group, dropRank, isNumeric: true, cell };
}

/** Money first. What does not fit gives way from the right, so that the table stays one. */
function columnsOf(summary: Summary, options: ViewOptions): (ColumnOf<Line> | false)[] {
  const { by, total } = summary;
  const thing = THING_GROUPINGS.find((grouping) => by.includes(grouping));
  const ofRuns = (cell: (line: Line) => Cell | string) => (line: Line) => (line.runs === undefined ? "" : cell(line));
  const decimals = decimalsFor(total);
  const share = (line: Line): Cell | string => {
    const value = shareOf(line.costUsd, total.costUsd);
    return isUnpriced(line) ? NOTHING : { text: percent(value), value };
  };
  const perRun = ({ costPerRunUsd, ...line }: Line): Cell | string =>
    isPresent(costPerRunUsd) ? costCell({ ...line, costUsd: costPerRunUsd }, decimals) : NOTHING;
  const name = (line: Line): string => line.name ?? (thing === "agent" ? "" : lastPartOf(line.session?.project ?? ""));
  return [
    ...keyColumns(summary, options),
    thing === "workflow" && { title: "Id", cell: ({ key }) => key?.workflow ?? "" },
    thing === "workflow" && { title: "Session", dropRank: 6, cell: ({ id = "" }) => shortSessionId(id) },
    numeric("Cost", (line) => costCell(line, decimals)),
    numeric("Share", share, 9),
    (thing === "agent" || thing === "session") && {
      title: thing === "agent" ? "Task" : "Title or project",
      shrink: { to: 20, by: "cut" },
      cell: name,
    },
    !by.includes("source") &&
      summary.rows.some(({ session }) => session?.source) && {
        title: "Source",
        cell: ({ session }) => session?.source ?? "",
      },
    !!thing && { title: "Date", dropRank: 8, cell: ({ session }) => (session ? moment(session.startedAt, "day") : "") },
    thing !== "agent" &&
      numeric(
        "Runs",
        ofRuns(({ runs = 0 }) => countCell(runs)),
        10,
      ),
    thing !== "agent" && numeric("Per run", ofRuns(perRun), 6),
    numeric(
      "Wrong",
      ofRuns(({ wrongModel = 0, judged = 0 }) => wrongCell(wrongModel, judged)),
      7,
    ),
    summary.tally.unmetPolicy > 0 &&
      numeric(
        "Unmet",
        ofRuns(({ unmetPolicy = 0 }) => ({ ...countCell(unmetPolicy), tone: unmetPolicy > 0 ? "bad" : "dim" })),
        11,
      ),
    numeric(
      "Unnamed",
      ofRuns(({ unnamedModel = 0, judged }) => (judged ? countCell(unnamedModel) : { text: NOTHING, tone: "dim" })),
      3,
    ),
    numeric("Reqs", (line) => countCell(line.requests), 4),
    numeric("Input", (line) => tokenCell(line.input), 1),
    numeric("write", (line) => tokenCell(cacheWrites(line)), 5, "Cache"),
    numeric("read", (line) => tokenCell(line.cacheRead), 5, "Cache"),
    numeric("Output", outputCell, 2),
    numeric(
      "startup",
      ofRuns((line) => tokenCell(line.medianStartupTokens ?? null)),
      2,
      "Median",
    ),
    numeric(
      "time",
      ofRuns((line) => durationCell(line.medianDurationMs ?? null)),
      2,
      "Median",
    ),
  ];
}

export function summaryTable(summary: Summary, options: ViewOptions): Document {
  const { by, main, subagents, helpers, total, sort } = summary;
  const isWhole = options.listsAll || sort !== undefined || TIME_GROUPINGS.includes(by[0] ?? "type");
  const billed = summary.rows.filter((row) => options.listsAll || isBilled(row));
  const { kept, rest } = dearest(billed, isWhole ? billed.length : MOST_ROWS, (row) => row.costUsd);
  const others =
    summary.rest ?? (rest.length > 0 ? { ...sumSpend(rest, (row) => row), count: rest.length } : undefined);
  const hasMainRow = by.length === 1 && ["type", "verdict", "outcome"].includes(by[0] ?? "");
  const parts = { Main: hasMainRow ? null : main, Helpers: hasMainRow ? null : helpers, Subagents: subagents };
  const totals: Line[] = [
    ...Object.entries(parts).flatMap(([label, row]) => (row?.requests ? [{ ...row, label }] : [])),
    { ...total, label: "Total" },
  ];
  const lines: Line[] = [...kept, ...(others ? [{ ...others, label: `${whole(others.count)} more` }] : [])];
  if (lines.length === 0) return [];
  return [
    table<Line>(columnsOf(summary, options), lines, totals),
    ...(rest.length > 0 && !options.isPage
      ? [note(`These are the ${MOST_ROWS} dearest. --all lists every row, and --sort orders them.`)]
      : []),
  ];
}

export function summaryAnswer(summary: Summary): string {
  return isBilled(summary.total) ? answerOf(summary) : "No request was billed.";
}

export function periodSentence({ period, sessions, filters }: Summary): string {
  const [from, to] = [
    period.since ? moment(period.since, "minute") : moment(period.firstAt, "day"),
    period.until ? moment(period.until, "minute") : moment(period.lastAt, "day"),
  ];
  const span =
    to === NOTHING
      ? from !== NOTHING && `from ${from}`
      : from === NOTHING
        ? `to ${to}`
        : from === to
          ? `on ${from}`
          : `from ${from} to ${to}`;
  const only = Object.entries(filters).flatMap(([name, value]) =>
    value === undefined ? [] : [value ? `${name} ${value}` : `one ${name}`],
  );
  return sentences(
    `${sentences(count(sessions, "session"), span)}${only.length > 0 ? `, only ${only.join(" and ")}` : ""}.`,
    period.logsBeginAt &&
      `The period reaches back past the oldest log, of ${moment(period.logsBeginAt, "day")}: Claude Code deletes logs after 30 days by default.`,
  );
}

export function summaryNotes(summary: Summary, options: ViewOptions): Document {
  return [
    ...floorNotes(summary.total, summary.missingOutput),
    ...unloggedNotes(summary.unlogged),
    ...basisNotes(summary, options),
  ];
}

/** Whoever asks for a grouping wants its table, and what qualifies the figures in it. */
export function groupingView(summary: Summary, options: ViewOptions): Document {
  const rows = summaryTable(summary, options);
  return [
    note(periodSentence(summary)),
    ...(rows.length > 0 ? rows : [paragraph("No request was billed.")]),
    ...floorNotes(summary.total),
    ...unloggedNotes(summary.unlogged),
    ...basisNotes(summary, options),
  ];
}

export function summaryView(summary: Summary, options: ViewOptions): Document {
  const { expiring } = summary;
  return [
    headline(summaryAnswer(summary)),
    note(periodSentence(summary)),
    ...endingNotes(summary.endings),
    ...findingSection("Findings", summary.findings, options),
    ...breakdownTable(summary.breakdown, summary.total, options.listsAll && breakdownCaveat(summary.total, false)),
    ...(summary.total.requests > 0 ? adviceSection(summary.advice, "this period", options) : []),
    ...summaryTable(summary, options),
    ...(expiring
      ? [
          paragraph(
            `Claude Code deletes logs after ${count(expiring.keptDays, "day")}, and ${count(expiring.sessions, "session")} near or past that ${expiring.sessions === 1 ? "is" : "are"} not saved. \`subcost save\` keeps them.`,
          ),
        ]
      : []),
    ...summaryNotes(summary, options),
  ];
}
