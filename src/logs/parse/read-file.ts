import { createReadStream, readSync, type Stats } from "node:fs";
import { crc32, createGunzip } from "node:zlib";
import { MEGABYTE } from "../../base/files.js";
import type { ReaderState } from "./facts.js";
import { LINE_FEED, LineSplitter } from "./lines.js";
import { TranscriptReader } from "./reader.js";

const CHUNK_BYTES = MEGABYTE / 2;
const TAIL_BYTES = 4096;

/** How far a file has been read: to the end of its last whole line. */
export interface Position {
  offset: number;
  /** Of all the bytes before the offset. */
  checksum: number;
  /** Of the last few of them. */
  tail: number;
}

export const START: Position = { offset: 0, checksum: 0, tail: 0 };

// One buffer serves every file: fresh memory costs more than the reading does.
const buffer = Buffer.allocUnsafeSlow(CHUNK_BYTES);

function forEachChunk(descriptor: number, from: number, to: number, use: (bytes: Buffer) => void): void {
  for (let at = from; at < to; ) {
    const read = readSync(descriptor, buffer, 0, Math.min(CHUNK_BYTES, to - at), at);
    if (read === 0) return;
    at += read;
    use(buffer.subarray(0, read));
  }
}

function checksumOf(descriptor: number, from: number, to: number): number {
  let checksum = 0;
  forEachChunk(descriptor, Math.max(0, from), to, (bytes) => {
    checksum = crc32(bytes, checksum);
  });
  return checksum;
}

/** Whether a file still begins with the bytes that were read. */
export function isUnchangedUpTo(descriptor: number, { offset, checksum }: Position): boolean {
  return checksumOf(descriptor, 0, offset) === checksum;
}

/** The same, judged by the last of those bytes. */
export function endsAsBefore(descriptor: number, { offset, tail }: Position): boolean {
  return checksumOf(descriptor, offset - TAIL_BYTES, offset) === tail;
}

/**
 * Reads on into `state`, up to the size that the file had when it was opened.
 * `atLastWholeLine` sees the state from which a later reading can resume: a last line with no line feed may still grow.
 */
export function readOn(
  descriptor: number,
  { size }: Pick<Stats, "size">,
  state: ReaderState,
  from: Position,
  atLastWholeLine?: (position: Position) => void,
): void {
  const lines = new LineSplitter(new TranscriptReader(state));
  let { offset, checksum } = from;
  let whole = { offset, checksum };
  forEachChunk(descriptor, offset, size, (bytes) => {
    lines.write(bytes);
    if (!atLastWholeLine) return;
    const end = bytes.lastIndexOf(LINE_FEED) + 1;
    checksum = crc32(bytes.subarray(0, end), checksum);
    if (end > 0) whole = { offset: offset + end, checksum };
    if (end < bytes.length) checksum = crc32(bytes.subarray(end), checksum);
    offset += bytes.length;
  });
  atLastWholeLine?.({ ...whole, tail: checksumOf(descriptor, whole.offset - TAIL_BYTES, whole.offset) });
  lines.end();
}

/** A gzipped transcript is always read whole. */
export async function readGzipped(path: string, state: ReaderState): Promise<void> {
  const lines = new LineSplitter(new TranscriptReader(state));
  const { pipeline } = await import("node:stream/promises");
  await pipeline(createReadStream(path), createGunzip({ chunkSize: CHUNK_BYTES }), async (chunks) => {
    for await (const chunk of chunks) lines.write(chunk);
  });
  lines.end();
}
