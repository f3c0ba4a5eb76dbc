import { largest } from "../base/lists.js";
import { lacksLogs, unseenAgents } from "../base/warning.js";
import { startupTokens } from "../insight/anatomy.js";
import { aggregate } from "../spend/aggregate.js";
import type { PriceList } from "../spend/price-list.js";
import { sumSpend } from "../spend/spend.js";
import { type SessionRecord, subagentRuns } from "../verdict/session-record.js";

/** Limits on one session's subagents. */
export interface Budgets {
  /** US dollars for all of them together. */
  maxCost?: number;
  maxAgents?: number;
  /** Tokens in any one's first prompt. */
  maxStartupTokens?: number;
}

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

export function measureBudgets(session: SessionRecord, budgets: Budgets, prices: PriceList): BudgetResult[] {
  const agents = subagentRuns(session.runs).map((run) => run.log);
  const result = (
    budget: keyof Budgets,
    measure: (limit: number) => Partial<BudgetResult> & { actual: number },
  ): BudgetResult[] => {
    const limit = budgets[budget];
    if (limit === undefined) return [];
    const measured = measure(limit);
    const status = measured.actual > limit ? "over" : (measured.status ?? "within");
    return [{ budget, sessionId: session.log.id, limit, isFloor: false, agentIds: [], ...measured, status }];
  };
  return [
    ...result("maxCost", () => {
      const spend = sumSpend(agents, (agent) => aggregate(agent.requests, prices).total);
      const isUnpriced = spend.unpricedRequests > 0;
      const isFloor =
        isUnpriced || spend.placeholderOutputs > 0 || lacksLogs(session.log) || unseenAgents(session.log) > 0;
      return { actual: spend.costUsd, isFloor, status: isUnpriced ? "unpriced" : "within" };
    }),
    ...result("maxAgents", () => ({ actual: agents.length + unseenAgents(session.log) })),
    ...result("maxStartupTokens", (limit) => ({
      actual: largest(agents.map(startupTokens)) ?? 0,
      agentIds: agents.filter((agent) => startupTokens(agent) > limit).map((agent) => agent.id),
    })),
  ];
}
