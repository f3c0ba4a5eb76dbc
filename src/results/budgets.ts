import { largest } from "../base/lists.js";
import { lacksReplies, mayHideAgents, missingLogsIn, unseenAgents } from "../base/warning.js";
import type { Budgets } from "../config/policy.js";
import type { Digest } from "../digest/digest.js";
import type { Slice } from "../digest/select.js";
import { select } from "../digest/select.js";
import { UNATTRIBUTED } from "../model/session.js";
import type { Spend } from "../spend/schema.js";
import { isFloor, sumSpend } from "../spend/spend.js";

export interface BudgetResult {
  budget: keyof Budgets;
  sessionId: string;
  /** Whose session it is, as `save --source` labelled it. */
  source?: string;
  limit: number;
  actual: number;
  /** `unattributed`: only spend that may be no subagent's would take it over. */
  status: "within" | "over" | "unpriced" | "unattributed";
  /** Of a headless run: `actual` with all the unattributed spend that may belong to it. */
  atMost?: number;
  /** The true figure may be higher than `actual`. */
  isFloor: boolean;
  /** The agents that pass a limit that holds for each one. */
  agentIds: string[];
}

type Measure = Pick<BudgetResult, "actual"> & Partial<BudgetResult>;

export function subagentsOf(session: Digest): Slice[] {
  return select(session).slices.filter(({ run }) => run.role === "subagent");
}

/** The unattributed spend that may be the subagents'. Where every reply was printed, that is only output. */
function openSpendOf(session: Digest, agents: number): Spend | undefined {
  const slice = select(session).slices.find(({ run }) => run.role === UNATTRIBUTED);
  const mayHaveAgents = agents + unseenAgents(session) > 0 || mayHideAgents(session);
  if (!slice || !mayHaveAgents) return undefined;
  const { spend, run } = slice;
  const usd = lacksReplies(session) ? spend.costUsd : spend.costByKind.output;
  return { ...spend, costUsd: Math.max(0, usd - (run.mainUsd ?? 0)) };
}

/** A budget holds for a whole session, wherever a period cuts it. */
export function measureBudgets(session: Digest, budgets: Budgets): BudgetResult[] {
  const agents = subagentsOf(session);
  const spend = sumSpend(agents, (agent) => agent.spend);
  const open = openSpendOf(session, agents.length);
  const certainty: Partial<BudgetResult> = {
    isFloor: isFloor(spend) || missingLogsIn(session.warnings) + unseenAgents(session) > 0 || open !== undefined,
    status:
      spend.unpricedRequests + (lacksReplies(session) ? (open?.unpricedRequests ?? 0) : 0) > 0 ? "unpriced" : "within",
  };
  const inAll = (limit: number): Measure => {
    const atMost = open && spend.costUsd + open.costUsd;
    const mayBeOver = atMost !== undefined && atMost > limit && certainty.status === "within";
    // Nothing bounds a run that was cut off.
    const isBound =
      mayBeOver || !session.warnings.some(({ lowersTotal, kind }) => lowersTotal && kind !== "unforwarded-replies");
    return {
      actual: spend.costUsd,
      ...certainty,
      ...(isBound && { atMost }),
      ...(mayBeOver && { status: "unattributed" }),
    };
  };
  const lacksStartups = lacksReplies(session) && agents.some(({ run }) => run.startupTokens === undefined);
  const result = (budget: BudgetResult["budget"], measure: (limit: number) => Measure): BudgetResult[] => {
    const limit = budgets[budget];
    if (limit === undefined) return [];
    const measured = measure(limit);
    const status = measured.actual > limit ? "over" : (measured.status ?? "within");
    return [
      {
        budget,
        sessionId: session.id,
        source: session.source,
        limit,
        isFloor: false,
        agentIds: [],
        ...measured,
        status,
      },
    ];
  };
  const perAgent = (limit: number, amountOf: (agent: Slice) => number): Measure => ({
    actual: largest(agents.map(amountOf)) ?? 0,
    agentIds: agents.filter((agent) => amountOf(agent) > limit).map(({ run }) => run.id),
  });
  return [
    ...result("maxCost", inAll),
    ...result("maxAgentCost", (limit) => ({ ...perAgent(limit, (agent) => agent.spend.costUsd), ...certainty })),
    ...result("maxAgents", () => ({ actual: agents.length + unseenAgents(session) })),
    ...result("maxStartupTokens", (limit) => ({
      ...perAgent(limit, ({ run }) => run.startupTokens ?? 0),
      isFloor: lacksStartups,
    })),
  ];
}
