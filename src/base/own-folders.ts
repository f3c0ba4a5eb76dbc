/** Where subcost keeps things. The cache can be deleted at any time; the data cannot be made again. */
export interface OwnFolders {
  cache: string;
  data: string;
}

export interface Machine {
  platform: string;
  variables: Readonly<Record<string, string | undefined>>;
  homeFolder: string;
}

/** The plugin's module has no Node to take these from. */
export interface Paths {
  join(...parts: string[]): string;
  isAbsolute(path: string): boolean;
}

export function ownFoldersOn({ platform, variables, homeFolder }: Machine, { join, isAbsolute }: Paths): OwnFolders {
  const local = join(variables.LOCALAPPDATA || join(homeFolder, "AppData", "Local"), "subcost");
  const usual =
    platform === "win32"
      ? { cache: join(local, "Cache"), data: join(local, "Data") }
      : platform === "darwin"
        ? {
            cache: join(homeFolder, "Library/Caches/subcost"),
            data: join(homeFolder, "Library/Application Support/subcost"),
          }
        : { cache: join(homeFolder, ".cache/subcost"), data: join(homeFolder, ".local/share/subcost") };
  const chosen = (base: string | undefined): string | undefined =>
    base && isAbsolute(base) ? join(base, "subcost") : undefined;
  return {
    cache: chosen(variables.XDG_CACHE_HOME) ?? usual.cache,
    data: chosen(variables.XDG_DATA_HOME) ?? usual.data,
  };
}

/** In the data folder. What the plugin's module recorded: a folder for each project, and in it one for each session. */
export const RECORDS_FOLDER = "records";
export const RECORD_SUFFIX = ".record.jsonl";

/** In the data folder: a folder for each team, and in it what each of its sessions has spent. */
export const TEAMS_FOLDER = "teams";
