import type { BudgetResult } from "../../results/budgets.js";
import { startOfId } from "./findings.js";
import { count, FLOOR, shortList, usd, whole } from "./units.js";

const BUDGET_WORDS: Record<BudgetResult["budget"], (result: BudgetResult) => string> = {
  maxCost: ({ actual, limit, status, isFloor, atMost }) => {
    const budget = `the budget of $${limit}`;
    const spent = `Subagents cost ${isFloor ? FLOOR : ""}${usd(actual)}`;
    if (status === "unpriced")
      return `Some requests are unpriced, so ${budget} cannot pass. --prices <file> adds a price.`;
    if (atMost !== undefined && status !== "over") {
      const range = `${spent}, and up to ${usd(atMost)} with the unattributed spend that may be theirs`;
      return `${range}, ${status === "within" ? `which is within ${budget}` : `so ${budget} cannot pass`}.`;
    }
    return status === "over" ? `${spent}, over ${budget}.` : `${spent}, within ${budget}, but that is only a floor.`;
  },
  maxAgentCost: ({ actual, limit, status, isFloor, agentIds }) => {
    const [budget, dearest] = [`the budget of $${limit} for one agent`, `${isFloor ? FLOOR : ""}${usd(actual)}`];
    if (status === "unpriced")
      return `Some requests are unpriced, so ${budget} cannot pass. --prices <file> adds a price.`;
    return status === "over"
      ? `${count(agentIds.length, "subagent")} (${shortList(agentIds.map(startOfId))}) cost more than ${budget}; the session's dearest cost ${dearest}.`
      : `The dearest subagent cost ${dearest}, within ${budget}, but that is only a floor.`;
  },
  maxAgents: ({ actual, limit }) => `${count(actual, "subagent")} ran, over the budget of ${whole(limit)}.`,
  maxStartupTokens: ({ actual, limit, status, agentIds }) =>
    status === "within"
      ? `No startup that the stream shows is above the budget of ${whole(limit)} tokens, but it lacks some.`
      : `${count(agentIds.length, "subagent")} (${shortList(agentIds.map(startOfId))}) started with more than the budget of ${whole(limit)} tokens; the session's largest startup is ${whole(actual)}.`,
};

/** For a budget that did not pass, or that passed on a floor. */
export function budgetSentence(result: BudgetResult): string {
  return BUDGET_WORDS[result.budget](result);
}
