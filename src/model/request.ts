import type { Call, HandBackSize, RareFields, Tokens } from "./facts-schema.js";
import { promptSize } from "./tokens.js";

/** The lengths of a request's texts, which only estimates use. */
export interface RequestSizes extends Pick<RareFields, "resultChars"> {
  /** Of the reply, for as long as its output count is a placeholder. */
  replyChars: number;
  handBacks: readonly HandBackSize[];
}

/** One billed API reply. */
export interface Request extends Omit<RareFields, "handBacks" | "resultChars"> {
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
  /** When the plugin's module saw it end, and read the limits. A log's last line comes earlier. */
  finishedAt?: number;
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
