import { distinct, flatMap, groupBy, isPresent, largest, median, smallest, sortBy, sumBy } from "../base/lists.js";
import { groupOf } from "./groups.js";
import { dearest } from "./ranking.js";
import type { Agent, AgentGroup, Session } from "./schema.js";

/** Up to this many agents are worth a line each. */
export const MOST_LISTED = 15;
/** In a larger session: so many with a finding, so many of the dearest, and so many groups. */
const CROWDED = { flagged: 6, dearest: 5, groups: 4 };

/** One agent, or several added up. */
export interface AgentRow extends AgentGroup {
  /** `workflow` is a subtotal of the rows below it. `rest` is all that no other row holds. */
  kind: "agent" | "group" | "workflow" | "rest";
  agents: Agent[];
  depth: number;
  models: string[];
  efforts: string[];
  /** For a workflow, from its first agent's start to its last one's end. For other rows of several, the median. */
  durationMs: number | null;
}

/** The rows of a session's tree. Agents with a finding and the dearest have their own, and so do those above them. */
export function agentRows(session: Session, { listsAll = false, isRanked = false }): AgentRow[] {
  const shown = session.agents.filter((agent) => listsAll || agent.role !== "helper" || agent.total.requests > 0);
  if (isRanked) {
    const rest = session.otherAgents ? [{ ...rowOf("rest", [], 0), ...session.otherAgents }] : [];
    return [...shown.map((agent) => rowOf("agent", [agent], 0)), ...rest];
  }
  const listed = listsAll ? new Set(shown) : worthALine(shown, session);
  const workflows = dearest(
    session.workflows ?? [],
    listsAll ? Number.POSITIVE_INFINITY : CROWDED.groups,
    ({ total }) => total.costUsd,
  ).kept;
  const branches = new Set<string | undefined>(workflows.map(({ id }) => id));
  const byBranch = groupBy(shown, ({ workflow }) => (branches.has(workflow?.id) ? workflow?.id : undefined));
  const rowsOf = (agents: readonly Agent[], indent: number, mostGroups: number): AgentRow[] => {
    const groups = [
      ...groupBy(
        agents.filter((agent) => !listed.has(agent)),
        samenessOf,
      ).values(),
    ];
    const { kept, rest } = dearest(groups, mostGroups, (group) => sumBy(group, (agent) => agent.total.costUsd));
    return [
      ...agents.filter((agent) => listed.has(agent)).map((agent) => rowOf("agent", [agent], agent.depth + indent)),
      ...kept.map((group) => rowOf(group.length > 1 ? "group" : "agent", group, 1 + indent)),
      ...(rest.length > 0 ? [rowOf("rest", rest.flat(), 1 + indent)] : []),
    ];
  };
  return [
    ...rowsOf(byBranch.get(undefined) ?? [], 0, CROWDED.groups),
    ...workflows.flatMap(({ id }) => [
      rowOf("workflow", byBranch.get(id) ?? [], 1),
      ...rowsOf(byBranch.get(id) ?? [], 1, 1),
    ]),
  ];
}

function samenessOf(agent: Agent): string {
  return JSON.stringify([agent.role, agent.type, agent.models.map((model) => model.id), agent.check]);
}

function worthALine(agents: readonly Agent[], { findings }: Session): Set<Agent> {
  const subagents = sortBy(
    agents.filter(({ role }) => role === "subagent"),
    (agent) => [-agent.total.costUsd],
  );
  const flagged = new Set(flatMap(findings, (finding) => finding.agentIds));
  const chosen =
    subagents.length <= MOST_LISTED
      ? subagents
      : [
          ...subagents.filter(({ id }) => flagged.has(id)).slice(0, CROWDED.flagged),
          ...subagents.slice(0, CROWDED.dearest),
        ];
  const ids = new Set<string | null>(["main", ...chosen.map(({ id }) => id)]);
  for (const agent of agents.toReversed()) if (ids.has(agent.id)) ids.add(agent.parentId);
  return new Set(agents.filter(({ id }) => ids.has(id)));
}

function rowOf(kind: AgentRow["kind"], agents: Agent[], depth: number): AgentRow {
  return {
    ...groupOf(agents),
    kind,
    agents,
    depth,
    models: distinct(flatMap(agents, (agent) => agent.models.map((model) => model.id))),
    efforts: distinct(flatMap(agents, (agent) => agent.efforts)),
    durationMs:
      kind === "workflow" ? spanOf(agents) : median(agents.map((agent) => agent.durationMs).filter(isPresent)),
  };
}

function spanOf(agents: readonly Agent[]): number | null {
  const times = flatMap(agents, ({ startedAt, durationMs }) =>
    startedAt ? [Date.parse(startedAt), Date.parse(startedAt) + (durationMs ?? 0)] : [],
  );
  return times.length > 0 ? (largest(times) ?? 0) - (smallest(times) ?? 0) : null;
}

/** For a table of verdicts, where agents with neither call nor meta file all say the same. */
export function withUntypedInOne(rows: readonly AgentRow[]): AgentRow[] {
  const isUntyped = ({ kind, agents: [agent] }: AgentRow, index: number): boolean =>
    (kind === "agent" || kind === "group") &&
    agent?.check?.cause === "no-call" &&
    (rows[index + 1]?.depth ?? 0) <= (rows[index]?.depth ?? 0);
  const agents = flatMap(rows.filter(isUntyped), (row) => row.agents);
  return agents.length > 1
    ? [...rows.filter((row, index) => !isUntyped(row, index)), rowOf("group", agents, 1)]
    : [...rows];
}
