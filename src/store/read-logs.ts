import type { Stats } from "node:fs";
import { reasonOf } from "../base/errors.js";
import { withRegularFile } from "../base/files.js";
import { warning } from "../base/warning.js";
import type { LogFile } from "../logs/find/log-file.js";
import type { FileFacts } from "../logs/parse/facts.js";
import { initialState } from "../logs/parse/facts.js";
import { readGzipped, readOn, START } from "../logs/parse/read-file.js";
import { readMeta, readWorkflow } from "../logs/parse/side-files.js";
import type { Reading } from "../logs/session/identify.js";
import { partsOf } from "../logs/session/identify.js";
import type { SessionPart } from "../logs/session/transcript.js";

/** Reads a transcript on from where an earlier run left it. */
export interface Resumer {
  read(path: string, descriptor: number, stats: Stats): FileFacts;
  keep(): void;
}

/** Claude Code's own files under one session's name. What could be read is kept, and the rest becomes a warning. */
export async function readLogs(files: readonly LogFile[], cursors?: Resumer): Promise<SessionPart[]> {
  const readings: Reading[] = [];
  for (const file of files) readings.push(await readLog(file, cursors));
  cursors?.keep();
  return partsOf(readings);
}

async function readLog(file: LogFile, cursors: Resumer | undefined): Promise<Reading> {
  const state = initialState();
  const reading: Reading = { file, facts: state.facts, meta: undefined, workflow: undefined, warnings: [] };
  try {
    if (file.kind === "transcript" && file.path.endsWith(".gz")) {
      // Refuses a pipe, which the stream would wait for.
      withRegularFile(file.path, () => {});
      await readGzipped(file.path, state);
    } else if (file.kind === "transcript") {
      withRegularFile(file.path, (descriptor, stats) => {
        if (cursors) reading.facts = cursors.read(file.path, descriptor, stats);
        else readOn(descriptor, stats, state, START);
      });
    }
  } catch (error) {
    reading.warnings.push(warning("unreadable-file", file.path, reasonOf(error)));
  }
  try {
    if (file.kind === "workflow") reading.workflow = readWorkflow(file.path);
    else if (file.metaPath) reading.meta = readMeta(file.metaPath);
  } catch (error) {
    reading.warnings.push(warning("unreadable-meta", file.metaPath ?? file.path, reasonOf(error)));
  }
  return reading;
}
