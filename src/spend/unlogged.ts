import { isPresent, sumBy } from "../base/lists.js";
import { withTokens } from "../model/request.js";
import type { Unlogged } from "../model/session.js";
import { NO_TOKENS, promptSize, tokensIn } from "../model/tokens.js";
import { costWithin } from "./charge.js";
import { WEB_SEARCH_USD } from "./list-prices.js";
import type { PriceList } from "./price-list.js";
import { cachedSize, LIFETIME_MS, lifetimeOf } from "./prompt-cache.js";
import type { UnloggedSpend } from "./schema.js";

/** Undefined where there was none. */
export function unloggedOf(entries: readonly Unlogged[], prices: PriceList): UnloggedSpend | undefined {
  return sumUnlogged(
    entries.map((entry) => ({
      compactions: entry.kind === "compaction" ? entry.count : 0,
      webSearches: entry.kind === "web-search" ? entry.count : 0,
      estimatedUsd: unloggedUsd(entry, prices),
    })),
  );
}

export function sumUnlogged(parts: readonly (UnloggedSpend | undefined)[]): UnloggedSpend | undefined {
  const known = parts.filter(isPresent);
  if (known.length === 0) return undefined;
  return {
    compactions: sumBy(known, ({ compactions }) => compactions),
    webSearches: sumBy(known, ({ webSearches }) => webSearches),
    estimatedUsd: sumBy(known, ({ estimatedUsd }) => estimatedUsd),
  };
}

/**
 * An estimate, on the low side. A search is its fee alone. A compaction reads its prompt, from the cache while that
 * lasts, and puts out its summary; on a model with no price it adds nothing.
 */
export function unloggedUsd(entry: Unlogged, prices: PriceList): number {
  const { kind, count, request, time, summaryChars = 0 } = entry;
  if (kind === "web-search") return count * WEB_SEARCH_USD * prices.multiplier;
  if (!request) return 0;
  const size = entry.promptTokens ?? promptSize(request.tokens);
  const pause = (time ?? 0) - (request.endTime ?? request.time ?? Number.POSITIVE_INFINITY);
  const isCached = pause <= LIFETIME_MS[lifetimeOf([request])];
  const cacheRead = isCached ? Math.min(size, cachedSize(request.tokens)) : 0;
  const tokens = { ...NO_TOKENS, input: size - cacheRead, cacheRead, output: tokensIn(summaryChars) };
  return costWithin(withTokens(request, tokens), tokens, prices);
}
