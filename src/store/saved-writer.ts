import { rmSync } from "node:fs";
import { join } from "node:path";
import { readSmallFile, statOf } from "../base/files.js";
import { fingerprint } from "../base/hash.js";
import { fileNameFor } from "../base/ids.js";
import { SAVED_SUFFIX } from "../logs/find/log-file.js";
import { writeWhole } from "./folders.js";
import type { SavedSession } from "./saved-schema.js";

export interface Saving {
  path: string;
  bytes: number;
  state: "new" | "changed" | "unchanged";
}

/**
 * Writes a session under a name that its content decides, and only then removes the files that it was merged from.
 * No file is ever overwritten, so savings that run at once leave two files at worst, which are read as one.
 */
export function writeSaved(session: SavedSession, folder: string, mergedFrom: readonly string[]): Saving {
  const text = `${JSON.stringify(session)}\n`;
  const bytes = Buffer.byteLength(text);
  for (let attempt = 0; ; attempt++) {
    const path = join(
      folder,
      `${fileNameFor(session.id)}.${(fingerprint(text) + attempt).toString(36)}${SAVED_SUFFIX}`,
    );
    const exists = statOf(path) !== null;
    // What lies under that name is damaged, and stays as it is.
    if (exists && !holds(path, text)) continue;
    if (!exists) writeWhole(path, text, true);
    for (const earlier of mergedFrom) if (earlier !== path) rmSync(earlier, { force: true });
    return { path, bytes, state: exists ? "unchanged" : mergedFrom.length > 0 ? "changed" : "new" };
  }
}

function holds(path: string, text: string): boolean {
  try {
    return readSmallFile(path, Number.POSITIVE_INFINITY)?.text === text;
  } catch {
    return false;
  }
}
