import { readSync } from "node:fs";
import { MEGABYTE, withRegularFile } from "../base/files.js";
import { LongLine } from "./long-line.js";

/** Takes the lines of a file, and says which ones are worth parsing. */
export interface LineSink {
  /** Unless it wants every line, a line that holds none of these cannot change its result. */
  readonly markers: readonly string[];
  /** A line of one of these types never can. */
  readonly ignoredTypes: readonly string[];
  wantsEveryLine(): boolean;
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
const [LINE_FEED, SPACE, OPEN_BRACE, CLOSE_BRACE] = [0x0a, 0x20, 0x7b, 0x7d];
const BLANKS: readonly (number | undefined)[] = [SPACE, 0x09, 0x0d];
const BYTE_ORDER_MARK = 0xefbbbf;
const HEAD_BYTES = 512;

/** `type`, when only plain values stand before it: then it is surely the line's own, and not a nested object's. */
const LEADING_TYPE = /^\{(?:"[^"\\]*":(?:"[^"\\]*"|[\w.-]+),)*?"type":"([^"\\]*)"/;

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

/** Searches whole lines for the markers, and parses only the lines that matter. */
function scan(bytes: Buffer, sink: LineSink): void {
  const nextMarker = markerSearch(bytes, sink.markers);
  for (let next = 0; next < bytes.length && !sink.isDone?.(); ) {
    let start = next;
    let end = bytes.indexOf(LINE_FEED, start);
    if (end < 0) end = bytes.length;
    next = end + 1;

    if (bytes[start] !== OPEN_BRACE && end - start >= 3 && bytes.readUIntBE(start, 3) === BYTE_ORDER_MARK) start += 3;
    while (start < end && BLANKS.includes(bytes[start])) start++;
    while (start < end && BLANKS.includes(bytes[end - 1])) end--;
    if (start === end) continue;

    if (bytes[start] !== OPEN_BRACE || bytes[end - 1] !== CLOSE_BRACE) sink.addUnreadable();
    else if (sink.wantsEveryLine() || nextMarker(start) < end) {
      const type = LEADING_TYPE.exec(bytes.toString("latin1", start, Math.min(end, start + HEAD_BYTES)))?.[1];
      if (type === undefined || !sink.ignoredTypes.includes(type)) deliver(parse(bytes, start, end), sink);
    }
  }
}

/** Gives the position of the next marker, searching each stretch of bytes once. */
function markerSearch(bytes: Buffer, markers: readonly string[]): (from: number) => number {
  const found = markers.map(() => -1);
  return (from) => {
    let nearest = bytes.length;
    markers.forEach((marker, index) => {
      let at = found[index] ?? -1;
      if (at < from) at = bytes.indexOf(marker, from, "latin1");
      found[index] = at < 0 ? bytes.length : at;
      if (at >= 0 && at < nearest) nearest = at;
    });
    return nearest;
  };
}

function parse(bytes: Buffer, start: number, end: number): object | null {
  try {
    return JSON.parse(bytes.toString("utf8", start, end));
  } catch {
    return null;
  }
}

function deliver(line: object | null, sink: LineSink): void {
  if (line) sink.add(line);
  else sink.addUnreadable();
}
