import { basename } from "node:path";
import { flatMap, groupBy, isPresent } from "../../base/lists.js";
import { warning } from "../../base/warning.js";
import type { Warning } from "../../base/warning-schema.js";
import type { Request } from "../../model/request.js";
import type { SavedOrigin } from "../../model/session.js";
import type { LogFile } from "../find/log-file.js";
import { projectsFolderOf, stemOf, uuidAtStartOf } from "../find/log-file.js";
import type { FileFacts } from "../parse/facts.js";
import type { Meta, WorkflowRun } from "../parse/side-files.js";

/** A file's facts, with whose they are and what lies beside them. */
export interface Transcript {
  path: string;
  /** The session that it was written under. An agent can outlive that. */
  sessionId: string;
  agentId: string;
  workflowRunId?: string;
  meta?: Meta;
  facts: FileFacts;
  /** What went wrong in opening it or its meta file. */
  warnings: Warning[];
  /** It comes from a saved session, and not from the file at `path`. */
  isSaved?: boolean;
}

/** What one place holds of a session. */
export interface SessionPart {
  id: string;
  folder: string;
  transcripts: Transcript[];
  workflows: WorkflowRun[];
  saved?: SavedOrigin;
}

/** The outcome of reading one file. */
export interface Reading {
  file: LogFile;
  facts: FileFacts;
  meta?: Meta;
  workflow?: WorkflowRun;
  warnings: Warning[];
}

/** A name stands if the lines bear it out, or are silent. Else the last that they give does. */
function idFrom(name: string | undefined, onLines: readonly string[]): string | undefined {
  return name !== undefined && onLines.includes(name) ? name : (onLines.at(-1) ?? name);
}

function agentIdOf({ file, facts }: Reading): string {
  const isMain = file.agentName === undefined && facts.sessionIds.includes(file.sessionName ?? "");
  return isMain ? "main" : (idFrom(file.agentName, facts.agentIds) ?? "main");
}

/** JSON Lines of some other program, which a walk through any folder can meet. */
function isForeign({ file, facts, warnings }: Reading): boolean {
  const isInPlace = file.agentName ?? uuidAtStartOf(file.sessionName ?? "") ?? projectsFolderOf(file.folder);
  return !isInPlace && facts.sessionIds.length + facts.requests.length + warnings.length === 0 && !facts.faults;
}

function launches({ facts }: Reading, agent: Reading): boolean {
  const id = agentIdOf(agent);
  return facts.requests.some(({ calls }) =>
    calls?.some((call) => call.agentId === id || call.id === agent.meta?.toolUseId),
  );
}

/** Sorts the files that share a name into sessions, by what their lines say. */
export function partsOf(readings: readonly Reading[]): SessionPart[] {
  const logs = readings.filter((reading) => reading.file.kind === "transcript" && !isForeign(reading));
  const byLines = ({ file, facts }: Reading): string =>
    idFrom(file.sessionName, facts.sessionIds) ?? stemOf(basename(file.path));
  const main = logs.find((reading) => agentIdOf(reading) === "main");
  const transcripts = logs.map((reading): Transcript => {
    const { file, facts, meta, warnings } = reading;
    const agentId = agentIdOf(reading);
    // A branch takes along copies of its origin's agents, and a renamed folder's agents may name no session.
    const followsMain =
      main &&
      agentId !== "main" &&
      byLines(main) !== byLines(reading) &&
      (facts.sessionIds.length === 0 || launches(main, reading));
    const sessionId = byLines(followsMain ? main : reading);
    return { path: file.path, sessionId, agentId, workflowRunId: file.workflowRunId, meta, facts, warnings };
  });
  const workflows = readings.map((reading) => reading.workflow).filter(isPresent);
  const folder = readings[0]?.file.folder ?? "";
  transcripts[0]?.warnings.push(
    ...flatMap(readings, ({ file, warnings }) => (file.kind === "workflow" ? warnings : [])),
  );
  return [...groupBy(transcripts, (each) => each.sessionId)].map(([id, own]) => ({
    id,
    folder,
    transcripts: own,
    workflows,
  }));
}

export function warningsOf({ path, facts, warnings }: Transcript): Warning[] {
  if (!facts.faults) return warnings;
  return [...facts.faults.map(({ kind, count, build }) => warning(kind, path, build, count)), ...warnings];
}

/** The session that a copy says made a request. */
export function originOf({ madeIn }: Request, { sessionId }: Transcript): string | undefined {
  return madeIn === sessionId ? undefined : madeIn;
}

export function lastTimeOf({ facts }: Transcript): number {
  return facts.requests.at(-1)?.time ?? facts.startedAt ?? 0;
}
