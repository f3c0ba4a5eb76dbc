import type { Spend } from "../model/report-schema.js";
import { allTokens } from "../model/request.js";

export function noSpend(): Spend {
  return {
    requests: 0,
    input: 0,
    cacheWrite5m: 0,
    cacheWrite1h: 0,
    cacheRead: 0,
    output: 0,
    costUsd: 0,
    costByKind: { input: 0, cacheWrite: 0, cacheRead: 0, output: 0, webSearch: 0 },
    placeholderOutputs: 0,
    settledOutputs: 0,
    missingOutputTokens: 0,
    missingOutputUsd: 0,
    unpricedRequests: 0,
    missingLogs: 0,
    estimatedPrompts: 0,
    estimatedPrices: 0,
  };
}

export function addSpend(sum: Spend, more: Spend): Spend {
  sum.requests += more.requests;
  sum.input += more.input;
  sum.cacheWrite5m += more.cacheWrite5m;
  sum.cacheWrite1h += more.cacheWrite1h;
  sum.cacheRead += more.cacheRead;
  sum.output += more.output;
  sum.costUsd += more.costUsd;
  sum.costByKind.input += more.costByKind.input;
  sum.costByKind.cacheWrite += more.costByKind.cacheWrite;
  sum.costByKind.cacheRead += more.costByKind.cacheRead;
  sum.costByKind.output += more.costByKind.output;
  sum.costByKind.webSearch += more.costByKind.webSearch;
  sum.placeholderOutputs += more.placeholderOutputs;
  sum.settledOutputs += more.settledOutputs;
  sum.missingOutputTokens += more.missingOutputTokens;
  sum.missingOutputUsd += more.missingOutputUsd;
  sum.unpricedRequests += more.unpricedRequests;
  sum.missingLogs += more.missingLogs;
  sum.estimatedPrompts += more.estimatedPrompts;
  sum.estimatedPrices += more.estimatedPrices;
  return sum;
}

export function sumSpend<Item>(items: readonly Item[], spendOf: (item: Item) => Spend): Spend {
  return items.reduce((sum, item) => addSpend(sum, spendOf(item)), noSpend());
}

/** With the faults that belong to no one of the things that were added up. */
export function withMissingLogs<Sum extends Spend>(spend: Sum, count: number): Sum {
  return { ...spend, missingLogs: spend.missingLogs + count };
}

/** Unattributed spend has tokens and no requests. */
export function isBilled(spend: Spend): boolean {
  return spend.requests + allTokens(spend) > 0;
}

/** Requests whose true output the sum may lack. */
export function openOutputs({ placeholderOutputs, settledOutputs }: Spend): number {
  return Math.max(0, placeholderOutputs - settledOutputs);
}

/** The true cost may be higher. */
export function isFloor(spend: Spend): boolean {
  return openOutputs(spend) + spend.unpricedRequests + spend.missingLogs > 0;
}

/** The true cost may be higher or lower. */
export function isEstimate(spend: Spend): boolean {
  return spend.estimatedPrompts + spend.estimatedPrices > 0;
}

/** A smaller doubt marks no figure. */
export const NOTABLE_SHARE = 0.01;

/** Where no request has its final count, as in a stream, nothing says how far the estimate is off. */
export function lacksNotableOutput(spend: Spend): boolean {
  const isNotable = spend.missingOutputUsd > NOTABLE_SHARE * spend.costUsd;
  return openOutputs(spend) > 0 && (isNotable || spend.placeholderOutputs === spend.requests);
}

/** A floor that is worth a mark. */
export function isNotableFloor(spend: Spend): boolean {
  return lacksNotableOutput(spend) || spend.unpricedRequests + spend.missingLogs > 0;
}

/** None of its tokens has a price. */
export function isUnpriced(spend: Spend): boolean {
  return spend.unpricedRequests > 0 && spend.costUsd === spend.costByKind.webSearch;
}
