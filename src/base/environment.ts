import { chmodSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { type OwnFolders, ownFoldersOn } from "./own-folders.js";

/** All that subcost takes from the process that it runs in. */
export interface Environment {
  variables: Readonly<Record<string, string | undefined>>;
  homeFolder: string;
  /** This user's Claude Code folder. */
  ownConfigFolder: string;
}

const MANAGED_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/ClaudeCode",
  win32: "C:\\Program Files\\ClaudeCode",
};

export function environmentOf(variables: Environment["variables"] = process.env): Environment {
  // Git Bash and Cygwin set a HOME that Claude Code does not go by.
  const homeFolder = (process.platform !== "win32" && variables.HOME) || homedir();
  return {
    variables,
    homeFolder,
    ownConfigFolder: resolve(variables.CLAUDE_CONFIG_DIR || join(homeFolder, ".claude")),
  };
}

/** This machine's managed settings say nothing about another machine's logs, unless a folder is named for them. */
export function managedFolderOf({ variables }: Environment, logsAreOwn: boolean): string | undefined {
  if (variables.SUBCOST_MANAGED_DIR) return resolve(variables.SUBCOST_MANAGED_DIR);
  return logsAreOwn ? (MANAGED_FOLDERS[process.platform] ?? "/etc/claude-code") : undefined;
}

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
