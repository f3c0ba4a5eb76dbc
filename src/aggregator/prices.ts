import { memoize } from "../base/lists.js";
import type { Tokens } from "../model/facts-schema.js";
import { modelStandIn } from "../model/model-names.js";

/** US dollars per million tokens of each kind. */
export type Rates = Tokens;

export interface Tariff {
  rates: Rates;
  fast?: Rates;
  /** Applies to every token of a request whose prompt is longer than `over`. */
  longPrompt?: { over: number; rates: Rates };
}

export interface ModelPrice extends Tariff {
  /** Exact spellings, the usual one first. */
  ids: string[];
  tokenizer?: 1 | 2;
  /** Oldest first. The first that ends after a request replaces the fields it names; a day ends at 00:00 UTC. */
  periods?: (Partial<Tariff> & { before: string })[];
}

// From https://platform.claude.com/docs/en/about-claude/pricing and the release notes beside it.
export const PRICES_AS_OF = "2026-12-25";
export const US_INFERENCE_FACTOR = 1.1;
export const BATCH_FACTOR = 0.5;
export const WEB_SEARCH_USD = 0.01;
/** The same text makes about this many times as many tokens under tokenizer 2. */
export const NEW_TOKENIZER_RATIO = 1.3;

function rates(input: number, cacheWrite5m: number, cacheWrite1h: number, cacheRead: number, output: number): Rates {
  return { input, cacheWrite5m, cacheWrite1h, cacheRead, output };
}

/** Newest first within each family. */
export const LIST_PRICES: readonly ModelPrice[] = [
  { ids: ["claude-fable-5-2"], tokenizer: 2, rates: rates(8, 10, 16, 0.2, 40), fast: rates(16, 20, 32, 0.4, 80) },
  { ids: ["claude-mythos-5-2"], tokenizer: 2, rates: rates(8, 10, 16, 0.2, 40), fast: rates(16, 20, 32, 0.4, 80) },
  { ids: ["claude-fable-5-1"], tokenizer: 2, rates: rates(10, 12.5, 20, 0.25, 50) },
  { ids: ["claude-mythos-5-1"], tokenizer: 2, rates: rates(10, 12.5, 20, 0.25, 50) },
  { ids: ["claude-fable-5"], tokenizer: 2, rates: rates(10, 12.5, 20, 1, 50) },
  { ids: ["claude-mythos-5"], tokenizer: 2, rates: rates(10, 12.5, 20, 1, 50) },
  { ids: ["claude-opus-5-6"], tokenizer: 2, rates: rates(4, 5, 8, 0.2, 20), fast: rates(8, 10, 16, 0.4, 40) },
  { ids: ["claude-opus-5-5"], tokenizer: 2, rates: rates(4, 5, 8, 0.2, 20), fast: rates(8, 10, 16, 0.4, 40) },
  { ids: ["claude-opus-5"], tokenizer: 2, rates: rates(5, 6.25, 10, 0.5, 25), fast: rates(10, 12.5, 20, 1, 50) },
  { ids: ["claude-opus-4-8"], tokenizer: 2, rates: rates(5, 6.25, 10, 0.5, 25), fast: rates(10, 12.5, 20, 1, 50) },
  { ids: ["claude-opus-4-7"], tokenizer: 2, rates: rates(5, 6.25, 10, 0.5, 25), fast: rates(30, 37.5, 60, 3, 150) },
  {
    ids: ["claude-opus-4-6"],
    tokenizer: 1,
    rates: rates(5, 6.25, 10, 0.5, 25),
    fast: rates(30, 37.5, 60, 3, 150),
    periods: [{ before: "2026-03-13", longPrompt: { over: 200_000, rates: rates(10, 12.5, 20, 1, 37.5) } }],
  },
  {
    ids: ["claude-opus-4-5-20251101", "claude-opus-4-5", "claude-opus-4-5@20251101"],
    tokenizer: 1,
    rates: rates(5, 6.25, 10, 0.5, 25),
  },
  {
    ids: ["claude-opus-4-1-20250805", "claude-opus-4-1", "claude-opus-4-1@20250805"],
    tokenizer: 1,
    rates: rates(15, 18.75, 30, 1.5, 75),
  },
  {
    ids: ["claude-opus-4-20250514", "claude-opus-4-0", "claude-opus-4", "claude-opus-4@20250514"],
    tokenizer: 1,
    rates: rates(15, 18.75, 30, 1.5, 75),
  },
  { ids: ["claude-3-opus-20240229"], tokenizer: 1, rates: rates(15, 18.75, 30, 1.5, 75) },
  { ids: ["claude-sonnet-5-6"], tokenizer: 2, rates: rates(2, 2.5, 4, 0.1, 10) },
  {
    ids: ["claude-sonnet-5-5"],
    tokenizer: 2,
    rates: rates(2, 2.5, 4, 0.1, 10),
    periods: [{ before: "2026-10-07", rates: rates(2, 2.5, 4, 0.2, 10) }],
  },
  { ids: ["claude-sonnet-5"], tokenizer: 2, rates: rates(2, 2.5, 4, 0.2, 10) },
  {
    ids: ["claude-sonnet-4-6"],
    tokenizer: 1,
    rates: rates(3, 3.75, 6, 0.3, 15),
    periods: [{ before: "2026-03-13", longPrompt: { over: 200_000, rates: rates(6, 7.5, 12, 0.6, 22.5) } }],
  },
  {
    ids: ["claude-sonnet-4-5-20250929", "claude-sonnet-4-5", "claude-sonnet-4-5@20250929"],
    tokenizer: 1,
    rates: rates(3, 3.75, 6, 0.3, 15),
    periods: [{ before: "2026-05-01", longPrompt: { over: 200_000, rates: rates(6, 7.5, 12, 0.6, 22.5) } }],
  },
  {
    ids: ["claude-sonnet-4-20250514", "claude-sonnet-4-0", "claude-sonnet-4", "claude-sonnet-4@20250514"],
    tokenizer: 1,
    rates: rates(3, 3.75, 6, 0.3, 15),
    periods: [{ before: "2026-05-01", longPrompt: { over: 200_000, rates: rates(6, 7.5, 12, 0.6, 22.5) } }],
  },
  {
    ids: ["claude-3-7-sonnet-20250219", "claude-3-7-sonnet-latest", "claude-3-7-sonnet@20250219"],
    tokenizer: 1,
    rates: rates(3, 3.75, 6, 0.3, 15),
  },
  {
    ids: [
      "claude-3-5-sonnet-20241022",
      "claude-3-5-sonnet-20240620",
      "claude-3-5-sonnet-latest",
      "claude-3-5-sonnet-v2@20241022",
    ],
    tokenizer: 1,
    rates: rates(3, 3.75, 6, 0.3, 15),
  },
  {
    ids: ["claude-haiku-5-5"],
    tokenizer: 2,
    rates: rates(0.1, 0.125, 0.2, 0.01, 0.5),
    longPrompt: { over: 100_000, rates: rates(0.5, 0.625, 1, 0.05, 2.5) },
  },
  {
    ids: ["claude-haiku-4-5-20251001", "claude-haiku-4-5", "claude-haiku-4-5@20251001"],
    tokenizer: 1,
    rates: rates(1, 1.25, 2, 0.1, 5),
  },
  {
    ids: ["claude-3-5-haiku-20241022", "claude-3-5-haiku-latest", "claude-3-5-haiku@20241022"],
    tokenizer: 1,
    rates: rates(0.8, 1, 1.6, 0.08, 4),
  },
  { ids: ["claude-3-haiku-20240307"], tokenizer: 1, rates: rates(0.25, 0.3, 0.5, 0.03, 1.25) },
];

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
