import { statOf } from "../../base/files.js";
import { distinct, groupBy, memoize } from "../../base/lists.js";
import { HOUR_MS } from "../../base/time.js";
import type { LogFile } from "../../reader/find/log-file.js";
import { projectsFolderOf } from "../../reader/find/log-file.js";
import type { LogIndex } from "../../reader/find/log-index.js";
import { lastTimeIn } from "../../reader/find/projects.js";
import type { LoadOptions } from "../options.js";
import { indexOf } from "../options.js";
import type { Source } from "../sources.js";
import { sourcesOf } from "../sources.js";
import type { Found } from "./targets.js";

/**
 * What was found, less the sessions whose files all ended before a moment. Those that matter come back as relatives.
 * Undefined when that would spare no reading.
 */
export function withoutPast(
  found: Found,
  since: number,
  options: LoadOptions,
  isCached: (source: Source) => boolean,
): Found | undefined {
  const { files, saved } = found;
  // The search for relatives looks through one projects folder, and no further.
  const [root, another] = new Set(distinct(files.map(({ folder }) => folder)).map(projectsFolderOf));
  if (!root || another !== undefined) return undefined;

  const sessions = [
    ...groupBy(files.concat(saved?.files ?? []), ({ sessionName, path }) => sessionName ?? path).values(),
  ];
  const isPast = memoize(
    (own: LogFile[]): boolean =>
      own.some(({ kind }) => kind === "transcript") && own.every((file) => endedBefore(since, file, found.index)),
  );
  if (!sessions.some((own) => !sourcesOf(own).every(isCached) && isPast(own))) return undefined;
  const past = new Set(sessions.filter(isPast).flat());
  const recent = (all: LogFile[]): LogFile[] => all.filter((file) => !past.has(file));
  // A fresh index has walked no folder, and so finds every session's relatives.
  return {
    index: indexOf(options),
    past: new Set(files.filter((file) => past.has(file)).map(({ path }) => path)),
    files: recent(files),
    saved: saved && { ...saved, files: recent(saved.files) },
  };
}

/** Its date and its last line must agree on that: an archive can set a date back, and lines can be out of order. */
function endedBefore(since: number, file: LogFile, { search }: LogIndex): boolean {
  if (file.kind === "workflow") return true;
  const changedAt = file.kind === "stream" ? since : (statOf(file.path)?.mtimeMs ?? since);
  if (changedAt >= since) return false;
  // An empty log, or a record of readings alone, holds no request.
  const holdsNothing = (): boolean => file.kind === "record" || statOf(file.path)?.size === 0;
  const endedAt = lastTimeIn(file, search);
  return endedAt === undefined ? holdsNothing() : endedAt < since && endedAt < changedAt + HOUR_MS;
}
