import { isPresent, sumBy } from "../base/lists.js";
import type { Request } from "../model/request.js";
import { tokensIn } from "../model/tokens.js";
import { tokenCost } from "../spend/charge.js";
import type { PriceList } from "../spend/price-list.js";

export interface MissingOutput {
  tokens: number;
  costUsd: number;
}

/** Estimated from the length of the logged replies: the output that placeholder counts leave out. */
export function missingOutputOf(requests: readonly Request[], prices: PriceList): MissingOutput | undefined {
  let [placeholders, tokens, costUsd] = [0, 0, 0];
  for (const request of requests) {
    if (request.final) continue;
    const output = Math.max(0, Math.round(tokensIn(request.sizes.replyChars)) - request.tokens.output);
    placeholders++;
    tokens += output;
    if (output > 0) costUsd += output * tokenCost(request, "output", prices);
  }
  return placeholders > 0 ? { tokens, costUsd } : undefined;
}

export function sumMissingOutput(parts: readonly (MissingOutput | undefined)[]): MissingOutput | undefined {
  const known = parts.filter(isPresent);
  if (known.length === 0) return undefined;
  return { tokens: sumBy(known, ({ tokens }) => tokens), costUsd: sumBy(known, ({ costUsd }) => costUsd) };
}
