import type { Call, HandBackSize, RareFields, Tokens } from "./facts-schema.js";
import type { RequestLine } from "./record-schema.js";

export const TOKEN_KINDS = ["input", "cacheWrite5m", "cacheWrite1h", "cacheRead", "output"] as const;

export function cacheWrites(tokens: Tokens): number {
  return tokens.cacheWrite5m + tokens.cacheWrite1h;
}

export function promptSize(tokens: Tokens): number {
  return tokens.input + cacheWrites(tokens) + tokens.cacheRead;
}

export function allTokens(tokens: Tokens): number {
  return promptSize(tokens) + tokens.output;
}

export function scaled({ input, cacheWrite5m, cacheWrite1h, cacheRead, output }: Tokens, by: number): Tokens {
  return {
    input: input * by,
    cacheWrite5m: cacheWrite5m * by,
    cacheWrite1h: cacheWrite1h * by,
    cacheRead: cacheRead * by,
    output: output * by,
  };
}

/** What is left of `whole`, never below nothing. A write of one lifetime can stand for one of the other. */
export function without(whole: Tokens, part: Tokens): Tokens {
  const writes = Math.max(0, cacheWrites(whole) - cacheWrites(part));
  const cacheWrite1h = Math.min(writes, Math.max(0, whole.cacheWrite1h - part.cacheWrite1h));
  return {
    input: Math.max(0, whole.input - part.input),
    cacheWrite5m: writes - cacheWrite1h,
    cacheWrite1h,
    cacheRead: Math.max(0, whole.cacheRead - part.cacheRead),
    output: Math.max(0, whole.output - part.output),
  };
}

export function fitsIn(part: Tokens, whole: Tokens): boolean {
  return allTokens(without(part, whole)) === 0;
}

export const NO_TOKENS: Readonly<Tokens> = { input: 0, cacheWrite5m: 0, cacheWrite1h: 0, cacheRead: 0, output: 0 };

const CHARS_PER_TOKEN = 3.6;

/** An estimate, for text that has no billed count of its own. */
export function tokensIn(chars: number): number {
  return chars / CHARS_PER_TOKEN;
}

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
    skill: undefined,
    unappliedModel: undefined,
    afterRefusal: undefined,
    fellBack: undefined,
    loggedMiss: undefined,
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

/** A model declined, and Claude Code or the API itself went on with this one. */
export function isFallback({ afterRefusal, fellBack }: Request): boolean {
  return afterRefusal ?? fellBack ?? false;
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
  kept.fellBack ??= other.fellBack;
  kept.skill ??= other.skill;
  kept.loggedMiss ??= other.loggedMiss;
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

/** The module is not told a reply's id, so the line's own stands in. */
export function requestOf(line: RequestLine, version?: string): Request {
  const request = newRequest(`recorded-${line.id}`, line.model, line.tokens, !line.isCutShort);
  request.time = line.time;
  request.endTime = line.endTime;
  request.requestedModel = line.requestedModel;
  request.effort = line.effort;
  request.version = version;
  if (line.tools) request.tools = line.tools;
  return request;
}
