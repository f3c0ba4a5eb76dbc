import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import type { Environment } from "../config/environment.js";

/** Where subcost keeps things. The cache can be deleted at any time; the data cannot be made again. */
export interface OwnFolders {
  cache: string;
  data: string;
}

export function ownFoldersOf({ variables, homeFolder }: Environment): OwnFolders {
  const local = join(variables.LOCALAPPDATA || join(homeFolder, "AppData", "Local"), "subcost");
  const usual =
    process.platform === "win32"
      ? { cache: join(local, "Cache"), data: join(local, "Data") }
      : process.platform === "darwin"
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

export const OWNER_ONLY = { file: 0o600, folder: 0o700 };
export const UNFINISHED_SUFFIX = ".tmp";

/** Whoever reads sees the old file or the new one, whenever this is killed. `flush` holds that over a power cut too. */
export function writeWhole(path: string, content: string | Buffer, flush = false): void {
  const unfinished = `${path}.${Math.random().toString(36).slice(2)}${UNFINISHED_SUFFIX}`;
  mkdirSync(dirname(path), { recursive: true, mode: OWNER_ONLY.folder });
  try {
    writeFileSync(unfinished, content, { mode: OWNER_ONLY.file, flag: "wx", flush });
    renameSync(unfinished, path);
  } catch (error) {
    rmSync(unfinished, { force: true });
    throw error;
  }
}
