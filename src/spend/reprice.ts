import { aliasTargetIn } from "../model/builds.js";
import type { Remaps } from "../model/model-names.js";
import { aliasOf, isNewerModel, meets } from "../model/model-names.js";
import type { Request } from "../model/request.js";
import { withTokens } from "../model/request.js";
import { scaled } from "../model/tokens.js";
import { NEW_TOKENIZER_RATIO } from "./list-prices.js";
import type { PriceList } from "./price-list.js";

/** The model that a name means in a build: where an alias points, or a newer one of its family that ran. */
export function modelFor(
  name: string,
  version: string | undefined,
  modelsSeen: readonly string[],
  remaps?: Remaps,
): string {
  const alias = aliasOf(name);
  if (!alias) return name;
  const newer = (best: string, model: string): string =>
    meets(model, alias) && isNewerModel(model, best) ? model : best;
  return remaps?.get(alias) ?? modelsSeen.reduce(newer, aliasTargetIn(version, alias));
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
