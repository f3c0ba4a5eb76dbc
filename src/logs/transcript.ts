import { isPresent, sumBy } from "../base/lists.js";
import { warning } from "../base/warning.js";
import type { Warning } from "../base/warning-schema.js";
import { NO_TOKENS } from "../model/tokens.js";
import { answerCall, callIn, hashOf } from "./calls.js";
import { readClientTotal } from "./client-total.js";
import { type Block, blocksOf, type Line, lineOf, textOf, textWithin, timeOf } from "./line-schema.js";
import type { LineSink } from "./lines.js";
import { notificationsIn, queuedNotifications } from "./notifications.js";
import { PromptParts } from "./prompt-parts.js";
import { RequestLines } from "./requests.js";
import { newRequest, newTranscript, shared } from "./shapes.js";
import type { Call, Delivery, Depth, Request, Transcript } from "./types.js";
import {
  billingOf,
  type Counter,
  countOf,
  fallbackOf,
  hasCounts,
  hasRenamedCounts,
  isCount,
  tokensOf,
} from "./usage.js";

const MARKERS: Record<Depth, readonly string[]> = {
  counts: ['assistant"'],
  sizes: ['assistant"', "task-notification", "prompt_snapshot", "compact_boundary", "cost-state"],
};

/** Past this many calls without a result, parsing a line is quicker than searching it for each id. */
const MOST_AWAITED = 8;

/** The rules that turn the lines of one file, in order, into a transcript. */
export class TranscriptBuilder implements LineSink {
  readonly markers: readonly string[];

  readonly #path: string;
  readonly #sessionId: string;
  readonly #lines = new RequestLines();
  readonly #transcript = newTranscript(this.#lines.requests);
  readonly #openCalls = new Map<string, Call | undefined>();
  /** Null when text is not measured. */
  readonly #parts: PromptParts | null;
  readonly #measuredLines = new Set<string>();
  #deliveries: Delivery[] = [];
  #inSkillTurn = false;
  #compacted = false;
  #badCounts = 0;
  readonly #counter: Counter = (value) => {
    if (isPresent(value) && !isCount(value)) this.#badCounts++;
    return countOf(value);
  };

  constructor(path: string, sessionId: string, depth: Depth) {
    this.#path = path;
    this.#sessionId = sessionId;
    this.markers = MARKERS[depth];
    this.#parts = depth === "sizes" ? new PromptParts() : null;
  }

  wantsEveryLine(): boolean {
    return this.#isOpening() || this.#inSkillTurn || this.#openCalls.size > MOST_AWAITED;
  }

  awaitedIds(): Iterable<string> | undefined {
    return this.#openCalls.size > 0 ? this.#openCalls.keys() : undefined;
  }

  addUnreadable(): void {
    this.#count("unreadable-lines");
  }

  add(value: object): void {
    const line = lineOf(value);
    if (this.#isOpening()) {
      this.#transcript.cwd ??= shared(line.cwd);
      this.#transcript.version ??= shared(line.version);
      this.#transcript.startedAt ??= timeOf(line);
      if (line.type === "fork-context-ref") this.#transcript.isFork = true;
    }
    if (line.type === "assistant") this.#addReply(line);
    else if (line.type === "user") this.#addUserLine(line);
    else if (line.message?.role === "assistant") this.#count("no-usage", line.version);
    else if (this.#parts) this.#addMeasuredLine(line, value, this.#parts);
  }

  finish(): Transcript {
    this.#transcript.promptParts = this.#parts?.all();
    this.#transcript.lateDeliveries = this.#parts ? this.#deliveries : undefined;
    return this.#transcript;
  }

  #count(kind: Warning["kind"], detail?: string | null): void {
    const known = this.#transcript.warnings.find((each) => each.kind === kind);
    if (known) known.count++;
    else this.#transcript.warnings.push(warning(kind, this.#path, detail));
  }

  #beforeFirstRequest(): boolean {
    return this.#lines.requests.length === 0;
  }

  /** The top of a file says where and when it began, what its task was and, for sizes, what its prompt held. */
  #isOpening(): boolean {
    const { cwd, firstMessageHash, isFork } = this.#transcript;
    if (!this.#beforeFirstRequest()) return Boolean(isFork) && firstMessageHash === undefined;
    return this.#parts !== null || cwd === undefined || firstMessageHash === undefined;
  }

  #addReply(line: Line): void {
    if (line.message?.model === "<synthetic>") return;
    if (line.isSidechain) this.#transcript.hasSidechains = true;
    const blocks = blocksOf(line.message?.content);
    const reply = this.#replyIn(line, blocks);
    const request = this.#lines.add(reply);
    if (reply.calls) {
      for (const { id } of reply.calls)
        this.#openCalls.set(
          id,
          request.calls?.find((call) => call.id === id),
        );
    }
    if (this.#parts) this.#measureReply(request, request === reply, line, blocks);
  }

  #replyIn(line: Line, blocks: Block[]): Request {
    const { message, requestId } = line;
    const usage = hasCounts(message?.usage) ? message.usage : undefined;
    const tokens = usage ? tokensOf(usage, this.#counter) : NO_TOKENS;
    const fallback = fallbackOf(usage);
    const reply = newRequest(
      message?.id || requestId || "",
      fallback?.servedBy || message?.model || "unknown",
      tokens,
      !!message?.stop_reason && isPresent(usage?.output_tokens),
    );
    reply.time = timeOf(line);
    reply.requestedModel = shared(line.requestedModel ?? fallback?.declinedBy);
    reply.effort = shared(line.effort);
    reply.version = shared(line.version);
    reply.gitBranch = shared(line.gitBranch);
    if (usage) reply.billing = billingOf(usage, this.#counter);
    else reply.lacksUsage = true;
    if (!requestId) reply.lineIds = line.uuid ? [line.uuid] : [];
    if (this.#inSkillTurn) reply.inSkillTurn = true;
    if (this.#transcript.isFork && this.#transcript.firstMessageHash === undefined) reply.inherited = true;
    const origin = line.forkedFrom?.sessionId ?? line.requestSessionId ?? line.sessionId;
    if (origin !== this.#sessionId) reply.origin = shared(origin);
    for (const block of blocks) {
      const call = callIn(block, reply.model);
      if (call) reply.calls = [...(reply.calls ?? []), call];
    }

    if (reply.time === undefined) this.#count("bad-timestamps");
    if (usage && hasRenamedCounts(usage)) this.#count("no-usage", line.version);
    if (this.#badCounts > 0) this.#count("bad-counts");
    this.#badCounts = 0;
    return reply;
  }

  #measureReply(request: Request, isFirstLine: boolean, line: Line, blocks: Block[]): void {
    if (isFirstLine) {
      if (this.#deliveries.length > 0) request.deliveries = this.#deliveries.splice(0);
      if (this.#compacted) request.afterCompaction = true;
      if (this.#transcript.clientTotal) this.#transcript.clientTotal.isStale = true;
      this.#compacted = false;
    }
    if (line.uuid && this.#measuredLines.has(line.uuid)) return;
    if (line.uuid) this.#measuredLines.add(line.uuid);
    request.replyChars = (request.replyChars ?? 0) + sumBy(blocks, writtenChars);
    const tools = blocks.flatMap((block) => (block.type?.endsWith("tool_use") && block.name ? [block.name] : []));
    if (tools.length > 0) request.toolsUsed = [...(request.toolsUsed ?? []), ...tools];
  }

  #addUserLine(line: Line): void {
    const blocks = blocksOf(line.message?.content);
    const results = blocks.filter((block) => block.type === "tool_result");
    const message = textOf(blocks);
    if (this.#isOpening() && this.#transcript.firstMessageHash === undefined) {
      this.#transcript.firstMessageHash = hashOf(message);
      if (message === "Warmup") this.#transcript.isWarmUp = true;
    }
    for (const result of results) this.#addResult(result, results.length === 1 ? line.toolUseResult : undefined);
    if (results.length > 0) return;
    // Only a prompt ends a skill's turn.
    this.#inSkillTurn &&= Boolean(line.isMeta || line.isCompactSummary) || notificationsIn(message).length > 0;
    if (this.#beforeFirstRequest()) this.#parts?.addTask(message.length);
    if (this.#parts) this.#deliveries.push(...notificationsIn(message));
  }

  #addResult(result: Block, toolUseResult: unknown): void {
    const call = this.#openCalls.get(result.tool_use_id ?? "");
    if (!call) return;
    this.#openCalls.delete(call.id);
    const isReport = answerCall(call, result, toolUseResult);
    if (call.tool === "skill" && !call.launched && !call.failed) this.#inSkillTurn = true;
    if (isReport && this.#parts) {
      this.#deliveries.push({ callId: call.id, agentId: call.agentId, chars: textWithin(result.content).length });
    }
  }

  #addMeasuredLine(line: Line, value: object, parts: PromptParts): void {
    if (line.type === "attachment") {
      parts.addAttachment(value, this.#beforeFirstRequest());
      this.#deliveries.push(...queuedNotifications(value));
    } else if (line.type === "api-request-shape" && this.#beforeFirstRequest()) {
      parts.addShape(value);
    } else if (line.type === "cost-state") {
      this.#transcript.clientTotal = readClientTotal(value) ?? this.#transcript.clientTotal;
    } else if (line.subtype === "compact_boundary") {
      this.#compacted = true;
    }
  }
}

function writtenChars(block: Block): number {
  return (block.text ?? block.thinking ?? (block.input === undefined ? "" : JSON.stringify(block.input))).length;
}
