import { fingerprint } from "../base/ids.js";
import { isPresent } from "../base/lists.js";
import { buildHas } from "../model/builds.js";
import type { Stage, UnloggedFact } from "../model/facts-schema.js";
import { meets } from "../model/model-names.js";
import { type Request, sizeKey } from "../model/request.js";
import { apiErrorIn } from "./api-errors.js";
import { answerCall, hashOf, type Notification, notificationsIn, rewriteIn } from "./calls.js";
import type { Cursor, FileFacts, ReaderState } from "./facts.js";
import type { ContentBlock, Line } from "./line-schema.js";
import { addedFoldersIn, blocksOf, lineOf, textOf, textWithin, timeOf } from "./line-schema.js";
import { ECHO_TYPES, type LineSink, type UnparsedLine } from "./lines.js";
import { hasPart, listingIn, partsInAttachment, skillIn, withShape } from "./prompt-parts.js";
import {
  callsSeveralTools,
  interned,
  measure,
  measureResult,
  RequestJoiner,
  replyIn,
  searchesIn,
  WEB_SEARCH,
} from "./requests.js";
import { type Counter, countOf, hasRenamedCounts, isCount, readClientTotal } from "./usage.js";

/** Past this many calls without a result, parsing a line is quicker than searching it for each id. */
const MOST_AWAITED = 8;
/** Beside these, only the top of a file is read. */
const ALWAYS_READ = new Set([
  "user",
  "system",
  "attachment",
  "cost-state",
  "custom-title",
  "ai-title",
  "relocated",
  "attachment:agent_listing_delta",
  "attachment:queued_command",
  "attachment:command_permissions",
  "attachment:hook_stopped_continuation",
]);

export const AGENT_PROGRESS = "agent_progress";

type Fault = NonNullable<FileFacts["faults"]>[number];

function idOf({ uuid, timestamp }: Line): number {
  return fingerprint(uuid ?? timestamp ?? "");
}

function isCopy({ forkedFrom, requestSessionId, sessionId }: Line): boolean {
  return (forkedFrom?.sessionId ?? requestSessionId ?? sessionId) !== sessionId;
}

/** The rules that turn the lines of one file, in order, into its facts. All that it learns goes into its state. */
export class TranscriptReader implements LineSink {
  readonly #facts: FileFacts;
  readonly #cursor: Cursor;
  readonly #requests: RequestJoiner;
  /** The request that holds each call. */
  readonly #callers = new Map<string, Request>();
  #hasBadCount = false;
  readonly #counter: Counter = (value) => {
    if (isPresent(value) && !isCount(value)) this.#hasBadCount = true;
    return countOf(value);
  };

  constructor({ facts, cursor }: ReaderState) {
    this.#facts = facts;
    this.#cursor = cursor;
    this.#requests = new RequestJoiner(facts.requests);
    for (const request of facts.requests) for (const { id } of request.calls ?? []) this.#callers.set(id, request);
  }

  skips(kind: string, line: UnparsedLine): boolean {
    if (!this.#canSkip(kind, line)) return false;
    const { teammateTurn } = this.#facts;
    const uuid = teammateTurn && line.lastValueOf("uuid");
    if (teammateTurn && !uuid) return false;
    if (uuid) teammateTurn.lines.push(fingerprint(uuid));
    if (kind === "tool-result") this.#noteUserLine("result");

    return true;
  }

  #canSkip(kind: string, { holds, lastValueOf }: UnparsedLine): boolean {
    if (kind === "progress" && holds(AGENT_PROGRESS))
      return !!this.#facts.echoedIds?.includes(lastValueOf("agentId") ?? "");
    if (ECHO_TYPES.includes(kind)) return true;
    if (ALWAYS_READ.has(kind) || this.#isAtTop()) return false;
    if (kind === "attachment:prompt_snapshot") return this.#knowsPrompt();
    if (kind === "attachment:hook_success") return !holds("updatedInput");
    if (kind !== "tool-result") return true;
    const latest = this.#facts.requests.at(-1);
    if (latest && (callsSeveralTools(latest) || latest.tools.includes(WEB_SEARCH))) return false;
    const { openCallIds } = this.#cursor;
    // An id with other characters could be written with escapes.
    return openCallIds.length <= MOST_AWAITED && !openCallIds.some((id) => holds(id) || /[^\w.:-]/.test(id));
  }

  addUnreadable(): void {
    this.#count("unreadable-lines");
  }

  add(value: object): void {
    const line = lineOf(value);
    if (!ECHO_TYPES.includes(line.type)) this.#addLine(line, value);
    else if (line.data?.type === AGENT_PROGRESS) this.#noteEcho(line.data.agentId);
    if (line.uuid) this.#facts.teammateTurn?.lines.push(fingerprint(line.uuid));
  }

  #noteEcho(agentId: string | null | undefined): void {
    const { echoedIds = [] } = this.#facts;
    if (agentId && !echoedIds.includes(agentId)) this.#facts.echoedIds = [...echoedIds, agentId];
  }

  #addLine(line: Line, value: object): void {
    const facts = this.#facts;
    if (this.#isAtTop()) this.#addTopLine(line);
    if (line.type === "assistant") this.#addReply(line, value);
    else if (line.type === "user") this.#addUserLine(line);
    else if (line.message?.role === "assistant") this.#count("no-usage", line.version);
    else if (line.type === "attachment") this.#addAttachment(line, value);
    else if (line.type === "relocated") this.#addMove(line);
    else if (line.type === "custom-title") facts.customTitle = line.customTitle || undefined;
    else if (line.type === "ai-title") facts.generatedTitle = line.aiTitle || facts.generatedTitle;
    else if (line.type === "cost-state") facts.clientTotal = readClientTotal(value) ?? facts.clientTotal;
    else if (line.type === "system" && line.subtype === "compact_boundary") this.#addCompaction(line);
    else if (line.type === "api-request-shape" && facts.requests.length === 0) {
      facts.sizes.promptParts = withShape(facts.sizes.promptParts, value);
    }
  }

  #addStage(stage: Stage | undefined): void {
    if (!stage) return;
    this.#facts.stages ??= [];
    this.#facts.stages.push(stage);
  }

  /** Claude Code repeats this line whenever it saves the session's state. */
  #addMove({ relocatedCwd }: Line): void {
    const { stages, cwd } = this.#facts;
    const current = stages?.findLast((stage) => stage.cwd)?.cwd ?? cwd;
    if (relocatedCwd && current && relocatedCwd !== current) this.#addStage({ cwd: relocatedCwd });
  }

  #dateStages(time: number | undefined): void {
    for (const stage of this.#facts.stages ?? []) stage.time ??= time;
  }

  #count(kind: Fault["kind"], build?: string | null): void {
    this.#facts.faults ??= [];
    const known = this.#facts.faults.find((fault) => fault.kind === kind);
    if (known) known.count++;
    else this.#facts.faults.push({ kind, count: 1, build: build ?? undefined });
  }

  /** The top of a file says where and when it began, what its task was and what its first prompt held. */
  #isAtTop(): boolean {
    const { requests, isFork, firstMessageHash } = this.#facts;
    return requests.length === 0 || (isFork === true && firstMessageHash === undefined);
  }

  #knowsPrompt(): boolean {
    const { promptParts } = this.#facts.sizes;
    return hasPart(promptParts, "system") && hasPart(promptParts, "tool", "mcpTool");
  }

  #addTopLine(line: Line): void {
    const facts = this.#facts;
    if (line.type === "fork-context-ref") facts.isFork = true;
    if (line.uuid && facts.opensMidway === undefined) {
      const isTask = line.type === "user" && blocksOf(line.message?.content)[0]?.type !== "tool_result";
      facts.opensMidway = Boolean(line.parentUuid) || (!isTask && isPresent(line.message));
      if (line.agentId) facts.agentIds.push(line.agentId);
    }
    facts.cwd ??= interned(line.cwd);
    const added = addedFoldersIn(line);
    if (added?.length) facts.addedFolders = added;
    facts.version ??= interned(line.version);
    facts.startedAt ??= timeOf(line);
    this.#noteIds(line);
  }

  #noteIds({ sessionId, agentId, sessionKind }: Line): void {
    if (sessionKind === "bg") this.#facts.isBackground = true;
    const { sessionIds, agentIds } = this.#facts;
    if (sessionId && !sessionIds.includes(sessionId)) sessionIds.push(sessionId);
    if (agentId && agentIds.length > 0 && !agentIds.includes(agentId)) agentIds.push(agentId);
  }

  #addReply(line: Line, value: object): void {
    const facts = this.#facts;
    const cursor = this.#cursor;
    this.#noteIds(line);
    if (line.message?.model === "<synthetic>" || line.answeredWithoutRequest) {
      if (line.isApiErrorMessage) this.#addError(line);
      cursor.last = "reply";
      return;
    }
    if (line.isSidechain) facts.hasSidechains = true;
    // A teammate's may be the name that it was given.
    if (line.attributionAgent && !facts.teammateTurn) facts.agentType = line.attributionAgent;
    if (line.attributionSkill || buildHas(line.version ?? undefined, "skillAttribution")) facts.logsSkills = true;
    const blocks = blocksOf(line.message?.content);
    const reply = replyIn(line, blocks, this.#counter);
    if (reply.time === undefined) this.#count("bad-timestamps");
    const usage = line.message?.usage;
    if (usage && !reply.lacksUsage && hasRenamedCounts(usage, value)) this.#count("no-usage", line.version);
    if (this.#hasBadCount) this.#count("bad-counts");
    this.#hasBadCount = false;

    const calls = reply.calls ?? [];
    const request = this.#requests.add(reply, cursor);
    if (request === reply) this.#openRequest(request);
    for (const call of calls) {
      if (cursor.inPlanMode) call.inPlanMode = true;
      if (!this.#callers.has(call.id)) cursor.openCallIds.push(call.id);
      this.#callers.set(call.id, request);
    }
    cursor.last = "reply";
    // A line of an earlier request is a repeat.
    if (request !== facts.requests.at(-1) || cursor.measuredLines.includes(line.uuid ?? "")) return;
    if (line.uuid) cursor.measuredLines.push(line.uuid);
    measure(request, blocks, cursor);
  }

  #openRequest(request: Request): void {
    const facts = this.#facts;
    const cursor = this.#cursor;
    const { lateHandBacks } = facts.sizes;
    if (lateHandBacks.length > 0) request.sizes = { replyChars: 0, handBacks: lateHandBacks.splice(0) };
    if (facts.isFork && facts.firstMessageHash === undefined) request.inherited = true;
    this.#dateStages(request.time);
    if (facts.clientTotal) facts.clientTotal.isStale = true;
    request.inSkillTurn = cursor.inSkillTurn;
    if (cursor.skillModel && meets(request.requestedModel ?? request.model, cursor.skillModel))
      cursor.skillModel = undefined;
    request.unappliedModel = cursor.skillModel;
    request.afterRefusal = cursor.afterRefusal;
    cursor.afterRefusal = undefined;
    const wasKept = (request.time ?? Number.POSITIVE_INFINITY) < (cursor.compacted?.keptUntil ?? 0);
    if (cursor.compacted && !wasKept) {
      request.afterCompaction = true;
      cursor.compacted = undefined;
    }
    facts.cutShortBy = undefined;
    facts.lastError = undefined;
    cursor.measuredLines = [];
    cursor.toolUseIds = [];
  }

  #addError(line: Line): void {
    const facts = this.#facts;
    const { reason, limit } = apiErrorIn(line);
    facts.cutShortBy = "error";
    facts.lastError = { reason, time: timeOf(line) };
    if (!limit || isCopy(line)) return;
    facts.rateLimits ??= [];
    facts.rateLimits.push({ id: idOf(line), time: timeOf(line) ?? facts.requests.at(-1)?.time ?? 0, ...limit });
  }

  #addCompaction(line: Line): void {
    const { preTokens, preservedSegment } = line.compactMetadata ?? {};
    this.#cursor.compacted = { keptUntil: preservedSegment ? timeOf(line) : undefined };
    const promptTokens = countOf(preTokens) || undefined;
    this.#addUnlogged({ id: idOf(line), kind: "compaction", count: 1, promptTokens }, line);
  }

  #addUnlogged(fact: Omit<UnloggedFact, "requestsBefore">, line: Line): void {
    const facts = this.#facts;
    facts.unlogged ??= [];
    facts.unlogged.push({
      ...fact,
      time: timeOf(line),
      isCopy: isCopy(line) || undefined,
      requestsBefore: facts.requests.length,
    });
  }

  #noteUserLine(last: Cursor["last"]): void {
    this.#cursor.last = last;
    this.#cursor.opening = undefined;
  }

  #addUserLine(line: Line): void {
    const facts = this.#facts;
    const cursor = this.#cursor;
    const blocks = blocksOf(line.message?.content);
    const message = textOf(blocks);
    if (this.#isAtTop() && facts.firstMessageHash === undefined) {
      facts.firstMessageHash = hashOf(message);
      if (line.isMeta && facts.agentIds.length > 0) facts.skill = skillIn(message);
      if (message === "Warmup") facts.isWarmUp = true;
      if (facts.agentIds.length > 0 && message.startsWith("<teammate-message")) {
        facts.teammateTurn = { follows: line.parentUuid ? fingerprint(line.parentUuid) : undefined, lines: [] };
      }
    }
    const results = blocks.filter((block) => block.type === "tool_result");
    for (const result of results) {
      const toolUseResult = results.length === 1 ? line.toolUseResult : undefined;
      this.#sizeResult(result, toolUseResult, line);
      this.#addResult(result, toolUseResult);
    }
    if (results.length > 0) {
      this.#noteUserLine("result");
      return;
    }

    this.#noteIds(line);
    if (line.refusalRetry) cursor.afterRefusal = true;
    if (line.isCompactSummary) this.#addSummary(message);
    else if (line.isMeta && cursor.last === "result") this.#addTextOfTool(line);
    if (line.permissionMode) cursor.inPlanMode = line.permissionMode === "plan" || undefined;
    if (facts.requests.length === 0 && message)
      facts.sizes.promptParts.push({ kind: "task", name: "", chars: message.length });
    const notifications = notificationsIn(message);
    const isPrompt = blocks.length > 0 && notifications.length === 0 && !line.isMeta && !line.isCompactSummary;
    // A notice begins a turn only when it finds the conversation at rest.
    const beginsTurn = isPrompt ? cursor.last !== "prompt" : notifications.length > 0 && cursor.last === "reply";
    if (beginsTurn && facts.agentIds.length === 0) {
      facts.lastTurn = { startedAt: timeOf(line) ?? facts.lastTurn?.startedAt ?? 0, noticeIds: [] };
    }
    if (isPrompt) cursor.inSkillTurn = undefined;
    if (isPrompt || beginsTurn) cursor.skillModel = undefined;
    if (isPrompt && facts.stages) this.#dateStages(timeOf(line));
    this.#noteUserLine(beginsTurn ? "prompt" : cursor.last);
    this.#addNotifications(notifications, line);
  }

  #addSummary(summary: string): void {
    const { unlogged, requests } = this.#facts;
    const compaction = unlogged?.at(-1);
    if (compaction?.kind === "compaction") compaction.summaryChars ??= summary.length;
    // A continued session can open with the summary alone.
    if (requests.length === 0) this.#cursor.compacted ??= {};
  }

  /** A skill's text follows its result, in a message of its own. */
  #addTextOfTool({ sourceToolUseID, message }: Line): void {
    const request = this.#facts.requests.at(-1);
    if (!request) return;
    const at = sourceToolUseID ? this.#cursor.toolUseIds.indexOf(sourceToolUseID) : request.tools.indexOf("Skill");
    measureResult(request, at, message?.content);
  }

  #sizeResult(result: ContentBlock, toolUseResult: unknown, line: Line): void {
    const request = this.#facts.requests.at(-1);
    const at = result.tool_use_id ? this.#cursor.toolUseIds.indexOf(result.tool_use_id) : -1;
    if (!request || at < 0) return;
    if (!isPresent(request.sizes.resultChars?.[at])) measureResult(request, at, result.content);
    const count = request.tools[at] === WEB_SEARCH ? searchesIn(result, toolUseResult) : 0;
    if (count === 0) return;
    // A fork gives the lines that it copies new ids, and a gateway can give all replies and calls the same.
    const id = fingerprint(`${sizeKey(request)} ${result.tool_use_id}`);
    this.#addUnlogged({ id, kind: "web-search", count }, line);
  }

  #addResult(result: ContentBlock, toolUseResult: unknown): void {
    const at = this.#cursor.openCallIds.indexOf(result.tool_use_id ?? "");
    const [id = ""] = at < 0 ? [] : this.#cursor.openCallIds.splice(at, 1);
    const call = this.#callers.get(id)?.calls?.find((each) => each.id === id);
    if (!call) return;
    if (answerCall(call, result, toolUseResult)) {
      this.#facts.sizes.lateHandBacks.push({
        callId: id,
        agentId: call.agentId,
        chars: textWithin(result.content).length,
      });
    }
    if (call.tool === "skill" && !call.launched && !call.failed) this.#cursor.inSkillTurn = true;
  }

  #addNotifications(notifications: readonly Notification[], line: Line): void {
    const facts = this.#facts;
    for (const { id, outcome, chars } of notifications) {
      facts.notices ??= [];
      facts.notices.push({ id, outcome, time: timeOf(line) });
      facts.lastTurn?.noticeIds.push(id);
      facts.sizes.lateHandBacks.push({ agentId: id, chars });
    }
  }

  #addAttachment(line: Line, value: object): void {
    const facts = this.#facts;
    const attachment = line.attachment ?? {};
    // A notice that arrives in the middle of a turn is an attachment.
    if (attachment.type === "queued_command")
      this.#addNotifications(notificationsIn(textWithin(attachment.prompt)), line);
    if (attachment.type === "agent_listing_delta" && facts.agentIds.length === 0) this.#addStage(listingIn(line));
    if (attachment.type === "command_permissions" && attachment.model) this.#cursor.skillModel = attachment.model;
    if (attachment.type === "hook_stopped_continuation") facts.cutShortBy = "hook";
    const rewrite = attachment.type === "hook_success" && rewriteIn(attachment);
    if (rewrite) {
      facts.rewrites ??= [];
      facts.rewrites.push(rewrite);
    }
    // A snapshot describes the first request even when it is written after it.
    if (facts.requests.length === 0 || attachment.type === "prompt_snapshot") {
      facts.sizes.promptParts.push(...partsInAttachment(value, facts.sizes.promptParts));
    }
  }
}
