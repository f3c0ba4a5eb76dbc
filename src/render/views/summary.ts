import { basename } from "node:path";
import { lacksLogs } from "../../base/warning.js";
import { cacheWrites } from "../../model/tokens.js";
import type { Grouping } from "../../results/groupings.js";
import type { Summary } from "../../results/summary.js";
import type { SummaryRow } from "../../results/summary-rows.js";
import type { Spend } from "../../spend/schema.js";
import {
  type Cell,
  type ColumnOf,
  type Document,
  headline,
  note,
  section,
  type Table,
  table,
  type ViewOptions,
} from "../document.js";
import { adviceSection } from "../words/advice.js";
import { costSentence, verdictSentence } from "../words/answer.js";
import { findingItem } from "../words/findings.js";
import { basisNotes, floorNotes } from "../words/notes.js";
import {
  costCell,
  count,
  countCell,
  decimalsFor,
  durationCell,
  isUnpriced,
  moment,
  NO_TYPE,
  NOTHING,
  outputCell,
  percent,
  sentences,
  shortPath,
  tokenCell,
} from "../words/units.js";
import { SESSION_ID_LENGTH } from "./report.js";

const MOST_FINDINGS = 5;

/** A row of the summary, or a total under it. */
type Line = Spend & Partial<SummaryRow> & { label?: string };

function keyText(grouping: Grouping, key: string | null | undefined, options: ViewOptions): string {
  if (key === null || key === undefined) return grouping === "type" ? NO_TYPE : "(none)";
  return grouping === "session"
    ? key.slice(0, SESSION_ID_LENGTH)
    : grouping === "project"
      ? shortPath(key, options)
      : key;
}

function keyColumns({ by }: Summary, options: ViewOptions): ColumnOf<Line>[] {
  return by.map((grouping, index) => ({
    title: `${grouping[0]?.toUpperCase()}${grouping.slice(1)}`,
    shrink: { to: grouping === "model" ? 26 : 14, by: "wrap" },
    cell: ({ key, label = "" }) =>
      key && !label ? keyText(grouping, key[grouping], options) : index === 0 ? label : "",
  }));
}

function numeric(title: string, cell: (line: Line) => Cell | string, group?: string): ColumnOf<Line> {
  return { title, group, isNumeric: true, cell };
}

function runColumns({ by }: Summary): ColumnOf<Line>[] {
  const ofRuns = (cell: (line: Line) => Cell) => (line: Line) => (line.runs === undefined ? "" : cell(line));
  const where: ColumnOf<Line>[] = [
    { title: "Date", cell: ({ session }) => (session ? moment(session.startedAt, "day") : "") },
    { title: "Project", shrink: { to: 8, by: "cut" }, cell: ({ session }) => basename(session?.project ?? "") },
  ];
  return [
    ...(by.includes("session") ? where : []),
    numeric(
      "Runs",
      ofRuns(({ runs = 0 }) => countCell(runs)),
    ),
    numeric(
      "startup",
      ofRuns((line) => tokenCell(line.medianStartupTokens ?? null)),
      "Median",
    ),
    numeric(
      "time",
      ofRuns((line) => durationCell(line.medianDurationMs ?? null)),
      "Median",
    ),
    numeric(
      "wrong",
      ofRuns(({ wrongModel = 0 }) => ({ ...countCell(wrongModel), tone: wrongModel > 0 ? "bad" : "dim" })),
      "Model",
    ),
    numeric(
      "unnamed",
      ofRuns(({ unnamedModel = 0 }) => countCell(unnamedModel)),
      "Model",
    ),
  ];
}

function spendColumns(summary: Summary): ColumnOf<Line>[] {
  const shareCell = (line: Line): Cell | string =>
    line.share === undefined ? "" : isUnpriced(line) ? NOTHING : { text: percent(line.share), value: line.share };
  return [
    numeric("Reqs", (line) => countCell(line.requests)),
    { ...numeric("Input", (line) => tokenCell(line.input)), dropRank: 1 },
    numeric("write", (line) => tokenCell(cacheWrites(line)), "Cache"),
    numeric("read", (line) => tokenCell(line.cacheRead), "Cache"),
    numeric("Output", outputCell),
    numeric("Cost", (line) => costCell(line, decimalsFor(summary.total), line.lacksLogs)),
    numeric("Share", shareCell),
  ];
}

/** One table where there is room for it, and else its two halves. */
export function summaryTable(summary: Summary, options: ViewOptions): Table {
  const { by, rows, main, subagents, helpers, total } = summary;
  const hasMainRow = by.length === 1 && (by[0] === "type" || by[0] === "verdict");
  const parts = {
    Main: hasMainRow ? null : main,
    Helpers: hasMainRow ? null : helpers,
    Subagents: subagents && { ...subagents, lacksLogs: lacksLogs(summary) },
  };
  const totals: Line[] = [
    ...Object.entries(parts).flatMap(([label, row]) => (row ? [{ ...row, label }] : [])),
    { ...total, label: "Total", lacksLogs: lacksLogs(summary) },
  ];
  const [keys, runs, spend] = [keyColumns(summary, options), runColumns(summary), spendColumns(summary)];
  return {
    ...table<Line>([...keys, ...runs, ...spend], rows, totals),
    halves: [
      table<Line>([...keys, ...runs], rows, totals.slice(0, -1)),
      table<Line>([...keys, ...spend], rows, totals),
    ],
  };
}

export function summaryHeadline(summary: Summary): Document {
  const { period, sessions, subagents, total, tally } = summary;
  const span = sentences(
    period.since && `from ${moment(period.since, "minute")}`,
    period.until && `to ${moment(period.until, "minute")}`,
  );
  const reach = `The period reaches back past the oldest log, of ${moment(period.logsBeginAt, "day")}: Claude Code deletes logs after 30 days by default.`;
  return [
    headline(
      sessions > 0
        ? sentences(costSentence(subagents, total, lacksLogs(summary)), verdictSentence(tally))
        : "No request was billed.",
    ),
    note(sentences(`${sentences(count(sessions, "session"), span)}.`, period.logsBeginAt && reach)),
  ];
}

export function summaryFindings({ findings }: Summary, options: ViewOptions): Document {
  const shown = options.listsAll ? findings : findings.slice(0, MOST_FINDINGS);
  const hidden = findings.length - shown.length;
  return section("Findings", [
    ...shown.map((finding) => findingItem(finding, options)),
    ...(hidden > 0 ? [note(`--all lists ${count(hidden, "more finding")}.`)] : []),
  ]);
}

export function summaryNotes(summary: Summary, options: ViewOptions): Document {
  return [...floorNotes(summary.total), ...basisNotes(summary, options)];
}

export function summaryView(summary: Summary, options: ViewOptions): Document {
  return [
    ...summaryHeadline(summary),
    ...(summary.rows.length > 0 ? [summaryTable(summary, options)] : []),
    ...summaryFindings(summary, options),
    ...summaryNotes(summary, options),
    ...adviceSection(summary.advice, "this period", options),
  ];
}
