import { logFolderNameOf, WINDOWS_PATH } from "../../base/ids.js";
import { ownFoldersOn, type Paths } from "../../base/own-folders.js";
import type { SettingsFile } from "../../model/evidence-schema.js";
import { SettingsView } from "../../verdict/settings-view.js";
import type { Host } from "./engine.js";

const ONLY_ON_MACOS = "/System/Library/CoreServices";

/** Claude Code takes a forward slash on every platform. */
export const paths: Paths = {
  join: (...parts) => parts.map((part) => part.replace(/[\\/]+$/, "")).join("/"),
  isAbsolute: (path) => path.startsWith("/") || WINDOWS_PATH.test(path),
};

export function parentOf(path: string): string {
  return path.replace(/[\\/]*[^\\/]*$/, "");
}

export async function pathsIn({ fs }: Host, folder: string): Promise<string[]> {
  return (await fs.exists(folder)) ? (await fs.list(folder)).map(({ name }) => paths.join(folder, name)) : [];
}

/** Runs each write once the one before it has ended, however that went. */
export function newWriteQueue(): (write: () => Promise<void> | undefined) => Promise<void> {
  let last: Promise<void> = Promise.resolve();
  return (write) => {
    last = last.then(write, write);
    return last;
  };
}

/** Where a session runs. */
export interface SessionFolders {
  build: string;
  homeFolder: string;
  workingFolder: string;
  configFolder: string;
  logFolder: string;
  dataFolder: string;
}

export async function foldersOf(host: Host): Promise<SessionFolders> {
  const [variables, workingFolder, { version }, isMac] = await Promise.all([
    host.variables(),
    host.session.root(),
    host.session.version(),
    host.fs.exists(ONLY_ON_MACOS),
  ]);
  const platform = WINDOWS_PATH.test(workingFolder) ? "win32" : isMac ? "darwin" : "linux";
  const homeFolder = (platform === "win32" ? variables.USERPROFILE : variables.HOME) ?? "";
  const dataFolder =
    homeFolder || variables.XDG_DATA_HOME ? ownFoldersOn({ platform, variables, homeFolder }, paths).data : "";
  const configFolder = variables.CLAUDE_CONFIG_DIR || paths.join(homeFolder, ".claude");
  const logFolder = paths.join(configFolder, "projects", logFolderNameOf(workingFolder));
  const own = platform === "win32" ? logFolder.replaceAll("/", "\\") : logFolder;
  return { build: version, homeFolder, workingFolder, configFolder, logFolder: own, dataFolder };
}

/** The settings and variables in force. Claude Code has merged the files, so they stand as one with no place. */
export async function settingsOf(host: Host): Promise<SettingsView> {
  const [settings, variables] = await Promise.all([host.settings.read(), host.variables()]);
  const listOf = (value: string[] | undefined): SettingsFile["availableModels"] => value && { value, place: null };
  const merged: SettingsFile = {
    scope: "user",
    place: { file: "", line: null, modifiedAt: 0 },
    state: "loaded",
    env: {},
    availableModels: listOf(settings.availableModels),
    deniedModels: listOf(settings.deniedModels),
    modelOverrides: settings.modelOverrides,
  };
  const shell = Object.entries(variables).flatMap(([name, value]) => (value ? [[name, value] as const] : []));
  return new SettingsView([merged], Object.fromEntries(shell), true);
}
