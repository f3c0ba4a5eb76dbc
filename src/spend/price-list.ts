import { memoize } from "../base/lists.js";
import { type Alias, claudeModelOf } from "../logs/model-names.js";
import { LIST_PRICES, type ModelPrice, type Rates, type Tariff } from "./list-prices.js";

/** Takes off Bedrock's region, vendor and version, and the mark of a long context. */
const WRAPPED_ID = /^(?:(?:[a-z-]+\.)?anthropic\.)?(claude-[a-z0-9@-]+?)(?:-v\d+(?::\d+)?)?(?:\[1m\])?$/;
const LISTED = new Map(LIST_PRICES.flatMap((price) => price.ids.map((id) => [id, price] as const)));

export interface PriceOverrides {
  multiplier?: number;
  models?: Record<string, Rates & Omit<Tariff, "rates">>;
}

export interface PriceList {
  /** Undefined for a model with no known price: none is ever borrowed from a relative. */
  priceOf(model: string): ModelPrice | undefined;
  multiplier: number;
  isCustom: boolean;
}

export function priceList(overrides: PriceOverrides = {}): PriceList {
  const custom = new Map(Object.entries(overrides.models ?? {}));
  const priceOf = (model: string): ModelPrice | undefined => {
    const id = WRAPPED_ID.exec(model)?.[1] ?? model;
    const listed = LISTED.get(id);
    const own = [model, id, ...(listed?.ids ?? [])].map((spelling) => custom.get(spelling)).find(Boolean);
    if (!own) return listed;
    const { fast, longPrompt, ...rates } = own;
    return { ids: [model], tokenizer: listed?.tokenizer, rates, fast, longPrompt };
  };
  const multiplier = overrides.multiplier ?? 1;
  return { priceOf: memoize(priceOf), multiplier, isCustom: custom.size > 0 || multiplier !== 1 };
}

export function newestOf(family: Alias): string {
  return LIST_PRICES.map((price) => price.ids[0] ?? "").find((id) => claudeModelOf(id)?.family === family) ?? family;
}
