import { type Dirent, readdirSync } from "node:fs";
import { sep } from "node:path";
import { isMissingFile } from "./errors.js";
import { isFolder, isWithin, realPathOf } from "./files.js";

export type OnFault = (folder: string, error: unknown) => void;

/** By name. A folder that is not there is empty; one that cannot be listed goes to `onFault` too. */
export function entriesOf(folder: string, onFault?: OnFault): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  } catch (error) {
    if (!isMissingFile(error)) onFault?.(folder, error);
    return [];
  }
}

export interface Walk {
  /** Entries with such a name are found whatever they are, so that the reader can say what is wrong with them. */
  wants(name: string, entry: Dirent): boolean;
  list(folder: string): readonly Dirent[];
}

/** The wanted paths at any depth. Links are followed, but never to a folder that is walked already. */
export function walk(root: string, { wants, list }: Walk): string[] {
  const found: string[] = [];
  const roots = [root];
  const walked: string[] = [];
  const visit = (folder: string): void => {
    for (const entry of list(folder)) {
      const path = folder + sep + entry.name;
      if (wants(entry.name, entry)) found.push(path);
      else if (entry.isDirectory()) visit(path);
      else if (entry.isSymbolicLink() && isFolder(path)) roots.push(path);
    }
  };
  for (const folder of roots) {
    const real = realPathOf(folder);
    const leadsBack = isWithin(walked[0] ?? "", real);
    if (leadsBack || walked.some((other) => isWithin(real, other))) continue;
    walked.push(real);
    visit(folder);
  }
  return found;
}
