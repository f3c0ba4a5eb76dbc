import { Assembler } from "stream-json/core/assembler.js";
import type { Token } from "stream-json/core/parser.js";
import { MEGABYTE } from "../../base/files.js";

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
