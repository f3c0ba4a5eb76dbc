import { basename, dirname, join, resolve } from "node:path";
import { foldersUpwards, readSmallFile, statOf } from "./files.js";
import { entriesOf } from "./folders.js";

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
