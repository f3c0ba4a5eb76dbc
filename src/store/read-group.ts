import type { Stats } from "node:fs";
import { sep } from "node:path";
import { reasonOf } from "../base/errors.js";
import { MEGABYTE, statOf, withRegularFile } from "../base/files.js";
import { groupBy } from "../base/lists.js";
import { warning } from "../base/warning.js";
import type { LogFile } from "../logs/find/log-file.js";
import type { Cursor, FileFacts, ReaderState } from "../logs/parse/facts.js";
import { initialState, noFacts } from "../logs/parse/facts.js";
import { outlineOf } from "../logs/parse/outline.js";
import { packedJson, unpackFacts } from "../logs/parse/packed.js";
import type { Position } from "../logs/parse/read-file.js";
import { isUnchangedUpTo, readGzipped, readOn, START } from "../logs/parse/read-file.js";
import { readMeta, readWorkflow } from "../logs/parse/side-files.js";
import type { Reading } from "../logs/session/identify.js";
import type { CacheEntries, CacheEntry, FactsCache } from "./cache.js";
import { isSettled, stampOf } from "./cache.js";

/** The text of a larger file's facts is not worth holding beside them. */
const LARGE_FILE = 200 * MEGABYTE;

/** The files that share a session's name, and so an entry of the cache. */
export interface FileGroup {
  key: string;
  files: LogFile[];
}

/** Facts as JSON, as they lie in the cache and pass between threads. */
export type FactsText = Pick<CacheEntry, "outline" | "facts">;

/** A reading with its facts as a value, as text, or both. */
export interface RawReading extends Pick<Reading, "meta" | "workflow" | "warnings"> {
  facts?: FileFacts;
  text?: FactsText;
}

export function groupFiles(files: readonly LogFile[]): FileGroup[] {
  const keyOf = ({ folder, sessionName, path }: LogFile): string =>
    sessionName === undefined ? path : folder + (folder.endsWith(sep) ? "" : sep) + sessionName;
  return [...groupBy(files, keyOf)].map(([key, group]) => ({ key, files: group }));
}

function textOfFacts(facts: FileFacts): FactsText {
  return { outline: JSON.stringify(outlineOf(facts)), facts: packedJson(facts) };
}

export function readingOf(file: LogFile, { facts, text, meta, workflow, warnings }: RawReading): Reading {
  if (facts || !text) {
    const value = facts ?? noFacts();
    return {
      file,
      outline: text ? JSON.parse(text.outline) : outlineOf(value),
      facts: () => value,
      meta,
      workflow,
      warnings,
    };
  }
  const packed = text.facts;
  return {
    file,
    outline: JSON.parse(text.outline),
    facts: () => unpackFacts(JSON.parse(packed)),
    meta,
    workflow,
    warnings,
  };
}

/** Never rejects: what could be read is kept, and the rest becomes a warning. */
export async function readGroup({ key, files }: FileGroup, cache?: FactsCache): Promise<RawReading[]> {
  const known = cache?.load(key);
  const entries = new Map(known);
  const readings: RawReading[] = [];
  for (const file of files) {
    const reading: RawReading = {
      facts: undefined,
      text: undefined,
      meta: undefined,
      workflow: undefined,
      warnings: [],
    };
    try {
      if (file.kind === "workflow") reading.workflow = readWorkflow(file.path);
      else if (file.metaPath) reading.meta = readMeta(file.metaPath);
    } catch (error) {
      reading.warnings.push(warning("unreadable-meta", file.metaPath ?? file.path, reasonOf(error)));
    }
    try {
      const entry = entries.get(file.path);
      if (entry && isCurrent(entry, file.path)) reading.text = entry;
      else if (file.path.endsWith(".jsonl.gz")) await readZipped(file.path, reading, cache && entries);
      else if (file.kind === "transcript") readPlain(file.path, reading, cache && entries, cache?.trustsGrowth);
    } catch (error) {
      entries.delete(file.path);
      reading.warnings.unshift(warning("unreadable-file", file.path, reasonOf(error)));
    }
    readings.push(reading);
  }

  const paths = new Set(files.map(({ path }) => path));
  for (const path of entries.keys()) if (!paths.has(path) && !statOf(path)) entries.delete(path);
  if (known && (known.size !== entries.size || [...entries].some(([path, entry]) => known.get(path) !== entry))) {
    cache?.store(key, entries);
  }
  return readings;
}

function isCurrent({ stamp, offset }: CacheEntry, path: string): boolean {
  const stats = statOf(path);
  return stats !== null && stats.size === offset && stampOf(stats) === stamp;
}

function cacheEntry(
  stats: Stats,
  { offset, checksum }: Position,
  cursor: Cursor,
  { outline, facts }: FactsText,
): CacheEntry {
  return {
    offset,
    checksum,
    stamp: isSettled(stats) ? stampOf(stats) : "",
    cursor: JSON.stringify(cursor),
    outline,
    facts,
  };
}

async function readZipped(path: string, reading: RawReading, entries?: CacheEntries): Promise<void> {
  const stats = withRegularFile(path, (_, found) => found);
  const state = initialState();
  reading.facts = state.facts;
  await readGzipped(path, state);
  entries?.set(path, cacheEntry(stats, { offset: stats.size, checksum: 0 }, state.cursor, textOfFacts(state.facts)));
}

function readPlain(path: string, reading: RawReading, entries?: CacheEntries, trustsGrowth = false): void {
  withRegularFile(path, (descriptor, stats) => {
    const known = entries?.get(path);
    // Only a checksum tells a rewrite that grew from an append. It takes a fraction of the time of parsing.
    const holds =
      known !== undefined &&
      known.offset <= stats.size &&
      (known.stamp === stampOf(stats) ||
        (trustsGrowth && (known.offset < stats.size || !known.stamp)) ||
        isUnchangedUpTo(descriptor, known));
    const state: ReaderState = holds
      ? { facts: unpackFacts(JSON.parse(known.facts)), cursor: JSON.parse(known.cursor) }
      : initialState();
    reading.facts = state.facts;
    const keep = (position: Position): void => {
      const isAsBefore = holds && position.offset === known.offset;
      const entry = cacheEntry(stats, position, state.cursor, isAsBefore ? known : textOfFacts(state.facts));
      if (!isAsBefore || entry.stamp !== known.stamp) entries?.set(path, entry);
      if (position.offset === stats.size && stats.size < LARGE_FILE) reading.text = entry;
    };
    readOn(descriptor, stats, state, holds ? known : START, entries && keep);
  });
}

export function asText({ facts, text, meta, workflow, warnings }: RawReading): RawReading {
  const { outline, facts: packed } = text ?? textOfFacts(facts ?? noFacts());
  return { text: { outline, facts: packed }, meta, workflow, warnings };
}
