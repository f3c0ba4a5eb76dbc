import { chmodSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import type { OwnFolders } from "../base/own-folders.js";
import { ownFoldersOn } from "../base/own-folders.js";
import type { Environment } from "../config/environment.js";

export function ownFoldersOf({ variables, homeFolder }: Environment): OwnFolders {
  return ownFoldersOn({ platform: process.platform, variables, homeFolder }, { join, isAbsolute });
}

export const OWNER_ONLY = { file: 0o600, folder: 0o700 };
export const UNFINISHED_SUFFIX = ".tmp";

export interface WriteOptions {
  /** Keeps the file whole over a power cut too. */
  flush?: boolean;
  /** False in a folder that the user named, where the umask decides. */
  isPrivate?: boolean;
  /** That of the file which it replaces. */
  mode?: number;
}

/** Whoever reads sees the old file or the new one, whenever this is killed. */
export function writeWhole(
  path: string,
  content: string | Buffer,
  { flush, isPrivate = true, mode }: WriteOptions = {},
): void {
  const unfinished = `${path}.${Math.random().toString(36).slice(2)}${UNFINISHED_SUFFIX}`;
  const modes = isPrivate ? OWNER_ONLY : undefined;
  mkdirSync(dirname(path), { recursive: true, mode: modes?.folder });
  try {
    writeFileSync(unfinished, content, { mode: modes?.file, flag: "wx", flush });
    if (mode !== undefined) chmodSync(unfinished, mode);
    renameSync(unfinished, path);
  } catch (error) {
    rmSync(unfinished, { force: true });
    throw error;
  }
}
