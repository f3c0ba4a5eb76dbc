import type { HandBackSize, Request } from "../model/request.js";
import type { AgentLog } from "../model/session.js";
import { tokensIn } from "../model/tokens.js";
import { tokenCost } from "../spend/charge.js";
import type { PriceList } from "../spend/price-list.js";
import { freshTokenCost, missedTokens } from "../spend/prompt-cache.js";
import type { HandBack } from "./schema.js";

/** What one token costs from a request on: it is written once, then read by each later one up to a compaction. */
interface CarryingCost {
  usdPerToken: number;
  requests: number;
  isUnpriced: boolean;
}

const NOT_CARRIED: CarryingCost = { usdPerToken: 0, requests: 0, isUnpriced: false };

/** What each agent's answers cost its parent. `requestsOf` lets advice price them under other settings. */
export function handBacksOf(
  agents: readonly AgentLog[],
  prices: PriceList,
  requestsOf: (agent: AgentLog) => readonly Request[] = (agent) => agent.requests,
): Map<AgentLog, HandBack> {
  const byId = new Map<string | undefined, AgentLog>(agents.map((agent) => [agent.id, agent]));
  const byCall = new Map(
    agents.flatMap((agent) => (agent.launch.callId ? [[agent.launch.callId, agent] as const] : [])),
  );
  const handBacks = new Map<AgentLog, HandBack>();
  const charge = ({ agentId, callId, chars }: HandBackSize, carrying: CarryingCost): void => {
    const agent = byId.get(agentId) ?? byCall.get(callId ?? "");
    if (!agent) return;
    const sum = handBacks.get(agent) ?? { tokens: 0, costUsd: 0, carriedBy: 0, isUnpriced: false };
    handBacks.set(agent, {
      tokens: sum.tokens + Math.round(tokensIn(chars)),
      costUsd: sum.costUsd + tokensIn(chars) * carrying.usdPerToken,
      carriedBy: Math.max(sum.carriedBy, carrying.requests),
      isUnpriced: sum.isUnpriced || carrying.isUnpriced,
    });
  };

  for (const parent of agents) {
    // A fork's transcript can end with a copy of what its parent received.
    for (const size of parent.isFork ? [] : parent.sizes.lateHandBacks) charge(size, NOT_CARRIED);
    const requests = requestsOf(parent);
    if (!requests.some(({ sizes }) => sizes.handBacks.length > 0)) continue;
    // Backwards, so that what the later requests add is known at each one.
    let later = NOT_CARRIED;
    const first = requests.findIndex(({ sizes }) => sizes.handBacks.length > 0);
    for (let index = requests.length - 1; index >= first; index--) {
      const request = requests[index] as Request;
      const carried = (usd: number): CarryingCost => ({
        usdPerToken: usd + later.usdPerToken,
        requests: later.requests + 1,
        isUnpriced: later.isUnpriced || !prices.priceOf(request.model),
      });
      const fresh = freshTokenCost(request, prices);
      for (const size of request.sizes.handBacks) charge(size, carried(fresh));
      const previous = requests[index - 1];
      const wasRead = previous && request.tokens.cacheRead > 0 && missedTokens(previous, request) === 0;
      later = request.afterCompaction
        ? NOT_CARRIED
        : carried(wasRead ? tokenCost(request, "cacheRead", prices) : fresh);
    }
  }
  return handBacks;
}
