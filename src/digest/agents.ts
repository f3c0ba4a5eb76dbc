import { shortestIds } from "../base/ids.js";
import { anatomyOf, toolUseOf } from "../insight/anatomy.js";
import { handBacksOf } from "../insight/hand-back.js";
import type { PricedRun } from "../insight/priced-run.js";
import type { AgentLog } from "../model/session.js";
import { promptSize } from "../model/tokens.js";
import { aggregate } from "../spend/aggregate.js";
import { breakdownOf } from "../spend/breakdown.js";
import { spendOf } from "../spend/charge.js";
import type { PriceList } from "../spend/price-list.js";
import { cacheMisses, warmingSiblings } from "../spend/prompt-cache.js";
import { effortLevelsOf } from "../verdict/judge-effort.js";
import { viewOfLadder } from "../verdict/ladder.js";
import type { Run } from "../verdict/session-record.js";
import type { RunDigest } from "./digest.js";
import { isoTime } from "./local-time.js";
import type { AgentDetail } from "./schema.js";

const SHORTEST_ID = 7;

/** By id. */
export function agentDetailsOf(
  runs: readonly PricedRun[],
  prices: PriceList,
  withRequests: boolean,
): Map<string, RunDigest["details"]> {
  const agents = runs.map((run) => run.log);
  const handBacks = handBacksOf(agents, prices);
  const siblings = warmingSiblings(agents);
  const shortIds = shortestIds(
    agents.map((agent) => agent.id),
    SHORTEST_ID,
  );
  const depths = new Map<string | null, number>();
  const detailsOf = (run: PricedRun): RunDigest["details"] => {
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

function detailOf({ log, judged }: Run, sibling: AgentLog | undefined, prices: PriceList): AgentDetail {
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
