import { isPresent, sumBy } from "../base/lists.js";
import type { Request } from "../model/request.js";
import { tokensIn } from "../model/tokens.js";
import { costWithin } from "../spend/charge.js";
import type { PriceList } from "../spend/price-list.js";

export interface MissingOutput {
  tokens: number;
  costUsd: number;
}

/** Estimated from the length of the logged replies: the output that placeholder counts leave out. */
export function missingOutputOf(requests: readonly Request[], prices: PriceList): MissingOutput | undefined {
  const placeholders = requests.filter((request) => !request.final);
  if (placeholders.length === 0) return undefined;
  const missing = (request: Request): number => Math.max(0, tokensIn(request.sizes.replyChars) - request.tokens.output);
  return {
    tokens: Math.round(sumBy(placeholders, missing)),
    costUsd: sumBy(placeholders, (request) => costWithin(request, { output: missing(request) }, prices)),
  };
}

export function sumMissingOutput(parts: readonly (MissingOutput | undefined)[]): MissingOutput | undefined {
  const known = parts.filter(isPresent);
  if (known.length === 0) return undefined;
  return { tokens: sumBy(known, ({ tokens }) => tokens), costUsd: sumBy(known, ({ costUsd }) => costUsd) };
}
