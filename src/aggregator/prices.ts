import { distinct, memoize } from "../base/lists.js";
import { QUARTER_HOUR_MS } from "../base/time.js";
import type { ManagedPrices } from "../model/evidence-schema.js";
import type { Tokens } from "../model/facts-schema.js";
import { claudeModelOf, hashInStandIn, modelStandIn } from "../model/model-names.js";

/** US dollars per million tokens of each kind. */
export type Rates = Tokens;

export interface Tariff {
  rates: Rates;
  fast?: Rates;
  /** Applies to every token of a request whose prompt is longer than `over`. */
  longPrompt?: { over: number; rates: Rates };
}

export interface ModelPrice extends Tariff {
  /** Exact spellings, the usual one first. Vertex writes `@` before the date. */
  ids: string[];
  /** Oldest first. The first that ends after a request replaces the fields it names; a day ends at 00:00 UTC. */
  periods?: (Partial<Tariff> & { before: string })[];
}

// From https://platform.claude.com/docs/en/about-claude/pricing and the release notes beside it.
export const PRICES_AS_OF = "2026-12-25";
/** For inference that is kept within the US, or within a region of Bedrock. */
export const REGIONAL_FACTOR = 1.1;
export const BATCH_FACTOR = 0.5;
export const WEB_SEARCH_USD = 0.01;
/** The same text makes about this many times as many tokens under tokenizer 2. */
export const NEW_TOKENIZER_RATIO = 1.3;

function rates(input: number, cacheWrite5m: number, cacheWrite1h: number, cacheRead: number, output: number): Rates {
  return { input, cacheWrite5m, cacheWrite1h, cacheRead, output };
}

/** Newest first within each family. */
export const LIST_PRICES: readonly ModelPrice[] = [
  { ids: ["claude-fable-5-2"], rates: rates(8, 10, 16, 0.2, 40), fast: rates(16, 20, 32, 0.4, 80) },
  { ids: ["claude-mythos-5-2"], rates: rates(8, 10, 16, 0.2, 40), fast: rates(16, 20, 32, 0.4, 80) },
  { ids: ["claude-fable-5-1"], rates: rates(10, 12.5, 20, 0.25, 50) },
  { ids: ["claude-mythos-5-1"], rates: rates(10, 12.5, 20, 0.25, 50) },
  { ids: ["claude-fable-5"], rates: rates(10, 12.5, 20, 1, 50) },
  { ids: ["claude-mythos-5"], rates: rates(10, 12.5, 20, 1, 50) },
  { ids: ["claude-opus-5-6"], rates: rates(4, 5, 8, 0.2, 20), fast: rates(8, 10, 16, 0.4, 40) },
  { ids: ["claude-opus-5-5"], rates: rates(4, 5, 8, 0.2, 20), fast: rates(8, 10, 16, 0.4, 40) },
  { ids: ["claude-opus-5"], rates: rates(5, 6.25, 10, 0.5, 25), fast: rates(10, 12.5, 20, 1, 50) },
  { ids: ["claude-opus-4-8"], rates: rates(5, 6.25, 10, 0.5, 25), fast: rates(10, 12.5, 20, 1, 50) },
  { ids: ["claude-opus-4-7"], rates: rates(5, 6.25, 10, 0.5, 25), fast: rates(30, 37.5, 60, 3, 150) },
  {
    ids: ["claude-opus-4-6"],
    rates: rates(5, 6.25, 10, 0.5, 25),
    fast: rates(30, 37.5, 60, 3, 150),
    periods: [{ before: "2026-03-13", longPrompt: { over: 200_000, rates: rates(10, 12.5, 20, 1, 37.5) } }],
  },
  { ids: ["claude-opus-4-5-20251101", "claude-opus-4-5"], rates: rates(5, 6.25, 10, 0.5, 25) },
  { ids: ["claude-opus-4-1-20250805", "claude-opus-4-1"], rates: rates(15, 18.75, 30, 1.5, 75) },
  { ids: ["claude-opus-4-20250514", "claude-opus-4-0", "claude-opus-4"], rates: rates(15, 18.75, 30, 1.5, 75) },
  { ids: ["claude-3-opus-20240229"], rates: rates(15, 18.75, 30, 1.5, 75) },
  { ids: ["claude-sonnet-5-6"], rates: rates(2, 2.5, 4, 0.1, 10) },
  {
    ids: ["claude-sonnet-5-5"],
    rates: rates(2, 2.5, 4, 0.1, 10),
    periods: [{ before: "2026-10-07", rates: rates(2, 2.5, 4, 0.2, 10) }],
  },
  { ids: ["claude-sonnet-5"], rates: rates(2, 2.5, 4, 0.2, 10) },
  {
    ids: ["claude-sonnet-4-6"],
    rates: rates(3, 3.75, 6, 0.3, 15),
    periods: [{ before: "2026-03-13", longPrompt: { over: 200_000, rates: rates(6, 7.5, 12, 0.6, 22.5) } }],
  },
  {
    ids: ["claude-sonnet-4-5-20250929", "claude-sonnet-4-5"],
    rates: rates(3, 3.75, 6, 0.3, 15),
    periods: [{ before: "2026-05-01", longPrompt: { over: 200_000, rates: rates(6, 7.5, 12, 0.6, 22.5) } }],
  },
  {
    ids: ["claude-sonnet-4-20250514", "claude-sonnet-4-0", "claude-sonnet-4"],
    rates: rates(3, 3.75, 6, 0.3, 15),
    periods: [{ before: "2026-05-01", longPrompt: { over: 200_000, rates: rates(6, 7.5, 12, 0.6, 22.5) } }],
  },
  { ids: ["claude-3-7-sonnet-20250219", "claude-3-7-sonnet-latest"], rates: rates(3, 3.75, 6, 0.3, 15) },
  {
    ids: [
      "claude-3-5-sonnet-20241022",
      "claude-3-5-sonnet-20240620",
      "claude-3-5-sonnet-latest",
      "claude-3-5-sonnet-v2-20241022",
    ],
    rates: rates(3, 3.75, 6, 0.3, 15),
  },
  {
    ids: ["claude-haiku-5-5"],
    rates: rates(0.1, 0.125, 0.2, 0.01, 0.5),
    longPrompt: { over: 100_000, rates: rates(0.5, 0.625, 1, 0.05, 2.5) },
  },
  { ids: ["claude-haiku-4-5-20251001", "claude-haiku-4-5"], rates: rates(1, 1.25, 2, 0.1, 5) },
  { ids: ["claude-3-5-haiku-20241022", "claude-3-5-haiku-latest"], rates: rates(0.8, 1, 1.6, 0.08, 4) },
  { ids: ["claude-3-haiku-20240307"], rates: rates(0.25, 0.3, 0.5, 0.03, 1.25) },
];

/** Takes off Bedrock's region, vendor and version, and the mark of a long context. */
const WRAPPED_ID = /^(?:(?:[a-z-]+\.)?anthropic\.)?(claude-[a-z0-9@-]+?)(?:-v\d+(?::\d+)?)?(?:\[1m\])?$/;
const LISTED = new Map(LIST_PRICES.flatMap((price) => price.ids.map((id) => [id, price] as const)));

export interface PriceOverrides {
  multiplier?: number;
  models?: Record<string, Rates & Omit<Tariff, "rates">>;
}

export interface PriceSources {
  /** The user's own prices apply. */
  isCustom: boolean;
  /** An organisation's do. */
  isManaged?: boolean;
}

/** A model's tariff at one time, with what scales it. */
export interface TariffInForce extends Tariff {
  multiplier: number;
  /** Where a request ran adds nothing to it. */
  isFlat?: boolean;
  /** It is another vendor's list price. */
  isEstimate?: boolean;
}

export interface PriceList extends PriceSources {
  /** Today's when the time is not known. Undefined for a model with no known price: none is borrowed from a relative. */
  tariffOf(model: string, time?: number): TariffInForce | undefined;
  multiplier: number;
}

const bareIdOf = (model: string): string => WRAPPED_ID.exec(model)?.[1]?.replace("@", "-") ?? model;
const listedPriceOf = (model: string): ModelPrice | undefined => LISTED.get(bareIdOf(model));

/** 4.5 for `claude-opus-4-5`. */
function versionOf(model: string): number {
  return Number(/\d+(-\d+)?$/.exec(claudeModelOf(model)?.key ?? "")?.[0].replace("-", "."));
}

/** The second came with the 4.7 models. Undefined for a model that is not listed. */
export const tokenizerOf = memoize((model: string) => listedPriceOf(model) && (versionOf(model) >= 4.7 ? 2 : 1));

/** Bedrock's profiles for one region cost more from the 4.5 models on. */
function isRegional(model: string): boolean {
  return /^(?!global\.)[a-z-]+\.anthropic\./.test(model) && versionOf(model) >= 4.5;
}

/** A row holds for every spelling of its model, and in a redacted session too. */
function rowFinder<Row>(
  rows: Record<string, Row> = {},
  fold = (id: string): string => id,
): (model: string) => Row | undefined {
  const given = Object.entries(rows).map(([id, row]) => [fold(id), row] as const);
  const under = (spell: (id: string) => string) => given.map(([id, row]) => [spell(id), row] as const);
  const byId = new Map([...under(modelStandIn), ...under((id) => id.replace("@", "-")), ...given]);
  return (model) => {
    const standIn = hashInStandIn(model) && model.split("/")[0];
    const spellings = distinct([model, standIn, bareIdOf(model), ...(listedPriceOf(model)?.ids ?? [])]);
    return spellings.map((id) => byId.get(fold(id))).find(Boolean);
  };
}

/** The user's own prices win over the organisation's, and those over the list. `others` prices what is left. */
export function priceList(
  own: PriceOverrides = {},
  managed: ManagedPrices = {},
  others?: (model: string, time: number | undefined) => Tariff | undefined,
): PriceList {
  const [ownRow, managedRow] = [rowFinder(own.models), rowFinder(managed.overrides, (id) => id.toLowerCase())];
  const multiplier = own.multiplier ?? managed.multiplier ?? 1;
  const tariffsOf = memoize((model: string): ((time?: number) => TariffInForce | undefined) => {
    const [mine, theirs, listed] = [ownRow(model), managedRow(model), listedPriceOf(model)];
    const given = mine
      ? { ...mine, rates: mine, multiplier: own.multiplier ?? 1 }
      : theirs && { ...theirs, multiplier, isFlat: true };
    if (given) return () => given;
    if (listed) return listedTariffs(listed, multiplier, isRegional(model));
    // Some vendors charge by the time of day.
    const ofQuarter = memoize((quarter: number | undefined) => {
      const tariff = others?.(model, quarter && quarter * QUARTER_HOUR_MS);
      return tariff && { ...tariff, multiplier: own.multiplier ?? 1, isFlat: true, isEstimate: true };
    });
    return (time) => ofQuarter(time && Math.floor(time / QUARTER_HOUR_MS));
  });
  return {
    tariffOf: (model, time) => tariffsOf(model)(time),
    multiplier,
    isCustom: Object.keys(own.models ?? {}).length > 0 || (own.multiplier ?? 1) !== 1,
    isManaged: Object.keys(managed.overrides ?? {}).length > 0 || multiplier !== (own.multiplier ?? 1),
  };
}

function listedTariffs(price: ModelPrice, scale: number, isFlat: boolean): (time?: number) => TariffInForce {
  const today = { ...price, multiplier: scale * (isFlat ? REGIONAL_FACTOR : 1), isFlat };
  const past = (price.periods ?? []).map((period) => ({ ...today, ...period, endsAt: Date.parse(period.before) }));
  if (past.length === 0) return () => today;
  return (time = Number.MAX_VALUE) => past.find(({ endsAt }) => time < endsAt) ?? today;
}
