import { existsSync, readdirSync, readFileSync, rmSync, type Stats } from "node:fs";
import { join, sep } from "node:path";
import { crc32 } from "node:zlib";
import { UNFINISHED_SUFFIX, writeWhole } from "../../base/environment.js";
import { statOf } from "../../base/files.js";
import { asEscape } from "../../base/json.js";
import { entryOf, flatMap } from "../../base/lists.js";
import { DAY_MS } from "../../base/time.js";

/** The build fills this in: a hash of the code, so that another subcost's entries are never believed. */
declare const SUBCOST_BUILD: string;

/** A file's clock may be this coarse, so a second change soon after the first can leave its dates as they were. */
const COARSEST_CLOCK_MS = 2000;
const FEW_FILES = 20;

/** What an entry is about. It is dropped once `path` is gone. */
export interface CacheKey {
  key: string;
  path: string;
}

/** A kind of entry. Small entries share a few files, since opening one for each would take longer than reading them. */
export interface Shelf {
  name: string;
  files?: number;
}

interface CachedLines {
  path: string;
  lines: readonly string[];
}

/** No tool can set `ctime` back, so an equal stamp means equal bytes. Null while a file is too fresh to vouch for. */
export function stampOf(files: readonly Stats[], seed = 0): number | null {
  const settledBefore = Date.now() - COARSEST_CLOCK_MS;
  const facts: number[] = [];
  for (const { ino, size, mtimeMs, ctimeMs } of files) {
    if (ctimeMs >= settledBefore) return null;
    facts.push(ino, size, mtimeMs, ctimeMs);
  }
  return crc32(Float64Array.from(facts), seed);
}

const sealOf = (body: Buffer | string): string => `"${SUBCOST_BUILD} ${String(crc32(body)).padStart(10)}"\n`;
const SEAL_LENGTH = sealOf("").length;

/** JSON Lines in ASCII: a seal, then for each entry its key, path and number of lines, and those lines. */
function readEntries(file: string): Map<string, CachedLines> {
  const entries = new Map<string, CachedLines>();
  try {
    const bytes = existsSync(file) ? readFileSync(file) : undefined;
    if (!bytes || bytes.toString("latin1", 0, SEAL_LENGTH) !== sealOf(bytes.subarray(SEAL_LENGTH))) return entries;
    const lines = bytes.toString("latin1", SEAL_LENGTH).split("\n");
    for (let at = 0; at < lines.length; ) {
      const { key, path, count } = JSON.parse(lines[at++] ?? "");
      entries.set(key, { path, lines: lines.slice(at, at + count) });
      at += count;
    }
  } catch {}
  return entries;
}

function writeEntries(file: string, entries: ReadonlyMap<string, CachedLines>): void {
  try {
    const body = flatMap(entries, ([key, { path, lines }]) => [
      JSON.stringify({ key, path, count: lines.length }),
      ...lines,
    ])
      .join("\n")
      .replace(/[\u0080-\uffff]/g, asEscape);
    if (entries.size === 0) rmSync(file, { force: true });
    else writeWhole(file, sealOf(body) + body);
  } catch {}
}

/** Lines of JSON, by subject. Whatever goes wrong, or is lost to another run that writes too, is simply read again. */
export class Cache {
  readonly #folder: string;
  readonly #sweptMarker: string;
  /** By the name of their file. */
  readonly #open = new Map<string, Map<string, CachedLines>>();
  readonly #changed = new Set<string>();
  readonly #keysInUse = new Set<string>();

  constructor(cacheFolder: string) {
    this.#folder = join(cacheFolder, "facts");
    this.#sweptMarker = join(cacheFolder, "swept");
  }

  #entriesIn(name: string): Map<string, CachedLines> {
    return entryOf(this.#open, name, () => readEntries(this.#folder + sep + name));
  }

  #fileFor({ key }: CacheKey, { name, files = 2 ** 32 }: Shelf): string {
    this.#keysInUse.add(key);
    return `${crc32(key) % files}.${name}`;
  }

  read(subject: CacheKey, shelf: Shelf): readonly string[] {
    return this.#entriesIn(this.#fileFor(subject, shelf)).get(subject.key)?.lines ?? [];
  }

  /** Nothing reaches the disk before `flush`. */
  write(subject: CacheKey, shelf: Shelf, lines: readonly string[]): void {
    const name = this.#fileFor(subject, shelf);
    this.#entriesIn(name).set(subject.key, { path: subject.path, lines });
    this.#changed.add(name);
  }

  /** Writes what has changed, and drops the entries of logs that are gone from the files that were opened. */
  flush(): void {
    for (const [name, entries] of this.#open) {
      for (const [key, { path }] of entries) {
        if (this.#keysInUse.has(key) || existsSync(path)) continue;
        entries.delete(key);
        this.#changed.add(name);
      }
      if (this.#changed.has(name)) writeEntries(this.#folder + sep + name, entries);
    }
    this.#open.clear();
    this.#changed.clear();
  }

  /** Flushes, and then looks through the other files too: once a day, or when there are few. */
  sweep(): void {
    const isOld = (path: string): boolean => Date.now() - (statOf(path)?.mtimeMs ?? 0) > DAY_MS;
    const opened = new Set(this.#open.keys());
    this.flush();
    try {
      const isDue = isOld(this.#sweptMarker);
      const all = readdirSync(this.#folder);
      for (const name of isDue || all.length <= FEW_FILES ? all : []) {
        const file = join(this.#folder, name);
        if (opened.has(name) || (name.endsWith(UNFINISHED_SUFFIX) && !isOld(file))) continue;
        if (name.endsWith(UNFINISHED_SUFFIX) || this.#entriesIn(name).size === 0) rmSync(file, { force: true });
        this.flush();
      }
      if (isDue) writeWhole(this.#sweptMarker, "");
    } catch {}
  }
}
