import { getManyValues, isMany, none } from "stream-chain/defs.js";
import { jsonParser, type Token } from "stream-json/core/parser.js";
import { MEGABYTE } from "../../base/files.js";
import { TrimmedValue } from "./trimmed-value.js";

const LINE_LIMIT = 512 * MEGABYTE;
const PIECE_BYTES = 64 * 1024;

/** Cuts bytes into JSON tokens as they come, up to the first fault. No string is ever held whole. */
export class Tokenizer {
  isBroken = false;
  readonly #decoder = new TextDecoder();
  readonly #tokenize: ReturnType<typeof jsonParser>;
  readonly #take: (token: Token) => void;

  constructor(take: (token: Token) => void, { hasSeveralValues = false } = {}) {
    this.#take = take;
    this.#tokenize = jsonParser({
      packStrings: false,
      streamKeys: false,
      streamNumbers: false,
      jsonStreaming: hasSeveralValues,
    });
  }

  write(bytes: Buffer): void {
    for (let at = 0; at < bytes.length && !this.isBroken; at += PIECE_BYTES) {
      this.#feed(this.#decoder.decode(bytes.subarray(at, at + PIECE_BYTES), { stream: true }));
    }
  }

  end(): void {
    if (!this.isBroken) this.#feed(none);
  }

  #feed(text: string | typeof none): void {
    try {
      const tokens = this.#tokenize(text as string);
      if (isMany(tokens)) for (const token of getManyValues<Token>(tokens)) this.#take(token);
    } catch {
      this.isBroken = true;
    }
  }
}

/** Parses a line that is too long to hold. */
export class LongLine {
  readonly #value = new TrimmedValue();
  readonly #tokens = new Tokenizer((token) => this.#value.take(token));
  #bytes = 0;

  write(bytes: Buffer): void {
    this.#bytes += bytes.length;
    if (this.#bytes > LINE_LIMIT) throw new Error("it has a line longer than the limit of 512 MB");
    this.#tokens.write(bytes);
  }

  /** Null when the line is no JSON object. */
  finish(): object | null {
    this.#tokens.end();
    return this.#tokens.isBroken ? null : this.#value.object;
  }
}
