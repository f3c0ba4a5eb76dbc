import { join } from "node:path";
import * as z from "zod/mini";
import { reasonOf } from "../base/errors.js";
import { lenient, text } from "../base/lenient.js";
import { warning } from "../base/warning.js";
import type { Warning } from "../base/warning-schema.js";
import type { AgentsFolder } from "./definitions.js";
import { readJsonFile } from "./json-file.js";
import type { SettingsFile } from "./types.js";

const install = z.object({ installPath: text, projectPath: text });
const installedSchema = lenient(
  z.object({ plugins: lenient(z.record(z.string(), lenient(z.union([z.array(install), install])))) }),
);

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
      if (settings.find((file) => file.enabledPlugins.has(key))?.enabledPlugins.get(key) === false) return [];
      const all = [installs ?? []].flat();
      const { installPath } =
        all.find(({ projectPath }) => projectPath && projectFolders.includes(projectPath)) ??
        all.find(({ projectPath }) => !projectPath) ??
        {};
      return installPath
        ? [
            {
              folder: join(installPath, "agents"),
              scope: "plugin",
              plugin: key.split("@")[0],
              installedAt: list?.modifiedAt,
            },
          ]
        : [];
    });
  } catch (error) {
    warnings.push(warning("unreadable-config", path, reasonOf(error)));
    return [];
  }
}
