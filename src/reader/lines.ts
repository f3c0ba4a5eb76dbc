import { MEGABYTE } from "../base/files.js";
import { parseObject } from "../base/json.js";
import { LongLine } from "./long-line.js";

export interface UnparsedLine {
  holds(text: string): boolean;
  /** Of a key with a plain text value, at whatever depth. */
  lastValueOf(key: string): string | undefined;
}

/** Takes the lines of a file, and says which ones are worth parsing. */
export interface LineSink {
  /**
   * Asked for a line whose first bytes prove its kind: a `type`, `attachment:<type>` or `tool-result`.
   * True says that the sink has done all that parsing the line would have made it do.
   */
  skips(kind: string, line: UnparsedLine): boolean;
  add(line: object): void;
  /** A line that is too long to hold comes without its text. */
  addUnreadable(text?: string): void;
}

/** A longer line is parsed as a stream. */
const LONGEST_HELD_LINE = 8 * MEGABYTE;
const TAB = 0x09;
export const LINE_FEED = 0x0a;
const CARRIAGE_RETURN = 0x0d;
const SPACE = 0x20;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
const BYTE_ORDER_MARK = 0xefbbbf;
const HEAD_BYTES = 448;

/** With only plain values before it, a `type` is surely the line's own, and not a nested object's. */
const HEAD =
  /^\{(?:"(?!type")[^"\\]*":(?:"[^"\\]*"|[\w.-]+),)*(?:"type":"([\w-]+)"(,"message":\{"role":"user","content":\[\{(?:"tool_use_id":"[\w-]*",)?"type":"tool_result")?|"attachment":\{"type":"(\w+)")?/;
/** These lines repeat messages that stand elsewhere. */
export const ECHO_TYPES: readonly unknown[] = ["progress", "api-request-blob", "queue-operation"];
/** A line that was torn can have a reply run into it. A rare first byte makes the search fast. */
const REPLY_MARK = Buffer.from("_tokens");

/** Cuts bytes into lines as they come. Memory does not depend on how many come. */
export class LineSplitter {
  readonly #sink: LineSink;
  readonly #longestHeldLine: number;
  /** The start of a line that has not ended yet. */
  #held: Buffer[] = [];
  #heldBytes = 0;
  #longLine: LongLine | null = null;

  constructor(sink: LineSink, longestHeldLine = LONGEST_HELD_LINE) {
    this.#sink = sink;
    this.#longestHeldLine = longestHeldLine;
  }

  /** The caller may use the buffer again afterwards. */
  write(bytes: Buffer): void {
    let start = 0;
    if (this.#heldBytes > 0) {
      start = bytes.indexOf(LINE_FEED) + 1;
      this.#hold(start === 0 ? bytes : bytes.subarray(0, start - 1));
      if (start === 0) return;
      this.end();
    }
    const end = Math.max(start, bytes.lastIndexOf(LINE_FEED) + 1);
    scan(bytes.subarray(start, end), this.#sink);
    this.#hold(bytes.subarray(end));
  }

  /** Takes what is held for a whole line. */
  end(): void {
    if (this.#longLine) deliver(this.#longLine.finish(), this.#sink);
    else if (this.#heldBytes > 0) scan(Buffer.concat(this.#held), this.#sink);
    [this.#held, this.#heldBytes, this.#longLine] = [[], 0, null];
  }

  #hold(bytes: Buffer): void {
    if (bytes.length === 0) return;
    this.#heldBytes += bytes.length;
    if (this.#heldBytes <= this.#longestHeldLine) {
      this.#held.push(Buffer.from(bytes));
      return;
    }
    this.#longLine ??= new LongLine();
    for (const piece of [...this.#held.splice(0), bytes]) this.#longLine.write(piece);
  }
}

function isBlank(byte: number | undefined): boolean {
  return byte === SPACE || byte === TAB || byte === CARRIAGE_RETURN;
}

function scan(bytes: Buffer, sink: LineSink): void {
  let [start, end, replyAt] = [0, 0, -1];
  const line: UnparsedLine = {
    holds: (text) => bytes.subarray(start, end).includes(text),
    lastValueOf(key) {
      const at = bytes.subarray(start, end).lastIndexOf(`"${key}":"`);
      const from = start + at + key.length + 4;
      return at < 0 ? undefined : /^[\w-]+(?=")/.exec(bytes.toString("latin1", from, Math.min(end, from + 64)))?.[0];
    },
  };
  const mayHoldReply = (): boolean => {
    if (replyAt < start) {
      const at = bytes.indexOf(REPLY_MARK, start);
      replyAt = at < 0 ? bytes.length : at;
    }
    return replyAt < end;
  };
  for (let next = 0; next < bytes.length; ) {
    start = next;
    end = bytes.indexOf(LINE_FEED, start);
    if (end < 0) end = bytes.length;
    next = end + 1;

    if (bytes[start] !== OPEN_BRACE && end - start >= 3 && bytes.readUIntBE(start, 3) === BYTE_ORDER_MARK) start += 3;
    while (start < end && isBlank(bytes[start])) start++;
    while (start < end && isBlank(bytes[end - 1])) end--;
    if (start === end) continue;
    if (bytes[start] !== OPEN_BRACE || bytes[end - 1] !== CLOSE_BRACE) {
      sink.addUnreadable(bytes.toString("utf8", start, end));
      continue;
    }
    const head = HEAD.exec(bytes.toString("latin1", start, Math.min(end, start + HEAD_BYTES)));
    const kind = head?.[2] && head[1] === "user" ? "tool-result" : head?.[3] ? `attachment:${head[3]}` : head?.[1];
    if (kind && kind !== "assistant" && (ECHO_TYPES.includes(kind) || !mayHoldReply()) && sink.skips(kind, line))
      continue;
    const text = bytes.toString("utf8", start, end);
    deliver(parseObject(text), sink, text);
  }
}

function deliver(line: object | null | undefined, sink: LineSink, text?: string): void {
  if (line) sink.add(line);
  else sink.addUnreadable(text);
}
