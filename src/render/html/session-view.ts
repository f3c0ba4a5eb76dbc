import { distinct, flatMap, sortBy } from "../../base/lists.js";
import { groupOf } from "../../results/groups.js";
import type { Agent, Session } from "../../results/schema.js";
import type { Finding } from "../../verdict/schema.js";
import type { Cell, ColumnOf, Document, Item, ViewOptions } from "../document.js";
import { section, table } from "../document.js";
import { verdictCell } from "../views/agent-tables.js";
import { sessionLine, sessionNotes, shortIdIn } from "../views/report.js";
import { adviceSection } from "../words/advice.js";
import { answerOf, subjectOf } from "../words/answer.js";
import { breakdownCaveat } from "../words/breakdown.js";
import { findingItem } from "../words/findings.js";
import { guardSection } from "../words/guard.js";
import { endingNotes } from "../words/notes.js";
import { costCell, countCell, decimalsFor, durationCell, modelNames, shortSessionId, whole } from "../words/units.js";
import { agentName, breakdownBars } from "./agent-view.js";
import type { SessionView } from "./page-data.js";
import { linkTo } from "./page-data.js";
import { timelineOf } from "./timeline.js";

const MOST_AGENTS = 500;
export const MOST_LINKS = 12;

export function sessionName({ id, title }: Pick<Session, "id" | "title">): string {
  return title ?? `Session ${shortSessionId(id)}`;
}

/** In their order: those with a finding before all others, then the dearest. */
export function notableAgents({ agents, findings }: Session, { listsAll }: ViewOptions): Agent[] {
  const flagged = new Set(flatMap(findings, (finding) => finding.agentIds));
  const billed = agents.filter((agent) => agent.role !== "helper" || agent.total.requests > 0);
  const byCost = sortBy(billed, (agent) => [-agent.total.costUsd]);
  const kept = new Set([
    ...byCost.slice(0, MOST_AGENTS),
    ...byCost.filter(({ id }) => flagged.has(id)).slice(0, MOST_AGENTS),
  ]);
  return listsAll ? billed : billed.filter((agent) => kept.has(agent));
}

function findingItems(findings: readonly Finding[], session: Session, options: ViewOptions): Item[] {
  const byId = new Map(session.agents.map((agent) => [agent.id, agent]));
  return findings.map((finding) => {
    const agents = sortBy(distinct(finding.agentIds.map((id) => byId.get(id))), (agent) => [-agent.total.costUsd]);
    const links = agents
      .slice(0, MOST_LINKS)
      .map((agent) => ({ text: agentName(agent), link: linkTo.agent(session.id, agent.id) }));
    return { ...findingItem(finding, options), links };
  });
}

function workflowTable({ workflows = [], total }: Session): Document {
  const rows = table(
    [
      { title: "Workflow", cell: ({ name, id }) => name ?? id },
      { title: "Cost", isNumeric: true, cell: (workflow) => costCell(workflow.total, decimalsFor(total)) },
      { title: "Agents", isNumeric: true, cell: ({ agents }) => countCell(agents) },
    ],
    workflows,
  );
  return workflows.length > 0 ? [rows] : [];
}

function agentTable(session: Session, agents: readonly Agent[]): Document {
  const { id, total } = session;
  const listed = new Set(agents);
  const rest = session.agents.filter((agent) => !listed.has(agent) && agent.total.requests > 0);
  type Line = Partial<Agent> & Pick<Agent, "total"> & { agent?: Agent; label?: string };
  const detail = (title: string, cell: (agent: Agent) => Cell | string, isNumeric = false): ColumnOf<Line> => {
    return { title, isNumeric, dropRank: 1, cell: ({ agent }) => (agent ? cell(agent) : "") };
  };
  const rows = table<Line>(
    [
      {
        title: "Agent",
        cell: ({ agent, label = "" }) =>
          agent ? { text: agentName(agent), link: linkTo.agent(id, agent.id), depth: Math.min(agent.depth, 5) } : label,
      },
      { title: "Cost", isNumeric: true, cell: (line) => costCell(line.total, decimalsFor(total)) },
      { title: "Verdict", cell: ({ agent }) => (agent ? verdictCell(agent) : "") },
      detail("Ran on", ({ models }) => modelNames(models.map((model) => model.id))),
      !!session.workflows &&
        detail("Workflow", ({ workflow }) => distinct([workflow?.name ?? workflow?.id, workflow?.phase]).join(": ")),
      detail("Outcome", ({ outcome = "unknown" }) => (outcome === "unknown" ? "" : outcome)),
      detail("Startup", ({ startup }) => costCell(startup, decimalsFor(total)), true),
      detail("Requests", (agent) => countCell(agent.total.requests), true),
      detail("Time", ({ durationMs }) => durationCell(durationMs), true),
    ],
    agents.map((agent) => ({ agent, total: agent.total })),
    [
      ...(rest.length > 0
        ? [{ label: `${whole(rest.length)} cheaper agents, left out`, total: groupOf(rest).total }]
        : []),
      { label: "Total", total },
    ],
  );
  return [rows];
}

export function sessionViewOf(session: Session, agents: readonly Agent[], options: ViewOptions): SessionView {
  return {
    name: sessionName(session),
    headline: answerOf(subjectOf(session)),
    facts: sessionLine({ ...session, title: undefined }, { ...options, workingFolder: "\0" }),
    breakdown: breakdownBars(session.breakdown, session.total),
    caveat: breakdownCaveat(
      session.total,
      session.agents.some((agent) => agent.inheritsHistory && agent.role !== "helper"),
    ),
    above: [
      ...endingNotes(session.endings),
      ...section("Findings", findingItems(session.findings, session, options)),
      ...adviceSection(session.advice, "this session", options),
      ...section("Workflows", workflowTable(session)),
    ],
    timeline: timelineOf(session, agents),
    below: [
      ...section("Agents", agentTable(session, agents)),
      ...guardSection(session.guardActions, shortIdIn(session)),
      ...section("Not judged", findingItems(session.unjudged, session, options)),
      ...sessionNotes(session),
    ],
    agents: [],
  };
}
