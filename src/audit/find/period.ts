import { statOf } from "../../base/files.js";
import { distinct, groupBy, memoize } from "../../base/lists.js";
import { type LogFile, projectsFolderOf } from "../../reader/find/log-file.js";
import type { LogIndex } from "../../reader/find/log-index.js";
import { lastTimeIn } from "../../reader/find/projects.js";
import { indexOf, type LoadOptions } from "../options.js";
import { type Source, sourcesOf } from "../sources.js";
import type { Found } from "./targets.js";

/** How far a true date can lie from the last line's time. Lines are not always written in order. */
const TRUE_DATE_MS = { before: 5000, after: 10 * 60_000 };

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

/** By both its date and its last line. A date that a copy or an archive has set counts only if that line bears it out. */
function endedBefore(since: number, file: LogFile, { search }: LogIndex): boolean {
  if (file.kind === "workflow") return true;
  const stats = file.kind === "stream" ? null : statOf(file.path);
  if (!stats || stats.mtimeMs >= since) return false;
  const endedAt = lastTimeIn(file, search);
  // An empty log, or a record of readings alone, holds no request.
  if (endedAt === undefined) return file.kind === "record" || stats.size === 0;
  const isBorneOut = stats.mtimeMs > endedAt - TRUE_DATE_MS.before && stats.mtimeMs < endedAt + TRUE_DATE_MS.after;
  return endedAt < since && (stats.ctimeMs < since || isBorneOut);
}
