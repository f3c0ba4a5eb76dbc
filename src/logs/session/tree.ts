import { groupBy } from "../../base/lists.js";
import type { AgentLog } from "../../model/session.js";

/** Puts each agent after its parent, keeping their order otherwise. A loop of parents is cut, and returned. */
export function inTreeOrder(agents: readonly AgentLog[]): { agents: AgentLog[]; loops: AgentLog[] } {
  const byId = new Map<string | null, AgentLog>(agents.map((agent) => [agent.id, agent]));
  const children = groupBy(agents, (agent) => agent.parentId);
  const placed = new Set<AgentLog>();
  const place = (root: AgentLog): void => {
    const waiting = [root];
    for (let agent = waiting.pop(); agent; agent = waiting.pop()) {
      if (placed.has(agent)) continue;
      placed.add(agent);
      for (const child of children.get(agent.id)?.toReversed() ?? []) waiting.push(child);
    }
  };
  for (const agent of agents) if (!byId.has(agent.parentId)) place(agent);

  const loops: AgentLog[] = [];
  for (const agent of agents) {
    if (placed.has(agent)) continue;
    const climbed = new Set<AgentLog>();
    let member = agent;
    for (; !climbed.has(member); member = byId.get(member.parentId) ?? member) climbed.add(member);
    member.parentId = null;
    member.launch.parentModels = [];
    loops.push(member);
    place(member);
  }
  return { agents: [...placed], loops };
}
