import type { Stats } from "node:fs";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join, sep } from "node:path";
import { crc32 } from "node:zlib";
import { statOf } from "../base/files.js";
import { fingerprint } from "../base/hash.js";
import { UNFINISHED_SUFFIX, writeWhole } from "./folders.js";

/** The build fills this in: a hash of the code, so that another subcost's entries are never believed. */
declare const SUBCOST_BUILD: string;

/** A file's clock may be this coarse, so a second change soon after the first can leave its dates as they were. */
const COARSEST_CLOCK_MS = 2000;
const DAY_MS = 86_400_000;
const FEW_ENTRIES = 20;

/** What an entry is about. It is dropped once `path` is gone. */
export interface Subject {
  key: string;
  path: string;
}

/** No tool can set `ctime` back, so an equal stamp means equal bytes. Null for a file that is too fresh to vouch for. */
export function stampOf({ ino, size, mtimeMs, ctimeMs }: Stats): number | null {
  if (Date.now() - ctimeMs <= COARSEST_CLOCK_MS) return null;
  return fingerprint(`${ino} ${size} ${Math.trunc(mtimeMs * 1000)} ${Math.trunc(ctimeMs * 1000)}`);
}

const stemOf = (key: string): string => fingerprint(key).toString(36);
const sealOf = (body: Buffer | string): string => `"${SUBCOST_BUILD} ${String(crc32(body)).padStart(10)}"\n`;
const SEAL_LENGTH = sealOf("").length;

/** The lines of JSON after the seal, of which the first is the subject's path. */
function linesIn(path: string): string[] | undefined {
  try {
    const bytes = existsSync(path) ? readFileSync(path) : undefined;
    if (!bytes || bytes.toString("latin1", 0, SEAL_LENGTH) !== sealOf(bytes.subarray(SEAL_LENGTH))) return undefined;
    return bytes.toString("utf8", SEAL_LENGTH).split("\n");
  } catch {
    return undefined;
  }
}

/** Files of JSON Lines, one for each subject and kind. Whatever goes wrong, the logs are simply read again. */
export class Cache {
  readonly #folder: string;
  readonly #sweptMarker: string;

  constructor(cacheFolder: string) {
    this.#folder = join(cacheFolder, "facts");
    this.#sweptMarker = join(cacheFolder, "swept");
  }

  #pathOf({ key }: Subject, kind: string): string {
    return `${this.#folder}${sep}${stemOf(key)}.${kind}`;
  }

  read(subject: Subject, kind: string): string[] {
    return linesIn(this.#pathOf(subject, kind))?.slice(1) ?? [];
  }

  write(subject: Subject, kind: string, lines: readonly string[]): void {
    try {
      const body = [JSON.stringify(subject.path), ...lines].join("\n");
      writeWhole(this.#pathOf(subject, kind), sealOf(body) + body);
    } catch {}
  }

  /**
   * Drops the entries of logs that are gone, other than those in use.
   * That means opening each, so it is done once a day, or when few are left to open.
   */
  sweep(inUse: readonly Subject[]): void {
    const isOld = (path: string): boolean => Date.now() - (statOf(path)?.mtimeMs ?? 0) > DAY_MS;
    const isWanted = (path: string): boolean => {
      if (path.endsWith(UNFINISHED_SUFFIX)) return !isOld(path);
      const [subjectPath] = linesIn(path) ?? [];
      return subjectPath !== undefined && existsSync(JSON.parse(subjectPath));
    };
    const isDue = isOld(this.#sweptMarker);
    const stems = new Set(inUse.map(({ key }) => stemOf(key)));
    try {
      const others = readdirSync(this.#folder).filter(
        (name) => name.endsWith(UNFINISHED_SUFFIX) || !stems.has(name.slice(0, name.indexOf("."))),
      );
      if (!isDue && others.length > FEW_ENTRIES) return;
      for (const name of others)
        if (!isWanted(join(this.#folder, name))) rmSync(join(this.#folder, name), { force: true });
      if (isDue) writeWhole(this.#sweptMarker, "");
    } catch {}
  }
}
