import { sumBy } from "../base/lists.js";
import type { Request } from "../logs/types.js";
import { tokensIn } from "../model/tokens.js";
import { costWithin } from "../spend/charge.js";
import type { PriceList } from "../spend/price-list.js";

/** Estimated from the length of the logged replies: the output that placeholder counts leave out. */
export function missingOutputOf(
  requests: readonly Request[],
  prices: PriceList,
): { tokens: number; costUsd: number } | undefined {
  const placeholders = requests.filter((request) => !request.final);
  if (placeholders.length === 0) return undefined;
  const missing = (request: Request): number => Math.max(0, tokensIn(request.replyChars ?? 0) - request.tokens.output);
  return {
    tokens: Math.round(sumBy(placeholders, missing)),
    costUsd: sumBy(placeholders, (request) => costWithin(request, { output: missing(request) }, prices)),
  };
}
