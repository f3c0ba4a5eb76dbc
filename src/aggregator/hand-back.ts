import type { HandBack } from "../model/advice-schema.js";
import type { HandBackSize } from "../model/facts-schema.js";
import { type Request, tokensIn } from "../model/request.js";
import type { AgentLog } from "../model/session.js";
import { tokenCost } from "./charge.js";
import type { PriceList } from "./prices.js";
import { freshTokenCost, missedTokens } from "./prompt-cache.js";

/** What one token costs from a request on: it is written once, then read by each later one up to a compaction. */
interface CarryingCost {
  usdPerToken: number;
  requests: number;
  isUnpriced: boolean;
}

const NOT_CARRIED: CarryingCost = { usdPerToken: 0, requests: 0, isUnpriced: false };

/** What one token of an answer costs in a request: when it is new there, and when an earlier one brought it. */
export interface CarryingRates {
  fresh: number;
  carried: number;
}

export function carryingRatesOf(requests: readonly Request[], prices: PriceList): CarryingRates[] {
  return requests.map((request, index) => {
    const previous = requests[index - 1];
    const fresh = freshTokenCost(request, prices);
    const wasRead = previous && request.tokens.cacheRead > 0 && missedTokens(previous, request) === 0;
    return { fresh, carried: wasRead ? tokenCost(request, "cacheRead", prices) : fresh };
  });
}

export function authorsAmong(agents: readonly AgentLog[]): (answer: HandBackSize) => AgentLog | undefined {
  const byId = new Map<string | undefined, AgentLog>(agents.map((agent) => [agent.id, agent]));
  const byCall = new Map(agents.map((agent) => [agent.launch.callId, agent]));
  return ({ agentId, callId }) => byId.get(agentId) ?? (callId ? byCall.get(callId) : undefined);
}

/** What each agent's answers cost its parent. */
export function handBacksOf(agents: readonly AgentLog[], prices: PriceList): Map<AgentLog, HandBack> {
  const authorOf = authorsAmong(agents);
  const handBacks = new Map<AgentLog, HandBack>();
  const charge = (answer: HandBackSize, carrying: CarryingCost): void => {
    const { chars } = answer;
    const agent = authorOf(answer);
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
    const { requests } = parent;
    const first = requests.findIndex(({ sizes }) => sizes.handBacks.length > 0);
    if (first < 0) continue;
    // Backwards, so that what the later requests add is known at each one.
    let later = NOT_CARRIED;
    const rates = carryingRatesOf(requests, prices);
    for (let index = requests.length - 1; index >= first; index--) {
      const request = requests[index] as Request;
      const from = (usd: number): CarryingCost => ({
        usdPerToken: usd + later.usdPerToken,
        requests: later.requests + 1,
        isUnpriced: later.isUnpriced || !prices.tariffOf(request.model),
      });
      const { fresh, carried } = rates[index] as CarryingRates;
      for (const size of request.sizes.handBacks) charge(size, from(fresh));
      later = request.afterCompaction ? NOT_CARRIED : from(carried);
    }
  }
  return handBacks;
}
