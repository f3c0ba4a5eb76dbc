import { largest, lazily, sumBy } from "../base/lists.js";
import { missingLogsIn, unseenAgents } from "../base/warning.js";
import type { Budgets } from "../config/policy.js";
import { startupTokens } from "../insight/anatomy.js";
import { spendOfAgent } from "../spend/charge.js";
import type { PriceList } from "../spend/price-list.js";
import { isFloor, sumSpend } from "../spend/spend.js";
import type { SessionContext } from "../verdict/session-record.js";

export interface BudgetResult {
  budget: keyof Budgets;
  sessionId: string;
  limit: number;
  actual: number;
  status: "within" | "over" | "unpriced";
  /** The true figure may be higher than `actual`. */
  isFloor: boolean;
  /** The agents that pass a limit that holds for each one. */
  agentIds: string[];
}

/** A budget holds for a whole session, wherever a period cuts it. */
export function measureBudgets(
  { log }: Pick<SessionContext, "log">,
  budgets: Budgets,
  prices: PriceList,
): BudgetResult[] {
  const agents = log.agents.filter(({ role }) => role === "subagent");
  const spends = lazily(() => agents.map((agent) => spendOfAgent(agent, prices)));
  const result = (
    budget: keyof Budgets,
    measure: (limit: number) => Partial<BudgetResult> & { actual: number },
  ): BudgetResult[] => {
    const limit = budgets[budget];
    if (limit === undefined) return [];
    const measured = measure(limit);
    const status = measured.actual > limit ? "over" : (measured.status ?? "within");
    return [{ budget, sessionId: log.id, limit, isFloor: false, agentIds: [], ...measured, status }];
  };
  const certainty = (): Partial<BudgetResult> => {
    const spend = sumSpend(spends(), (each) => each);
    const mayLackAgents = missingLogsIn(log.warnings) + unseenAgents(log) > 0;
    return { isFloor: isFloor(spend) || mayLackAgents, status: spend.unpricedRequests > 0 ? "unpriced" : "within" };
  };
  const perAgent = (amounts: readonly number[], limit: number): Pick<BudgetResult, "actual" | "agentIds"> => ({
    actual: largest(amounts) ?? 0,
    agentIds: agents.filter((_, index) => (amounts[index] ?? 0) > limit).map((agent) => agent.id),
  });
  return [
    ...result("maxCost", () => ({ actual: sumBy(spends(), (spend) => spend.costUsd), ...certainty() })),
    ...result("maxAgentCost", (limit) => ({
      ...perAgent(
        spends().map((spend) => spend.costUsd),
        limit,
      ),
      ...certainty(),
    })),
    ...result("maxAgents", () => ({ actual: agents.length + unseenAgents(log) })),
    ...result("maxStartupTokens", (limit) => perAgent(agents.map(startupTokens), limit)),
  ];
}
