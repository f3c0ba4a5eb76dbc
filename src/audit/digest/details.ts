import type { PricedAgent } from "../../advice/plan.js";
import { aggregate } from "../../aggregator/aggregate.js";
import { anatomyOf, toolUseOf } from "../../aggregator/anatomy.js";
import { breakdownOf } from "../../aggregator/breakdown.js";
import { spendOf } from "../../aggregator/charge.js";
import { handBacksOf } from "../../aggregator/hand-back.js";
import type { PriceList } from "../../aggregator/prices.js";
import { cacheMisses, warmingSiblings } from "../../aggregator/prompt-cache.js";
import { whatIfOf } from "../../aggregator/replay.js";
import { NOTABLE_SHARE, openOutputs, sumSpend } from "../../aggregator/spend.js";
import { shortestIds } from "../../base/ids.js";
import { isoTime } from "../../base/time.js";
import type { ClientDifference } from "../../model/advice-schema.js";
import { isSameModel } from "../../model/model-names.js";
import type { AgentDetail, Spend } from "../../model/report-schema.js";
import { promptSize } from "../../model/request.js";
import type { AgentLog, SessionLog } from "../../model/session.js";
import { missingLogsIn } from "../../model/warning.js";
import { effortLevelsOf } from "../../verdict/judge-effort.js";
import { viewOfLadder } from "../../verdict/ladder.js";
import { type JudgedAgent, type SessionContext, subagentsAmong } from "../../verdict/session.js";
import type { AgentDigest, SessionDetails } from "./digest.js";

/** What a report says of a session beyond its sums. */
export function detailsOf(
  { log, guardActions }: SessionContext,
  runs: readonly PricedAgent[],
  prices: PriceList,
): SessionDetails {
  const total = { ...sumSpend(runs, ({ spend }) => spend), missingLogs: missingLogsIn(log.warnings) };
  const subagents = subagentsAmong(runs).map((run) => run.log);
  return {
    version: log.agents.find((agent) => agent.version)?.version ?? null,
    guardActions: guardActions.filter(({ action }) => action !== "warned"),
    whatIf: whatIfOf(subagents, prices),
    clientCostUsd: log.clientTotal?.costUsd,
    clientDifference: clientDifferenceOf(log, total, prices),
  };
}

const SHORTEST_ID = 7;

/** By id. */
export function agentDetailsOf(
  runs: readonly PricedAgent[],
  prices: PriceList,
  withRequests: boolean,
): Map<string, AgentDigest["details"]> {
  const agents = runs.map((run) => run.log);
  const handBacks = handBacksOf(agents, prices);
  const siblings = warmingSiblings(agents);
  const ids = agents.map((agent) => agent.id);
  const shortIds = shortestIds(ids, SHORTEST_ID);
  const depths = new Map<string | null, number>();
  const detailsOf = (run: PricedAgent): AgentDigest["details"] => {
    const { log, judged, policy } = run;
    const depth = log.role === "main" ? 0 : (depths.get(log.parentId) ?? 0) + 1;
    depths.set(log.id, depth);
    return {
      shortId: shortIds.get(log.id) ?? log.id,
      depth,
      version: log.version ?? null,
      ...aggregate(log, prices),
      breakdown: breakdownOf(run.explanation.parts),
      inheritsHistory: log.inheritsHistory || log.isFork,
      efforts: effortLevelsOf(log),
      effortCheck: judged?.effort.check,
      policyCheck: policy?.isSure ? policy.check : undefined,
      anatomy: anatomyOf(log),
      handBack: handBacks.get(log),
      detail: withRequests ? detailOf(run, siblings.get(log), prices) : undefined,
    };
  };
  return new Map(runs.map((run) => [run.log.id, detailsOf(run)]));
}

function detailOf({ log, judged }: JudgedAgent, sibling: AgentLog | undefined, prices: PriceList): AgentDetail {
  const misses = cacheMisses(log.requests, prices);
  return {
    file: log.file,
    launchedVia: log.launch.via,
    modelLadder: judged ? viewOfLadder(judged.model.ladder) : [],
    effortLadder: judged ? viewOfLadder(judged.effort.ladder) : [],
    tools: toolUseOf(log),
    warmedBy: sibling?.id ?? null,
    requests: log.requests.map((request, index) => ({
      time: isoTime(request.time),
      model: request.model,
      effort: request.effort ?? null,
      contextTokens: promptSize(request.tokens),
      afterCompaction: request.afterCompaction ?? false,
      ...spendOf([request], prices),
      cacheMiss: misses[index] ?? null,
    })),
  };
}

/** Why Claude Code's own total is not subcost's. A reason is given only where the logs show that it applies. */
function clientDifferenceOf(session: SessionLog, total: Spend, prices: PriceList): ClientDifference | undefined {
  const client = session.clientTotal;
  if (!client) return undefined;
  const usd = client.costUsd - total.costUsd;
  if (Math.abs(usd) <= NOTABLE_SHARE * Math.max(client.costUsd, total.costUsd)) return undefined;

  const requests = session.agents.flatMap((agent) => agent.requests);
  const isBranch = session.agents.some((agent) => agent.role === "main" && agent.inheritsHistory);
  const extraTokens = client.promptTokens - promptSize(total);
  const applies: Record<ClientDifference["reasons"][number], boolean> = {
    "includes-origin": usd > 0 && isBranch,
    "missing-logs": usd > 0 && total.missingLogs > 0,
    "unlogged-calls": usd > 0 && extraTokens > 0 && !isBranch,
    placeholders: usd > 0 && openOutputs(total) > 0,
    "unknown-model": usd > 0 && total.unpricedRequests > 0,
    "served-other": requests.some(({ model, requestedModel }) => requestedModel && !isSameModel(model, requestedModel)),
    "billing-rules": requests.some(({ billing }) => billing?.tier === "batch" || billing?.iterations),
    "custom-prices": prices.isCustom,
    "written-earlier": usd < 0 && (client.isStale || extraTokens < 0),
  };
  const reasons = Object.keys(applies) as ClientDifference["reasons"];
  return { usd, reasons: reasons.filter((reason) => applies[reason]) };
}
