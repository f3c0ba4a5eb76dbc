import { pipeline, Readable } from "node:stream";
import { constants, createGunzip } from "node:zlib";
import type { Token } from "stream-json/core/parser.js";
import type { LineSink } from "../parse/lines.js";
import { LineSplitter } from "../parse/lines.js";
import { Tokenizer } from "../parse/long-line.js";
import { TrimmedValue } from "../parse/trimmed-value.js";
import { isGzipped, isUtf16 } from "./sniff.js";

type Chunks = AsyncIterable<Buffer>;

/** Enough to see past a byte order mark and blank lines. */
const HEAD_BYTES = 64;
/** An array of events, or events that are indented over several lines. */
const NOT_BY_LINE = /^\s*(\[\s*\{|\{\s*\n)/;

/** Gives the sink each event in some bytes, one a line or as JSON of any layout. Memory does not depend on how many come. */
export async function splitEvents(bytes: Chunks, sink: LineSink): Promise<void> {
  let { head, chunks } = await withHead(bytes);
  if (isGzipped(head)) ({ head, chunks } = await withHead(unzipped(chunks)));
  if (isUtf16(head)) ({ head, chunks } = await withHead(fromUtf16(chunks)));
  const splitter = NOT_BY_LINE.test(head.toString()) ? new ValueSplitter(sink) : new LineSplitter(sink);
  for await (const chunk of chunks) splitter.write(chunk);
  splitter.end();
}

/** A pipe cannot be read twice, so its head is put back before the rest. */
async function withHead(bytes: Chunks): Promise<{ head: Buffer; chunks: Chunks }> {
  const rest = bytes[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  while (head.length < HEAD_BYTES) {
    const next = await rest.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* chunks(): Chunks {
    yield head;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  return { head, chunks: chunks() };
}

function unzipped(chunks: Chunks): Chunks {
  // An error reaches whoever iterates. What a cut file holds is read.
  return pipeline(Readable.from(chunks), createGunzip({ finishFlush: constants.Z_SYNC_FLUSH }), () => {});
}

async function* fromUtf16(chunks: Chunks): Chunks {
  const decoder = new TextDecoder("utf-16le");
  for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
}

/** Finds the outermost objects in JSON, whether they stand alone or in arrays. */
class ValueSplitter {
  readonly #sink: LineSink;
  readonly #tokens = new Tokenizer((token) => this.#take(token), { hasSeveralValues: true });
  #value: TrimmedValue | undefined;

  constructor(sink: LineSink) {
    this.#sink = sink;
  }

  write(bytes: Buffer): void {
    this.#tokens.write(bytes);
  }

  end(): void {
    this.#tokens.end();
    if (this.#tokens.isBroken) this.#sink.addUnreadable();
  }

  #take(token: Token): void {
    if (token.name === "startObject") this.#value ??= new TrimmedValue();
    this.#value?.take(token);
    if (!this.#value || this.#value.isOpen) return;
    this.#sink.add(this.#value.object ?? {});
    this.#value = undefined;
  }
}
