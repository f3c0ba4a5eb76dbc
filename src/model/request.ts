import type { Tokens } from "./tokens.js";
import { promptSize } from "./tokens.js";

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
  inPlanMode?: boolean;
  agentId?: string;
  workflowRunId?: string;
  /** For work in the background: the id that the notice of its end will carry. */
  noticeId?: string;
  resolvedModel?: string;
  /** The result's counts for the agent's last request. */
  lastUsage?: Tokens;
  /** The result says that something ran. */
  launched?: boolean;
  /** The result is the agent's own answer. */
  hasReturned?: boolean;
  failed?: boolean;
  wasInterrupted?: boolean;
}

/** The length of the answer that an agent gave its parent. */
export interface HandBackSize {
  agentId?: string;
  callId?: string;
  chars: number;
}

/** The lengths of a request's texts, which only estimates use. */
export interface RequestSizes {
  /** Of the reply, for as long as its output count is a placeholder. */
  replyChars: number;
  /** Those that first entered the prompt with this request. */
  handBacks: readonly HandBackSize[];
  /** Of what each of its tool calls returned, where they were of several tools. Null where it is not known. */
  resultChars?: readonly (number | null)[];
}

/** What is known of the tokens that a headless run's result holds beyond its events. */
export interface Remainder {
  /** How many requests with a placeholder for their output have the rest of it in here. */
  settles: number;
  /** So much of its output is the main conversation's. */
  mainOutput: number;
}

/** One billed API reply. */
export interface Request {
  messageId: string;
  model: string;
  tokens: Tokens;
  /** False when no line had a stop reason, so that the output count is only a floor. */
  final: boolean;
  time: number | undefined;
  /** The time of its last line, when it has several. */
  endTime: number | undefined;
  requestedModel: string | undefined;
  effort: string | undefined;
  version: string | undefined;
  gitBranch: string | undefined;
  /** The session that its lines say made it. A branch's copy names its origin. */
  madeIn: string | undefined;
  /** The name of each tool call in the reply. */
  tools: readonly string[];
  sizes: RequestSizes;
  billing?: Billing;
  calls?: Call[];
  /** Set when no line had a request id: the message id alone then proves nothing, and copies go by these. */
  lineIds?: string[];
  /** It stands before the first message of a fork, so it is the parent's. */
  inherited?: boolean;
  /** No line had token counts. */
  lacksUsage?: boolean;
  /** It lies between a call of an inline skill and the next prompt, where the skill may have chosen the model. */
  inSkillTurn?: boolean;
  afterCompaction?: boolean;
  /** When the plugin's module saw it end, and read the limits. A log's last line comes earlier. */
  finishedAt?: number;
  /** A stream left the reply out. This is what other events say of it, and its model is the likely one. */
  isStandIn?: boolean;
  /** It is no one reply, but all of a model's unattributed tokens. */
  remainder?: Remainder;
}

export const NO_SIZES: RequestSizes = { replyChars: 0, handBacks: [] };
const NO_TOOLS: readonly string[] = [];

/** Every request is made here, with all its fields in one order: V8 walks objects of one shape much faster. */
export function newRequest(messageId: string, model: string, tokens: Tokens, final: boolean): Request {
  return {
    messageId,
    model,
    tokens,
    final,
    time: undefined,
    endTime: undefined,
    requestedModel: undefined,
    effort: undefined,
    version: undefined,
    gitBranch: undefined,
    madeIn: undefined,
    tools: NO_TOOLS,
    sizes: NO_SIZES,
    billing: undefined,
    calls: undefined,
    lineIds: undefined,
    inherited: undefined,
    lacksUsage: undefined,
    inSkillTurn: undefined,
    afterCompaction: undefined,
    isStandIn: undefined,
    remainder: undefined,
  };
}

/** A request as it would have been with other counts, or on another model. */
export function withTokens(request: Request, tokens: Tokens, model = request.model): Request {
  const copy = { ...request };
  copy.tokens = tokens;
  copy.model = model;
  return copy;
}

/** Only a proxy's opening line was logged, whose prompt size is a guess that knows nothing of the cache. */
export function hasEstimatedPrompt({ final, lineIds, tokens }: Request): boolean {
  return !final && lineIds !== undefined && promptSize(tokens) === tokens.input;
}

/** Tells apart the requests of a gateway that gives every reply the same id. */
export function sizeKey(request: Request): string {
  return `${promptSize(request.tokens)} ${request.messageId}`;
}

/** Whether `other` holds the counts to keep. Early lines hold a placeholder or zeros. */
export function outranks(other: Request, kept: Request): boolean {
  const margin =
    other.tokens.output - kept.tokens.output ||
    Number(other.final) - Number(kept.final) ||
    promptSize(other.tokens) - promptSize(kept.tokens);
  return margin > 0 || (Boolean(kept.lacksUsage) && !other.lacksUsage);
}

/** Folds another line or copy of a request into `kept`. Nothing that `kept` points to is changed. */
export function absorb(kept: Request, other: Request): void {
  if (outranks(other, kept)) {
    kept.model = other.model;
    kept.tokens = other.tokens;
    kept.billing = other.billing;
    kept.lacksUsage = other.lacksUsage;
  }
  kept.final ||= other.final;
  kept.requestedModel ??= other.requestedModel;
  kept.effort ??= other.effort;
  if (other.calls) kept.calls = mergedCalls(kept.calls ?? [], other.calls);
}

function mergedCalls(kept: readonly Call[], others: readonly Call[]): Call[] {
  const calls = new Map(kept.map((call) => [call.id, call]));
  for (const call of others) {
    const known = calls.get(call.id);
    if (!known || (!known.launched && call.launched)) calls.set(call.id, call);
  }
  return [...calls.values()];
}
