import { createReadStream } from "node:fs";
import { dirname, join } from "node:path";
import { pipeline, Readable } from "node:stream";
import { constants, createGunzip } from "node:zlib";
import type { Token } from "stream-json/core/parser.js";
import { reasonOf } from "../../base/errors.js";
import { logFolderNameOf } from "../../base/ids.js";
import { parseObject } from "../../base/json.js";
import { entryOf } from "../../base/lists.js";
import type { Warning } from "../../model/verdict-schema.js";
import { warning } from "../../model/warning.js";
import type { SessionPart } from "../../reader/facts.js";
import { isGzipped, isUtf16, type LogFile } from "../../reader/find/log-file.js";
import { type LineSink, LineSplitter, type UnparsedLine } from "../../reader/lines.js";
import { Tokenizer, TrimmedValue } from "../../reader/long-line.js";
import { eventSchema } from "./event-schema.js";
import { PrintedSession } from "./printed-session.js";

/** What a line of indented JSON holds, behind whatever a job's log puts before it. */
const JSON_PART = /".*|(?:[[\]{}]+|(?<= )(?:-?\d[\d.e+-]*|true|false|null)),?$/;

/** Puts events together that a job's log holds indented, over many lines, and with a time before each. */
class IndentedEvents {
  readonly #lines: string[] = [];
  /** Each object and list that is open: its first line, and whether it names a session as an event does. */
  readonly #open: { at: number; isEvent: boolean }[] = [];

  /** An event that has begun, and not ended. */
  get isTorn(): boolean {
    return this.#open.some(({ isEvent }) => isEvent);
  }

  /** Returns an event's text at its last line, and otherwise whether the line is part of any JSON. */
  take(line: string): string | boolean {
    const part = JSON_PART.exec(line)?.[0];
    if (part === undefined || (this.#open.length === 0 && part !== "{")) return false;
    this.#lines.push(part);
    const innermost = this.#open.at(-1);
    if (innermost && part.startsWith('"session_id"')) innermost.isEvent = this.#lines[innermost.at] === "{";
    if (/[[{]$/.test(part)) this.#open.push({ at: this.#lines.length - 1, isEvent: false });
    if (!innermost || !/^[\]}]/.test(part)) return true;

    this.#open.pop();
    // Other output can leave a brace open, so an event need not be the outermost value.
    const isInOtherValue =
      this.#open.length > 0 && (!innermost.isEvent || this.#lines[this.#open.at(-1)?.at ?? 0] !== "{");
    if (isInOtherValue) return true;
    const text = this.#lines.splice(innermost.at).join("\n").replace(/,$/, "");
    return innermost.isEvent ? text : true;
  }
}

/** Text with one of these keys is a piece of an event, and no other program's output. */
const PIECE_OF_EVENT = /"(session_id|input_tokens|inputTokens)"\s*:|^\{\s*"type"\s*:/;
const BROKEN =
  "it is neither valid JSON nor one event a line. Look for a comment, a stray comma or NaN, or lines that end in CR alone";

const MIXED = "it mixes UTF-8 and UTF-16, as after PowerShell's >>, and only the first was read";

/** Either way round, the letters of a key are there, with other bytes between them or in pairs. */
function isInOtherEncoding(text: string): boolean {
  const asBytes = text.includes("\0") ? text.replaceAll("\0", "") : Buffer.from(text, "utf16le").toString("latin1");
  return !text.includes("session_id") && asBytes.includes("session_id");
}

/** Sorts the events of one file, pipe or iterable into sessions. */
export class StreamReader implements LineSink {
  readonly #file: LogFile;
  readonly #sessions = new Map<string, PrintedSession>();
  readonly #indented = new IndentedEvents();
  #hasOtherEncoding = false;
  #broken = 0;
  /** Replies that name no session. */
  #strays = 0;
  #foreign = 0;

  constructor(file: LogFile) {
    this.#file = file;
  }

  /** Most lines of a stream with partial messages are a few words of a reply. */
  skips(kind: string, { holds }: UnparsedLine): boolean {
    return kind === "stream_event" && holds('"event":{"type":"content_block_');
  }

  add(value: object): void {
    const event = eventSchema().parse(value);
    const id = event.session_id;
    if (id && event.type) entryOf(this.#sessions, id, () => new PrintedSession(id)).add(event, value);
    else if (event.type === "assistant") this.#strays++;
    else if (!event.type) this.#foreign++;
  }

  /** A job's log puts a time or a name before each line, and a program's own output can run into one. */
  addUnreadable(text?: string): void {
    if (text === undefined) this.#broken++;
    else if (isInOtherEncoding(text)) this.#hasOtherEncoding = true;
    else this.#addText(text);
  }

  #addText(text: string): void {
    const whole = parseObject(text.slice(text.indexOf('{"'), text.lastIndexOf("}") + 1));
    const taken = whole ? false : this.#indented.take(text);
    if (taken === true) return;
    const event = whole ?? (taken ? parseObject(taken) : undefined);
    if (event) this.add(event);
    else if (taken || PIECE_OF_EVENT.test(text)) this.#broken++;
    else this.#foreign++;
  }

  /** Empty when no event came. */
  finish(): SessionPart[] {
    const { path, folder } = this.#file;
    if (this.#indented.isTorn) this.#broken++;
    const warnings = [
      warning("unreadable-file", path, MIXED, Number(this.#hasOtherEncoding)),
      warning("unreadable-lines", path, null, this.#broken + this.#strays),
      warning("other-output", path, null, this.#foreign),
    ].filter(({ count }) => count > 0);
    const parts = [...this.#sessions].map(([id, session]) => {
      const part = session.finish(path);
      const cwd = part.transcripts[0]?.facts.cwd;
      return { id, folder: cwd ? join(dirname(folder), logFolderNameOf(cwd)) : folder, ...part };
    });
    const sessions = parts.filter(({ transcripts }) => transcripts.length > 0);
    if (sessions.length === 0 && this.#broken > 0) throw new Error(BROKEN);
    sessions.at(-1)?.transcripts[0]?.warnings.push(...warnings);
    return sessions;
  }
}

export async function partsIn(bytes: AsyncIterable<Buffer>, file: LogFile): Promise<SessionPart[]> {
  const reader = new StreamReader(file);
  await splitEvents(bytes, reader);
  return reader.finish();
}

export async function readStream(file: LogFile): Promise<{ parts: SessionPart[]; warnings: Warning[] }> {
  try {
    const parts = file.parts ?? (await partsIn(createReadStream(file.path), file));
    if (parts.length === 0) throw new Error("it holds no whole event of a headless run");
    return { parts, warnings: [] };
  } catch (error) {
    return { parts: [], warnings: [warning("unreadable-file", file.path, reasonOf(error))] };
  }
}

type Chunks = AsyncIterable<Buffer>;

/** Enough to see past a byte order mark and blank lines. */
const HEAD_BYTES = 64;
/** An array of events, or events that are indented over several lines. */
const NOT_BY_LINE = /^\s*(\[\s*\{|\{\s*\n)/;

/** Gives the sink each event in some bytes, one a line or as JSON of any layout. Memory does not depend on how many come. */
async function splitEvents(bytes: Chunks, sink: LineSink): Promise<void> {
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
