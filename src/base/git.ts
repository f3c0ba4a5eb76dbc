import { basename, dirname, isAbsolute, join, posix, relative, resolve, win32 } from "node:path";
import { entriesOf, foldersUpwards, isFolder, readSmallFile, realPathOf, statOf } from "./files.js";
import { outsideOwnWorktree, WINDOWS_PATH } from "./ids.js";
import { memoize } from "./lists.js";

function firstLineOf(path: string): string | undefined {
  try {
    return readSmallFile(path)?.text.split("\n")[0]?.trim();
  } catch {
    return undefined;
  }
}

/** The checkout that a linked worktree belongs to. A submodule's `.git` is a file too, but has no `commondir`. */
export function mainCheckoutOf(root: string): string | undefined {
  const link = /^gitdir: (.+)/.exec(firstLineOf(join(root, ".git")) ?? "")?.[1];
  const common = link && firstLineOf(resolve(root, link, "commondir"));
  const gitFolder = link && common && resolve(root, link, common);
  return gitFolder ? (basename(gitFolder) === ".git" ? dirname(gitFolder) : gitFolder) : undefined;
}

export function worktreesOf(root: string): string[] {
  const folder = join(root, ".git", "worktrees");
  return entriesOf(folder).flatMap(({ name }) => {
    const link = firstLineOf(join(folder, name, "gitdir"));
    return link ? [dirname(resolve(folder, name, link))] : [];
  });
}

export function isRepository(folder: string): boolean {
  return statOf(join(folder, ".git")) !== null;
}

/** The repository that a folder lies in. */
export function repositoryOf(folder: string): string | undefined {
  return foldersUpwards(folder).find(isRepository);
}

/**
 * One name for a working folder, however it is spelled and whichever worktree it lies in.
 * A path that is not on this disk, as a teammate's, goes by its text alone.
 */
export const projectOf = memoize((cwd: string): string => {
  const isWindows = WINDOWS_PATH.test(cwd);
  const style = isWindows ? win32 : posix;
  if (!style.isAbsolute(cwd)) return cwd;
  const folder = style.resolve(outsideOwnWorktree(style.normalize(cwd)) || style.sep);
  // Looking at a network share would connect to it.
  const isHere = isAbsolute(folder) && !folder.startsWith("\\\\") && isFolder(folder);
  if (isHere) return inMainCheckout(realPathOf(folder)).normalize("NFC");
  return (isWindows ? folder.charAt(0).toUpperCase() + folder.slice(1).toLowerCase() : folder).normalize("NFC");
});

function inMainCheckout(folder: string): string {
  const root = repositoryOf(folder);
  const checkout = root && mainCheckoutOf(root);
  return root && checkout ? join(realPathOf(checkout), relative(root, folder)) : folder;
}
