import { getManyValues, isMany, none } from "stream-chain/defs.js";
import { Assembler } from "stream-json/core/assembler.js";
import { jsonParser, type Token } from "stream-json/core/parser.js";
import { MEGABYTE } from "../base/files.js";

/** Every field that subcost reads lies within these bounds; images and file contents do not. */
const KEPT = { stringChars: 256 * 1024, entries: 1000, depth: 8, values: 200_000, totalChars: 16 * MEGABYTE };
/** Past the totals, only what is as short and as near the top as a message's usage is kept. */
const KEPT_WHEN_FULL = { stringChars: 256, depth: 2 };

/** Puts one JSON value together from its tokens, cutting its bulk away as it passes. */
export class TrimmedValue {
  readonly #assembler = new Assembler();
  /** How many entries each open container has had. */
  readonly #entries: number[] = [];
  /** How many of the open containers are being dropped. */
  #dropped = 0;
  #values = 0;
  #chars = 0;
  #text: string | null = null;

  /** Null when it is no object. */
  get object(): object | null {
    const value: unknown = this.#assembler.current;
    return typeof value === "object" && !Array.isArray(value) ? value : null;
  }

  get isOpen(): boolean {
    return this.#entries.length > 0;
  }

  take(token: Token): void {
    switch (token.name) {
      case "startObject":
      case "startArray":
        if (this.#keepsNextValue()) {
          this.#assembler.consume(token);
          this.#entries.push(0);
        } else this.#dropped++;
        break;
      case "endObject":
      case "endArray":
        if (this.#dropped > 0) this.#dropped--;
        else {
          this.#assembler.consume(token);
          this.#entries.pop();
        }
        break;
      case "keyValue":
        if (this.#dropped === 0) this.#assembler.consume(token);
        break;
      case "startString":
        this.#text = this.#keepsNextValue() ? "" : null;
        break;
      case "stringChunk":
        if (this.#text !== null && this.#text.length < (this.#isFull() ? KEPT_WHEN_FULL : KEPT).stringChars) {
          this.#text += token.value;
          this.#chars += token.value.length;
        }
        break;
      case "endString":
        // A slice would keep the whole piece that it was cut from in memory.
        if (this.#text !== null) this.#assembler.consume({ name: "stringValue", value: structuredClone(this.#text) });
        break;
      default:
        if (this.#keepsNextValue()) this.#assembler.consume(token);
    }
  }

  #isFull(): boolean {
    return this.#values > KEPT.values || this.#chars > KEPT.totalChars;
  }

  #keepsNextValue(): boolean {
    if (this.#dropped > 0) return false;
    const depth = this.#entries.length;
    const earlier = this.#entries[depth - 1] ?? 0;
    if (depth > 0) this.#entries[depth - 1] = earlier + 1;
    const deepest = this.#isFull() && this.#assembler.path[1] !== "usage" ? KEPT_WHEN_FULL.depth : KEPT.depth;
    const keeps = depth <= deepest && earlier < KEPT.entries;
    if (keeps) this.#values++;
    return keeps;
  }
}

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
