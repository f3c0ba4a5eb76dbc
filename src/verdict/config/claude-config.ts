import { dirname, isAbsolute, join } from "node:path";
import { type Environment, managedFolderOf } from "../../base/environment.js";
import { reasonOf } from "../../base/errors.js";
import { entriesOf, foldersUpwards, isFolder, realPathOf, statOf } from "../../base/files.js";
import { isRepository, mainCheckoutOf } from "../../base/git.js";
import { distinct, entryOf, isPresent, memoize } from "../../base/lists.js";
import { buildHas } from "../../model/builds.js";
import type {
  ConfigLevel,
  Definition,
  Evidence,
  SettingsFile,
  SkillFile,
  SkippedFile,
} from "../../model/evidence-schema.js";
import type { Warning } from "../../model/verdict-schema.js";
import { warning } from "../../model/warning.js";
import { projectsFolderOf } from "../../reader/find/log-file.js";
import type { AgentsFolder } from "./definitions.js";
import { isDefinition } from "./lookup.js";
import { pluginFolders } from "./plugins.js";
import { readSettings, variablesOfInterest } from "./settings.js";

/** Where a session ran. What Claude Code loads there depends on its build. */
export interface SessionPlace {
  workingFolder?: string;
  addedFolders?: readonly string[];
  configFolder?: string;
  version?: string;
  /** The skills whose files are wanted, by name. */
  skills?: readonly string[];
}

/** What Claude Code would load in one working folder. */
export interface ClaudeConfig extends Omit<Evidence, "trust"> {
  workingFolder?: string;
  /** The working folder exists on this machine. */
  isHere: boolean;
  configFolder?: string;
  /** The config folder is this user's own. */
  isOwn: boolean;
  warnings: Warning[];
}

export type ConfigLoader = (where: SessionPlace) => ClaudeConfig;
export type DefinitionReader = (source: AgentsFolder) => (Definition | SkippedFile)[];

/** The config folder that a project's log folder belongs to. Logs that lie anywhere else are someone else's. */
export function configFolderOf(logFolder: string): string | undefined {
  const projects = projectsFolderOf(logFolder);
  return projects ? dirname(projects) : undefined;
}

/** For a caller that loads no YAML. Any file may then be any type's definition, so nothing that rests on one is judged. */
export const leaveUnread: DefinitionReader = ({ folder, scope }) =>
  statOf(folder)
    ? [
        {
          reason: "unreadable",
          detail: null,
          scope,
          folder,
          place: { file: folder, line: null, modifiedAt: 0 },
          names: [],
        },
      ]
    : [];

const REMOTE_SETTINGS = "remote-settings.json";
const LOADING_RULES = [
  "worktreeSharesAgents",
  "worktreeSharesPlugins",
  "localSettingsAtRoot",
  "managedEnvMerges",
  "stricterSettings",
] as const;

/** Reads each working folder's config, and each folder of definitions, once. */
export function configLoader(environment: Environment, readDefinitions: DefinitionReader): ConfigLoader {
  const definitionsIn = memoize((source: string) => readDefinitions(JSON.parse(source)));
  const known = new Map<string, ClaudeConfig>();
  return ({ workingFolder, addedFolders = [], configFolder, version, skills = [] }) => {
    const era = LOADING_RULES.filter((each) => buildHas(version, each));
    const key = `${era.length}\n${workingFolder}\n${configFolder}\n${addedFolders}\n${skills}`;
    // A folder from a Windows log is a relative path here, and must not be looked for under the current one.
    const where = {
      workingFolder: workingFolder && isAbsolute(workingFolder) ? workingFolder : undefined,
      addedFolders: addedFolders.filter(isAbsolute),
      configFolder,
      version,
      skills,
    };
    return entryOf(known, key, () => loadConfig(where, environment, (source) => definitionsIn(JSON.stringify(source))));
  };
}

function loadConfig(where: SessionPlace, environment: Environment, definitionsIn: DefinitionReader): ClaudeConfig {
  const { workingFolder, configFolder, version } = where;
  const isOwn = configFolder !== undefined && realPathOf(configFolder) === realPathOf(environment.ownConfigFolder);
  const managed = managedFolderOf(environment, isOwn);
  const project = projectOf(where, environment.homeFolder, isOwn);
  const warnings: Warning[] = [];
  const files = lastOfEach(settingsPathsOf(where, project, managed, warnings), ([path]) => path)
    .map(([path, scope]) => readSettings(path, scope, version, warnings))
    .filter(isPresent);
  const settings = withFirstManagedSource(files, version);

  const { folders, root = "", mainCheckout } = project;
  const borrowsAgents = buildHas(version, "worktreeSharesAgents") && !isFolder(join(root, ".claude", "agents"));
  const withMain = (does: boolean): string[] => distinct([...folders, does ? mainCheckout : undefined]);
  const sources: AgentsFolder[] = [
    ...(managed ? [{ folder: join(managed, ".claude", "agents"), scope: "managed" as const }] : []),
    ...[...withMain(borrowsAgents), ...(where.addedFolders ?? [])].map((folder) => ({
      folder: join(folder, ".claude", "agents"),
      scope: "project" as const,
    })),
    ...(configFolder ? [{ folder: join(configFolder, "agents"), scope: "user" as const }] : []),
    ...(configFolder
      ? pluginFolders(configFolder, withMain(buildHas(version, "worktreeSharesPlugins")), settings, warnings)
      : []),
  ];
  const agentFiles = lastOfEach(sources, ({ folder, onlyFile = "" }) => join(folder, onlyFile)).flatMap(definitionsIn);
  for (const file of agentFiles) {
    if (isDefinition(file) || file.isNotes || (file.reason !== "unreadable" && file.reason !== "broken-yaml")) continue;
    const detail = file.reason === "broken-yaml" ? `its YAML is broken: ${file.detail}` : file.detail;
    warnings.push(warning("unreadable-config", file.place.file, detail));
  }
  const shell = isOwn ? variablesOfInterest(environment.variables) : {};
  const isHere = workingFolder !== undefined && isFolder(workingFolder);
  const claudeFolders = distinct([...folders.map((folder) => join(folder, ".claude")), configFolder]);
  const skills = where.skills?.length
    ? where.skills.flatMap((name) => skillFileOf(name, claudeFolders, definitionsIn))
    : undefined;
  return { workingFolder, isHere, configFolder, isOwn, agentFiles, settings, skills, shell, warnings };
}

/** Beside an organisation's remote settings, the managed files keep only their variables and their cap on effort. */
function withFirstManagedSource(files: SettingsFile[], version: string | undefined): SettingsFile[] {
  const [first] = files;
  if (first?.state !== "loaded" || !first.standsAlone || !first.place.file.endsWith(REMOTE_SETTINGS)) return files;
  return files.map((file) => {
    const { scope, place, state, env, maxEffortLevel } = file;
    if (file === first || scope !== "managed") return file;
    return { scope, place, state, env: buildHas(version, "managedEnvMerges") ? env : {}, maxEffortLevel };
  });
}

/** None for a plugin's skill, or where two files of that name disagree. */
function skillFileOf(skill: string, claudeFolders: readonly string[], definitionsIn: DefinitionReader): SkillFile[] {
  if (!/^[\w-]+$/.test(skill)) return [];
  const sources = claudeFolders.flatMap((folder) => [
    { folder: join(folder, "skills", skill), onlyFile: "SKILL.md" },
    { folder: join(folder, "commands"), onlyFile: `${skill}.md` },
  ]);
  // Like a plugin's agent, a skill loads with no name or description.
  const files = sources.flatMap((source) => definitionsIn({ ...source, scope: "project", plugin: skill }));
  const [first] = files.filter(isDefinition);
  if (!first || !files.every((file) => isDefinition(file) && file.model?.value === first.model?.value)) return [];
  return [{ skill, model: first.model?.value, place: first.model?.place ?? first.place }];
}

/** A file that is reached in two ways, as when a session ran in the home folder, counts in its weaker place. */
function lastOfEach<Item>(items: readonly Item[], keyOf: (item: Item) => string): Item[] {
  const last = new Map(items.map((item) => [keyOf(item), item]));
  return items.filter((item) => last.get(keyOf(item)) === item);
}

interface Project {
  /** From the working folder up to the repository's root. */
  folders: string[];
  root?: string;
  /** When the root is a linked worktree. */
  mainCheckout?: string;
}

function projectOf({ workingFolder }: SessionPlace, homeFolder: string, isOwn: boolean): Project {
  // The home folder's `.claude` is the user's, and a project's only for a session that ran there.
  if (isOwn && workingFolder === homeFolder) return { folders: [homeFolder], root: homeFolder };
  const upwards = workingFolder ? foldersUpwards(workingFolder) : [];
  const home = upwards.indexOf(homeFolder);
  const reach = home < 0 ? upwards : upwards.slice(0, home);
  const at = reach.findIndex(isRepository);
  const root = reach[Math.max(at, 0)];
  return { folders: at < 0 ? reach : reach.slice(0, at + 1), root, mainCheckout: root && mainCheckoutOf(root) };
}

/** Strongest first. */
function settingsPathsOf(
  { configFolder, version }: SessionPlace,
  project: Project,
  managed: string | undefined,
  warnings: Warning[],
): [string, ConfigLevel][] {
  const [workingFolder] = project.folders;
  const root = (process.platform === "win32" ? undefined : project.mainCheckout) ?? project.root;
  const inClaude = (folder: string | undefined, name: string): string | undefined =>
    folder && join(folder, ".claude", name);
  const paths: [string | undefined, ConfigLevel][] = [
    [configFolder && join(configFolder, REMOTE_SETTINGS), "managed"],
    ...managedSettings(managed, warnings).map((path): [string, ConfigLevel] => [path, "managed"]),
    [buildHas(version, "localSettingsAtRoot") ? inClaude(root, "settings.local.json") : undefined, "project"],
    [inClaude(workingFolder, "settings.local.json"), "project"],
    [inClaude(workingFolder, "settings.json"), "project"],
    [configFolder && join(configFolder, "settings.json"), "user"],
  ];
  return paths.filter((entry): entry is [string, ConfigLevel] => !!entry[0]);
}

/** A later drop-in file beats an earlier one, and all beat the base file. */
function managedSettings(folder: string | undefined, warnings: Warning[]): string[] {
  if (!folder) return [];
  const dropIns = join(folder, "managed-settings.d");
  const entries = entriesOf(dropIns, (path, error) =>
    warnings.push(warning("unreadable-config", path, reasonOf(error))),
  );
  const names = entries.map(({ name }) => name).filter((name) => /^[^.].*\.json$/.test(name));
  return [...names.reverse().map((name) => join(dropIns, name)), join(folder, "managed-settings.json")];
}
