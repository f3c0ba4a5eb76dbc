import * as z from "zod/mini";
import { distinct, isPresent, memoize, sumBy } from "../base/lists.js";
import { anything, lenient } from "../base/schemas.js";
import { absorb, NO_TOKENS, newRequest, promptSize, type Request, sizeKey } from "../model/request.js";
import { callIn } from "./calls.js";
import type { Cursor } from "./facts.js";
import { blocksWithin, type ContentBlock, type Line, timeOf } from "./line-schema.js";
import { billingOf, type Counter, countOf, fallbackOf, hasCounts, tokensOf } from "./usage.js";

/** Thousands of requests name the same few models, builds and branches: one copy of each is kept. */
export const interned = memoize((text: string | null | undefined) => text ?? undefined);

const onlyTool = memoize((name: string): readonly string[] => [name]);

const MISS_BY_REASON = new Map<unknown, Request["loggedMiss"]>([
  ["tools_changed", "tools-changed"],
  ["system_changed", "system-changed"],
  ["messages_changed", "messages-changed"],
  ["model_changed", "model-change"],
]);

/** One assistant line, as if it were a whole request. */
export function replyIn(line: Line, blocks: readonly ContentBlock[], count: Counter): Request {
  const { message, requestId } = line;
  const usage = hasCounts(message?.usage) ? message.usage : undefined;
  const fallback = fallbackOf(usage);
  const reply = newRequest(
    message?.id || requestId || "",
    interned(fallback?.servedBy || message?.model) || "unknown",
    usage ? tokensOf(usage, count) : NO_TOKENS,
    !!message?.stop_reason && isPresent(usage?.output_tokens),
  );
  reply.time = timeOf(line);
  reply.requestedModel = interned(line.requestedModel ?? fallback?.declinedBy);
  reply.effort = interned(line.effort);
  reply.version = interned(line.version);
  reply.gitBranch = interned(line.gitBranch);
  reply.madeIn = interned(line.forkedFrom?.sessionId ?? line.requestSessionId ?? line.sessionId);
  reply.skill = interned(line.attributionSkill) || undefined;
  reply.loggedMiss = MISS_BY_REASON.get(message?.diagnostics?.cache_miss_reason?.type);
  if (fallback || blocks.some(({ type }) => type === "fallback")) reply.fellBack = true;
  if (usage) reply.billing = billingOf(usage, count);
  else reply.lacksUsage = true;
  if (!requestId) reply.lineIds = line.uuid ? [line.uuid] : [];
  for (const block of blocks) {
    const call = callIn(block, reply.model);
    if (call) reply.calls = [...(reply.calls ?? []), call];
  }
  return reply;
}

/** Adds what a line wrote to its request: the tools that it called and, while the count is open, its length. */
export function measure(request: Request, blocks: readonly ContentBlock[], cursor: Cursor): void {
  for (const { type, name, id } of blocks) {
    if (!name || !type?.endsWith("tool_use")) continue;
    cursor.toolUseIds.push(id ?? "");
    request.tools = request.tools.length === 0 ? onlyTool(name) : request.tools.concat(onlyTool(name));
  }
  const replyChars = request.final ? 0 : request.sizes.replyChars + sumBy(blocks, writtenChars);
  if (replyChars !== request.sizes.replyChars) request.sizes = { ...request.sizes, replyChars };
}

function writtenChars(block: ContentBlock): number {
  return (block.text ?? block.thinking ?? (block.input === undefined ? "" : JSON.stringify(block.input))).length;
}

/** Joins the assistant lines of one file into requests. It holds nothing that those requests do not say. */
export class RequestJoiner {
  readonly #requests: Request[];
  /** The latest request of each message id. */
  readonly #latest = new Map<string, Request>();
  /** Requests with no request id, by prompt size and by line. */
  readonly #byKey = new Map<string, Request>();

  constructor(requests: Request[]) {
    this.#requests = requests;
    for (const request of requests) {
      this.#latest.set(request.messageId, request);
      this.#index(request);
    }
  }

  /** Returns the request that the line belongs to: the line itself when it opens one. */
  add(line: Request, cursor: Cursor): Request {
    const request = this.#requestOf(line, cursor) ?? line;
    if (request === line) {
      this.#requests.push(line);
      this.#latest.set(line.messageId, line);
    } else {
      absorb(request, line);
      request.time ??= line.time;
      if (isPresent(line.time)) request.endTime = Math.max(request.endTime ?? request.time ?? 0, line.time);
      if (request.lineIds) request.lineIds = line.lineIds && distinct([...request.lineIds, ...line.lineIds]);
    }
    this.#index(request);
    const isOpen = request.lineIds && !request.final && request === this.#requests.at(-1);
    cursor.opening = isOpen ? this.#requests.length - 1 : undefined;
    return request;
  }

  #index(request: Request): void {
    if (!request.lineIds) return;
    this.#byKey.set(sizeKey(request), request);
    for (const id of request.lineIds) this.#byKey.set(id, request);
  }

  #requestOf(line: Request, { opening, last }: Cursor): Request | undefined {
    const latest = this.#latest.get(line.messageId);
    if (!latest?.lineIds || !line.lineIds) return latest;
    // Some gateways give every reply the same id: only the size of the prompt tells them apart.
    const repeated = this.#byKey.get(line.lineIds[0] ?? "");
    if (repeated?.lineIds && repeated.messageId === line.messageId) return repeated;
    if (latest === this.#requests[opening ?? -1]) return latest;
    const isEmpty = promptSize(line.tokens) === 0;
    const sameSize = this.#byKey.get(sizeKey(line));
    const fits = sameSize?.lineIds && sizeKey(sameSize) === sizeKey(line) ? sameSize : undefined;
    const request = isEmpty ? latest : (fits ?? (promptSize(latest.tokens) === 0 ? latest : undefined));
    // An opening's estimate can be the size that an earlier request was billed.
    return request?.final && !line.final && last !== "reply" ? undefined : request;
  }
}

export const WEB_SEARCH = "WebSearch";
/** The text that takes as many tokens as a typical image. */
const IMAGE_CHARS = 5000;

const searchResultSchema = lenient(z.object({ searchCount: anything }));

/** Only then does it matter how long each result was. */
export function callsSeveralTools({ tools }: Request): boolean {
  return tools.length > 1 && tools.some((name) => name !== tools[0]);
}

/** Adds to the length of what one of a reply's calls returned. */
export function measureResult(request: Request, callIndex: number, content: unknown): void {
  if (callIndex < 0 || !callsSeveralTools(request)) return;
  const chars = sumBy(blocksWithin(content), ({ type, text }) =>
    type === "image" ? IMAGE_CHARS : (text?.length ?? 0),
  );
  const resultChars = request.tools.map((_, index) => request.sizes.resultChars?.[index] ?? null);
  resultChars[callIndex] = (resultChars[callIndex] ?? 0) + chars;
  request.sizes = { ...request.sizes, resultChars };
}

/** How many searches a call of `WebSearch` made: one, where its result does not say. */
export function searchesIn(result: ContentBlock, toolUseResult: unknown): number {
  const told = searchResultSchema.parse(toolUseResult)?.searchCount;
  return countOf(told ?? (result.is_error ? 0 : 1));
}
