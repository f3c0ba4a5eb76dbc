import { warning } from "../../base/warning.js";
import type { Warning } from "../../base/warning-schema.js";
import type { Request } from "../../model/request.js";
import type { SavedOrigin } from "../../model/session.js";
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
  isRedacted?: boolean;
}

/** What one place holds of a session. */
export interface SessionPart {
  id: string;
  folder: string;
  transcripts: Transcript[];
  workflows: WorkflowRun[];
  saved?: SavedOrigin;
  /** Once merged: the session that launched each agent which went on in this one's folder. */
  launchersOfGuests?: string[];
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
