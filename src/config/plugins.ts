import { basename, dirname, join, resolve } from "node:path";
import * as z from "zod/mini";
import { reasonOf } from "../base/errors.js";
import { lenient, text } from "../base/lenient.js";
import { isPresent } from "../base/lists.js";
import { warning } from "../base/warning.js";
import type { Warning } from "../base/warning-schema.js";
import type { AgentsFolder } from "./definitions.js";
import { readJsonFile } from "./json-file.js";
import type { SettingsFile } from "./types.js";

const install = z.object({ installPath: text, projectPath: text });
const installedSchema = lenient(
  z.object({ plugins: lenient(z.record(z.string(), lenient(z.union([z.array(install), install])))) }),
);

const manifestSchema = lenient(z.object({ name: text, agents: lenient(z.union([z.array(z.string()), z.string()])) }));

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
    return plugins.flatMap(([key, installs]): AgentsFolder[] => {
      const states = settings.map((file) => (file.state === "loaded" ? file.enabledPlugins?.[key] : undefined));
      if (states.find(isPresent) === false) return [];
      const all = [installs ?? []].flat();
      const { installPath } =
        all.find(({ projectPath }) => projectPath && projectFolders.includes(projectPath)) ??
        all.find(({ projectPath }) => !projectPath) ??
        {};
      return installPath ? sourcesIn(installPath, key, list?.modifiedAt, warnings) : [];
    });
  } catch (error) {
    warnings.push(warning("unreadable-config", path, reasonOf(error)));
    return [];
  }
}

/** The manifest names the plugin, and can list files or folders in place of `agents`. */
function sourcesIn(root: string, key: string, installedAt: number | undefined, warnings: Warning[]): AgentsFolder[] {
  const path = join(root, ".claude-plugin", "plugin.json");
  try {
    const { name, agents = "agents" } = manifestSchema.parse(readJsonFile(path)?.value) ?? {};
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
