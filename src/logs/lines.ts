import { readSync } from "node:fs";
import { MEGABYTE, withRegularFile } from "../base/files.js";
import { memoize } from "../base/lists.js";
import { LongLine } from "./long-line.js";

/** Takes the lines of a file, and says which ones are worth parsing. */
export interface LineSink {
  /** Unless it wants every line, a line that holds none of these cannot change its result. */
  readonly markers: readonly string[];
  wantsEveryLine(): boolean;
  /** For now, a line that holds one of these matters too. */
  awaitedIds?(): Iterable<string> | undefined;
  /** Ends the reading early. */
  isDone?(): boolean;
  add(line: object): void;
  addUnreadable(): void;
}

export interface ReadSizes {
  chunk: number;
  /** A longer line is parsed as a stream. */
  longestHeldLine: number;
}

const USUAL_SIZES: ReadSizes = { chunk: MEGABYTE / 2, longestHeldLine: 8 * MEGABYTE };
const TAB = 0x09;
const LINE_FEED = 0x0a;
const CARRIAGE_RETURN = 0x0d;
const SPACE = 0x20;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
const BYTE_ORDER_MARK = 0xefbbbf;
const HEAD_BYTES = 512;

/** These lines repeat messages that stand elsewhere, so no sink ever gets one. */
const ECHO_TYPES: readonly unknown[] = ["progress", "api-request-blob", "queue-operation"];
/** A `type` with only plain values before it: then it is surely the line's own, and not a nested object's. */
const LEADING_TYPE = /^\{(?:"(?!type")[^"\\]*":(?:"[^"\\]*"|[\w.-]+),)*(?:"type":"([\w-]+)")?/;
const needleOf = memoize((marker: string): Buffer => Buffer.from(marker));

// One buffer serves every file: fresh memory costs more than the reading does.
let sharedBuffer = Buffer.alloc(0);

/** Reads a file up to the size it had when opened. Memory does not depend on that size. */
export function readLines(path: string, sink: LineSink, sizes: ReadSizes = USUAL_SIZES): void {
  const capacity = sizes.longestHeldLine + sizes.chunk;
  if (sharedBuffer.length < capacity) sharedBuffer = Buffer.allocUnsafeSlow(capacity);
  const buffer = sharedBuffer;

  withRegularFile(path, (descriptor, { size }) => {
    let held = 0;
    let longLine: LongLine | null = null;
    for (let position = 0; position < size && !sink.isDone?.(); ) {
      const read = readSync(descriptor, buffer, held, Math.min(sizes.chunk, size - position), position);
      position = read === 0 ? size : position + read;
      const bytes = buffer.subarray(0, held + read);
      const atEnd = position >= size;

      let start = 0;
      if (longLine) {
        const end = bytes.indexOf(LINE_FEED);
        longLine.write(end < 0 ? bytes : bytes.subarray(0, end));
        if (end < 0 && !atEnd) continue;
        deliver(longLine.finish(), sink);
        longLine = null;
        start = end < 0 ? bytes.length : end + 1;
      }
      const rest = atEnd ? bytes.length : Math.max(start, bytes.lastIndexOf(LINE_FEED) + 1);
      scan(bytes.subarray(start, rest), sink);
      held = bytes.copy(buffer, 0, rest);
      if (held > sizes.longestHeldLine) {
        longLine = new LongLine();
        longLine.write(buffer.subarray(0, held));
        held = 0;
      }
    }
  });
}

function isBlank(byte: number | undefined): boolean {
  return byte === SPACE || byte === TAB || byte === CARRIAGE_RETURN;
}

/** Searches whole lines for the markers, and parses only the lines that matter. */
function scan(bytes: Buffer, sink: LineSink): void {
  let markerAt = -1;
  const found = sink.markers.map((marker) => ({ needle: needleOf(marker), at: -1 }));
  for (let next = 0; next < bytes.length && !sink.isDone?.(); ) {
    let start = next;
    let end = bytes.indexOf(LINE_FEED, start);
    if (end < 0) end = bytes.length;
    next = end + 1;

    if (bytes[start] !== OPEN_BRACE && end - start >= 3 && bytes.readUIntBE(start, 3) === BYTE_ORDER_MARK) start += 3;
    while (start < end && isBlank(bytes[start])) start++;
    while (start < end && isBlank(bytes[end - 1])) end--;
    if (start === end) continue;

    if (bytes[start] !== OPEN_BRACE || bytes[end - 1] !== CLOSE_BRACE) {
      sink.addUnreadable();
      continue;
    }
    if (!sink.wantsEveryLine()) {
      if (markerAt < start) markerAt = nextMarker(bytes, start, found);
      if (markerAt >= end && !holdsAny(bytes, start, end, sink.awaitedIds?.())) continue;
    }
    const type = LEADING_TYPE.exec(bytes.toString("latin1", start, Math.min(end, start + HEAD_BYTES)))?.[1];
    if (!ECHO_TYPES.includes(type)) deliver(parse(bytes.toString("utf8", start, end)), sink);
  }
}

function holdsAny(bytes: Buffer, start: number, end: number, ids: Iterable<string> | undefined): boolean {
  if (!ids) return false;
  const line = bytes.subarray(start, end);
  // An id with other characters could be written with escapes.
  for (const id of ids) if (line.includes(id) || /[^\w.:-]/.test(id)) return true;
  return false;
}

/** Each marker remembers where it was found, so that no stretch of bytes is searched twice. */
function nextMarker(bytes: Buffer, from: number, found: readonly { needle: Buffer; at: number }[]): number {
  let nearest = bytes.length;
  for (const marker of found) {
    if (marker.at < from) marker.at = bytes.indexOf(marker.needle, from);
    if (marker.at < 0) marker.at = bytes.length;
    nearest = Math.min(nearest, marker.at);
  }
  return nearest;
}

function parse(text: string): object | null {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

function deliver(line: object | null, sink: LineSink): void {
  if (!line) sink.addUnreadable();
  else if (!ECHO_TYPES.includes((line as { type?: unknown }).type)) sink.add(line);
}
