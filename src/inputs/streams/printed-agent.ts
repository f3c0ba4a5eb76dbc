import { isPresent } from "../../base/lists.js";
import type { Call, Rewrite, Tokens } from "../../model/facts-schema.js";
import { familyOf, meets } from "../../model/model-names.js";
import { NO_TOKENS, newRequest, promptSize, type Request } from "../../model/request.js";
import { CORRECTED_LAUNCH } from "../../model/session.js";
import type { Warning } from "../../model/verdict-schema.js";
import { warning } from "../../model/warning.js";
import { type FileFacts, initialState } from "../../reader/facts.js";
import type { Meta } from "../../reader/read-logs.js";
import { TranscriptReader } from "../../reader/transcript-reader.js";
import type { Init, PartialEvent, StreamEvent } from "./event-schema.js";

/** One agent's events, read as the lines of the transcript that it would have had. */
export class PrintedAgent {
  /** Until an event gives its own, it goes by the id of its call. */
  id: string;
  readonly meta: Meta = {};
  /** The call that launched it, if the stream holds that. */
  call: Call | undefined;
  /** What Claude Code asked the API for. */
  askedModel: string | undefined;
  /** It was launched before the stream began. */
  isResumed = false;
  /** Its start was announced, so its end will be. */
  wasAnnounced = false;
  hasEnded = false;
  /** When its end was announced. */
  endedAt: number | undefined;
  #lacksReplies = false;
  readonly #state = initialState();
  readonly #reader = new TranscriptReader(this.#state);
  readonly #onRequest: (request: Request, agent: PrintedAgent) => void;
  #opened: PartialEvent["message"];
  #requestId: string | undefined;

  constructor(id: string, onRequest: (request: Request, agent: PrintedAgent) => void) {
    this.id = id;
    this.#onRequest = onRequest;
  }

  get facts(): FileFacts {
    return this.#state.facts;
  }

  /** An event as a line. `more` are fields under a transcript's names. */
  add(event: StreamEvent, init: Init | undefined, more?: object): void {
    const { requests } = this.facts;
    const before = requests.length;
    if (event.type === "assistant") this.#requestId = event.request_id;
    this.#state.cursor.inPlanMode = init?.permissionMode === "plan" || undefined;
    this.#reader.add({
      type: event.type,
      subtype: event.subtype,
      uuid: event.uuid,
      timestamp: event.timestamp ?? event.written_at,
      sessionId: event.session_id,
      version: init?.claude_code_version,
      requestId: event.request_id,
      message: event.message,
      toolUseResult: event.tool_use_result,
      error: event.error,
      isApiErrorMessage: isPresent(event.error),
      ...more,
    });
    const opened = requests[before];
    if (opened) this.#onRequest(opened, this);
  }

  /** The end of a reply has its final counts. Those that it leaves out stand as they were at the start. */
  addPartial(event: StreamEvent, partial: PartialEvent, init: Init | undefined): void {
    if (partial.type === "message_start") {
      this.#opened = partial.message;
      this.#requestId = undefined;
    }
    if (partial.type !== "message_delta" || !this.#opened) return;
    const final = Object.entries(partial.usage ?? {}).filter(([, count]) => count);
    const usage = { ...this.#opened.usage, ...Object.fromEntries(final) };
    const message = { ...this.#opened, usage, stop_reason: partial.delta?.stop_reason };
    this.add({ ...event, type: "assistant", message, request_id: this.#requestId }, init);
    this.#opened = undefined;
  }

  /** Takes what the result of its call says: the model, and the counts of its last request. */
  addAnswer({ agentId, resolvedModel, lastUsage, hasReturned }: Call, toolUses: number | undefined): void {
    this.id = agentId ?? this.id;
    this.askedModel = resolvedModel ?? this.askedModel;
    if (!hasReturned) return;
    this.hasEnded = true;
    if (!lastUsage || toolUses !== 0) this.standInForFirst();
    const last = this.facts.requests.at(-1);
    if (last && lastUsage && promptSize(last.tokens) === promptSize(lastUsage)) {
      last.tokens = { ...last.tokens, output: Math.max(last.tokens.output, lastUsage.output) };
    } else if (!last || last.isStandIn || last.tools.length > 0) {
      this.#lacksReplies = true;
      if (lastUsage) this.#standIn("last", lastUsage, last?.model ?? this.askedModel);
    }
  }

  /** For an agent that is known to have worked: with no reply, it still has a model to be judged by. */
  standInForFirst(): void {
    if (this.facts.requests.length > 0) return;
    this.#lacksReplies = true;
    this.#standIn("first", NO_TOKENS, this.askedModel);
  }

  #standIn(which: "first" | "last", tokens: Tokens, model: string | undefined): void {
    if (!model) return;
    const request = newRequest(`${this.id}:${which}`, model, tokens, false);
    request.isStandIn = true;
    request.time = which === "first" ? this.facts.startedAt : this.endedAt;
    this.facts.requests.push(request);
    this.#onRequest(request, this);
  }

  gapsIn(path: string): Warning[] {
    if (!this.#lacksReplies) return [];
    const gap = warning(this.meta.inWorkflowRun ? "unprinted-workflow" : "unforwarded-replies", path);
    // With no request, nothing else would mark its cost as a floor.
    return [{ ...gap, lowersTotal: this.facts.requests.length === 0 }];
  }
}

/** The type of agent that a message of subcost's guard says it corrected. A stream names no call with that. */
export function typeCorrectedIn(message: string | undefined): string | undefined {
  return message?.split(CORRECTED_LAUNCH)[1]?.split(": ")[0];
}

/** Without these, a launch that the guard corrected would look like a name that did not apply. */
export function rewritesOf(agents: readonly PrintedAgent[], correctedTypes: ReadonlySet<string>): Rewrite[] {
  return agents.flatMap(({ call, askedModel, meta }) => {
    const type = meta.agentType ?? call?.type ?? "general-purpose";
    if (call?.tool !== "agent" || !askedModel || !correctedTypes.has(type)) return [];
    if (call.model && meets(askedModel, call.model)) return [];
    return [{ callId: call.id, type, model: familyOf(askedModel) ?? askedModel, effort: call.effort, byGuard: true }];
  });
}
