import { sortBy } from "../../base/lists.js";
import { dearest } from "../../results/ranking.js";
import type { TreeSize } from "../../results/rows.js";
import { agentRows, MOST_LISTED, rankedRows } from "../../results/rows.js";
import type { Report, Session } from "../../results/schema.js";
import { isBilled, sumSpend } from "../../spend/spend.js";
import type { Finding } from "../../verdict/schema.js";
import type { Document, Table, ViewOptions } from "../document.js";
import { headline, note, paragraph, section, table } from "../document.js";
import { adviceSection } from "../words/advice.js";
import { answerOf, subjectOf } from "../words/answer.js";
import { breakdownCaveat, breakdownSentence, breakdownTable } from "../words/breakdown.js";
import type { ShortId } from "../words/findings.js";
import { findingItem, startOfId } from "../words/findings.js";
import { guardSection } from "../words/guard.js";
import { basisNotes, cacheNotes, clientNotes, endingNotes, floorNotes, unloggedNotes } from "../words/notes.js";
import {
  costCell,
  count,
  countCell,
  decimalsFor,
  lastPartOf,
  moment,
  shortPath,
  shortSessionId,
  whole,
  wrongCell,
} from "../words/units.js";
import { byModelNotes, treeTable } from "./agent-tables.js";

const MOST_SESSIONS = 3;
const LISTED_SESSIONS = 10;
const MOST_FINDINGS = 5;

/** How much of each part a session's report has room for. */
interface Room {
  findings: number;
  advice: number;
  /** Absent when every agent has a row. */
  tree?: TreeSize;
  hasBreakdownTable: boolean;
}

/** A crowded session takes the first room in which it fits this screen. */
const SCREEN = { lines: 60, columns: 100 };
const USUAL_ROOM: Room = {
  findings: MOST_FINDINGS,
  advice: 3,
  tree: { flagged: 6, dearest: 5, groups: 4, workflows: 4 },
  hasBreakdownTable: true,
};
const TIGHTER_ROOMS: Room[] = [
  { findings: 3, advice: 3, tree: { flagged: 2, dearest: 4, groups: 4, workflows: 4 }, hasBreakdownTable: true },
  { findings: 3, advice: 3, tree: { flagged: 2, dearest: 4, groups: 4, workflows: 4 }, hasBreakdownTable: false },
  { findings: 2, advice: 2, tree: { flagged: 2, dearest: 3, groups: 3, workflows: 4 }, hasBreakdownTable: false },
  { findings: 2, advice: 2, tree: { flagged: 1, dearest: 2, groups: 2, workflows: 3 }, hasBreakdownTable: false },
  { findings: 2, advice: 1, tree: { flagged: 1, dearest: 1, groups: 2, workflows: 2 }, hasBreakdownTable: false },
  { findings: 1, advice: 1, tree: { flagged: 1, dearest: 1, groups: 2, workflows: 2 }, hasBreakdownTable: false },
  { findings: 1, advice: 1, tree: { flagged: 0, dearest: 0, groups: 1, workflows: 1 }, hasBreakdownTable: false },
];

export function sessionLine(session: Session, options: ViewOptions): string {
  const { id, title, source, onlyWorkflows, project, startedAt, version } = session;
  const parts = [
    title && `"${title}"`,
    onlyWorkflows && `only workflow ${onlyWorkflows.join(", ")}`,
    source && `from ${source}`,
    project && shortPath(project, options),
    startedAt && moment(startedAt, "minute"),
    version && `Claude Code ${version}`,
  ];
  return [`Session ${shortSessionId(id)}`, ...parts].filter(Boolean).join(" · ");
}

export function shortIdIn({ agents }: Session): ShortId {
  const shortIds = new Map(agents.map((agent) => [agent.id, agent.shortId]));
  return (id) => shortIds.get(id) ?? startOfId(id);
}

export function findingSection(
  title: string,
  findings: readonly Finding[],
  options: ViewOptions,
  shortId?: ShortId,
  most = MOST_FINDINGS,
): Document {
  const shown = options.listsAll ? findings : findings.slice(0, most);
  const hidden = findings.length - shown.length;
  return section(
    hidden > 0 ? `${title} (--all lists ${whole(hidden)} more)` : title,
    shown.map((finding) => findingItem(finding, options, shortId)),
  );
}

/** Without `saysAll`, only those that bear on how far the total can be trusted. */
export function sessionNotes(session: Session, saysAll = true): Document {
  return [
    // A stream's result has the only whole figures by model.
    ...(saysAll || session.unattributed ? byModelNotes(session) : []),
    ...floorNotes(session.total, session.missingOutput),
    ...unloggedNotes(session.unlogged),
    ...(saysAll || session.clientDifference ? clientNotes(session) : []),
    ...(saysAll ? cacheNotes(session) : []),
  ];
}

/** A section's heading, and so many of its blocks. */
function firstOf(blocks: Document, most = blocks.length): Document {
  const hidden = blocks.length - 1 - most;
  return hidden > 1 ? [...blocks.slice(0, 1 + most), paragraph(`--all lists ${whole(hidden)} more.`)] : blocks;
}

function sessionIn(room: Room, session: Session, isRanked: boolean, options: ViewOptions): Document {
  const { agents, total, subagents, findings } = session;
  const rows = isRanked ? rankedRows(session) : agentRows(session, room.tree);
  const shortId = shortIdIn(session);
  const isGrouped =
    !isRanked && subagents.count > MOST_LISTED && room.tree && rows.some(({ kind }) => kind !== "agent");
  const inheritsHistory = agents.some((agent) => agent.inheritsHistory && agent.role !== "helper");
  return [
    headline(answerOf(subjectOf(session))),
    note(sessionLine(session, options)),
    ...endingNotes(session.endings, shortId),
    ...findingSection("Findings", findings, options, shortId, room.findings),
    ...(isBilled(total) || rows.length > 1 ? [treeTable(session, rows, subagents.count > MOST_LISTED)] : []),
    ...(isGrouped ? [note("× marks a group. --all lists every agent, and --top <n> the dearest.")] : []),
    ...(room.hasBreakdownTable
      ? breakdownTable(session.breakdown, total, options.listsAll && breakdownCaveat(total, inheritsHistory))
      : breakdownSentence(session.breakdown)),
    // With no request to look at, "found no setting" would be no finding.
    ...(total.requests > 0 ? adviceSection(session.advice, "this session", options, room.advice) : []),
    ...firstOf(guardSection(session.guardActions, shortId), room.tree && room.findings),
    ...findingSection("Not judged", session.unjudged, options, shortId, Math.max(0, room.findings - findings.length)),
    ...sessionNotes(session, options.listsAll === true),
  ];
}

function sessionView(session: Session, notes: Document, isRanked: boolean, options: ViewOptions): Document {
  const viewIn = (room: Room): Document => [...sessionIn(room, session, isRanked, options), ...notes];
  if (options.listsAll) return viewIn({ ...USUAL_ROOM, tree: undefined });
  let view = viewIn(USUAL_ROOM);
  if (isRanked || session.subagents.count <= MOST_LISTED) return view;
  for (const room of TIGHTER_ROOMS) {
    if ((options.heightOf?.(view, SCREEN.columns) ?? 0) <= SCREEN.lines) break;
    view = viewIn(room);
  }
  return view;
}

function sessionList({ sessions, total, sort, otherSessions }: Report): Table {
  const byCost = sortBy(sessions, (session) => [-session.total.costUsd]);
  const { kept, rest } = sort
    ? { kept: sessions, rest: [] }
    : dearest(byCost, LISTED_SESSIONS, (session) => session.total.costUsd);
  const others =
    otherSessions ??
    (rest.length > 0 ? { count: rest.length, total: sumSpend(rest, (session) => session.total) } : undefined);
  type Line = Pick<Session, "total"> & Partial<Session> & { label?: string };
  return table<Line>(
    [
      { title: "Session", cell: ({ id = "", label }) => label ?? shortSessionId(id) },
      { title: "Cost", isNumeric: true, cell: (line) => costCell(line.total, decimalsFor(total)) },
      {
        title: "Title or project",
        shrink: { to: 16, by: "cut" },
        cell: ({ title, project }) => title ?? lastPartOf(project ?? ""),
      },
      sessions.some(({ source }) => source) && { title: "Source", cell: ({ source = "" }) => source },
      { title: "Started", dropRank: 2, cell: ({ startedAt }) => (startedAt ? moment(startedAt, "minute") : "") },
      { title: "Agents", isNumeric: true, cell: ({ tally }) => (tally ? countCell(tally.agents) : "") },
      {
        title: "Wrong",
        isNumeric: true,
        cell: ({ tally }) => (tally ? wrongCell(tally.wrongModel, tally.agents - tally.unknown) : ""),
      },
      sessions.some(({ tally }) => tally.unmetPolicy > 0) && {
        title: "Unmet",
        isNumeric: true,
        cell: ({ tally }) => (tally ? wrongCell(tally.unmetPolicy, tally.agents) : ""),
      },
    ],
    [...kept, ...(others ? [{ total: others.total, label: `${whole(others.count)} more` }] : [])],
    [{ total, label: "Total" }],
  );
}

export function reportView(report: Report, options: ViewOptions): Document {
  const { sessions, sort, otherSessions } = report;
  const notes = basisNotes(report, options);
  const all = sessions.length + (otherSessions?.count ?? 0);
  if (all === 1) return sessions.flatMap((session) => sessionView(session, notes, sort !== undefined, options));
  const workflows = sessions[0]?.onlyWorkflows;
  const only = workflows ? `, only workflow ${workflows.join(", ")}` : "";
  const answer = headline(`${count(all, "session")}${only}. ${answerOf(subjectOf(report))}`);
  if (options.listsAll || (all <= MOST_SESSIONS && !sort)) {
    return [answer, ...notes, ...sessions.flatMap((session) => sessionView(session, [], false, options))];
  }
  return [
    answer,
    ...endingNotes(report.endings),
    ...breakdownTable(report.breakdown, report.total),
    sessionList(report),
    paragraph("`subcost summary` adds sessions up, `subcost report <session>` opens one, and --all prints them all."),
    ...adviceSection(report.advice, "these sessions", options),
    ...floorNotes(report.total, report.missingOutput),
    ...unloggedNotes(report.unlogged),
    ...notes,
  ];
}
