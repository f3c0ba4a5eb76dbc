import { basename } from "node:path";
import { uuidAtStartOf } from "../../base/ids.js";
import { distinct, flatMap, groupBy, isPresent, lazily } from "../../base/lists.js";
import type { Warning } from "../../base/warning-schema.js";
import type { LogFile } from "../find/log-file.js";
import { projectsFolderOf, stemOf } from "../find/log-file.js";
import type { FileFacts } from "../parse/facts.js";
import type { Outline } from "../parse/outline.js";
import type { Meta, WorkflowRun } from "../parse/side-files.js";
import type { SessionPart, Transcript } from "./transcript.js";

/** The outcome of reading one file. Its facts are unpacked only when their turn comes. */
export interface Reading {
  file: LogFile;
  outline: Outline;
  facts(): FileFacts;
  meta?: Meta;
  workflow?: WorkflowRun;
  warnings: Warning[];
}

export type OutlinedTranscript = Pick<Transcript, "path" | "agentId" | "meta"> & { outline: Outline };

/** A part of a session, before its facts are unpacked. */
export interface OutlinedPart {
  id: string;
  folder: string;
  transcripts: OutlinedTranscript[];
  load(): SessionPart[];
}

/** A name stands if the lines bear it out, or are silent. Else the last that they give does. */
function idFrom(name: string | undefined, onLines: readonly string[]): string | undefined {
  return name !== undefined && onLines.includes(name) ? name : (onLines.at(-1) ?? name);
}

function agentIdOf({ file, outline }: Reading): string {
  const isMain = file.agentName === undefined && outline.sessionIds.includes(file.sessionName ?? "");
  return isMain ? "main" : (idFrom(file.agentName, outline.agentIds) ?? "main");
}

function sessionIdOf({ file, outline }: Reading): string {
  return idFrom(file.sessionName, outline.sessionIds) ?? stemOf(basename(file.path));
}

/** JSON Lines of some other program, which a walk through any folder can meet. */
function isForeign({ file, outline, warnings }: Reading): boolean {
  return (
    outline.isBlank &&
    warnings.length === 0 &&
    !(file.agentName ?? uuidAtStartOf(file.sessionName ?? "") ?? projectsFolderOf(file.folder))
  );
}

/** Sorts the files that share a name into sessions, by what their lines say. */
export function partsOf(readings: readonly Reading[]): OutlinedPart[] {
  const logs = readings.filter((reading) => reading.file.kind === "transcript" && !isForeign(reading));
  const main = logs.find((reading) => agentIdOf(reading) === "main");
  const launched = lazily(() => {
    const calls = flatMap(main?.facts().requests ?? [], (request) => request.calls ?? []);
    return new Set(distinct(flatMap(calls, (call) => [call.id, call.agentId])));
  });
  // A branch takes along copies of its origin's agents, and a renamed folder's agents may name no session.
  const homeOf = (reading: Reading): string => {
    const own = sessionIdOf(reading);
    if (!main || own === sessionIdOf(main) || agentIdOf(reading) === "main") return own;
    const isLaunched = launched().has(agentIdOf(reading)) || launched().has(reading.meta?.toolUseId ?? "");
    return isLaunched || reading.outline.sessionIds.length === 0 ? sessionIdOf(main) : own;
  };
  const others = readings.filter(({ file }) => file.kind === "workflow");
  const workflows = others.map((reading) => reading.workflow).filter(isPresent);
  logs[0]?.warnings.push(...flatMap(others, (reading) => reading.warnings));

  return Array.from(groupBy(logs, homeOf), ([id, own]) => {
    const { folder } = own[0].file;
    const transcriptOf = (reading: Reading): Transcript => {
      const { file, meta, warnings } = reading;
      return {
        path: file.path,
        sessionId: id,
        agentId: agentIdOf(reading),
        workflowRunId: file.workflowRunId,
        meta,
        facts: reading.facts(),
        warnings,
      };
    };
    return {
      id,
      folder,
      transcripts: own.map((reading) => ({
        path: reading.file.path,
        agentId: agentIdOf(reading),
        meta: reading.meta,
        outline: reading.outline,
      })),
      load: () => [{ id, folder, transcripts: own.map(transcriptOf), workflows }],
    };
  });
}
