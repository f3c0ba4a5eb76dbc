import type { BudgetResult } from "../../audit/sums/budgets.js";
import { count, FLOOR, ROUGH, shortAgentId, shortList, usd, whole } from "../units.js";

const some = ({ agentIds }: BudgetResult): string =>
  `${count(agentIds.length, "subagent")} (${shortList(agentIds.map(shortAgentId))})`;
const spent = ({ isFloor, isEstimate, actual }: BudgetResult): string =>
  `${isEstimate ? ROUGH : isFloor ? FLOOR : ""}${usd(actual)}`;

/** What was measured, and against what. */
const BUDGET_WORDS: Record<BudgetResult["budget"], (result: BudgetResult) => [measured: string, budget: string]> = {
  maxCost: (result) => [`Subagents cost ${spent(result)}`, `$${result.limit}`],
  maxAgentCost: (result) => [
    result.status === "over"
      ? `${some(result)} cost up to ${spent(result)}`
      : `The dearest subagent cost ${spent(result)}`,
    `$${result.limit} for one agent`,
  ],
  maxAgents: ({ actual, limit }) => [`${count(actual, "subagent")} ran`, whole(limit)],
  maxStartupTokens: (result) => [
    `${result.status === "over" ? some(result) : "Subagents"} started with up to ${whole(result.actual)} tokens`,
    whole(result.limit),
  ],
};

const STATUS_WORDS: Record<Exclude<BudgetResult["status"], "over">, (result: BudgetResult) => string> = {
  within: ({ atMost }) =>
    atMost === undefined
      ? "That is only a floor."
      : `With the unattributed spend that may be theirs, it is ${usd(atMost)}.`,
  unpriced: () => "But some requests have no price. --prices <file> adds one.",
  unattributed: ({ atMost = 0 }) =>
    `But it is ${usd(atMost)} if the unattributed spend is theirs. The run's transcripts can tell.`,
  "missing-output": ({ estimated = 0 }) =>
    `But with the output that was not logged, it is an estimated ${usd(estimated)}.`,
  unfinished: () => "But the run was not over.",
  "missing-logs": () => "But whole logs are missing or cannot be read.",
};

/** For a budget that did not pass, or that passed on a floor. */
export function budgetSentence(result: BudgetResult): string {
  const [measured, budget] = BUDGET_WORDS[result.budget](result);
  if (result.status === "over") return `${measured}, over the budget of ${budget}.`;
  return `${measured}, within the budget of ${budget}. ${STATUS_WORDS[result.status](result)}`;
}
