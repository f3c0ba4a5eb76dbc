import { flatMap, sortBy } from "../base/lists.js";
import type { Digest, RunDigest } from "../digest/digest.js";
import { fold, noTotals, totalOf } from "../digest/fold.js";
import { modelGroupOf } from "../digest/model-groups.js";
import type { ModelGroup } from "../digest/schema.js";
import { select } from "../digest/select.js";
import type { Taken } from "../insight/limits/schema.js";
import type { BudgetResult } from "../results/budgets.js";
import { measureBudgets, subagentsOf } from "../results/budgets.js";
import { spendOf } from "../spend/charge.js";
import type { Spend } from "../spend/schema.js";
import { sumSpend } from "../spend/spend.js";
import type { LiveSession } from "./context.js";

const RATE_WINDOW_MS = 5 * 60_000;

/** A session at this moment. */
export interface Status {
  sessionId: string;
  title?: string;
  /** Subagents: those that are running first, and then the dearest. */
  agents: (RunDigest & ModelGroup)[];
  subagents: Spend;
  /** The five-hour window that is open, and the points that the subagents took of it. */
  window?: { usedPercent: number; taken?: Taken };
}

export interface WatchStatus extends Status {
  total: Spend;
  /** Over the last five minutes. */
  usdPerMinute: number;
  budgets: BudgetResult[];
}

export function statusOf(session: Digest): Status {
  const agents = subagentsOf(session).map((slice) => ({ ...slice.run, ...modelGroupOf(slice) }));
  return {
    sessionId: session.id,
    title: session.title,
    agents: sortBy(agents, ({ outcome, total }) => [Number(outcome !== "running"), -total.costUsd]),
    subagents: sumSpend(agents, (agent) => agent.total),
  };
}

export function watchStatusOf({ digest, log, prices, policy }: LiveSession, now: number): WatchStatus {
  const recent = flatMap(log.agents, ({ requests }) => requests.filter(({ time = 0 }) => time > now - RATE_WINDOW_MS));
  const minutes = Math.max(1, Math.min(RATE_WINDOW_MS, now - (digest.startedAt ?? 0)) / 60_000);
  return {
    ...statusOf(digest),
    total: totalOf(fold(noTotals(), select(digest))),
    usdPerMinute: spendOf(recent, prices).costUsd / minutes,
    budgets: measureBudgets(digest, policy),
  };
}
