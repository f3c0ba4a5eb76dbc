import type { Tokens } from "./facts-schema.js";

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

export function scaled({ input, cacheWrite5m, cacheWrite1h, cacheRead, output }: Tokens, by: number): Tokens {
  return {
    input: input * by,
    cacheWrite5m: cacheWrite5m * by,
    cacheWrite1h: cacheWrite1h * by,
    cacheRead: cacheRead * by,
    output: output * by,
  };
}

/** What is left of `whole`, never below nothing. A write of one lifetime can stand for one of the other. */
export function without(whole: Tokens, part: Tokens): Tokens {
  const writes = Math.max(0, cacheWrites(whole) - cacheWrites(part));
  const cacheWrite1h = Math.min(writes, Math.max(0, whole.cacheWrite1h - part.cacheWrite1h));
  return {
    input: Math.max(0, whole.input - part.input),
    cacheWrite5m: writes - cacheWrite1h,
    cacheWrite1h,
    cacheRead: Math.max(0, whole.cacheRead - part.cacheRead),
    output: Math.max(0, whole.output - part.output),
  };
}

export function fitsIn(part: Tokens, whole: Tokens): boolean {
  return allTokens(without(part, whole)) === 0;
}

export const NO_TOKENS: Readonly<Tokens> = { input: 0, cacheWrite5m: 0, cacheWrite1h: 0, cacheRead: 0, output: 0 };

const CHARS_PER_TOKEN = 3.6;

/** An estimate, for text that has no billed count of its own. */
export function tokensIn(chars: number): number {
  return chars / CHARS_PER_TOKEN;
}
