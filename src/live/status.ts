import { distinct, flatMap, sortBy } from "../base/lists.js";
import type { Policy } from "../config/policy.js";
import type { BudgetResult } from "../results/budgets.js";
import { measureBudgets } from "../results/budgets.js";
import type { Agent } from "../results/schema.js";
import { startOf } from "../results/totals.js";
import { spendOf, spendOfAgent } from "../spend/charge.js";
import type { PriceList } from "../spend/price-list.js";
import type { Spend } from "../spend/schema.js";
import { sumSpend } from "../spend/spend.js";
import type { SessionRecord } from "../verdict/session-record.js";
import { isWrongModel, subagentRuns } from "../verdict/session-record.js";

const RATE_WINDOW_MS = 5 * 60_000;

export interface AgentStatus
  extends Pick<Agent, "id" | "role" | "type" | "description" | "outcome" | "check" | "total"> {
  models: string[];
  /** The name that it should have run on, when it ran on another. */
  shouldBe?: string;
  startedAt: number | null;
  endedAt: number | null;
}

/** A session at this moment. */
export interface Status {
  sessionId: string;
  title?: string;
  /** Subagents: those that are running first, and then the dearest. */
  agents: AgentStatus[];
  subagents: Spend;
}

export interface WatchStatus extends Status {
  total: Spend;
  /** Over the last five minutes. */
  usdPerMinute: number;
  budgets: BudgetResult[];
}

export function statusOf({ log, runs }: SessionRecord, prices: PriceList): Status {
  const agents = subagentRuns(runs).map((run): AgentStatus => {
    const { id, role, type, description, outcome, requests, startedAt = null, endedAt = null } = run.log;
    const unmet = run.policy?.check.met === false ? run.policy.check.expected : undefined;
    const shouldBe = isWrongModel(run) ? (run.judged?.model.named?.value ?? undefined) : unmet;
    const models = distinct(requests.map((request) => request.model));
    return {
      id,
      role,
      type,
      description,
      outcome,
      check: run.judged?.model.check,
      total: spendOfAgent(run.log, prices),
      models,
      shouldBe,
      startedAt,
      endedAt,
    };
  });
  return {
    sessionId: log.id,
    title: log.title,
    agents: sortBy(agents, ({ outcome, total }) => [Number(outcome !== "running"), -total.costUsd]),
    subagents: sumSpend(agents, (agent) => agent.total),
  };
}

export function watchStatusOf(session: SessionRecord, prices: PriceList, policy: Policy, now: number): WatchStatus {
  const { agents } = session.log;
  const recent = flatMap(agents, ({ requests }) => requests.filter(({ time = 0 }) => time > now - RATE_WINDOW_MS));
  const minutes = Math.max(1, Math.min(RATE_WINDOW_MS, now - (startOf(session.log) ?? 0)) / 60_000);
  return {
    ...statusOf(session, prices),
    total: sumSpend(agents, (agent) => spendOfAgent(agent, prices)),
    usdPerMinute: spendOf(recent, prices).costUsd / minutes,
    budgets: measureBudgets(session, policy, prices),
  };
}
