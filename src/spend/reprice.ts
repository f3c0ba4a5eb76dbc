import { withTokens } from "../logs/shapes.js";
import type { Request } from "../logs/types.js";
import { type Alias, aliasOf, meets } from "../model/model-names.js";
import { scaled } from "../model/tokens.js";
import { NEW_TOKENIZER_RATIO } from "./list-prices.js";
import { newestOf, type PriceList } from "./price-list.js";

/** The model that a name would have meant: where an alias points, a model of its family that ran, or the newest. */
export function modelFor(name: string, modelsSeen: readonly string[], remaps?: ReadonlyMap<Alias, string>): string {
  const alias = aliasOf(name);
  if (!alias) return name;
  return remaps?.get(alias) ?? modelsSeen.findLast((model) => meets(model, alias)) ?? newestOf(alias);
}

/** How many tokens on one model stand for a token on another. */
export function tokenRatio(from: string, to: string, prices: PriceList): number {
  const [before, after] = [prices.priceOf(from)?.tokenizer, prices.priceOf(to)?.tokenizer];
  return before && after ? NEW_TOKENIZER_RATIO ** (after - before) : 1;
}

/** The same text sent to another model. An estimate: that model would not have done quite the same work. */
export function onModel(request: Request, model: string, prices: PriceList): Request {
  const ratio = tokenRatio(request.model, model, prices);
  return withTokens(request, ratio === 1 ? request.tokens : scaled(request.tokens, ratio), model);
}
