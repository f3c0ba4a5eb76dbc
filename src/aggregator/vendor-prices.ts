import { createRequire } from "node:module";
import type * as GenaiPrices from "@pydantic/genai-prices";
import { lazily } from "../base/lists.js";
import { plainName } from "../model/model-names.js";
import type { Rates, Tariff } from "./prices.js";

/** The build fills this in. The price list is bundled beside the worker, so that only a run that needs it loads it. */
declare const SUBCOST_WORKER: string;

const library = lazily((): typeof GenaiPrices => createRequire(SUBCOST_WORKER)("./vendor-prices.cjs"));

/** The library matches names loosely, and a Claude model must never get a relative's price. */
const NO_VENDORS = /claude|anthropic|haiku|sonnet|opus|fable|mythos|^(unknown|arn:.*|model-.*)?$/i;

function entryOfModel(model: string, time?: number): GenaiPrices.PriceCalculationResult {
  if (NO_VENDORS.test(model)) return null;
  return library().calcPrice({}, plainName(model), { timestamp: new Date(time ?? Date.now()) });
}

/** Whether it is the very name of a model in the list, and so says nothing of whoever used it. */
export function isVendorsId(model: string): boolean {
  return entryOfModel(model)?.model.id.toLowerCase() === plainName(model);
}

/** Another vendor's list price at a time. Where it has no rate for the cache, a cached token costs as any other. */
export function vendorTariffOf(model: string, time: number | undefined): Tariff | undefined {
  const {
    input_mtok: input,
    output_mtok: output,
    cache_read_mtok: read,
    cache_write_mtok: write,
  } = entryOfModel(model, time)?.model_price ?? {};
  if (input === undefined || output === undefined) return undefined;
  const ratesAt = (isLong: boolean): Rates => {
    const rate = (price = input): number =>
      typeof price === "number" ? price : (isLong && price.tiers[0]?.price) || price.base;
    return {
      input: rate(),
      cacheWrite5m: rate(write),
      cacheWrite1h: rate(write),
      cacheRead: rate(read),
      output: rate(output),
    };
  };
  const over = typeof input === "number" ? undefined : input.tiers[0]?.start;
  return { rates: ratesAt(false), longPrompt: over === undefined ? undefined : { over, rates: ratesAt(true) } };
}
