import { fingerprint } from "../base/ids.js";
import type { ClientTotal, HandBackSize, Rewrite, UnloggedFact } from "./facts-schema.js";
import type { LimitHit, LimitReading } from "./limits.js";
import type { Request } from "./request.js";
import type { GuardAction, Warning } from "./verdict-schema.js";

export type PartKind = "system" | "tool" | "mcpTool" | "instructions" | "listing" | "task";

export interface PromptPart {
  kind: PartKind;
  /** A tool's name, a file's path or a listing's type. */
  name: string;
  chars: number;
}

/** The lengths of a transcript's texts, which only estimates use. */
export interface TextSizes {
  promptParts: PromptPart[];
  /** Those that arrived after the last request. */
  lateHandBacks: HandBackSize[];
}

export interface Launch {
  via: "call" | "skill" | "workflow" | "unknown";
  callId?: string;
  noticeId?: string;
  /** What the launch named. */
  model?: string;
  effort?: string;
  /** What a hook put in place of the call's input. */
  rewrite?: Rewrite;
  /** Where the plugin's module sent it in place of all that, and when it began or ceased to do so in mid-run. */
  movedTo?: string;
  moveChangedAt?: number;
  /** Its type is known to come from `--agents`. */
  isFromFlag?: boolean;
  inPlanMode: boolean;
  /** False when the logs cannot tell whether the launch named one. */
  modelIsKnown: boolean;
  effortIsKnown: boolean;
  resolvedModel?: string;
  /** The models that the parent may have been on, likeliest first. Empty when its transcript is gone. */
  parentModels: string[];
  mainModels: string[];
  sessionStartedAt?: number;
  /** The transcript that holds the call. */
  file?: string;
  /** Where `model` is written, when it was read from a skill's file. */
  namedAt?: { file: string; line: number | null; modifiedAt: number };
  /** The name of the forked skill that launched it. */
  skill?: string;
  /** How the session had listed the definition of its type. */
  listed?: { hash: number; time: number; isBeforeMove: boolean };
}

export const OUTCOMES = ["completed", "failed", "killed", "running", "unknown"] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** Every message of subcost's hook begins so, which is how a log shows whose correction it holds. */
export const GUARD_SIGNATURE = "subcost: ";

/** From a prompt, or a notice that woke the conversation, to the end of its transcript. */
export interface Turn {
  startedAt: number;
  /** The ids in the notices that it received. */
  noticeIds: string[];
}

/** Work that is billed and leaves no usage in any log. */
export interface Unlogged extends Omit<UnloggedFact, "id" | "isCopy" | "requestsBefore" | "kind"> {
  kind: UnloggedFact["kind"] | "retracted";
  /** The request before it, else the first after it: it gives the model, the branch and what was cached. */
  request?: Request;
}

/** The id and the role of the entry that holds what a headless run's result has beyond its agents' events. */
export const UNATTRIBUTED = "unattributed";

export interface AgentLog {
  id: string;
  /** A teammate's later turns are logged under ids of their own. */
  laterIds: string[];
  /** Helpers are Claude Code's own agents: warm-up, compaction and side questions. */
  role: "main" | "subagent" | "helper" | typeof UNATTRIBUTED;
  type: string | null;
  description: string | null;
  parentId: string | null;
  file: string;
  /** Its own requests, in order. */
  requests: Request[];
  launch: Launch;
  /** The session's folder at its launch, when that is not the one that the session began in. */
  cwd?: string;
  isFork: boolean;
  /** Its transcript opens with requests that another agent made, or with what a compaction left. */
  inheritsHistory: boolean;
  isBuiltIn?: boolean;
  /** A teammate whose call is lost: `type` is only the name that it was given. */
  typeIsName: boolean;
  version?: string;
  /** Earlier than `startedAt` when it was launched in the session that this one branched from. */
  launchedAt?: number;
  startedAt?: number;
  /** At its last reply, or at the error that it died on. */
  endedAt?: number;
  workflow?: { id: string; name: string | null; phase: string | null };
  /** For subagents. */
  outcome?: Outcome;
  /** For one with no logged ending: `running` holds until then, and `unknown` afterwards. */
  runningUntil?: number;
  /** The API error that it died on: a limit's kind, Claude Code's word for it, or else a status code. */
  failure?: string;
  limitHits: LimitHit[];
  unlogged: Unlogged[];
  /** Faults in its own transcripts that may hide spend. */
  missingLogs: number;
  sizes: TextSizes;
}

export interface SavedOrigin {
  /** Whose it is, as `save --source` labelled it. */
  source?: string;
  /** Only a file from outside this user's data folder holds it, so this machine's config says nothing about it. */
  isForeign: boolean;
}

export interface SessionLog {
  id: string;
  folder: string;
  cwd?: string;
  /** From `--add-dir`. */
  addedFolders?: string[];
  /** In launch order, each under its parent. */
  agents: AgentLog[];
  /** Those that a call launched and whose transcript is missing. They have no requests. */
  lostAgents: AgentLog[];
  title?: string;
  lastTurn?: Turn;
  /** False where a request with no skill may have had one. */
  logsSkills: boolean;
  /** Calls that launched nothing, having been refused or denied. */
  failedCallIds: string[];
  /** Present when some of it was read from a saved session. */
  saved?: SavedOrigin;
  clientTotal?: ClientTotal;
  /** What the plugin's module did. */
  guardActions?: GuardAction[];
  /** In order of time. */
  limitReadings: LimitReading[];
  warnings: Warning[];
}

/** Every id that the agent went by. */
export function idsOf({ id, laterIds = [] }: { id: string; laterIds?: readonly string[] }): string[] {
  return [id, ...laterIds];
}

/**
 * Stands in for a definition's description, to tell whether a log lists that very definition. Only letters and digits
 * count, and none after three dashes, since Claude Code unescapes and cuts the text on its way there.
 */
export function descriptionHashOf(description: string): number {
  const [kept = ""] = description.split("---");
  return fingerprint(kept.replace(/\\n|[^\p{L}\p{N}]/gu, "")) % 2 ** 30;
}

/** The plugin's module sets this variable to the id of the session that it guards. */
export const MODULE_VARIABLE = "SUBCOST_MODULE";
/** And this one to the model of that session's main conversation. */
export const MAIN_MODEL_VARIABLE = "SUBCOST_MAIN_MODEL";

/** How the guard begins to say that it corrected a launch. A stream shows a correction only by these words. */
export const CORRECTED_LAUNCH = "Corrected the model of a launch of ";
