import type { StoredFacts } from "../model/facts-schema.js";
import type { Request } from "../model/request.js";
import type { SavedOrigin, TextSizes, Turn } from "../model/session.js";
import type { Warning } from "../model/verdict-schema.js";
import { warning } from "../model/warning.js";
import type { Meta, WorkflowRun } from "./read-logs.js";

/** Something that happened once, though copies of a transcript repeat it. */
export interface LoggedEvent {
  /** The same in every copy. */
  id: number;
  /** Its line names another session as its origin. */
  isCopy?: boolean;
}

/** What one transcript says. A function of its bytes alone, and never changed once it is read. */
export interface FileFacts extends StoredFacts {
  requests: Request[];
  sizes: TextSizes;
  lastTurn?: Turn;
  /** The agents whose lines it repeats, as some builds do while an agent works. */
  echoedIds?: string[];
  /** Set when the session is joined, for a record that stands alone. */
  hasNoLog?: boolean;
}

/** What the reader must remember beside the facts, to go on with the next line. */
export interface Cursor {
  /** The calls that await their result. */
  openCallIds: string[];
  /** The lines of the latest request that have been measured, so that a repeated one adds nothing. */
  measuredLines: string[];
  /** The id of each of the latest request's `tools`. */
  toolUseIds: string[];
  last: "prompt" | "reply" | "result";
  /** The index of a request whose last line may be a proxy's opening. */
  opening?: number;
  inSkillTurn?: boolean;
  /** What an inline skill of this turn named, until a request asks for it. */
  skillModel?: string;
  afterRefusal?: boolean;
  inPlanMode?: boolean;
  /** No request has followed the latest compaction. Replies from before `keptUntil` are those that it kept. */
  compacted?: { keptUntil?: number };
}

/** Plain data: with the offset of the next line, it is all that reading needs to resume. */
export interface ReaderState {
  facts: FileFacts;
  cursor: Cursor;
}

export function eventsOf({ rateLimits = [], unlogged = [] }: FileFacts): LoggedEvent[] {
  return [...rateLimits, ...unlogged];
}

export function noFacts(): FileFacts {
  return { requests: [], sessionIds: [], agentIds: [], sizes: { promptParts: [], lateHandBacks: [] } };
}

export function initialState(): ReaderState {
  return { facts: noFacts(), cursor: { openCallIds: [], measuredLines: [], toolUseIds: [], last: "reply" } };
}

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
