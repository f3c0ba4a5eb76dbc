import { rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { UNFINISHED_SUFFIX, writeWhole } from "../../base/environment.js";
import { entriesOf, statOf, walk } from "../../base/files.js";
import { sortBy } from "../../base/lists.js";
import { HOUR_MS } from "../../base/time.js";
import { SAVED_SUFFIX } from "../../reader/find/log-file.js";
import type { SavedSession } from "./format.js";
import { namesFor, readSavedFile, type SavedNotes, savedTextOf } from "./read.js";

/** No write takes this long, so a file that is still unfinished belongs to a saving that was killed. */
const ABANDONED_AFTER_MS = HOUR_MS;

export interface Saving {
  path: string;
  bytes: number;
  state: "new" | "changed" | "unchanged";
  /** The files that it has made needless. */
  superseded: string[];
}

export interface Destination {
  /** For a session's first file. A later one goes beside the one before. */
  folder: string;
  isPrivate: boolean;
}

type Earlier = Pick<SavedNotes, "path" | "revision" | "isRedacted">;

/**
 * Writes a session under a name that its content decides, and overwrites nothing.
 * Files are ordered by revision, then by name, and one is only ever superseded by a later one that holds it.
 * So the last of all stays, however savings interleave, and on whichever copy of a synced folder they run.
 */
export function writeSaved(session: SavedSession, mergedFrom: readonly Earlier[], destination: Destination): Saving {
  const inOrder = sortBy(mergedFrom, ({ revision, path }) => [revision, Number(path.endsWith(SAVED_SUFFIX)), path]);
  const last = inOrder.at(-1);
  const textAt = (revision: number): string => savedTextOf({ ...session, revision: revision || undefined });
  const saving = (path: string, text: string, state: Saving["state"]): Saving => ({
    path,
    bytes: Buffer.byteLength(text),
    state,
    superseded: inOrder.map((each) => each.path).filter((other) => other !== path && isFullyKnown(other)),
  });

  let text = textAt(last?.revision ?? 0);
  if (last) {
    const [usualName] = namesFor(session.id, text);
    if (basename(last.path) === usualName || holds(last.path, text)) return saving(last.path, text, "unchanged");
    text = textAt(last.revision + 1);
  }
  const sibling = inOrder.findLast(({ isRedacted }) => isRedacted === (session.logFolder === undefined));
  for (const name of namesFor(session.id, text)) {
    const path = join(sibling ? dirname(sibling.path) : destination.folder, name);
    const exists = statOf(path) !== null;
    // What lies under that name is damaged, and stays as it is.
    if (exists && !holds(path, text)) continue;
    if (!exists) writeWhole(path, text, { flush: true, isPrivate: destination.isPrivate });
    return saving(path, text, exists ? "unchanged" : last ? "changed" : "new");
  }
  throw new Error(`damaged files have taken every name for session ${session.id}`);
}

function opened(path: string): ReturnType<typeof readSavedFile> {
  try {
    return readSavedFile(path);
  } catch {
    return undefined;
  }
}

/** As far as this version can tell. */
function holds(path: string, text: string): boolean {
  const file = opened(path);
  return file !== undefined && savedTextOf(file.session) === text;
}

/** A later version's fields would be lost with the file. */
function isFullyKnown(path: string): boolean {
  const file = opened(path);
  return file !== undefined && savedTextOf(file.session).length >= savedTextOf(file.asWritten).length;
}

/** A file that stays, as a teammate's may, does no harm: it is read as one with its successor. */
export function removeFiles(paths: readonly string[]): void {
  for (const path of paths) {
    try {
      rmSync(path, { force: true });
    } catch {}
  }
}

/** What killed savings have left below a folder. */
export function abandonedFilesIn(folder: string): string[] {
  const unfinished = walk(folder, {
    list: (each) => entriesOf(each).filter(({ name }) => name !== "node_modules" && name !== ".git"),
    wants: (name) => name.includes(`${SAVED_SUFFIX}.`) && name.endsWith(UNFINISHED_SUFFIX),
  });
  return unfinished.filter((path) => Date.now() - (statOf(path)?.mtimeMs ?? Date.now()) > ABANDONED_AFTER_MS);
}
