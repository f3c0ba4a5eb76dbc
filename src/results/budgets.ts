import { largest } from "../base/lists.js";
import { missingLogsIn, unseenAgents } from "../base/warning.js";
import type { Budgets } from "../config/policy.js";
import type { Digest } from "../digest/digest.js";
import type { Slice } from "../digest/select.js";
import { select } from "../digest/select.js";
import { isFloor, sumSpend } from "../spend/spend.js";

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

type Measure = Pick<BudgetResult, "actual"> & Partial<BudgetResult>;

export function subagentsOf(session: Digest): Slice[] {
  return select(session).slices.filter(({ run }) => run.role === "subagent");
}

/** A budget holds for a whole session, wherever a period cuts it. */
export function measureBudgets(session: Digest, budgets: Budgets): BudgetResult[] {
  const agents = subagentsOf(session);
  const spend = sumSpend(agents, (agent) => agent.spend);
  const certainty: Partial<BudgetResult> = {
    isFloor: isFloor(spend) || missingLogsIn(session.warnings) + unseenAgents(session) > 0,
    status: spend.unpricedRequests > 0 ? "unpriced" : "within",
  };
  const result = (budget: BudgetResult["budget"], measure: (limit: number) => Measure): BudgetResult[] => {
    const limit = budgets[budget];
    if (limit === undefined) return [];
    const measured = measure(limit);
    const status = measured.actual > limit ? "over" : (measured.status ?? "within");
    return [{ budget, sessionId: session.id, limit, isFloor: false, agentIds: [], ...measured, status }];
  };
  const perAgent = (limit: number, amountOf: (agent: Slice) => number): Measure => ({
    actual: largest(agents.map(amountOf)) ?? 0,
    agentIds: agents.filter((agent) => amountOf(agent) > limit).map(({ run }) => run.id),
  });
  return [
    ...result("maxCost", () => ({ actual: spend.costUsd, ...certainty })),
    ...result("maxAgentCost", (limit) => ({ ...perAgent(limit, (agent) => agent.spend.costUsd), ...certainty })),
    ...result("maxAgents", () => ({ actual: agents.length + unseenAgents(session) })),
    ...result("maxStartupTokens", (limit) => perAgent(limit, ({ run }) => run.startupTokens ?? 0)),
  ];
}
