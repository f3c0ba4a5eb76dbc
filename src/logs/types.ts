import type { Warning } from "../base/warning-schema.js";

/** `counts` reads what cost and verdicts need. `sizes` also measures text, for the estimates. */
export type Depth = "counts" | "sizes";

export interface Tokens {
  input: number;
  cacheWrite5m: number;
  cacheWrite1h: number;
  cacheRead: number;
  output: number;
}

export interface Iteration {
  type: string;
  model?: string;
  tokens: Tokens;
}

/** What besides the token counts can move a request's price. */
export interface Billing {
  speed?: string;
  geo?: string;
  tier?: string;
  webSearches?: number;
  iterations?: Iteration[];
}

/** A tool call that can launch agents, joined with its result. */
export interface Call {
  id: string;
  tool: "agent" | "skill" | "workflow";
  type?: string;
  description?: string;
  name?: string;
  model?: string;
  effort?: string;
  promptHash?: string;
  /** The model on its own line. Behind a gateway with one id for all replies, that line can join an earlier request. */
  callerModel?: string;
  agentId?: string;
  workflowRunId?: string;
  /** For work in the background: the id that the notice of its end will carry. */
  noticeId?: string;
  resolvedModel?: string;
  /** The result's counts for the agent's last request. */
  lastUsage?: Tokens;
  /** The result says that something ran. */
  launched?: boolean;
  failed?: boolean;
}

/** A report that an agent gave its parent. */
export interface Delivery {
  agentId?: string;
  callId?: string;
  chars: number;
}

/** One billed API reply. Fields that are rarely set are optional, which keeps messages between threads small. */
export interface Request {
  messageId: string;
  model: string;
  tokens: Tokens;
  /** False when no line had a stop reason, so that the output count is only a floor. */
  final: boolean;
  time?: number;
  /** The time of its last line. */
  endTime?: number;
  billing?: Billing;
  requestedModel?: string;
  effort?: string;
  version?: string;
  gitBranch?: string;
  calls?: Call[];
  /** Set when no line had a request id: the message id alone then proves nothing, and copies go by these. */
  lineIds?: string[];
  /** The session that a copy says made this request. */
  origin?: string;
  /** It stands before the first message of a fork, so it is the parent's. */
  inherited?: boolean;
  /** No line had token counts. */
  lacksUsage?: boolean;
  /** It lies between a call of an inline skill and the next prompt, where the skill may have chosen the model. */
  inSkillTurn?: boolean;
  afterCompaction?: boolean;
  replyChars?: number;
  toolsUsed?: string[];
  /** The reports that first entered the prompt with this request. */
  deliveries?: Delivery[];
}

export type PartKind = "system" | "tool" | "mcpTool" | "instructions" | "listing" | "task";

export interface PromptPart {
  kind: PartKind;
  /** A tool's name, a file's path or a listing's type. */
  name: string;
  chars: number;
}

export interface Meta {
  agentType?: string;
  description?: string;
  name?: string;
  toolUseId?: string;
  parentAgentId?: string;
  spawnDepth?: number;
  model?: string;
  effort?: string;
  modelNotNamed?: boolean;
  isBuiltIn?: boolean;
  isFork?: boolean;
  inWorkflowRun?: boolean;
}

export interface LogFile {
  path: string;
  /** `main`, or the id in the file's name. */
  agentId: string;
  workflowRunId?: string;
  hasMeta?: boolean;
}

export interface SessionFiles {
  id: string;
  /** The project log folders that it lies in. */
  folders: string[];
  files: LogFile[];
}

/** What one file says, before copies in other files are taken into account. */
export interface Transcript {
  requests: Request[];
  warnings: Warning[];
  meta?: Meta;
  cwd?: string;
  version?: string;
  startedAt?: number;
  firstMessageHash?: string;
  isWarmUp?: boolean;
  /** It holds replies of subagents, as a main file of 1.0 does. */
  hasSidechains?: boolean;
  isFork?: boolean;
  promptParts?: PromptPart[];
  /** Reports that arrived after the last request. */
  lateDeliveries?: Delivery[];
  clientTotal?: ClientTotal;
}

/** Claude Code's own account of a session. */
export interface ClientTotal {
  costUsd: number;
  /** Prompt tokens over all models. */
  promptTokens: number;
  /** Requests were logged after it. */
  isStale: boolean;
}

export interface Launch {
  via: "call" | "skill" | "workflow" | "unknown";
  callId?: string;
  noticeId?: string;
  /** What the launch named. */
  model?: string;
  effort?: string;
  /** False when the logs cannot tell whether the launch named one. */
  modelIsKnown: boolean;
  effortIsKnown: boolean;
  resolvedModel?: string;
  /** The models that the parent may have been on, likeliest first. Empty when its transcript is gone. */
  parentModels: string[];
  mainModels: string[];
  /** The transcript that holds the call. */
  file?: string;
}

export interface AgentLog {
  id: string;
  /** Helpers are Claude Code's own agents: warm-up, compaction and side questions. */
  role: "main" | "subagent" | "helper";
  type: string | null;
  description: string | null;
  parentId: string | null;
  file: string;
  /** Its own requests, in order. */
  requests: Request[];
  launch: Launch;
  isFork: boolean;
  /** Its transcript opens with requests that another agent made. */
  inheritsHistory: boolean;
  isBuiltIn?: boolean;
  /** A teammate whose call is lost: `type` is only the name that it was given. */
  typeIsName: boolean;
  version?: string;
  /** Earlier than `startedAt` when it was launched in the session that this one branched from. */
  launchedAt?: number;
  startedAt?: number;
  endedAt?: number;
  promptParts: PromptPart[];
  lateDeliveries: Delivery[];
}

export interface SessionLog {
  id: string;
  folder: string;
  cwd?: string;
  /** In launch order, each under its parent. */
  agents: AgentLog[];
  clientTotal?: ClientTotal;
  warnings: Warning[];
}
