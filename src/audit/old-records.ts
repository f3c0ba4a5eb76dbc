import { rmdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { isWithin, pathsIn, statOf } from "../base/files.js";
import { fileNameFor } from "../base/ids.js";
import { distinct, flatMap } from "../base/lists.js";
import { TEAMS_FOLDER } from "../base/own-folders.js";
import { DAY_MS } from "../base/time.js";
import { LaunchLog } from "../inputs/records/launches.js";
import { removeFiles } from "../inputs/saved/write.js";
import type { AuditedSession } from "./history.js";
import { USUAL_KEPT_DAYS } from "./judge.js";

/** As long as Claude Code keeps a log, unless it is told otherwise. */
const KEPT_MS = USUAL_KEPT_DAYS * DAY_MS;

const isOld = (path: string): boolean => Date.now() - (statOf(path)?.mtimeMs ?? Date.now()) > KEPT_MS;

/** The plugin's files about a session whose log is gone, if its saved copy holds all that they do. */
export function needlessRecordsOf(
  { log, lostRuns, cluster, stored, setUpWarnings }: AuditedSession,
  dataFolder: string,
): string[] {
  const files = flatMap(cluster, ({ source }) => source.files);
  const hasLog = files.some(({ kind }) => kind === "transcript") || statOf(join(log.folder, `${log.id}.jsonl`));
  // Lines that could not be read are not saved, and neither is the launch of an agent that has no transcript.
  const hasMore =
    lostRuns.length > 0 ||
    setUpWarnings.some(({ kind }) => kind === "unreadable-records") ||
    stored.part.transcripts.some(({ facts, warnings }) => facts.recorded && warnings.length > 0);
  if (hasLog || hasMore) return [];
  const records = files.filter(({ kind, sessionName }) => kind === "record" && sessionName === fileNameFor(log.id));
  const paths = [...records.map(({ path }) => path), new LaunchLog(dataFolder, log.id).path];
  return paths.filter((path) => isWithin(path, dataFolder) && statOf(path));
}

/** Of each group of files that belong together, all go or none. A team's spend is of no use once all have stopped. */
export function removeOldRecords(groups: readonly string[][], dataFolder: string): void {
  const teams = pathsIn(join(dataFolder, TEAMS_FOLDER)).map(pathsIn);
  const old = [...groups, ...teams].filter((paths) => paths.every(isOld)).flat();
  removeFiles(old);
  for (const folder of distinct(old.map(dirname))) {
    try {
      rmdirSync(folder);
    } catch {}
  }
}
