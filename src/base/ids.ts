import { sortBy } from "./lists.js";

/** 52 bits of FNV-1a: stands in for an id that is only ever compared. */
export function fingerprint(text: string): number {
  let high = 0x811c9dc5 | 0;
  let low = 0x050c5d1f;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    high = Math.imul(high ^ code, 0x01000193);
    low = Math.imul(low ^ code, 0x5bd1e995);
  }
  return (high >>> 0) * 2 ** 20 + (low >>> 12);
}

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

/** What is random in an agent's id. A fork's begins with its prompt, and a helper's with its kind. */
export function randomPartOf(agentId: string): string {
  return /-([\da-f]{6,})$/.exec(agentId)?.[1] ?? agentId;
}

/** For each id, the shortest start of it, or of a part of it, that tells it from the others. */
export function shortestIds(ids: readonly string[], least: number, partOf = (id: string) => id): Map<string, string> {
  const sorted = sortBy(ids, (id) => [partOf(id)]);
  const parts = sorted.map(partOf);
  const lengthBeside = (part: string, other = ""): number =>
    part.split("").findIndex((letter, index) => letter !== other[index]) + 1 || part.length;
  return new Map(
    parts.map((part, index) => {
      // A helper's id begins with its kind, which says nothing about which one it is.
      const floor = Math.max(least, part.lastIndexOf("-") + 4);
      const length = Math.max(floor, lengthBeside(part, parts[index - 1]), lengthBeside(part, parts[index + 1]));
      return [sorted[index] ?? part, part.slice(0, length)];
    }),
  );
}
