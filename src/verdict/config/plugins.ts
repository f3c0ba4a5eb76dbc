import { basename, dirname, join, resolve } from "node:path";
import * as z from "zod/mini";
import { reasonOf } from "../../base/errors.js";
import { isFolder } from "../../base/files.js";
import { isPresent, memoize } from "../../base/lists.js";
import { lenient, text } from "../../base/schemas.js";
import type { SettingsFile } from "../../model/evidence-schema.js";
import type { Warning } from "../../model/verdict-schema.js";
import { warning } from "../../model/warning.js";
import { foldCase } from "../../reader/find/projects.js";
import type { AgentsFolder } from "./definitions.js";
import { readJsonFile, readMaybeBroken } from "./json-file.js";

const install = z.object({ installPath: text, projectPath: text });
type Install = z.infer<typeof install>;
const installedSchema = lenient(
  z.object({ plugins: lenient(z.record(z.string(), lenient(z.union([z.array(install), install])))) }),
);

const manifest = z.object({ name: text, agents: lenient(z.union([z.array(z.string()), z.string()])) });
const manifestSchema = lenient(manifest);
const knownSchema = lenient(
  z.record(z.string(), lenient(z.object({ installLocation: text, source: lenient(z.object({ source: text })) }))),
);
const marketplaceSchema = lenient(z.object({ plugins: lenient(z.array(z.extend(manifest, { source: text }))) }));

interface Marketplace {
  /** Of one that is a folder on this machine. */
  folder?: string;
  plugins: { name?: string; source?: string; agents?: string | string[] }[];
}

interface Plugin {
  root: string;
  key: string;
  agents?: string | string[];
  installedAt?: number;
}

/** The `agents` folders of the plugins that are installed for these project folders and not switched off. */
export function pluginFolders(
  configFolder: string,
  projectFolders: readonly string[],
  settings: readonly SettingsFile[],
  warnings: Warning[],
): AgentsFolder[] {
  const path = join(configFolder, "plugins", "installed_plugins.json");
  try {
    const list = readJsonFile(path);
    const plugins = Object.entries(installedSchema.parse(list?.value)?.plugins ?? {});
    const marketplaces = memoize((name: string) => readMarketplace(name, dirname(path)));
    return plugins.flatMap(([key, installs]): AgentsFolder[] => {
      const installPath = installPathOf(installs, projectFolders);
      if (!installPath || isSwitchedOff(key, settings)) return [];
      const { root = installPath, agents } = listingOf(key, marketplaces);
      return sourcesIn({ root, key, agents, installedAt: list?.modifiedAt }, warnings);
    });
  } catch (error) {
    warnings.push(warning("unreadable-config", path, reasonOf(error)));
    return [];
  }
}

function isSwitchedOff(key: string, settings: readonly SettingsFile[]): boolean {
  const states = settings.map((file) => (file.state === "loaded" ? file.enabledPlugins?.[key] : undefined));
  return states.find(isPresent) === false;
}

function installPathOf(
  installs: Install | Install[] | undefined,
  projectFolders: readonly string[],
): string | undefined {
  const all = [installs ?? []].flat();
  const own = all.find(({ projectPath = "" }) =>
    projectFolders.some((folder) => foldCase(folder) === foldCase(projectPath)),
  );
  return (own ?? all.find(({ projectPath }) => !projectPath))?.installPath;
}

export type PluginState = "installed" | "disabled" | "missing";

/** By its name, from whichever marketplace. */
export function stateOfPlugin(
  name: string,
  configFolder: string,
  projectFolders: readonly string[],
  settings: readonly SettingsFile[],
): PluginState {
  const list = readMaybeBroken(join(configFolder, "plugins", "installed_plugins.json"));
  const keys = Object.entries(installedSchema.parse(list?.value)?.plugins ?? {})
    .filter(([key, installs]) => key.startsWith(`${name}@`) && installPathOf(installs, projectFolders))
    .map(([key]) => key);
  if (keys.length === 0) return "missing";
  return keys.every((key) => isSwitchedOff(key, settings)) ? "disabled" : "installed";
}

export interface HookBlock {
  key: "disableAllHooks" | "allowManagedHooksOnly";
  file: string;
}

/** The setting that keeps a plugin's hooks from running. Where managed settings enable it, only they can disable its hooks. */
export function hookBlockOf(name: string, settings: readonly SettingsFile[]): HookBlock | undefined {
  const loaded = settings.filter(({ state }) => state === "loaded");
  const managed = loaded.filter(({ scope }) => scope === "managed");
  const blockIn = (files: SettingsFile[], key: HookBlock["key"]): HookBlock | undefined => {
    const strongest = files.find((file) => file[key] !== undefined);
    return strongest?.[key] ? { key, file: strongest.place.file } : undefined;
  };
  const isManaged = managed
    .flatMap(({ enabledPlugins = {} }) => Object.keys(enabledPlugins))
    .some((key) => key.startsWith(`${name}@`) && !isSwitchedOff(key, managed));
  if (isManaged) return blockIn(managed, "disableAllHooks");
  return blockIn(managed, "allowManagedHooksOnly") ?? blockIn(loaded, "disableAllHooks");
}

/** It only adds to what the installed copy says, so one that cannot be read is done without. */
function readMarketplace(name: string, pluginsFolder: string): Marketplace {
  try {
    const known = knownSchema.parse(readJsonFile(join(pluginsFolder, "known_marketplaces.json"))?.value);
    const { installLocation: folder, source } = known?.[name] ?? {};
    const file = folder ? readJsonFile(join(folder, ".claude-plugin", "marketplace.json")) : null;
    const plugins = marketplaceSchema.parse(file?.value)?.plugins ?? [];
    return { folder: source?.source === "directory" ? folder : undefined, plugins };
  } catch {
    return { plugins: [] };
  }
}

/** A marketplace can list a plugin's agents, and one that is a folder is loaded in place, not from the installed copy. */
function listingOf(key: string, marketplaceNamed: (name: string) => Marketplace): Partial<Plugin> {
  const [name, marketplace = ""] = key.split("@");
  const { folder, plugins } = marketplaceNamed(marketplace);
  const { source, agents } = plugins.find((plugin) => plugin.name === name) ?? {};
  const root = folder && source && resolve(folder, source);
  return { root: root && isFolder(root) ? root : undefined, agents };
}

/** The manifest names the plugin, and can list files or folders in place of `agents`. */
function sourcesIn({ root, key, installedAt, ...listing }: Plugin, warnings: Warning[]): AgentsFolder[] {
  const path = join(root, ".claude-plugin", "plugin.json");
  try {
    const { name, agents = listing.agents ?? "agents" } = manifestSchema.parse(readJsonFile(path)?.value) ?? {};
    const common = { scope: "plugin", plugin: name || key.split("@")[0], installedAt } as const;
    return [agents].flat().map((entry) => {
      const listed = resolve(root, entry);
      return listed.endsWith(".md")
        ? { ...common, folder: dirname(listed), onlyFile: basename(listed) }
        : { ...common, folder: listed };
    });
  } catch (error) {
    warnings.push(warning("unreadable-config", path, reasonOf(error)));
    return [];
  }
}
