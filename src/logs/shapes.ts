import { memoize } from "../base/lists.js";
import type { Request, Tokens, Transcript } from "./types.js";

// Every request and transcript is made here, with all its fields in one order.
// V8 then gives them one shape, and code that walks a hundred thousand of them runs several times faster.

export function newRequest(messageId: string, model: string, tokens: Tokens, final: boolean): Request {
  return {
    messageId,
    model: shared(model) ?? model,
    tokens,
    final,
    time: undefined,
    endTime: undefined,
    requestedModel: undefined,
    effort: undefined,
    version: undefined,
    gitBranch: undefined,
    billing: undefined,
    calls: undefined,
    lineIds: undefined,
    origin: undefined,
    inherited: undefined,
    lacksUsage: undefined,
    inSkillTurn: undefined,
    afterCompaction: undefined,
    replyChars: undefined,
    toolsUsed: undefined,
    deliveries: undefined,
  };
}

/** A request as it would have been with other counts, or on another model. */
export function withTokens(request: Request, tokens: Tokens, model = request.model): Request {
  const copy = { ...request };
  copy.tokens = tokens;
  copy.model = model;
  return copy;
}

/** Thousands of requests name the same few models, builds and branches: one copy of each is kept. */
export const shared = memoize((text: string | null | undefined): string | undefined => text ?? undefined);

type Usual = "messageId" | "model" | "tokens" | "final" | "time" | "endTime" | "version" | "gitBranch";

/** A request on its way between threads: the usual fields by position, then the others by name. */
type PackedRequest = [
  messageId: string,
  model: string,
  final: boolean,
  tokens: [input: number, cacheWrite5m: number, cacheWrite1h: number, cacheRead: number, output: number],
  time: number | null | undefined,
  endTime: number | null | undefined,
  version: string | null | undefined,
  gitBranch: string | null | undefined,
  others: { [Field in Exclude<keyof Request, Usual>]: Request[Field] },
];

function packRequest(request: Request): PackedRequest {
  const { input, cacheWrite5m, cacheWrite1h, cacheRead, output } = request.tokens;
  const { requestedModel, effort, billing, calls, lineIds, origin, inherited, lacksUsage, inSkillTurn } = request;
  const { afterCompaction, replyChars, toolsUsed, deliveries } = request;
  return [
    request.messageId,
    request.model,
    request.final,
    [input, cacheWrite5m, cacheWrite1h, cacheRead, output],
    request.time,
    request.endTime,
    request.version,
    request.gitBranch,
    {
      requestedModel,
      effort,
      billing,
      calls,
      lineIds,
      origin,
      inherited,
      lacksUsage,
      inSkillTurn,
      afterCompaction,
      replyChars,
      toolsUsed,
      deliveries,
    },
  ];
}

function unpackRequest([
  messageId,
  model,
  final,
  counts,
  time,
  endTime,
  version,
  gitBranch,
  others,
]: PackedRequest): Request {
  const [input, cacheWrite5m, cacheWrite1h, cacheRead, output] = counts;
  const request = newRequest(messageId, model, { input, cacheWrite5m, cacheWrite1h, cacheRead, output }, final);
  request.time = time ?? undefined;
  request.endTime = endTime ?? undefined;
  request.version = shared(version);
  request.gitBranch = shared(gitBranch);
  return Object.assign(request, others);
}

export function newTranscript(requests: Request[]): Transcript {
  return {
    requests,
    warnings: [],
    meta: undefined,
    cwd: undefined,
    version: undefined,
    startedAt: undefined,
    firstMessageHash: undefined,
    isWarmUp: undefined,
    hasSidechains: undefined,
    isFork: undefined,
    promptParts: undefined,
    lateDeliveries: undefined,
    clientTotal: undefined,
  };
}

type PackedTranscript = Omit<Transcript, "requests"> & { requests: PackedRequest[] };

/** JSON leaves absent fields out, and is quicker to read back than a structured clone. */
export function packTranscripts(transcripts: readonly Transcript[]): string {
  return JSON.stringify(transcripts.map((each) => ({ ...each, requests: each.requests.map(packRequest) })));
}

export function unpackTranscripts(json: string): Transcript[] {
  return (JSON.parse(json) as PackedTranscript[]).map((packed) => {
    const transcript: Transcript = Object.assign(newTranscript([]), packed);
    transcript.requests = packed.requests.map(unpackRequest);
    return transcript;
  });
}
