import { distinct, flatMap, groupBy, isPresent, largest, median, smallest, sortBy, sumBy } from "../base/lists.js";
import { groupOf } from "./groups.js";
import { dearest } from "./ranking.js";
import type { Agent, AgentGroup, Session } from "./schema.js";

/** Up to this many agents are worth a line each. */
export const MOST_LISTED = 15;

/** How many rows a larger session's tree has for each purpose. */
export interface TreeSize {
  /** Agents with a finding, and agents that failed: so many of each. */
  flagged: number;
  dearest: number;
  groups: number;
  workflows: number;
}

/** One agent, or several added up. */
export interface AgentRow extends AgentGroup {
  /** `workflow` is a subtotal of the rows below it. `phase` is a group within one. `rest` is all that no other row holds. */
  kind: "agent" | "group" | "phase" | "workflow" | "rest";
  agents: Agent[];
  depth: number;
  models: string[];
  efforts: string[];
  /** For a workflow, from its first agent's start to its last one's end. For other rows of several, the median. */
  durationMs: number | null;
}

/** The agents in the order that they were ranked in, with those left out in one row. */
export function rankedRows({ agents, otherAgents }: Session): AgentRow[] {
  const rest = otherAgents ? [{ ...rowOf("rest", [], 0), ...otherAgents }] : [];
  return [...agents.filter(isWorthSaying).map((agent) => rowOf("agent", [agent], 0)), ...rest];
}

const isWorthSaying = ({ role, total }: Agent): boolean => role !== "helper" || total.requests > 0;

/**
 * The rows of a session's tree; with no size, one for every agent.
 * Agents that went wrong and the dearest have their own, and so do those above them.
 */
export function agentRows(session: Session, size?: TreeSize): AgentRow[] {
  const shown = size ? session.agents.filter(isWorthSaying) : session.agents;
  const listed = size ? worthALine(shown, session, size) : new Set(shown);
  const listedWorkflows = new Set([...listed].map(({ workflow }) => workflow?.id));
  const all = session.workflows ?? [];
  const dearestWorkflows = dearest(all, size?.workflows ?? all.length, ({ total }) => total.costUsd).kept;
  const workflows = all.filter((each) => dearestWorkflows.includes(each) || listedWorkflows.has(each.id));
  const branches = new Set<string | undefined>(workflows.map(({ id }) => id));
  const byBranch = groupBy(shown, ({ workflow }) => (branches.has(workflow?.id) ? workflow?.id : undefined));
  // A workflow that is reported on alone has no conversation above it.
  const top = shown.every(({ workflow }) => workflow) ? 0 : 1;
  const rowsOf = (agents: readonly Agent[], kind: "group" | "phase", mostGroups: number): AgentRow[] => {
    const indent = kind === "phase" ? top : 0;
    const unlisted = agents.filter((agent) => !listed.has(agent));
    const groups = [...groupBy(unlisted, (agent) => samenessOf(agent, kind)).values()];
    const { kept, rest } = dearest(groups, mostGroups, (group) => sumBy(group, (agent) => agent.total.costUsd));
    return [
      ...agents.filter((agent) => listed.has(agent)).map((agent) => rowOf("agent", [agent], agent.depth + indent)),
      ...kept.map((group) => rowOf(group.length > 1 ? kind : "agent", group, 1 + indent)),
      ...(rest.length > 0 ? [rowOf("rest", rest.flat(), 1 + indent)] : []),
    ];
  };
  const groups = size?.groups ?? 0;
  return [
    ...rowsOf(byBranch.get(undefined) ?? [], "group", groups),
    ...workflows.flatMap(({ id }) => {
      const members = byBranch.get(id) ?? [];
      const rows = rowsOf(members, "phase", Math.floor(groups / workflows.length));
      const repeatsSubtotal = rows.length === 1 && rows[0]?.kind !== "agent";
      return [rowOf("workflow", members, top), ...(repeatsSubtotal ? [] : rows)];
    }),
  ];
}

function samenessOf({ role, type, models, check, workflow }: Agent, kind: AgentRow["kind"]): string {
  return JSON.stringify([role, type, models.map(({ id }) => id), check?.verdict, kind === "phase" && workflow?.phase]);
}

function worthALine(agents: readonly Agent[], { findings }: Session, size: TreeSize): Set<Agent> {
  const subagents = sortBy(
    agents.filter(({ role }) => role === "subagent"),
    (agent) => [-agent.total.costUsd],
  );
  const flagged = new Set(flatMap(findings, (finding) => finding.agentIds));
  const chosen =
    subagents.length <= MOST_LISTED
      ? subagents
      : [
          ...subagents.filter(({ id }) => flagged.has(id)).slice(0, size.flagged),
          ...subagents.filter(({ outcome }) => outcome === "failed").slice(0, size.flagged),
          ...subagents.slice(0, size.dearest),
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
