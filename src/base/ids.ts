import { fingerprint } from "./hash.js";

/** Claude Code's session ids are UUIDs, so a name that begins with one was not made up by a person. */
export function uuidAtStartOf(name: string): string | undefined {
  return /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/.exec(name)?.[0];
}

/** An id from a log or an event never becomes a path of its own choosing. */
export function fileNameFor(id: string): string {
  return /^[\w-]{1,100}$/.test(id) ? id : `x${fingerprint(id).toString(36)}`;
}
/** Claude Code cuts a longer name, and adds a hash. */
export const LONGEST_FOLDER_NAME = 200;

/** What Claude Code calls the folder of a project's logs. */
export function logFolderNameOf(workingFolder: string): string {
  return workingFolder.replace(/[^A-Za-z0-9]/g, "-").slice(0, LONGEST_FOLDER_NAME);
}

export const WINDOWS_PATH = /^([a-z]:[\\/]|\\\\)/i;
const OWN_WORKTREE = /[\\/]\.claude[\\/]worktrees[\\/][^\\/]+/g;

/** Claude Code makes its own worktrees inside the project, so the path alone tells which folder one is a copy of. */
export function outsideOwnWorktree(folder: string): string {
  return folder.replace(OWN_WORKTREE, "");
}
