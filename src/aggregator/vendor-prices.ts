import { createRequire } from "node:module";
import type * as GenaiPrices from "@pydantic/genai-prices";
import { lazily } from "../base/lists.js";
import { hashInStandIn, modelStandIn, plainName } from "../model/model-names.js";
import type { Rates, Tariff } from "./prices.js";

/** The build fills this in. The price list is bundled beside the worker, so that only a run that needs it loads it. */
declare const SUBCOST_WORKER: string;

const library = lazily((): typeof GenaiPrices => createRequire(SUBCOST_WORKER)("./vendor-prices.cjs"));

/** The library matches names loosely, and a Claude model must never get a relative's price. */
const NO_VENDORS = /claude|anthropic|haiku|sonnet|opus|fable|mythos|^(unknown|arn:.*|model-\w+)?$/i;

function entryOfModel(model: string, time?: number): GenaiPrices.PriceCalculationResult {
  if (NO_VENDORS.test(model)) return null;
  return library().calcPrice({}, plainName(model).replace(/^model-\w+\//, ""), {
    timestamp: new Date(time ?? Date.now()),
  });
}

/** What redaction makes of an id. A name from the list stays, and a stand-in says whose price it takes. */
export function redactedModel(model: string): string {
  const listed = hashInStandIn(model) ? undefined : entryOfModel(model)?.model.id;
  if (!listed || !/^[\w.-]+$/.test(listed)) return modelStandIn(model);
  return listed.toLowerCase() === plainName(model) ? model : `${modelStandIn(model)}/${listed}`;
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
