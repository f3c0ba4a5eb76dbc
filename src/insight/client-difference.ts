import { isSameModel } from "../model/model-names.js";
import type { SessionLog } from "../model/session.js";
import { promptSize } from "../model/tokens.js";
import type { PriceList } from "../spend/price-list.js";
import type { Spend } from "../spend/schema.js";
import { NOTABLE_SHARE, openOutputs } from "../spend/spend.js";
import type { ClientDifference } from "./schema.js";

/** Why Claude Code's own total is not subcost's. A reason is given only where the logs show that it applies. */
export function clientDifferenceOf(session: SessionLog, total: Spend, prices: PriceList): ClientDifference | undefined {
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
