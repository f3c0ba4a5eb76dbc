import { distinct, groupBy, median, sortBy } from "../base/lists.js";
import type { Agent, AgentGroup, Session } from "./schema.js";
import { groupOf } from "./totals.js";

/** Up to this many agents are worth a line each. */
const MOST_LISTED = 50;

/** One agent, or several unremarkable ones of the same type, model and verdict. */
export interface AgentRow extends AgentGroup {
  agents: [Agent, ...Agent[]];
  models: string[];
  efforts: string[];
  /** The median, for several. */
  durationMs: number | null;
}

/** The rows of a session's table. An agent with a finding always has its own, and so do those above it. */
export function agentRows({ agents, findings }: Session, listsAll: boolean): AgentRow[] {
  if (listsAll) return agents.map((agent) => rowOf([agent]));
  const shown = agents.filter((agent) => agent.role !== "helper" || agent.total.requests > 0);
  const hasNoType = (agent: Agent): boolean => agent.role === "subagent" && agent.type === null;
  const isRoutine = (agent: Agent): boolean => agent.role === "helper" || hasNoType(agent);
  const isCrowded = shown.filter((agent) => !isRoutine(agent)).length > MOST_LISTED;
  const flagged = new Set<string | null>(findings.flatMap((finding) => finding.agentIds));
  for (const agent of shown.toReversed()) {
    if (flagged.has(agent.id) || (!isCrowded && !isRoutine(agent))) flagged.add(agent.id).add(agent.parentId);
  }
  const keyOf = (agent: Agent): string =>
    hasNoType(agent) ? "" : JSON.stringify([agent.type, agent.models.map((model) => model.id), agent.check]);
  const isListed = (agent: Agent): boolean => agent.role === "main" || flagged.has(agent.id);
  const groups = groupBy(
    shown.filter((agent) => !isListed(agent)),
    keyOf,
  );
  return [...shown.filter(isListed).map((agent) => rowOf([agent])), ...[...groups.values()].map(rowOf)];
}

/** At most so many agents, in their order: those with a finding before all others, then the dearest. */
export function notableAgents({ agents, findings }: Session, most: number): Agent[] {
  const flagged = new Set(findings.flatMap((finding) => finding.agentIds));
  const kept = new Set(sortBy(agents, (agent) => [flagged.has(agent.id) ? 0 : 1, -agent.total.costUsd]).slice(0, most));
  return agents.filter((agent) => kept.has(agent));
}

function rowOf(agents: [Agent, ...Agent[]]): AgentRow {
  return {
    ...groupOf(agents),
    agents,
    models: distinct(agents.flatMap((agent) => agent.models.map((model) => model.id))),
    efforts: distinct(agents.flatMap((agent) => agent.efforts)),
    durationMs: median(agents.flatMap((agent) => agent.durationMs ?? [])),
  };
}
