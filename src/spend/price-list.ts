import { memoize } from "../base/lists.js";
import { modelStandIn } from "../model/model-names.js";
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
  /** The rates in force at a time; today's when that is not known. */
  tariffOf(model: string, time: number | undefined): Tariff | undefined;
  multiplier: number;
  isCustom: boolean;
  /** Two lists with the same key give the same prices. */
  key: string;
}

export function priceList(overrides: PriceOverrides = {}): PriceList {
  const given = Object.entries(overrides.models ?? {});
  // A price holds for its model in a redacted session too.
  const custom = new Map([...given.map(([id, price]) => [modelStandIn(id), price] as const), ...given]);
  const priceOf = memoize((model: string): ModelPrice | undefined => {
    const id = WRAPPED_ID.exec(model)?.[1] ?? model;
    const listed = LISTED.get(id);
    const own = [model, id, ...(listed?.ids ?? [])].map((spelling) => custom.get(spelling)).find(Boolean);
    if (!own) return listed;
    const { fast, longPrompt, ...rates } = own;
    return { ids: [model], tokenizer: listed?.tokenizer, rates, fast, longPrompt };
  });
  const historyOf = memoize((model: string) => tariffHistory(priceOf(model)));
  // Neighbouring requests mostly share a model.
  let latest = { model: "", history: historyOf("") };
  const tariffOf = (model: string, time = Number.MAX_VALUE): Tariff | undefined => {
    if (model !== latest.model) latest = { model, history: historyOf(model) };
    const { history } = latest;
    let at = 0;
    while (time >= (history[at]?.endsAt ?? Number.POSITIVE_INFINITY)) at++;
    return history[at];
  };
  const multiplier = overrides.multiplier ?? 1;
  return {
    priceOf,
    tariffOf,
    multiplier,
    isCustom: custom.size > 0 || multiplier !== 1,
    key: JSON.stringify(overrides),
  };
}

/** Oldest first, ending with today's. */
function tariffHistory(price: ModelPrice | undefined): (Tariff & { endsAt: number })[] {
  if (!price) return [];
  const tariff = ({ rates, fast, longPrompt }: Tariff, endsAt: number) => ({ rates, fast, longPrompt, endsAt });
  const past = (price.periods ?? []).map((period) => tariff({ ...price, ...period }, Date.parse(period.before)));
  return [...past, tariff(price, Number.POSITIVE_INFINITY)];
}
