import { isBilled, sumSpend } from "../../aggregator/spend.js";
import { flatMap, sortBy, sumBy } from "../../base/lists.js";
import { guardSentences } from "../../guard/words.js";
import { dearest } from "../../model/ranking.js";
import type { Agent, ModelGroup, Report, Session } from "../../model/report-schema.js";
import type { Fit } from "../../model/verdict-schema.js";
import { FindingList } from "../../model/verdicts.js";
import { groupsTable, MOST_LISTED, sessionTable } from "../../table/agent-table.js";
import type { Document, Table, TableCell, ViewOptions } from "../../table/document.js";
import { opening, paragraphs, section, table } from "../../table/document.js";
import { cut } from "../../table/terminal.js";
import {
  cost,
  costCell,
  count,
  countCell,
  lastPartOf,
  moment,
  partOf,
  sentences,
  shortAgentId,
  shortPath,
  shortSessionId,
  typeName,
  usd,
  whole,
  wrongCell,
} from "../../table/units.js";
import { adviceSection, briefAdvice, ONE_SESSION } from "../../table/words/advice.js";
import { answerOf } from "../../table/words/answer.js";
import { breakdownCaveat, breakdownTable } from "../../table/words/breakdown.js";
import { findingItems } from "../../table/words/findings.js";
import { closingNotes, endingsText, sessionNotes } from "../../table/words/notes.js";

const MOST_SESSIONS = 3;
const LISTED_SESSIONS = 10;
const MOST_FINDINGS = 3;
const MOST_DEAREST = 3;
const LONGEST_TASK = 24;
const MORE = "More with --all.";

function placeSentence(session: Session, options: ViewOptions): string {
  const { id, title, source, onlyWorkflows, project, startedAt, version } = session;
  const name = sentences(
    `Session ${shortSessionId(id)}`,
    options.listsAll && title && `"${title}"`,
    source && `from ${source}`,
    project && `in ${shortPath(project, { ...options, workingFolder: undefined })}`,
  );
  const parts = [
    name,
    onlyWorkflows && `only workflow ${onlyWorkflows.join(", ")}`,
    startedAt && moment(startedAt, options.listsAll ? "minute" : "day"),
    options.listsAll && version && `Claude Code ${version}`,
  ];
  return `${parts.filter(Boolean).join(", ")}.`;
}

/** Where the table has only groups. */
function dearestSentence({ agents, total }: Session): string {
  const unsorted = agents.filter(({ role }) => role === "subagent");
  const subagents = sortBy(unsorted, ({ total }) => [-total.costUsd]);
  const taskOf = (agent: Agent): string => cut(agent.description ?? typeName(agent), LONGEST_TASK);
  const textOf = (agent: Agent): string =>
    `${shortAgentId(agent.id)} ${taskOf(agent)} ${cost(partOf(agent.total, total))}`;
  const each = subagents.slice(0, MOST_DEAREST).map(textOf);
  return `Dearest: ${each.join(", ")}.`;
}

/** The answer, the table, and what to do about it. `--all` adds all that can wait. */
function sessionView(session: Session, isRanked: boolean, options: ViewOptions): Document {
  const { listsAll } = options;
  const { findings, unjudged, guardActions, subagents, advice, total } = session;
  // An agent that may have run on the wrong model cannot wait.
  const doubts = unjudged.filter(({ cause }) => listsAll || cause === "config-changed");
  const guarded = guardSentences(guardActions.filter(({ action }) => listsAll || action !== "corrected"));
  const hasMain = session.groups.some(({ role }) => role === "main" || role === "unattributed");
  const lacksMain = isBilled(total) && !hasMain && !session.onlyWorkflows;
  const events = [
    lacksMain && "The main conversation's transcript is gone, so the total leaves it out.",
    endingsText(session.endings),
    ...(listsAll ? guarded : guarded.slice(0, MOST_FINDINGS)),
    subagents.count > MOST_LISTED && !isRanked && !listsAll ? dearestSentence(session) : "",
  ];
  const inheritsHistory = session.agents.some((agent) => agent.inheritsHistory && agent.role !== "helper");
  return [
    ...opening(answerOf(session)),
    ...(isBilled(total) || subagents.count > 0 ? sessionTable(session, isRanked, options) : []),
    ...findingItems([...findings, ...doubts], MOST_FINDINGS, options),
    ...paragraphs(...events),
    ...(listsAll && total.requests > 0
      ? [
          ...breakdownTable(session.breakdown, total, breakdownCaveat(total, inheritsHistory)),
          ...adviceSection(advice, ONE_SESSION, options),
        ]
      : briefAdvice(advice, options)),
    // A stream's result has the only whole figures by model.
    ...(listsAll || session.unattributed ? sessionNotes(session) : []),
  ];
}

function sessionList({ sessions, total, sort, otherSessions }: Report): Table {
  const byCost = sortBy(sessions, (session) => [-session.total.costUsd]);
  const { kept, rest } = sort
    ? { kept: sessions, rest: [] }
    : dearest(byCost, LISTED_SESSIONS, (session) => session.total.costUsd);
  const others = otherSessions ?? { count: rest.length, total: sumSpend(rest, (session) => session.total) };
  type Line = Pick<Session, "total"> & Partial<Session> & { label?: string };
  return table<Line>(
    [
      { title: "Session", cell: ({ id = "", label }) => label ?? shortSessionId(id) },
      { title: "Cost", isNumeric: true, cell: (line) => costCell(line.total, total) },
      {
        title: "Title or project",
        shrink: { to: 16, by: "cut" },
        cell: ({ title, project }) => title ?? lastPartOf(project ?? ""),
      },
      sessions.some(({ source }) => source) && { title: "Source", cell: ({ source = "" }) => source },
      { title: "Started", fromWidth: 80, cell: ({ startedAt }) => (startedAt ? moment(startedAt, "minute") : "") },
      { title: "Agents", isNumeric: true, cell: ({ tally }) => (tally ? countCell(tally.agents) : "") },
      { title: "Wrong", isNumeric: true, cell: ({ groups }) => (groups ? wrongAmong(groups) : "") },
    ],
    [...kept, ...(others.count > 0 ? [{ total: others.total, label: `${whole(others.count)} more` }] : [])],
    [{ total, label: "Total" }],
  );
}

function wrongAmong(groups: readonly ModelGroup[]): TableCell {
  const inState = (state: Fit["state"]): number =>
    sumBy(groups, (group) => (group.fit?.state === state ? group.count : 0));
  const agents = sumBy(groups, (group) => (group.fit ? group.count : 0));
  return wrongCell(inState("wrong"), agents - inState("unknown"), agents);
}

export function reportView(report: Report, options: ViewOptions): Document {
  const { sessions, sort, otherSessions } = report;
  const all = sessions.length + (otherSessions?.count ?? 0);
  const more = !options.listsAll && MORE;
  const [only] = sessions;
  if (only && all === 1) {
    const { clientCostUsd = 0, clientDifference, unattributed } = only;
    const client = more && clientDifference && !unattributed && `Claude Code counts ${usd(clientCostUsd)}.`;
    const notes = closingNotes(report, options, placeSentence(only, options), sentences(client, more));
    return [...sessionView(only, sort !== undefined, options), ...notes];
  }
  const scope = `${count(all, "session")}${only?.onlyWorkflows ? `, only workflow ${only.onlyWorkflows.join(", ")}` : ""}.`;
  const findings = new FindingList().add(flatMap(sessions, (session) => session.findings)).merged();
  const body =
    options.listsAll || (all <= MOST_SESSIONS && !sort)
      ? sessions.flatMap((session) => section(placeSentence(session, options), sessionView(session, false, options)))
      : [
          ...groupsTable(report, options),
          ...findingItems(findings, MOST_FINDINGS, options),
          ...paragraphs(endingsText(report.endings)),
          sessionList(report),
          ...briefAdvice(report.advice, options),
        ];
  return [...opening(answerOf(report)), ...body, ...closingNotes(report, options, scope, more)];
}
