import { lstatSync, readdirSync, realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import glob from "fast-glob";
import { isMissingFile } from "./errors.js";

/** Deeper than logs or definitions lie. */
const DEEPEST = 6;
const STAND_IN = resolve("/folder");

/**
 * The sorted paths under a folder that fit the patterns, relative to it.
 * A subfolder that cannot be listed goes to `onFault`, and the rest is still found.
 */
export function findUnder(
  folder: string,
  patterns: string[],
  onFault?: (path: string, error: unknown) => void,
): string[] {
  // fast-glob takes a backslash in its root for a separator, so it never gets to see the real one.
  const real = (path: string): string => folder + path.slice(STAND_IN.length);
  const listed = new Set<string>();
  const fs = {
    statSync: (path: string) => statSync(real(path)),
    lstatSync: (path: string) => lstatSync(real(path)),
    readdirSync: (path: string, options: { withFileTypes: true }) => {
      try {
        const target = realpathSync.native(real(path));
        // A symlink can lead back to a folder that was listed already.
        return listed.size === listed.add(target).size ? [] : readdirSync(target, options);
      } catch (error) {
        if (!isMissingFile(error)) onFault?.(real(path), error);
        return [];
      }
    },
  } as unknown as Partial<glob.FileSystemAdapter>;
  return glob.sync(patterns, { cwd: STAND_IN, fs, onlyFiles: false, deep: DEEPEST }).sort();
}

export const literal = glob.escapePath;
