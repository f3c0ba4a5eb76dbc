import { basename } from "node:path";
import { sortBy } from "../../base/lists.js";
import { dearest } from "../../results/ranking.js";
import { agentRows, MOST_LISTED, withUntypedInOne } from "../../results/rows.js";
import type { Report, Session } from "../../results/schema.js";
import { isBilled, sumSpend } from "../../spend/spend.js";
import type { Finding } from "../../verdict/schema.js";
import type { Document, Table, ViewOptions } from "../document.js";
import { headline, note, paragraph, section, table } from "../document.js";
import { adviceSection } from "../words/advice.js";
import { answerOf, isMostlyMain, subjectOf } from "../words/answer.js";
import { breakdownTable } from "../words/breakdown.js";
import type { ShortId } from "../words/findings.js";
import { findingItem, startOfId } from "../words/findings.js";
import { guardSection } from "../words/guard.js";
import {
  basisNotes,
  cacheNotes,
  clientNotes,
  endingNotes,
  floorNotes,
  unattributedNotes,
  unloggedNotes,
} from "../words/notes.js";
import {
  cost,
  costCell,
  count,
  countCell,
  decimalsFor,
  moment,
  shortList,
  shortPath,
  shortSessionId,
  whole,
  wrongCell,
} from "../words/units.js";
import { byModelNotes, modelTable, spendTable } from "./agent-tables.js";

const MOST_SESSIONS = 3;
const LISTED_SESSIONS = 10;
const MOST_FINDINGS = 5;

export function sessionLine({ id, title, project, startedAt, version }: Session, options: ViewOptions): string {
  const parts = [
    title && `"${title}"`,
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
): Document {
  const shown = options.listsAll ? findings : findings.slice(0, MOST_FINDINGS);
  const hidden = findings.length - shown.length;
  return section(title, [
    ...shown.map((finding) => findingItem(finding, options, shortId)),
    ...(hidden > 0 ? [note(`--all lists ${count(hidden, "more finding")}.`)] : []),
  ]);
}

export function sessionNotes(session: Session): Document {
  return [
    ...byModelNotes(session),
    ...floorNotes(session.total, session.missingOutput),
    ...unloggedNotes(session.unlogged),
    ...unattributedNotes(session),
    ...clientNotes(session),
    ...cacheNotes(session),
  ];
}

function workflowNotes({ workflows = [] }: Session): Document {
  const each = sortBy(workflows, ({ total }) => [-total.costUsd]).map(
    ({ id, name, agents, total }) => `${name ?? id} ${cost(total)} (${count(agents, "agent")})`,
  );
  return each.length > 0 ? [paragraph(`${each.length > 1 ? "Workflows" : "Workflow"}: ${shortList(each, 3)}.`)] : [];
}

/** The question that a session raises most comes first: where the money went, or what its agents ran on. */
function sessionView(session: Session, notes: Document, isRanked: boolean, options: ViewOptions): Document {
  const { agents, total, subagents } = session;
  const rows = agentRows(session, { listsAll: options.listsAll, isRanked });
  const shortId = shortIdIn(session);
  const isGrouped = !isRanked && rows.some(({ kind }) => kind === "group" || kind === "rest");
  const findings = findingSection("Findings", session.findings, options, shortId);
  const models = subagents.count > 0 ? [modelTable(options.listsAll || isRanked ? rows : withUntypedInOne(rows))] : [];
  const breakdown = breakdownTable(
    session.breakdown,
    total,
    agents.some((agent) => agent.inheritsHistory && agent.role !== "helper"),
  );
  const advice = adviceSection(session.advice, "this session", options);
  const spend = [
    ...(isBilled(total) || subagents.count > 0 ? [spendTable(session, rows)] : []),
    ...(isGrouped ? [note("× marks a group, with its summed tokens and median time. --all lists every agent.")] : []),
  ];
  const leadsWithMoney = !isRanked && (isMostlyMain(subjectOf(session)) || subagents.count > MOST_LISTED);
  return [
    headline(answerOf(subjectOf(session))),
    note(sessionLine(session, options)),
    ...endingNotes(session.endings),
    ...workflowNotes(session),
    ...(leadsWithMoney
      ? [...findings, ...breakdown, ...advice, ...models, ...spend]
      : [...models, ...findings, ...spend, ...breakdown, ...advice]),
    ...guardSection(session.guardActions, shortId),
    ...findingSection("Not judged", session.unjudged, options, shortId),
    ...sessionNotes(session),
    ...notes,
  ];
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
        cell: ({ title, project }) => title ?? basename(project ?? ""),
      },
      { title: "Started", dropRank: 2, cell: ({ startedAt }) => (startedAt ? moment(startedAt, "minute") : "") },
      { title: "Agents", isNumeric: true, cell: ({ tally }) => (tally ? countCell(tally.agents) : "") },
      {
        title: "Wrong",
        isNumeric: true,
        cell: ({ tally }) => (tally ? wrongCell(tally.wrongModel, tally.agents - tally.unknown) : ""),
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
  const answer = headline(`${count(all, "session")}. ${answerOf(subjectOf(report))}`);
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
