import type { Tokens } from "./types.js";

export const TOKEN_KINDS = ["input", "cacheWrite5m", "cacheWrite1h", "cacheRead", "output"] as const;

export function cacheWrites(tokens: Tokens): number {
  return tokens.cacheWrite5m + tokens.cacheWrite1h;
}

export function promptSize(tokens: Tokens): number {
  return tokens.input + cacheWrites(tokens) + tokens.cacheRead;
}

export function allTokens(tokens: Tokens): number {
  return promptSize(tokens) + tokens.output;
}

export function tokensFrom(countOf: (kind: keyof Tokens) => number): Tokens {
  return {
    input: countOf("input"),
    cacheWrite5m: countOf("cacheWrite5m"),
    cacheWrite1h: countOf("cacheWrite1h"),
    cacheRead: countOf("cacheRead"),
    output: countOf("output"),
  };
}

export const NO_TOKENS: Readonly<Tokens> = tokensFrom(() => 0);

const CHARS_PER_TOKEN = 3.6;

/** An estimate, for text that has no billed count of its own. */
export function tokensIn(chars: number): number {
  return chars / CHARS_PER_TOKEN;
}
