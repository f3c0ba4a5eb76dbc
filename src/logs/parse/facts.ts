import type { LimitReading } from "../../model/limits.js";
import type { Recorded } from "../../model/recorded.js";
import type { Request } from "../../model/request.js";
import type { ClientTotal, Outcome, Rewrite, TextSizes, Turn, Unlogged } from "../../model/session.js";
import type { Tokens } from "../../model/tokens.js";
import type { Stage } from "./stages.js";

/** The announcement that work in the background has ended. */
export interface Notice {
  id: string;
  outcome: Outcome;
  time?: number;
}

/** Something that happened once, though copies of a transcript repeat it. */
export interface LoggedEvent {
  /** The same in every copy. */
  id: number;
  /** Its line names another session as its origin. */
  isCopy?: boolean;
}

export interface UnloggedFact extends LoggedEvent, Omit<Unlogged, "request"> {
  /** How many of the file's requests stand above it. */
  requestsBefore: number;
}

/** What a headless run's results say that it was billed. */
export interface Bill {
  /** As numbers. Two files that share one hold the same run. */
  resultIds: number[];
  /** By the model that was asked for. */
  totals: { model: string; tokens: Tokens }[];
  /** Its build goes on counting when a session is resumed, and does not say from where. */
  mayHoldEarlier?: boolean;
  /** Only the result was printed. */
  lacksEvents?: boolean;
}

/** What one transcript says. A function of its bytes alone, and never changed once it is read. */
export interface FileFacts {
  requests: Request[];
  /** The ids on its lines, in order of appearance. A main conversation has no agent id. */
  sessionIds: string[];
  agentIds: string[];
  cwd?: string;
  addedFolders?: string[];
  /** Of a main conversation, in order. */
  stages?: Stage[];
  /** The forked skill whose text is its task. */
  skill?: string;
  version?: string;
  startedAt?: number;
  firstMessageHash?: string;
  isWarmUp?: boolean;
  isFork?: boolean;
  /** Its session was sent to the background, which copies it with no mark of its origin. */
  isBackground?: boolean;
  /** It holds replies of subagents, as a main file of 1.0 does. */
  hasSidechains?: boolean;
  /** Its first line follows on from another file. */
  opensMidway?: boolean;
  /** For a teammate's turn, as numbers: the line that it answers, and its own lines. */
  teammateTurn?: { follows?: number; lines: number[] };
  customTitle?: string;
  generatedTitle?: string;
  lastTurn?: Turn;
  notices?: Notice[];
  rewrites?: Rewrite[];
  rateLimits?: (LoggedEvent & { time: number; kind?: string; resetsAt?: number | null })[];
  limitReadings?: LimitReading[];
  unlogged?: UnloggedFact[];
  /** What came after its last request: an API error, or a hook that ended it. */
  cutShortBy?: "error" | "hook";
  /** The API error that came after its last request. */
  lastError?: { reason: string; time?: number };
  clientTotal?: ClientTotal;
  /** It comes from what a headless run printed, which says less than a log does. */
  isPrinted?: boolean;
  /** It comes from the plugin's record. Once the session is assembled, a log has this from its record too. */
  recorded?: Recorded;
  /** Set when the session is assembled, for a record that stands alone. */
  hasNoLog?: boolean;
  /** Its requests are the remainders of this bill. */
  bill?: Bill;
  faults?: { kind: "unreadable-lines" | "no-usage" | "bad-counts" | "bad-timestamps"; count: number; build?: string }[];
  sizes: TextSizes;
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
  inPlanMode?: boolean;
  /** No request has followed the latest compaction. Replies from before `keptUntil` are those that it kept. */
  compacted?: { keptUntil?: number };
}

/** Plain data: with the offset of the next line, it is all that reading needs to resume. */
export interface ReaderState {
  facts: FileFacts;
  cursor: Cursor;
}

/** As with requests, one order of fields keeps them to one shape. */
export function newFacts(
  from: Omit<FileFacts, "requests" | "sizes">,
  requests: Request[],
  sizes: TextSizes,
): FileFacts {
  return {
    requests,
    sessionIds: from.sessionIds,
    agentIds: from.agentIds,
    cwd: from.cwd,
    addedFolders: from.addedFolders,
    stages: from.stages,
    skill: from.skill,
    version: from.version,
    startedAt: from.startedAt,
    firstMessageHash: from.firstMessageHash,
    isWarmUp: from.isWarmUp,
    isFork: from.isFork,
    isBackground: from.isBackground,
    hasSidechains: from.hasSidechains,
    opensMidway: from.opensMidway,
    teammateTurn: from.teammateTurn,
    customTitle: from.customTitle,
    generatedTitle: from.generatedTitle,
    lastTurn: from.lastTurn,
    notices: from.notices,
    rewrites: from.rewrites,
    rateLimits: from.rateLimits,
    limitReadings: from.limitReadings,
    unlogged: from.unlogged,
    cutShortBy: from.cutShortBy,
    lastError: from.lastError,
    clientTotal: from.clientTotal,
    isPrinted: from.isPrinted,
    recorded: from.recorded,
    hasNoLog: from.hasNoLog,
    bill: from.bill,
    faults: from.faults,
    sizes,
  } satisfies Record<keyof FileFacts, unknown>;
}

export function eventsOf({ rateLimits = [], unlogged = [] }: FileFacts): LoggedEvent[] {
  return [...rateLimits, ...unlogged];
}

export function noFacts(): FileFacts {
  return newFacts({ sessionIds: [], agentIds: [] }, [], { promptParts: [], lateHandBacks: [] });
}

export function initialState(): ReaderState {
  return { facts: noFacts(), cursor: { openCallIds: [], measuredLines: [], toolUseIds: [], last: "reply" } };
}
