import type { Stats } from "node:fs";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join, sep } from "node:path";
import { crc32 } from "node:zlib";
import { statOf } from "../base/files.js";
import { flatMap, sumBy } from "../base/lists.js";
import type { Position } from "../logs/parse/read-file.js";
import { UNFINISHED_SUFFIX, writeWhole } from "./folders.js";

/** The build fills this in: a hash of the code, so that another subcost's entries are never believed. */
declare const SUBCOST_BUILD: string;

/** A file's clock may be this coarse, so a second change soon after the first can leave its dates as they were. */
const COARSEST_CLOCK_MS = 2000;
const DAY_MS = 86_400_000;

/** What is known of one transcript, as far as its last whole line. */
export interface CacheEntry extends Position {
  /** Empty when it cannot vouch for the file. */
  stamp: string;
  /** These stay JSON, since most entries are only passed on: a `Cursor`, an `Outline` and `PackedFacts`. */
  cursor: string;
  outline: string;
  facts: string;
}

/** By path. */
export type CacheEntries = Map<string, CacheEntry>;

/** Holds the entries of each session's files under one key. */
export interface FactsCache {
  load(key: string): CacheEntries;
  store(key: string, entries: CacheEntries): void;
  /** Takes a file that has grown for one that was only appended to. */
  trustsGrowth?: boolean;
}

/** No tool can set `ctime` back, so an equal stamp means equal bytes. */
export function stampOf({ ino, size, mtimeMs, ctimeMs }: Stats): string {
  return `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
}

export function isSettled({ ctimeMs }: Stats): boolean {
  return Date.now() - ctimeMs > COARSEST_CLOCK_MS;
}

/** For one process that follows a session. */
export function memoryCache(): FactsCache {
  const all = new Map<string, CacheEntries>();
  return { load: (key) => new Map(all.get(key)), store: (key, entries) => all.set(key, entries), trustsGrowth: true };
}

const fileNameOf = (key: string): string => `${crc32(key).toString(36)}-${crc32(key.slice(-40), 1).toString(36)}`;
const sealOf = (body: Buffer): string => `${SUBCOST_BUILD} ${String(crc32(body)).padStart(10)}\n`;
const SEAL_LENGTH = SUBCOST_BUILD.length + 12;

/** The texts can be large, so each is copied only once. */
function sealed(texts: readonly string[]): Buffer {
  const bytes = Buffer.allocUnsafe(SEAL_LENGTH + sumBy(texts, (text) => Buffer.byteLength(text)));
  let at = SEAL_LENGTH;
  for (const text of texts) at += bytes.write(text, at);
  bytes.write(sealOf(bytes.subarray(SEAL_LENGTH)));
  return bytes;
}

/** A seal, the key, then a line for each transcript. */
function readEntries(path: string): { key: string; entries: CacheEntries } | undefined {
  try {
    const bytes = readFileSync(path);
    if (bytes.toString("latin1", 0, SEAL_LENGTH) !== sealOf(bytes.subarray(SEAL_LENGTH))) return undefined;
    const lines = bytes.toString("utf8", SEAL_LENGTH).split("\n");
    const key: string = JSON.parse(lines[0] ?? "");
    const entries: CacheEntries = new Map();
    for (const line of lines.slice(1)) {
      const [rest = "", stamp = "", offset, checksum, cursor = "", outline = "", facts = ""] = line.split("\t");
      entries.set(key + JSON.parse(rest), {
        stamp,
        offset: Number(offset),
        checksum: Number(checksum),
        cursor,
        outline,
        facts,
      });
    }
    return { key, entries };
  } catch {
    return undefined;
  }
}

/** Every path of an entry begins with its key. Whatever goes wrong, the logs are simply read again. */
export function diskCache(cacheFolder: string): FactsCache {
  const folder = join(cacheFolder, "facts");
  const pathOf = (key: string): string => folder + sep + fileNameOf(key);
  return {
    load(key: string): CacheEntries {
      const found = readEntries(pathOf(key));
      return found?.key === key ? found.entries : new Map();
    },
    store(key: string, entries: CacheEntries): void {
      const texts = flatMap(entries, ([path, { stamp, offset, checksum, cursor, outline, facts }]) => [
        `\n${[JSON.stringify(path.slice(key.length)), stamp, offset, checksum, cursor, outline].join("\t")}\t`,
        facts,
      ]);
      try {
        if (entries.size === 0) rmSync(pathOf(key), { force: true });
        else writeWhole(pathOf(key), sealed([JSON.stringify(key), ...texts]));
      } catch {}
    },
  };
}

/**
 * Drops the entries of logs that are gone, other than those just read.
 * That means opening each, so it is done once a day, or when few are left to open.
 */
export function sweepCache(cacheFolder: string, readKeys: readonly string[]): void {
  const [folder, marker] = [join(cacheFolder, "facts"), join(cacheFolder, "swept")];
  const isOld = (path: string): boolean => Date.now() - (statOf(path)?.mtimeMs ?? 0) > DAY_MS;
  const isDue = isOld(marker);
  const read = new Set(readKeys.map(fileNameOf));
  try {
    const others = readdirSync(folder).filter((name) => !read.has(name));
    if (!isDue && others.length > Math.max(read.size, FEW_ENTRIES)) return;
    for (const path of others.map((name) => join(folder, name))) {
      const isLive = path.endsWith(UNFINISHED_SUFFIX)
        ? !isOld(path)
        : [...(readEntries(path)?.entries.keys() ?? [])].some(statOf);
      if (!isLive) rmSync(path, { force: true });
    }
    if (isDue) writeWhole(marker, "");
  } catch {}
}

const FEW_ENTRIES = 20;
