export interface Tokens {
  input: number;
  cacheWrite5m: number;
  cacheWrite1h: number;
  cacheRead: number;
  output: number;
}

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

export const NO_TOKENS: Readonly<Tokens> = { input: 0, cacheWrite5m: 0, cacheWrite1h: 0, cacheRead: 0, output: 0 };

const CHARS_PER_TOKEN = 3.6;

/** An estimate, for text that has no billed count of its own. */
export function tokensIn(chars: number): number {
  return chars / CHARS_PER_TOKEN;
}
