import { sumBy } from "../base/lists.js";
import { NO_TOKENS, promptSize, TOKEN_KINDS } from "../logs/tokens.js";
import type { Iteration, Request, Tokens } from "../logs/types.js";
import { BATCH_FACTOR, type Rates, type Tariff, US_INFERENCE_FACTOR, WEB_SEARCH_USD } from "./list-prices.js";
import type { PriceList } from "./price-list.js";
import type { Spend } from "./schema.js";
import { addSpend } from "./spend.js";

const PER_TOKEN = 1e-6;

/** What a request cost on one model. A request has more than one when it holds further billed work. */
export interface Charge {
  model: string;
  spend: Spend;
}

/** The request's own charge comes first. */
export function chargesOf(request: Request, prices: PriceList): [Charge, ...Charge[]] {
  const { model, billing } = request;
  const own = stepsOf(request)
    .map((step) => priceTokens(step, model, request, prices))
    .reduce(addSpend);
  own.requests = 1;
  own.placeholderOutputs = request.final ? 0 : 1;
  own.costByKind.webSearch = (billing?.webSearches ?? 0) * WEB_SEARCH_USD * prices.multiplier;
  own.costUsd += own.costByKind.webSearch;

  const charges: [Charge, ...Charge[]] = [{ model, spend: own }];
  for (const iteration of furtherWorkOf(request)) {
    const on = iteration.type === "compaction" ? model : (iteration.model ?? model);
    const terms = iteration.type === "advisor_message" ? { ...request, billing: { ...billing, speed: "" } } : request;
    charges.push({ model: on, spend: priceTokens(iteration.tokens, on, terms, prices) });
  }
  const unpriced = charges.find((charge) => !prices.priceOf(charge.model));
  if (unpriced) unpriced.spend.unpricedRequests = 1;
  return charges;
}

export function costOf(request: Request, prices: PriceList): number {
  return sumBy(chargesOf(request, prices), ({ spend }) => spend.costUsd);
}

/** What some tokens would cost as part of a request, at the rates that the request as a whole gets. */
export function costWithin(request: Request, tokens: Partial<Tokens>, prices: PriceList): number {
  const size = promptSize(request.tokens);
  return priceTokens({ ...NO_TOKENS, ...tokens }, request.model, request, prices, size).costUsd;
}

/** A reply made in several steps: each takes the long-prompt test alone, if together they are the whole. */
function stepsOf({ tokens, billing }: Request): Tokens[] {
  if (!billing?.iterations || billing.iterations.some(isFallback)) return [tokens];
  const steps = billing.iterations.filter(({ type }) => type === "message").map((step) => step.tokens);
  return TOKEN_KINDS.every((kind) => sumBy(steps, (step) => step[kind]) === tokens[kind]) ? steps : [tokens];
}

/** The iterations that the top-level counts leave out. */
function furtherWorkOf({ billing }: Request): Iteration[] {
  const iterations = billing?.iterations ?? [];
  const wasDeclined = ({ type, tokens }: Iteration): boolean =>
    type === "message" && tokens.output > 0 && iterations.some(isFallback);
  return iterations.filter(
    (each) => each.type === "advisor_message" || each.type === "compaction" || wasDeclined(each),
  );
}

function isFallback({ type }: Iteration): boolean {
  return type === "fallback_message";
}

function ratesFor(model: string, size: number, { time, billing }: Request, prices: PriceList): Rates | undefined {
  const price = prices.priceOf(model);
  const period = price?.periods?.find(({ before }) => time !== undefined && time < Date.parse(before));
  const tariff: Tariff | undefined = price && period ? { ...price, ...period } : price;
  if (billing?.speed === "fast" && tariff?.fast) return tariff.fast;
  return tariff?.longPrompt && size > tariff.longPrompt.over ? tariff.longPrompt.rates : tariff?.rates;
}

function priceTokens(
  tokens: Tokens,
  model: string,
  request: Request,
  prices: PriceList,
  size = promptSize(tokens),
): Spend {
  const rates = ratesFor(model, size, request, prices) ?? NO_TOKENS;
  const { geo, tier } = request.billing ?? {};
  const factor =
    PER_TOKEN * prices.multiplier * (geo === "us" ? US_INFERENCE_FACTOR : 1) * (tier === "batch" ? BATCH_FACTOR : 1);
  const input = tokens.input * rates.input * factor;
  const cacheWrite = (tokens.cacheWrite5m * rates.cacheWrite5m + tokens.cacheWrite1h * rates.cacheWrite1h) * factor;
  const cacheRead = tokens.cacheRead * rates.cacheRead * factor;
  const output = tokens.output * rates.output * factor;
  return {
    requests: 0,
    input: tokens.input,
    cacheWrite5m: tokens.cacheWrite5m,
    cacheWrite1h: tokens.cacheWrite1h,
    cacheRead: tokens.cacheRead,
    output: tokens.output,
    costUsd: input + cacheWrite + cacheRead + output,
    costByKind: { input, cacheWrite, cacheRead, output, webSearch: 0 },
    placeholderOutputs: 0,
    unpricedRequests: 0,
  };
}
