import { groupBy, isPresent } from "../../base/lists.js";
import type { Call } from "../../model/facts-schema.js";
import type { Request } from "../../model/request.js";
import type { Meta } from "../parse/side-files.js";

/** An agent's files joined, before it is known who launched it. */
export interface Unlinked {
  id: string;
  file: string;
  requests: Request[];
  meta?: Meta;
  /** It is known from a stream, whose meta says nothing of what the launch named. */
  isPrinted?: boolean;
  workflowRunId?: string;
  firstMessageHash?: string;
  launchedAt?: number;
}

export interface CallSite {
  call: Call;
  request: Request;
  caller: Unlinked;
}

export function callSitesOf<Agent extends Unlinked>(
  agents: readonly Agent[],
  requestsOf: (agent: Agent) => readonly Request[],
): CallSite[] {
  const sites: CallSite[] = [];
  for (const caller of agents) {
    for (const request of requestsOf(caller))
      request.calls?.forEach((call) => void sites.push({ call, request, caller }));
  }
  return sites;
}

interface LinkRule {
  ofAgent(agent: Unlinked): string | undefined;
  ofCall(call: Call): string | undefined;
  /** A name or a prompt can recur, so it links only calls that are still free. */
  isWeak?: boolean;
}

/** Best first. */
const RULES: readonly LinkRule[] = [
  { ofAgent: (agent) => agent.meta?.toolUseId, ofCall: (call) => call.id },
  { ofAgent: (agent) => agent.id, ofCall: (call) => call.agentId },
  { ofAgent: (agent) => agent.workflowRunId, ofCall: (call) => call.workflowRunId },
  { ofAgent: (agent) => agent.meta?.name, ofCall: (call) => call.name, isWeak: true },
  { ofAgent: (agent) => agent.firstMessageHash, ofCall: (call) => call.promptHash, isWeak: true },
];

export interface Link extends CallSite {
  /** Several calls fit equally, and they did not all ask for the same. */
  isAmbiguous: boolean;
}

/** The Agent call whose type, model and effort are surely this agent's. */
export function sureCallOf(link: Link | undefined): Call | undefined {
  return link?.call.tool === "agent" && !link.isAmbiguous ? link.call : undefined;
}

/** The call that launched each agent. `agents` come in the order in which they began. */
export function linkAgents(agents: readonly Unlinked[], sites: readonly CallSite[]): Map<Unlinked, Link> {
  const links = new Map<Unlinked, Link>();
  const taken = new Set<Call>();
  for (const rule of RULES) {
    if (links.size === agents.length || sites.length === 0) break;
    const isFree = ({ call }: CallSite): boolean => !taken.has(call) && !call.agentId;
    const open = sites.filter((site) => isPresent(rule.ofCall(site.call)) && (!rule.isWeak || isFree(site)));
    const sitesByKey = groupBy(open, ({ call }) => rule.ofCall(call));
    const ambiguousKeys = new Set(
      [...sitesByKey].flatMap(([key, group]) => (rule.isWeak && differ(group) ? [key] : [])),
    );

    for (const agent of agents) {
      if (links.has(agent) || (rule.isWeak && agent.meta?.toolUseId)) continue;
      const key = rule.ofAgent(agent);
      const candidates = sitesByKey.get(key);
      if (!candidates) continue;
      const fits = (site: CallSite): boolean => site.caller !== agent && (!rule.isWeak || isFree(site));
      // A call fails when it is denied, but also when its agent is interrupted.
      const site = candidates.find((each) => fits(each) && !each.call.failed) ?? candidates.find(fits);
      if (!site) continue;
      const { call, request, caller } = site;
      links.set(agent, { call, request, caller, isAmbiguous: ambiguousKeys.has(key) });
      taken.add(site.call);
    }
  }
  return links;
}

function differ(sites: readonly CallSite[]): boolean {
  return new Set(sites.map(({ call }) => JSON.stringify([call.type, call.model, call.effort]))).size > 1;
}
