import { basename } from "node:path";
import { uuidAtStartOf } from "../../base/ids.js";
import { distinct, flatMap, groupBy, isPresent, lazily } from "../../base/lists.js";
import type { Warning } from "../../model/verdict-schema.js";
import type { FileFacts, SessionPart, Transcript } from "../facts.js";
import { type LogFile, projectsFolderOf, stemOf } from "../find/log-file.js";
import type { Meta, WorkflowRun } from "../read-logs.js";

/** The outcome of reading one file. */
export interface FileContents {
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

function agentIdOf({ file, facts }: FileContents): string {
  const isMain = file.agentName === undefined && facts.sessionIds.includes(file.sessionName ?? "");
  return isMain ? "main" : (idFrom(file.agentName, facts.agentIds) ?? "main");
}

function sessionIdOf({ file, facts }: FileContents): string {
  return idFrom(file.sessionName, facts.sessionIds) ?? stemOf(basename(file.path));
}

/** JSON Lines of some other program, which a walk through any folder can meet. */
function isForeign({ file, facts, warnings }: FileContents): boolean {
  return (
    facts.sessionIds.length + facts.requests.length === 0 &&
    !facts.faults &&
    warnings.length === 0 &&
    !(file.agentName ?? uuidAtStartOf(file.sessionName ?? "") ?? projectsFolderOf(file.folder))
  );
}

/** Sorts the files that share a name into sessions, by what their lines say. */
export function partsOf(readings: readonly FileContents[]): SessionPart[] {
  const logs = readings.filter((reading) => reading.file.kind === "transcript" && !isForeign(reading));
  const main = logs.find((reading) => agentIdOf(reading) === "main");
  const launched = lazily(() => {
    const calls = flatMap(main?.facts.requests ?? [], (request) => request.calls ?? []);
    return new Set(distinct(flatMap(calls, (call) => [call.id, call.agentId])));
  });
  // A branch takes along copies of its origin's agents, and a renamed folder's agents may name no session.
  const homeOf = (reading: FileContents): string => {
    const own = sessionIdOf(reading);
    if (!main || own === sessionIdOf(main) || agentIdOf(reading) === "main") return own;
    const isLaunched = launched().has(agentIdOf(reading)) || launched().has(reading.meta?.toolUseId ?? "");
    return isLaunched || reading.facts.sessionIds.length === 0 ? sessionIdOf(main) : own;
  };
  const others = readings.filter(({ file }) => file.kind === "workflow");
  const workflows = others.map((reading) => reading.workflow).filter(isPresent);
  logs[0]?.warnings.push(...flatMap(others, (reading) => reading.warnings));

  // A workflow that outlived a change of session id can leave its run's file alone under the new one.
  const [alone] = logs.length === 0 ? others : [];
  if (alone) return [{ id: alone.file.sessionName ?? "", folder: alone.file.folder, transcripts: [], workflows }];

  return Array.from(groupBy(logs, homeOf), ([id, own]) => {
    const transcripts = own.map((reading): Transcript => {
      const { file, meta, facts, warnings } = reading;
      const { path, workflowRunId } = file;
      return { path, sessionId: id, agentId: agentIdOf(reading), workflowRunId, meta, facts, warnings };
    });
    return { id, folder: own[0].file.folder, transcripts, workflows };
  });
}
