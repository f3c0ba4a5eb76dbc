import { join, resolve } from "node:path";
import { type Environment, environmentOf, ownFoldersOf } from "../base/environment.js";
import { SubcostError } from "../base/errors.js";
import { isFolder } from "../base/files.js";
import { memoize } from "../base/lists.js";
import { RECORDS_FOLDER } from "../base/own-folders.js";
import { peekRecord } from "../inputs/records/read.js";
import { peekSaved } from "../inputs/saved/read.js";
import type { PolicyAndPrices } from "../model/policy.js";
import { LogIndex } from "../reader/find/log-index.js";
import { Cache } from "./cache/store.js";

export type Progress = (filesRead: number, files: number) => void;

export interface LoadOptions extends PolicyAndPrices {
  /** The folder that holds the project's `.claude`, in place of the working folder that the logs name. */
  project?: string;
  /** Claude Code's config folder, in place of the one that holds the logs. */
  configDir?: string;
  /** Declares that the files on disk are the ones that the run used. */
  trustConfig?: boolean;
  /** Keeps what was read in subcost's cache folder, and reads only what is new. */
  cache?: boolean;
  /** In place of `process.env`. */
  env?: Environment["variables"];
  onProgress?: Progress;
  /** The `subcost.config.json` that the rules were read from. */
  configPath?: string;
  /** Holds each session against its own project's `subcost.config.json` too, with these rules laid over it. */
  overProjectRules?: PolicyAndPrices;
}

export function givenFolder(path: string | undefined, purpose: string): string | undefined {
  if (path !== undefined && !isFolder(path)) throw new SubcostError(`The ${purpose} ${resolve(path)} is not a folder.`);
  return path === undefined ? undefined : resolve(path);
}

export function savedFolderOf({ env }: LoadOptions): string {
  return join(ownFoldersOf(environmentOf(env)).data, "sessions");
}

export function recordsFolderOf({ env }: LoadOptions): string {
  return join(ownFoldersOf(environmentOf(env)).data, RECORDS_FOLDER);
}

export function cacheOf({ cache, env }: LoadOptions): Cache | undefined {
  return cache ? new Cache(ownFoldersOf(environmentOf(env)).cache) : undefined;
}

export function indexOf(options: LoadOptions): LogIndex {
  const configFolder = givenFolder(options.configDir, "config folder") ?? environmentOf(options.env).ownConfigFolder;
  const project = givenFolder(options.project, "project");
  return new LogIndex({
    projectsFolder: join(configFolder, "projects"),
    // A hook has no use for it, and can run in a worktree that has been removed.
    get workingFolder(): string {
      return project ?? process.cwd();
    },
    saved: { folder: savedFolderOf(options), peek: memoize(peekSaved) },
    records: { folder: recordsFolderOf(options), peek: memoize(peekRecord) },
  });
}
