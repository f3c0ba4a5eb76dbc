import { basename } from "node:path";
import { agentRows } from "../../results/rows.js";
import type { Report, Session } from "../../results/schema.js";
import { type Document, headline, note, paragraph, section, type Table, table, type ViewOptions } from "../document.js";
import { adviceSection } from "../words/advice.js";
import { answerOf } from "../words/answer.js";
import { findingItem } from "../words/findings.js";
import { basisNotes, cacheNotes, clientNotes, floorNotes } from "../words/notes.js";
import { costCell, count, countCell, decimalsFor, moment, shortPath } from "../words/units.js";
import { byModelTable, modelTable, spendTable } from "./agent-tables.js";

const MOST_SESSIONS = 3;
const LISTED_SESSIONS = 10;
export const SESSION_ID_LENGTH = 8;

export function hasTooManySessions({ sessions }: Report, { listsAll }: ViewOptions): boolean {
  return !listsAll && sessions.length > MOST_SESSIONS;
}

export function sessionLine({ id, project, startedAt, version }: Session, options: ViewOptions): string {
  const parts = [
    project && shortPath(project, options),
    startedAt && moment(startedAt, "minute"),
    version && `Claude Code ${version}`,
  ];
  return [`Session ${id.slice(0, SESSION_ID_LENGTH)}`, ...parts].filter(Boolean).join(" · ");
}

export function findingSections({ agents, findings, unjudged }: Session, options: ViewOptions): Document {
  const shortIds = new Map(agents.map((agent) => [agent.id, agent.shortId]));
  const items = (list: Session["findings"]): Document =>
    list.map((finding) => findingItem(finding, options, (id) => shortIds.get(id) ?? id));
  return [...section("Findings", items(findings)), ...section("Not judged", items(unjudged))];
}

export function sessionNotes(session: Session): Document {
  return [...floorNotes(session.total, session.missingOutput), ...clientNotes(session), ...cacheNotes(session)];
}

export function sessionTables(session: Session, options: ViewOptions): Document {
  const rows = agentRows(session, options.listsAll ?? false);
  const isGrouped = rows.some((row) => row.count > 1);
  if (session.total.requests === 0 && session.subagents.count === 0) return [];
  return [
    ...(session.subagents.count > 0 ? [modelTable(rows)] : []),
    spendTable(session, rows, session.lacksLogs),
    ...(session.models.length > 0 ? [byModelTable(session)] : []),
    ...(isGrouped ? [note("× marks a group, with its summed tokens and median time. --all lists every agent.")] : []),
  ];
}

function sessionView(session: Session, notes: Document, options: ViewOptions): Document {
  return [
    headline(answerOf(session, session.lacksLogs)),
    note(sessionLine(session, options)),
    ...sessionTables(session, options),
    ...findingSections(session, options),
    ...sessionNotes(session),
    ...notes,
    ...adviceSection(session.advice, "this session", options),
  ];
}

function sessionList({ sessions, total }: Report): Table {
  return table<Session>(
    [
      { title: "Session", cell: ({ id }) => id.slice(0, SESSION_ID_LENGTH) },
      { title: "Started", cell: ({ startedAt }) => moment(startedAt, "minute") },
      { title: "Project", shrink: { to: 10, by: "cut" }, cell: ({ project }) => basename(project ?? "") },
      { title: "Agents", isNumeric: true, cell: ({ tally }) => countCell(tally.agents) },
      { title: "Wrong model", isNumeric: true, cell: ({ tally }) => countCell(tally.wrongModel) },
      {
        title: "Cost",
        isNumeric: true,
        cell: (session) => costCell(session.total, decimalsFor(total), session.lacksLogs),
      },
    ],
    sessions.slice(-LISTED_SESSIONS),
  );
}

export function reportView(report: Report, options: ViewOptions): Document {
  const { sessions } = report;
  const notes = basisNotes(report, options);
  if (sessions.length === 1) return sessions.flatMap((session) => sessionView(session, notes, options));
  const answer = headline(
    `${count(sessions.length, "session")}. ${answerOf(
      report,
      sessions.some((session) => session.lacksLogs),
    )}`,
  );
  if (!hasTooManySessions(report, options)) {
    return [answer, ...notes, ...sessions.flatMap((session) => sessionView(session, [], options))];
  }
  return [
    answer,
    sessionList(report),
    ...floorNotes(report.total),
    ...notes,
    paragraph(
      `${sessions.length > LISTED_SESSIONS ? `These are the latest ${LISTED_SESSIONS}. ` : ""}` +
        "`subcost summary` adds sessions up, `subcost report <session>` opens one, and --all prints them all.",
    ),
  ];
}
