import { sumBy } from "../base/lists.js";
import { aliasTargetIn } from "../model/builds.js";
import type { Iteration, Tokens } from "../model/facts-schema.js";
import { aliasOf, isNewerModel, meets, type Remaps } from "../model/model-names.js";
import type { Spend } from "../model/report-schema.js";
import type { Request } from "../model/request.js";
import {
  hasEstimatedPrompt,
  NO_TOKENS,
  promptSize,
  scaled,
  TOKEN_KINDS,
  tokensIn,
  withTokens,
} from "../model/request.js";
import type { PriceList, Rates, Tariff, TariffInForce } from "./prices.js";
import { BATCH_FACTOR, NEW_TOKENIZER_RATIO, REGIONAL_FACTOR, tokenizerOf, WEB_SEARCH_USD } from "./prices.js";
import { noSpend } from "./spend.js";

const PER_TOKEN = 1e-6;

/** Gives the running total that a model's part of a request is added to. */
export type Ledger = (model: string, isFurtherWork: boolean) => Spend;

/** Adds a request to the ledger: its own usage first, then any further billed work under that work's model. */
export function charge(request: Request, prices: PriceList, ledger: Ledger): void {
  const { model, tokens, billing } = request;
  const own = ledger(model, false);
  const tariff = prices.tariffOf(model, request.time);
  let isPriced = tariff !== undefined;
  if (request.remainder) own.settledOutputs += request.remainder.settles;
  else own.requests++;
  if (!request.final) addPlaceholder(own, request, prices);
  if (!isPriced) own.unpricedRequests++;
  if (tariff?.isEstimate) own.estimatedPrices++;
  if (hasEstimatedPrompt(request)) own.estimatedPrompts++;
  if (!billing) {
    addTokens(own, tokens, model, request, prices);
    return;
  }

  for (const step of stepsOf(tokens, billing.iterations ?? [])) addTokens(own, step, model, request, prices);
  const searchUsd = (billing.webSearches ?? 0) * WEB_SEARCH_USD * prices.multiplier;
  own.costByKind.webSearch += searchUsd;
  own.costUsd += searchUsd;
  for (const iteration of furtherWorkIn(billing.iterations ?? [])) {
    const on = iteration.type === "compaction" ? model : (iteration.model ?? model);
    const terms = iteration.type === "advisor_message" ? { ...request, billing: { ...billing, speed: "" } } : request;
    const further = ledger(on, true);
    addTokens(further, iteration.tokens, on, terms, prices);
    if (prices.tariffOf(on)?.isEstimate) further.estimatedPrices++;
    if (isPriced && !prices.tariffOf(on)) {
      further.unpricedRequests++;
      isPriced = false;
    }
  }
}

function addPlaceholder(spend: Spend, request: Request, prices: PriceList): void {
  const missing = Math.max(0, Math.round(tokensIn(request.sizes.replyChars)) - request.tokens.output);
  spend.placeholderOutputs++;
  spend.missingOutputTokens += missing;
  spend.missingOutputUsd += missing * tokenCost(request, "output", prices);
}

/** Requests added up, whatever their models. */
export function spendOf(requests: readonly Request[], prices: PriceList): Spend {
  const spend = noSpend();
  const ledger = (): Spend => spend;
  for (const request of requests) charge(request, prices, ledger);
  return spend;
}

export function costOf(request: Request, prices: PriceList): number {
  return spendOf([request], prices).costUsd;
}

/** What some tokens would cost as part of a request, at the rates that the request as a whole gets. */
export function costWithin(request: Request, tokens: Partial<Tokens>, prices: PriceList): number {
  const tariff = prices.tariffOf(request.model, request.time);
  const rates = ratesOf(tariff, request, promptSize(request.tokens));
  const { input = 0, cacheWrite5m = 0, cacheWrite1h = 0, cacheRead = 0, output = 0 } = tokens;
  const writes = cacheWrite5m * rates.cacheWrite5m + cacheWrite1h * rates.cacheWrite1h;
  return (
    (input * rates.input + writes + cacheRead * rates.cacheRead + output * rates.output) * factorOf(tariff, request)
  );
}

/** A reply made in several steps: each takes the long-prompt test alone, if together they are the whole. */
function stepsOf(whole: Tokens, iterations: readonly Iteration[]): Tokens[] {
  if (iterations.some(isFallbackStep)) return [whole];
  const steps = iterations.filter(({ type }) => type === "message").map((step) => step.tokens);
  return TOKEN_KINDS.every((kind) => sumBy(steps, (step) => step[kind]) === whole[kind]) ? steps : [whole];
}

/** The iterations that the top-level counts leave out. */
function furtherWorkIn(iterations: readonly Iteration[]): Iteration[] {
  const wasDeclined = ({ type, tokens }: Iteration): boolean =>
    type === "message" && tokens.output > 0 && iterations.some(isFallbackStep);
  return iterations.filter(
    (each) => each.type === "advisor_message" || each.type === "compaction" || wasDeclined(each),
  );
}

function isFallbackStep({ type }: Iteration): boolean {
  return type === "fallback_message";
}

function ratesOf(tariff: Tariff | undefined, { billing, remainder }: Request, size: number): Rates {
  // A remainder is a sum of prompts, whose size says nothing about any one of them.
  const longPrompt = remainder ? undefined : tariff?.longPrompt;
  const usual = longPrompt && size > longPrompt.over ? longPrompt.rates : tariff?.rates;
  return (billing?.speed === "fast" ? tariff?.fast : undefined) ?? usual ?? NO_TOKENS;
}

function factorOf(tariff: TariffInForce | undefined, { billing }: Request): number {
  const place = billing?.geo === "us" && !tariff?.isFlat ? REGIONAL_FACTOR : 1;
  return PER_TOKEN * (tariff?.multiplier ?? 0) * (place * (billing?.tier === "batch" ? BATCH_FACTOR : 1));
}

function addTokens(spend: Spend, tokens: Tokens, model: string, request: Request, prices: PriceList): void {
  const tariff = prices.tariffOf(model, request.time);
  const rates = ratesOf(tariff, request, promptSize(tokens));
  const factor = factorOf(tariff, request);
  const input = tokens.input * rates.input * factor;
  const cacheWrite = (tokens.cacheWrite5m * rates.cacheWrite5m + tokens.cacheWrite1h * rates.cacheWrite1h) * factor;
  const cacheRead = tokens.cacheRead * rates.cacheRead * factor;
  const output = tokens.output * rates.output * factor;

  spend.input += tokens.input;
  spend.cacheWrite5m += tokens.cacheWrite5m;
  spend.cacheWrite1h += tokens.cacheWrite1h;
  spend.cacheRead += tokens.cacheRead;
  spend.output += tokens.output;
  spend.costUsd += input + cacheWrite + cacheRead + output;
  spend.costByKind.input += input;
  spend.costByKind.cacheWrite += cacheWrite;
  spend.costByKind.cacheRead += cacheRead;
  spend.costByKind.output += output;
}

/** What one more token of a kind would cost in a request. */
export function tokenCost(request: Request, kind: keyof Tokens, prices: PriceList): number {
  const tariff = prices.tariffOf(request.model, request.time);
  return ratesOf(tariff, request, promptSize(request.tokens))[kind] * factorOf(tariff, request);
}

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
export function tokenRatio(from: string, to: string): number {
  const [before, after] = [tokenizerOf(from), tokenizerOf(to)];
  return before && after ? NEW_TOKENIZER_RATIO ** (after - before) : 1;
}

/** The same text sent to another model. An estimate: that model would not have done quite the same work. */
export function onModel(request: Request, model: string): Request {
  const ratio = tokenRatio(request.model, model);
  return withTokens(request, ratio === 1 ? request.tokens : scaled(request.tokens, ratio), model);
}
