import { sumBy } from "../base/lists.js";
import { warning } from "../base/warn.js";
import type { Warning } from "../base/warning.js";
import { answerCall, callIn, hashOf } from "./calls.js";
import { readClientTotal } from "./client-total.js";
import { type Block, blocksOf, type Line, lineSchema, textOf, textWithin, timeOf } from "./line-schema.js";
import type { LineSink } from "./lines.js";
import { notificationsIn, queuedNotifications } from "./notifications.js";
import { PromptParts } from "./prompt-parts.js";
import { RequestLines } from "./requests.js";
import { NO_TOKENS } from "./tokens.js";
import type { Call, Delivery, Depth, Request, Transcript } from "./types.js";
import { readUsage } from "./usage.js";

const MARKERS: Record<Depth, readonly string[]> = {
  counts: ['assistant"'],
  sizes: ['assistant"', "task-notification", "prompt_snapshot", "compact_boundary", "cost-state"],
};

/** The rules that turn the lines of one file, in order, into a transcript. */
export class TranscriptBuilder implements LineSink {
  readonly ignoredTypes = ["progress", "api-request-blob", "queue-operation"];
  readonly markers: readonly string[];

  readonly #path: string;
  readonly #sessionId: string;
  readonly #transcript: Omit<Transcript, "requests" | "warnings"> = {};
  readonly #lines = new RequestLines();
  readonly #openCalls = new Map<string | undefined, Call>();
  readonly #faults = new Map<Warning["kind"], number>();
  /** Null when text is not measured. */
  readonly #parts: PromptParts | null;
  readonly #measuredLines = new Set<string>();
  #deliveries: Delivery[] = [];
  #inSkillTurn = false;
  #compacted = false;

  constructor(path: string, sessionId: string, depth: Depth) {
    this.#path = path;
    this.#sessionId = sessionId;
    this.markers = MARKERS[depth];
    this.#parts = depth === "sizes" ? new PromptParts() : null;
  }

  wantsEveryLine(): boolean {
    return this.#isOpening() || this.#openCalls.size > 0 || this.#inSkillTurn;
  }

  addUnreadable(): void {
    this.#count("unreadable-lines");
  }

  add(value: object): void {
    const line = lineSchema.parse(value);
    if (line.type && this.ignoredTypes.includes(line.type)) return;
    if (this.#isOpening()) {
      this.#transcript.cwd ??= line.cwd;
      this.#transcript.version ??= line.version;
      this.#transcript.startedAt ??= timeOf(line);
      if (line.type === "fork-context-ref") this.#transcript.isFork = true;
    }
    if (line.type === "assistant") this.#addReply(line);
    else if (line.type === "user") this.#addUserLine(line);
    else if (this.#parts) this.#addMeasuredLine(line, value, this.#parts);
  }

  finish(): Transcript {
    return {
      ...this.#transcript,
      requests: this.#lines.requests,
      warnings: [...this.#faults].map(([kind, count]) => warning(kind, this.#path, null, count)),
      promptParts: this.#parts?.all(),
      lateDeliveries: this.#parts ? this.#deliveries : undefined,
    };
  }

  #count(kind: Warning["kind"]): void {
    this.#faults.set(kind, (this.#faults.get(kind) ?? 0) + 1);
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
    const blocks = blocksOf(line.message?.content);
    const reply = this.#replyIn(line, blocks);
    const request = this.#lines.add(reply);
    for (const call of reply.calls ?? []) {
      this.#openCalls.set(call.id, request.calls?.find(({ id }) => id === call.id) ?? call);
    }
    if (this.#parts) this.#measureReply(request, request === reply, line, blocks);
  }

  #replyIn(line: Line, blocks: Block[]): Request {
    const usage = readUsage(line.message?.usage);
    const time = timeOf(line);
    if (usage?.hasBadCounts) this.#count("bad-counts");
    if (time === undefined) this.#count("bad-timestamps");
    const calls = blocks.flatMap((block) => callIn(block) ?? []);
    const origin = line.forkedFrom?.sessionId ?? line.requestSessionId ?? line.sessionId;
    const messageId = line.message?.id || line.requestId || "";
    return {
      messageId,
      model: line.message?.model || "unknown",
      tokens: usage?.tokens ?? NO_TOKENS,
      final: Boolean(line.message?.stop_reason),
      time,
      endTime: undefined,
      billing: usage?.billing,
      requestedModel: line.requestedModel,
      effort: line.effort,
      version: line.version,
      gitBranch: line.gitBranch,
      calls: calls.length > 0 ? calls : undefined,
      lineIds: line.requestId ? undefined : line.uuid ? [line.uuid] : [],
      origin: origin === this.#sessionId ? undefined : origin,
      inherited: (this.#transcript.isFork && this.#transcript.firstMessageHash === undefined) || undefined,
      lacksUsage: usage ? undefined : true,
      inSkillTurn: this.#inSkillTurn || undefined,
    };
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
    const isPrompt = !line.isMeta && !line.isCompactSummary && notificationsIn(message).length === 0;
    if (isPrompt) this.#inSkillTurn = false;
    if (this.#beforeFirstRequest()) this.#parts?.addTask(message.length);
    if (this.#parts) this.#deliveries.push(...notificationsIn(message));
  }

  #addResult(result: Block, toolUseResult: unknown): void {
    const call = this.#openCalls.get(result.tool_use_id);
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
