import { realpathSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { reasonOf } from "../base/errors.js";
import { foldersUpwards, statOf } from "../base/files.js";
import { findUnder } from "../base/glob.js";
import { isPresent, memoize } from "../base/lists.js";
import { warning } from "../base/warning.js";
import type { Warning } from "../base/warning-schema.js";
import { projectsFolderOf } from "../logs/folders.js";
import { type AgentsFolder, isDefinition, readAgentsFolder } from "./definitions.js";
import { type Environment, managedFolderOf } from "./environment.js";
import { pluginFolders } from "./plugins.js";
import { readSettings } from "./settings.js";
import type { ClaudeConfig, Scope } from "./types.js";

export type ConfigLoader = (workingFolder: string | undefined, configFolder: string | undefined) => ClaudeConfig;

/** The config folder that a project's log folder belongs to. Logs that lie anywhere else are someone else's. */
export function configFolderOf(logFolder: string): string | undefined {
  const projects = projectsFolderOf(logFolder);
  return projects ? dirname(projects) : undefined;
}

/** Reads each working folder's config, and each folder of definitions, once. */
export function configLoader(environment: Environment): ConfigLoader {
  const definitionsIn = memoize((source: string) => readAgentsFolder(JSON.parse(source)));
  const load = memoize((configFolder: string | undefined) =>
    memoize((workingFolder: string | undefined) =>
      loadConfig(workingFolder, configFolder, environment, (source) => definitionsIn(JSON.stringify(source))),
    ),
  );
  // A folder from a Windows log is a relative path here, and must not be looked for under the current one.
  return (working, config) => load(config)(working && isAbsolute(working) ? working : undefined);
}

function loadConfig(
  workingFolder: string | undefined,
  configFolder: string | undefined,
  environment: Environment,
  definitionsIn: typeof readAgentsFolder,
): ClaudeConfig {
  const logsAreOwn = configFolder !== undefined && realPath(configFolder) === realPath(environment.ownConfigFolder);
  const managed = managedFolderOf(environment, logsAreOwn);
  // A session that ran in the home folder does take its `.claude` for the project's.
  const ranAtHome = logsAreOwn && workingFolder === environment.homeFolder;
  const { folders, root } = ranAtHome
    ? { folders: [workingFolder], root: workingFolder }
    : projectFoldersOf(workingFolder, environment.homeFolder);
  const warnings: Warning[] = [];

  const settingsPaths: [string | undefined, Scope][] = [
    ...managedSettings(managed, warnings).map((path): [string, Scope] => [path, "managed"]),
    [root && join(root, ".claude", "settings.local.json"), "project"],
    [folders[0] && join(folders[0], ".claude", "settings.json"), "project"],
    [configFolder && join(configFolder, "settings.json"), "user"],
  ];
  const settings = settingsPaths
    .filter(([path], index) => settingsPaths.findLastIndex(([other]) => other === path) === index)
    .map(([path, scope]) => (path ? readSettings(path, scope, warnings) : null))
    .filter(isPresent);

  const sources: AgentsFolder[] = [
    ...(managed ? [{ folder: join(managed, ".claude", "agents"), scope: "managed" as const }] : []),
    ...folders.map((folder) => ({ folder: join(folder, ".claude", "agents"), scope: "project" as const })),
    ...(configFolder ? [{ folder: join(configFolder, "agents"), scope: "user" as const }] : []),
    ...(configFolder ? pluginFolders(configFolder, folders, settings, warnings) : []),
  ];
  const agentFiles = sources
    .filter(({ folder }, index) => sources.findLastIndex((other) => other.folder === folder) === index)
    .flatMap((source) => definitionsIn(source));
  for (const file of agentFiles) {
    if (isDefinition(file) || (file.reason !== "unreadable" && file.reason !== "broken-yaml")) continue;
    const detail = file.reason === "broken-yaml" ? `its YAML is broken: ${file.detail}` : file.detail;
    warnings.push(warning("unreadable-config", file.place.file, detail));
  }
  return {
    workingFolder,
    configFolder,
    agentFiles,
    settings,
    shell: logsAreOwn ? environment.variables : {},
    warnings,
  };
}

/** From the working folder up to the repository's root. The home folder's `.claude` is the user's, not a project's. */
function projectFoldersOf(workingFolder: string | undefined, homeFolder: string): { folders: string[]; root?: string } {
  const upwards = workingFolder ? foldersUpwards(workingFolder) : [];
  const home = upwards.indexOf(homeFolder);
  const reach = home < 0 ? upwards : upwards.slice(0, home);
  const root = reach.findIndex((folder) => statOf(join(folder, ".git")));
  return { folders: root < 0 ? reach : reach.slice(0, root + 1), root: reach[Math.max(root, 0)] };
}

/** Strongest first: a later drop-in file beats an earlier one, and all beat the base file. */
function managedSettings(folder: string | undefined, warnings: Warning[]): string[] {
  if (!folder) return [];
  const onFault = (path: string, error: unknown): number =>
    warnings.push(warning("unreadable-config", path, reasonOf(error)));
  const dropIns = findUnder(folder, ["managed-settings.d/*.json"], onFault).reverse();
  return [...dropIns, "managed-settings.json"].map((name) => join(folder, name));
}

function realPath(path: string): string {
  return statOf(path) ? realpathSync(path) : path;
}
