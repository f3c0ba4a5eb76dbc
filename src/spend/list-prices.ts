import type { Tokens } from "../model/facts-schema.js";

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
