import { basename, dirname, join } from "node:path";
import { reasonOf } from "../base/errors.js";
import { readSmallFile, statOf } from "../base/files.js";
import { entriesOf } from "../base/folders.js";
import { fileNameFor } from "../base/ids.js";
import { parseObject } from "../base/json.js";
import { compiledWhenHot } from "../base/lenient.js";
import { flatMap, isPresent, largest, sortBy } from "../base/lists.js";
import { RECORD_SUFFIX } from "../base/own-folders.js";
import { warning } from "../base/warning.js";
import type { Warning } from "../base/warning-schema.js";
import type { LogFile } from "../logs/find/log-file.js";
import type { RecordLine, StartLine } from "../logs/record/schema.js";
import { recordLineSchema } from "../logs/record/schema.js";
import { transcriptsOf } from "../logs/record/transcripts.js";
import type { SessionPart } from "../logs/session/transcript.js";

/** The one file of a record that the status line writes, and not the module. */
export const STATUS_FILE = `status${RECORD_SUFFIX}`;

const schema = compiledWhenHot(recordLineSchema);

function linesIn(path: string, warnings: Warning[] = []): RecordLine[] {
  try {
    const written = (readSmallFile(path)?.text ?? "").split("\n").filter((line) => line.trim());
    if (written.length === 0) throw new Error("it is empty");
    const lines = written.map((line) => schema().safeParse(parseObject(line)).data).filter(isPresent);
    if (lines.length < written.length)
      warnings.push(warning("unreadable-lines", path, null, written.length - lines.length));
    return lines;
  } catch (error) {
    warnings.push(warning("unreadable-file", path, reasonOf(error)));
    return [];
  }
}

const isStart = (line: RecordLine): line is StartLine => line.kind === "start";

/** What the plugin's module wrote into one session's folder. */
export function readRecord(files: readonly [LogFile, ...LogFile[]]): { parts: SessionPart[]; warnings: Warning[] } {
  const [{ path, folder, sessionName: id = "" }] = files;
  const warnings: Warning[] = [];
  const lines = flatMap(files, (file) => {
    const faults: Warning[] = [];
    const own = linesIn(file.path, faults);
    // The status line's file holds no spend.
    const isReadings = basename(file.path) === STATUS_FILE;
    warnings.push(...faults.map((fault) => (isReadings ? { ...fault, lowersTotal: false } : fault)));
    return own;
  });
  const transcripts = transcriptsOf(lines, id, dirname(path));
  transcripts[0]?.warnings.push(...warnings);
  return {
    parts: [{ id, folder: lines.find((line) => "logFolder" in line)?.logFolder ?? folder, transcripts, workflows: [] }],
    warnings: [],
  };
}

/** Where and when one file of a record was written. Only a process's first file says where. */
export function peekRecord(path: string): { cwd?: string; endedAt?: number } {
  const lines = linesIn(path).filter(({ kind }) => kind !== "reading");
  return { cwd: lines.find(isStart)?.cwd, endedAt: largest(lines.map(({ time }) => time)) ?? undefined };
}

/** The last time that the module began to record in a working folder that `accepts` takes. */
export function latestStart(recordsFolder: string, accepts: (cwd: string) => boolean): StartLine | undefined {
  const pathsIn = (folder: string): string[] => entriesOf(folder).map(({ name }) => join(folder, name));
  const sessions = flatMap(pathsIn(recordsFolder), pathsIn);
  for (const session of sortBy(sessions, (path) => [-(statOf(path)?.mtimeMs ?? 0)])) {
    const firstFiles = pathsIn(session).filter((path) => path.endsWith(`-0${RECORD_SUFFIX}`));
    const starts = flatMap(firstFiles, (path) => linesIn(path).filter(isStart)).filter(({ cwd }) => accepts(cwd));
    if (starts.length > 0) return sortBy(starts, ({ time }) => [time]).at(-1);
  }
  return undefined;
}

export function isRecorded(recordsFolder: string, sessionId: string): boolean {
  const filesIn = (project: string) => entriesOf(join(recordsFolder, project, fileNameFor(sessionId)));
  return entriesOf(recordsFolder).some((project) => filesIn(project.name).some(({ name }) => name !== STATUS_FILE));
}
