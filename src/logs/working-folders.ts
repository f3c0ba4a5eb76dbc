import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { foldersUpwards, isFolder, statOf } from "../base/files.js";
import { findUnder } from "../base/glob.js";
import { distinct, groupBy, sortBy } from "../base/lists.js";
import { newestFirst, projectFolders, sessionAt, sessionIdOf, sessionsIn } from "./folders.js";
import { peek } from "./read-file.js";
import type { SessionFiles } from "./types.js";

function encodedName(workingFolder: string): string {
  return workingFolder.replace(/[^A-Za-z0-9]/g, "-");
}

function mainTranscripts(folder: string): string[] {
  return findUnder(folder, ["*.jsonl"]).map((name) => join(folder, name));
}

function workingFolderOf(logFolder: string): string | undefined {
  for (const pattern of ["*.jsonl", "*/subagents/*.jsonl"]) {
    for (const entry of findUnder(logFolder, [pattern])) {
      const cwd = peek(join(logFolder, entry), "cwd");
      if (cwd) return cwd;
    }
  }
  return undefined;
}

/** The log folder named after exactly this working folder. */
export function namedLogFolder(projectsFolder: string, workingFolder: string): string | undefined {
  const spellings = distinct([workingFolder, isFolder(workingFolder) ? realpathSync(workingFolder) : null]);
  return spellings.map((spelling) => join(projectsFolder, encodedName(spelling))).find(isFolder);
}

/** The log folders of a working folder, or of the nearest one above it within the same repository. */
export function logFoldersOf(projectsFolder: string, workingFolder: string): string[] {
  const upwards = foldersUpwards(workingFolder);
  const root = upwards.findIndex((folder) => statOf(join(folder, ".git")));
  const candidates = upwards.slice(0, Math.max(root, 0) + 1);
  const named = candidates.map((candidate) => namedLogFolder(projectsFolder, candidate)).find(Boolean);
  if (named) return [named];

  // Claude Code cuts long names, and people rename folders: the logs still say where they were made.
  const byCwd = groupBy(projectFolders(projectsFolder), workingFolderOf);
  return candidates.map((candidate) => byCwd.get(candidate)).find(Boolean) ?? [];
}

/** The session that was written to last. A file that is empty, as after `/clear`, is passed over. */
export function latestSessionIn(folders: readonly string[]): SessionFiles[] {
  const transcripts = folders.flatMap(mainTranscripts).map((path) => ({ path, stats: statOf(path) }));
  const latest = sortBy(transcripts, ({ path, stats }) => [-(stats?.mtimeMs ?? 0), path]).find(({ path }) =>
    peek(path, "cwd"),
  );
  return latest
    ? sessionAt(dirname(latest.path), sessionIdOf(latest.path))
    : newestFirst(sessionsIn(folders)).slice(0, 1);
}

/** The working folder that all these sessions share, if they do. */
export function sharedWorkingFolder(sessions: readonly SessionFiles[]): string | undefined {
  let shared: string | undefined;
  for (const { files } of sessions) {
    const first = files.find((file) => file.agentId === "main") ?? files[0];
    const cwd = first && peek(first.path, "cwd");
    if (cwd && shared && cwd !== shared) return undefined;
    shared ??= cwd;
  }
  return shared;
}
