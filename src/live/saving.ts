import { accessSync, constants, mkdirSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../base/errors.js";
import { readSmallFile, statOf } from "../base/files.js";
import { entriesOf } from "../base/folders.js";
import { fileNameFor } from "../base/ids.js";
import { distinct } from "../base/lists.js";
import { environmentOf } from "../config/environment.js";
import type { LoadOptions } from "../history/options.js";
import { savedFolderOf } from "../history/options.js";
import { logsNotKept, save } from "../results/save.js";
import { OWNER_ONLY, ownFoldersOf, writeWhole } from "../store/folders.js";
import { removeFiles } from "../store/saved-writer.js";

// Nothing that a hook says at a session's end is shown, and Claude Code soon kills it.
// So it first notes the log that it is about to save, and the next session's start makes up for what is still noted.

const notesFolderOf = ({ env }: LoadOptions): string => join(ownFoldersOf(environmentOf(env)).cache, "unsaved");

export async function saveEnded(sessionId: string, log: string, options: LoadOptions): Promise<void> {
  const note = join(notesFolderOf(options), fileNameFor(sessionId));
  try {
    writeWhole(note, log);
  } catch {}
  if (!logsNotKept(await save([log], { ...options, needsRequests: "live" }))[0]) removeFiles([note]);
}

/** Returns why a session is not saved, or will not be. */
export async function saveWhatIsOwed(options: LoadOptions): Promise<string | undefined> {
  const folder = notesFolderOf(options);
  const notes = entriesOf(folder).map(({ name }) => join(folder, name));
  try {
    const logs = distinct(notes.map((note) => readSmallFile(note)?.text)).filter(statOf);
    // Each is tried once, so that no later start waits for it again.
    removeFiles(notes);
    mkdirSync(savedFolderOf(options), { recursive: true, mode: OWNER_ONLY.folder });
    accessSync(savedFolderOf(options), constants.W_OK);
    const [lost] = logs.length > 0 ? logsNotKept(await save(logs, options)) : [];
    return lost && `Cannot read ${lost.file}: ${lost.detail}.`;
  } catch (error) {
    return messageOf(error);
  }
}
