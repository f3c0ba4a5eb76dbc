import type { Stats } from "node:fs";
import { dirname, sep } from "node:path";
import { crc32 } from "node:zlib";
import { statOf } from "../base/files.js";
import { groupBy } from "../base/lists.js";
import { readRecord } from "../inputs/records/read.js";
import { readSavedParts, type StoredPart } from "../inputs/saved/read.js";
import type { Warning } from "../model/verdict-schema.js";
import type { LogFile } from "../reader/find/log-file.js";
import { readLogs } from "../reader/read-logs.js";
import type { Cursors } from "./cache/cursors.js";
import { type CacheKey, stampOf } from "./cache/store.js";

/** Files that are read together, and yield parts of sessions. Its `path` is its first file's. */
export interface Source extends CacheKey {
  files: [LogFile, ...LogFile[]];
  /** Of its files as they were when the cache looked. Null when nothing vouches for them. */
  stamp?: number | null;
  /** It has changed since an earlier run saw it, and will likely do so again. */
  isGrowing?: boolean;
}

export interface SourceContents {
  parts: StoredPart[];
  /** About no one session. */
  warnings: Warning[];
}

export interface ReadContext {
  /** This user's saved sessions. */
  savedFolder: string;
  cursors?: Cursors;
}

type Reader = (source: Source, context: ReadContext) => SourceContents | Promise<SourceContents>;

const readOwnLogs: Reader = async ({ files }, { cursors }) => ({ parts: await readLogs(files, cursors), warnings: [] });

/** None of these rejects: what cannot be read becomes a warning. */
const READERS: Record<LogFile["kind"], Reader> = {
  transcript: readOwnLogs,
  workflow: readOwnLogs,
  stream: async ({ files }) => (await import("../inputs/streams/read.js")).readStream(files[0]),
  saved: ({ path }, { savedFolder }) => readSavedParts(path, savedFolder),
  record: ({ files }) => readRecord(files),
};

export async function readSource(source: Source, context: ReadContext): Promise<SourceContents> {
  return READERS[source.files[0].kind](source, context);
}

/** Claude Code's files under one session's name are one source, and so is its record. Any other file is one of its own. */
function keyOf({ kind, folder, sessionName, path }: LogFile): string {
  if (kind === "record") return dirname(path);
  if (READERS[kind] !== readOwnLogs || sessionName === undefined) return path;
  return folder + (folder.endsWith(sep) ? "" : sep) + sessionName;
}

export function sourcesOf(files: readonly LogFile[]): Source[] {
  return Array.from(groupBy(files, keyOf), ([key, group]) => {
    group.sort((a, b) => (a.path < b.path ? -1 : 1));
    return { key, path: group[0].path, files: group };
  });
}

/** Changes whenever one of its files does. Null while one of them is too fresh to vouch for. */
export function stampOfSource({ files }: Source, terms: string): number | null {
  const all: Stats[] = [];
  let names = terms;
  for (const { path, metaPath, parts } of files) {
    for (const each of metaPath ? [path, metaPath] : [path]) {
      const stats = parts ? null : statOf(each);
      if (!stats) return null;
      all.push(stats);
    }
    names += path;
  }
  // A stream's folder follows the config folder of the moment.
  return stampOf(all, crc32(names + files[0].folder));
}
