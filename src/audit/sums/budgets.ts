import { isEstimate, isFloor, sumSpend } from "../../aggregator/spend.js";
import { largest, sumBy } from "../../base/lists.js";
import type { Budgets } from "../../model/policy.js";
import type { Spend } from "../../model/report-schema.js";
import { UNATTRIBUTED } from "../../model/session.js";
import {
  hasWholeGap,
  isCutOff,
  lacksReplies,
  mayHideAgents,
  missingLogsIn,
  unseenAgents,
} from "../../model/warning.js";
import { type Digest, type Slice, select, sliceOf } from "../digest/digest.js";

export interface BudgetResult {
  budget: keyof Budgets;
  sessionId: string;
  /** Whose session it is, as `save --source` labelled it. */
  source?: string;
  limit: number;
  actual: number;
  /**
   * `within` and `over` are shown. The others say why neither is: requests have no price, spend that may be no subagent's
   * or the estimate of the missing output would take it over, agents are still at work, or whole logs are missing.
   */
  status: "within" | "over" | "unpriced" | "unattributed" | "missing-output" | "unfinished" | "missing-logs";
  /** For `missing-output`: `actual` with that estimate. */
  estimated?: number;
  /** Of a headless run: `actual` with all the unattributed spend that may belong to it. */
  atMost?: number;
  /** The true figure may be higher than `actual`. */
  isFloor: boolean;
  /** It may be lower too. */
  isEstimate?: boolean;
  /** The agents that pass a limit that holds for each one. */
  agentIds: string[];
}

type Measure = Omit<BudgetResult, "budget" | "sessionId" | "limit" | "agentIds"> & { agentIds?: string[] };

export function subagentsOf(session: Digest): Slice[] {
  return select(session).slices.filter(({ run }) => run.role === "subagent");
}

/** The unattributed spend that may be the subagents'. Where every reply was printed, that is only output. */
function openSpendOf(session: Digest, agents: number): Spend | undefined {
  const run = session.runs.find(({ role }) => role === UNATTRIBUTED);
  const mayHaveAgents = agents + unseenAgents(session) > 0 || mayHideAgents(session);
  if (!run || !mayHaveAgents) return undefined;
  const { spend } = sliceOf(run);
  const usd = lacksReplies(session) ? spend.costUsd : spend.costByKind.output;
  return { ...spend, costUsd: Math.max(0, usd - (run.mainUsd ?? 0)) };
}

/** A budget holds for a whole session, wherever a period cuts it. */
export function measureBudgets(session: Digest, budgets: Budgets): BudgetResult[] {
  const agents = subagentsOf(session);
  const spend = sumSpend(agents, (agent) => agent.spend);
  const open = openSpendOf(session, agents.length);
  const unseen = unseenAgents(session);
  const isUnfinished = isCutOff(session) || agents.some(({ run }) => run.outcome === "running");
  const isUnpriced = spend.unpricedRequests + (lacksReplies(session) ? (open?.unpricedRequests ?? 0) : 0) > 0;
  const ifUnfinished = isUnfinished ? "unfinished" : "within";

  /** `most` makes one figure of an amount for each agent. */
  const ofCost = (limit: number, most: (amounts: number[]) => number): Measure => {
    const actual = most(agents.map((agent) => agent.spend.costUsd));
    const floor = {
      actual,
      isEstimate: isEstimate(spend) || undefined,
      isFloor: isFloor(spend) || missingLogsIn(session.warnings) + unseen > 0 || open !== undefined,
    };
    if (isUnpriced) return { ...floor, status: "unpriced" };
    if (isUnfinished) return { ...floor, status: "unfinished" };
    if (hasWholeGap(session)) return { ...floor, status: "missing-logs" };
    if (open)
      return {
        ...floor,
        atMost: actual + open.costUsd,
        status: actual + open.costUsd > limit ? "unattributed" : "within",
      };
    const estimated = most(agents.map(({ spend }) => spend.costUsd + spend.missingOutputUsd));
    return estimated > limit ? { ...floor, estimated, status: "missing-output" } : { ...floor, status: "within" };
  };
  const lacksStartups = lacksReplies(session) && agents.some(({ run }) => run.startupTokens === undefined);
  const result = (budget: BudgetResult["budget"], measure: (limit: number) => Measure): BudgetResult[] => {
    const limit = budgets[budget];
    if (limit === undefined) return [];
    const measured = measure(limit);
    const status = measured.actual > limit ? "over" : measured.status;
    return [{ budget, sessionId: session.id, source: session.source, limit, agentIds: [], ...measured, status }];
  };
  const idsOver = (limit: number, amountOf: (agent: Slice) => number): string[] =>
    agents.filter((agent) => amountOf(agent) > limit).map(({ run }) => run.id);
  const startupOf = ({ run }: Slice): number => run.startupTokens ?? 0;

  return [
    ...result("maxCost", (limit) => ofCost(limit, (amounts) => sumBy(amounts, Number))),
    ...result("maxAgentCost", (limit) => ({
      ...ofCost(limit, (amounts) => largest(amounts) ?? 0),
      agentIds: idsOver(limit, (agent) => agent.spend.costUsd),
    })),
    ...result("maxAgents", () => ({ actual: agents.length + unseen, isFloor: false, status: ifUnfinished })),
    ...result("maxStartupTokens", (limit) => ({
      actual: largest(agents.map(startupOf)) ?? 0,
      agentIds: idsOver(limit, startupOf),
      status: ifUnfinished,
      isFloor: lacksStartups,
    })),
  ];
}
