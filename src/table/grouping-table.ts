import { isBilled, isUnpriced } from "../aggregator/spend.js";
import { type RowSum, type Summary, type SummaryRow, sumOfRows } from "../audit/sums/summariser.js";
import { isPresent, partition, shareOf } from "../base/lists.js";
import { FIRST_BUILD } from "../model/builds.js";
import { dearest, type Grouping, THING_GROUPINGS, TIME_GROUPINGS } from "../model/ranking.js";
import type { Spend } from "../model/report-schema.js";
import { cacheWrites } from "../model/request.js";
import { type ColumnOf, type Document, note, numeric, type TableCell, table, type ViewOptions } from "./document.js";
import {
  capitalised,
  costCell,
  count,
  countCell,
  durationCell,
  lastPartOf,
  moment,
  NO_TYPE,
  NOTHING,
  outputCell,
  percent,
  sentences,
  shortAgentId,
  shortPath,
  shortSessionId,
  tokenCell,
  whole,
  wrongCell,
} from "./units.js";
import { answerOf } from "./words/answer.js";

const MOST_ROWS = 15;

/** A row of the summary, or a sum under it. */
type Line = RowSum & Partial<SummaryRow> & { label?: string };

function keyText(grouping: Grouping, { key, id, name }: Line, options: ViewOptions): string {
  const value = key?.[grouping];
  if (value === null || value === undefined) return grouping === "type" ? NO_TYPE : "(none)";
  if (grouping === "agent" && value === "main") return `main of ${shortSessionId(id ?? "")}`;
  if (grouping === "agent") return value === "unattributed" ? value : shortAgentId(value);
  if (grouping === "workflow") return name ?? value;
  return grouping === "session" ? shortSessionId(value) : grouping === "project" ? shortPath(value, options) : value;
}

function keyColumns({ by }: Summary, options: ViewOptions): ColumnOf<Line>[] {
  return by.map((grouping, index) => ({
    title: grouping === "week" ? "Week from" : capitalised(grouping),
    // An id is needed whole for the next command.
    shrink:
      grouping === "agent" || grouping === "session" ? undefined : { to: grouping === "model" ? 26 : 16, by: "wrap" },
    cell: (line) => (line.label === undefined ? keyText(grouping, line, options) : index === 0 ? line.label : ""),
  }));
}

/** Money first. More width adds tokens and medians. */
function columnsOf(summary: Summary, options: ViewOptions): (ColumnOf<Line> | false)[] {
  const { by, total } = summary;
  const thing = THING_GROUPINGS.find((grouping) => by.includes(grouping));
  // A name or a second grouping takes the room of some figures.
  const taken = (thing ? 30 : 0) + (by.length > 1 ? 15 : 0);

  const perRun = ({ costPerRunUsd, ...line }: Line): TableCell | string =>
    isPresent(costPerRunUsd)
      ? costCell({ ...line, costUsd: costPerRunUsd, missingOutputUsd: line.missingOutputUsd / line.runs }, total)
      : "";
  const name = (line: Line): string => line.name ?? (thing === "agent" ? "" : lastPartOf(line.session?.project ?? ""));
  return [
    ...keyColumns(summary, options),
    thing === "workflow" && { title: "Id", cell: ({ key }) => key?.workflow ?? "" },
    thing === "workflow" && { title: "Session", fromWidth: 100, cell: ({ id = "" }) => shortSessionId(id) },
    numeric("Cost", (line) => costCell(line, total)),
    numeric("Share", (line) => shareCell(line, total), 35 + taken),
    (thing === "agent" || thing === "session") && {
      title: thing === "agent" ? "Task" : "Title or project",
      shrink: { to: 10, by: "cut" },
      cell: name,
    },
    !by.includes("source") &&
      summary.rows.some(({ session }) => session?.source) && {
        title: "Source",
        cell: ({ session }) => session?.source ?? "",
      },
    !!thing && {
      title: "Date",
      fromWidth: 50 + taken,
      cell: ({ session }) => (session ? moment(session.startedAt, "day") : ""),
    },
    thing !== "agent" && numeric("Runs", ({ runs }) => countCell(runs)),
    thing !== "agent" && numeric("Per run", perRun, 60 + taken),
    numeric("Wrong", ({ wrongModel, judged, runs, label }) => wrongCell(wrongModel, judged, label ? judged : runs), 50),
    summary.tally.unmetPolicy > 0 && numeric("Unmet", ({ unmetPolicy }) => wrongCell(unmetPolicy, 1)),
    numeric("Unnamed", ({ unnamedModel, judged }) => (judged ? countCell(unnamedModel) : NOTHING), 100 + taken),
    numeric("Reqs", (line) => countCell(line.requests), 90 + taken),
    numeric("Input", (line) => tokenCell(line.input), 130 + taken),
    { ...numeric("write", (line) => tokenCell(cacheWrites(line)), 80 + taken), group: "Cache" },
    { ...numeric("read", (line) => tokenCell(line.cacheRead), 80 + taken), group: "Cache" },
    numeric("Output", (line) => outputCell(line, total), 110 + taken),
    { ...numeric("startup", (line) => tokenCell(line.medianStartupTokens ?? null), 120 + taken), group: "Median" },
    { ...numeric("time", (line) => durationCell(line.medianDurationMs ?? null), 120 + taken), group: "Median" },
  ];
}

const wentWrong = ({ key, wrongModel, unmetPolicy }: SummaryRow): boolean =>
  wrongModel + unmetPolicy > 0 || key.outcome === "failed" || key.outcome === "killed";

/** The table of `--by`. Rows of agents that went wrong come first, and are never folded. */
export function groupingTable(summary: Summary, options: ViewOptions): Document {
  const { by, total, sort, rows, sessionsLackingSkills: lacking } = summary;
  const isWhole = options.listsAll || sort !== undefined || TIME_GROUPINGS.includes(by[0] ?? "type");
  const { true: first, false: others } = partition(rows, (row) => !sort && by.includes("agent") && wentWrong(row));
  const { kept, rest } = dearest(others, isWhole ? rows.length : MOST_ROWS, (row) => row.costUsd);
  const folded = summary.rest ?? { ...sumOfRows(rest), count: rest.length };
  const lines: Line[] = [
    ...first,
    ...kept,
    ...(folded.count > 0 ? [{ ...folded, label: `${whole(folded.count)} more` }] : []),
  ];
  if (lines.length === 0) return [];
  return [
    table<Line>(columnsOf(summary, options), lines, [{ ...sumOfRows(lines), ...total, label: "Total" }]),
    ...(lacking ? [note(lackingSkillsSentence(lacking))] : []),
    ...(rest.length > 0 && !options.isPage ? [note("--all lists every row, and --sort orders them.")] : []),
  ];
}

export function shareCell(spend: Spend, total: Spend): TableCell {
  const value = shareOf(spend.costUsd, total.costUsd);
  return isUnpriced(spend) ? { text: NOTHING } : { text: percent(value), value };
}

export function lackingSkillsSentence(sessions: number): string {
  return `(none) has all of ${count(sessions, "session")} that cannot tell: only transcripts from Claude Code ${FIRST_BUILD.skillAttribution} on name skills.`;
}

export function summaryAnswer(summary: Summary): string[] {
  return isBilled(summary.total) || summary.tally.agents > 0 ? answerOf(summary) : ["No request was billed."];
}

export function periodSentence({ period, sessions, filters }: Summary): string {
  const [from, to] = [
    period.since ? moment(period.since, "minute") : moment(period.firstAt, "day"),
    period.until ? moment(period.until, "minute") : moment(period.lastAt, "day"),
  ];
  const ends = sentences(from !== NOTHING && `from ${from}`, to !== NOTHING && `to ${to}`);
  const span = from === to && from !== NOTHING ? `on ${from}` : ends;
  const only = Object.entries(filters).flatMap(([name, value]) =>
    value === undefined ? [] : [value ? `${name} ${value}` : `one ${name}`],
  );
  return sentences(
    `${sentences(count(sessions, "session"), span)}${only.length > 0 ? `, only ${only.join(" and ")}` : ""}.`,
    period.logsBeginAt &&
      `The period reaches back past the oldest log, of ${moment(period.logsBeginAt, "day")}: Claude Code deletes logs after 30 days by default.`,
  );
}
