import type { Dirent, Stats } from "node:fs";
import { closeSync, constants, fstatSync, openSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { gunzipSync } from "node:zlib";
import { isMissingFile } from "./errors.js";

export const MEGABYTE = 1024 * 1024;
const SMALL_FILE_LIMIT = 5 * MEGABYTE;
const utf8 = new TextDecoder();

export interface TextFile {
  text: string;
  modifiedAt: number;
}

/** Opens without blocking, so that a pipe in a file's place is refused and not waited for. */
export function withRegularFile<Result>(path: string, use: (descriptor: number, stats: Stats) => Result): Result {
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const stats = fstatSync(descriptor);
    if (!stats.isFile()) throw new Error(stats.isDirectory() ? "it is a folder" : "it is not a regular file");
    return use(descriptor, stats);
  } finally {
    closeSync(descriptor);
  }
}

/** A definition, settings or meta file. Null when there is none; throws when it cannot be read. */
export function readSmallFile(path: string, limit = SMALL_FILE_LIMIT): TextFile | null {
  try {
    return withRegularFile(path, (descriptor, stats) => {
      if (stats.size > limit) throw new Error(`it is larger than the limit of ${limit / MEGABYTE} MB`);
      const bytes = readFileSync(descriptor);
      const text = utf8.decode(path.endsWith(".gz") ? gunzipSync(bytes, { maxOutputLength: limit }) : bytes);
      if (text.includes("\0")) throw new Error("it is not UTF-8 text (UTF-16 or binary data)");
      return { text, modifiedAt: stats.mtimeMs };
    });
  } catch (error) {
    if (isMissingFile(error)) return null;
    throw error;
  }
}

/** Null for whatever cannot be reached: a missing path, a symlink loop, a name that is too long. */
export function statOf(path: string): Stats | null {
  try {
    return statSync(path, { throwIfNoEntry: false }) ?? null;
  } catch {
    return null;
  }
}

export function isFolder(path: string): boolean {
  return statOf(path)?.isDirectory() ?? false;
}

/** The folder itself, then each one above it. */
export function foldersUpwards(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [folder] : [folder, ...foldersUpwards(parent)];
}

/** A path that cannot be reached stays as it is. */
export function realPathOf(path: string): string {
  return statOf(path) ? realpathSync.native(path) : path;
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

export type OnFault = (folder: string, error: unknown) => void;

/** By name. A folder that is not there is empty; one that cannot be listed goes to `onFault` too. */
export function entriesOf(folder: string, onFault?: OnFault): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  } catch (error) {
    if (!isMissingFile(error)) onFault?.(folder, error);
    return [];
  }
}

export function pathsIn(folder: string): string[] {
  return entriesOf(folder).map(({ name }) => join(folder, name));
}

export interface Walk {
  /** Entries with such a name are found whatever they are, so that the reader can say what is wrong with them. */
  wants(name: string, entry: Dirent): boolean;
  list(folder: string): readonly Dirent[];
}

/** The wanted paths at any depth. Links are followed, but never to a folder that is walked already. */
export function walk(root: string, { wants, list }: Walk): string[] {
  const found: string[] = [];
  const roots = [root];
  const walked: string[] = [];
  const visit = (folder: string): void => {
    for (const entry of list(folder)) {
      const path = folder + sep + entry.name;
      if (wants(entry.name, entry)) found.push(path);
      else if (entry.isDirectory()) visit(path);
      else if (entry.isSymbolicLink() && isFolder(path)) roots.push(path);
    }
  };
  for (const folder of roots) {
    const real = realPathOf(folder);
    const leadsBack = isWithin(walked[0] ?? "", real);
    if (leadsBack || walked.some((other) => isWithin(real, other))) continue;
    walked.push(real);
    visit(folder);
  }
  return found;
}
