import { join } from "node:path";
import { readSmallFile, statOf } from "../base/files.js";
import { entriesOf } from "../base/folders.js";
import { parseObject } from "../base/json.js";
import { sortBy } from "../base/lists.js";
import type { StartLine } from "../logs/record/schema.js";
import { recordLineSchema } from "../logs/record/schema.js";

/** Each process that recorded a session began a file with this ending, and with a line that says where it ran. */
const FIRST_FILE = /-0\.jsonl$/;

/** Undefined for a file that does not begin a record, or cannot be read. */
export function peekRecord(path: string): StartLine | undefined {
  try {
    const text = FIRST_FILE.test(path) ? (readSmallFile(path)?.text ?? "") : "";
    const line = recordLineSchema.safeParse(parseObject(text.split("\n", 1)[0] ?? "")).data;
    return line?.kind === "start" ? line : undefined;
  } catch {
    return undefined;
  }
}

/** The last time that the module began to record in a working folder that `accepts` takes. */
export function latestStart(recordsFolder: string, accepts: (cwd: string) => boolean): StartLine | undefined {
  const folders = entriesOf(recordsFolder).map(({ name }) => join(recordsFolder, name));
  for (const folder of sortBy(folders, (path) => [-(statOf(path)?.mtimeMs ?? 0)])) {
    const starts = entriesOf(folder).flatMap(({ name }) => peekRecord(join(folder, name)) ?? []);
    const [latest] = sortBy(
      starts.filter(({ cwd }) => accepts(cwd)),
      ({ time }) => [-time],
    );
    if (latest) return latest;
  }
  return undefined;
}
