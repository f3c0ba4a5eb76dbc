import type { Explanation } from "../spend/breakdown.js";
import { explain } from "../spend/breakdown.js";
import type { PriceList } from "../spend/price-list.js";
import type { Spend } from "../spend/schema.js";
import type { Run } from "../verdict/session-record.js";

/** A run with what its requests cost, and why. */
export interface PricedRun extends Run {
  spend: Spend;
  explanation: Explanation;
}

export function priceRun({ log, whole, session, judged, policy }: Run, prices: PriceList): PricedRun {
  const kept = log === whole ? undefined : new Set(log.requests);
  const explanation = explain(whole.requests, prices, kept && ((request) => kept.has(request)));
  const { spend } = explanation;
  spend.missingLogs = log.missingLogs;
  return { log, whole, session, judged, policy, spend, explanation };
}
