import { crc32 } from "node:zlib";
import * as z from "zod/mini";
import { parseObject } from "../base/json.js";
import { anything, compiledWhenHot, lenient, text } from "../base/schemas.js";
import type { Call, Rewrite } from "../model/facts-schema.js";
import { GUARD_SIGNATURE, type Outcome } from "../model/session.js";
import { type Attachment, type ContentBlock, textWithin, usageOf } from "./line-schema.js";
import { countOf, hasCounts, tokensOf } from "./usage.js";

const LAUNCHING_TOOLS = new Map<string | null | undefined, Call["tool"]>([
  ["Agent", "agent"],
  ["Task", "agent"],
  ["Skill", "skill"],
  ["Workflow", "workflow"],
]);

const input = {
  subagent_type: text,
  description: text,
  prompt: text,
  name: text,
  model: text,
  effort: text,
  skill: text,
};
const result = { status: text, agentId: text, runId: text, taskId: text, resolvedModel: text, usage: anything };
const inputSchema = compiledWhenHot(lenient(z.object(input)));
const resultSchema = compiledWhenHot(lenient(z.object(result)));

const hookOutputSchema = z.object({
  systemMessage: text,
  hookSpecificOutput: z.object({ updatedInput: z.object({ subagent_type: text, model: text, effort: text }) }),
});

/** Prompts are only ever compared, so none is kept. */
export function hashOf(prompt: string): string {
  const trimmed = prompt.trim();
  return `${trimmed.length.toString(36)}.${crc32(trimmed).toString(36)}`;
}

export function callIn(block: ContentBlock, callerModel: string): Call | null {
  const tool = block.type === "tool_use" ? LAUNCHING_TOOLS.get(block.name) : undefined;
  if (!tool || !block.id) return null;
  const input = inputSchema().parse(block.input) ?? {};
  if (tool !== "agent") return { id: block.id, tool, description: input.skill };
  return {
    id: block.id,
    tool,
    type: input.subagent_type || undefined,
    description: input.description,
    name: input.name,
    model: input.model || undefined,
    effort: input.effort || undefined,
    callerModel,
    promptHash: input.prompt === undefined ? undefined : hashOf(input.prompt),
  };
}

/** Adds to a call what its result says. Returns whether the result is the agent's hand-back, and no mere receipt. */
export function answerCall(call: Call, block: ContentBlock, toolUseResult: unknown): boolean {
  const result = resultSchema().parse(toolUseResult) ?? {};
  call.failed = block.is_error || undefined;
  call.wasInterrupted = (call.failed && /interrupted/i.test(textWithin(block.content).slice(0, 200))) || undefined;
  call.agentId = result.agentId;
  call.workflowRunId = result.runId;
  call.noticeId = result.status === "async_launched" ? (result.agentId ?? result.taskId) : undefined;
  call.resolvedModel = result.resolvedModel;
  const usage = result.usage ? usageOf(result.usage) : undefined;
  call.lastUsage = hasCounts(usage) ? tokensOf(usage, countOf) : undefined;
  call.launched = Boolean(result.agentId ?? result.runId) || (call.tool === "agent" && !call.failed);
  call.hasReturned = (!call.failed && (result.status === "completed" || result.status === "forked")) || undefined;
  return call.hasReturned ?? false;
}

/** The launch as a `PreToolUse` hook rewrote it. The call in the transcript keeps what Claude wrote. */
export function rewriteIn({ hookName, toolUseID, stdout }: Attachment): Rewrite | undefined {
  if (!toolUseID || !stdout || LAUNCHING_TOOLS.get(hookName?.replace("PreToolUse:", "")) !== "agent") return undefined;
  const output = hookOutputSchema.safeParse(parseObject(stdout)).data;
  if (!output) return undefined;
  const { subagent_type, model, effort } = output.hookSpecificOutput.updatedInput;
  return {
    callId: toolUseID,
    type: subagent_type || undefined,
    model: model || undefined,
    effort: effort || undefined,
    byGuard: output.systemMessage?.startsWith(GUARD_SIGNATURE) || undefined,
  };
}

const OUTCOME_BY_STATUS = new Map<string | undefined, Outcome>([
  ["completed", "completed"],
  ["failed", "failed"],
  ["killed", "killed"],
  ["stopped", "killed"],
]);

export function outcomeOfStatus(status: string | undefined): Outcome {
  return OUTCOME_BY_STATUS.get(status) ?? "unknown";
}

export interface Notification {
  id: string;
  outcome: Outcome;
  chars: number;
}

/** The background work whose end a message announces, each with the length of its notice. */
export function notificationsIn(message: string): Notification[] {
  if (!message.includes("<task-notification>")) return [];
  return message
    .split("<task-notification>")
    .slice(1)
    .flatMap((notice) => {
      const id = /<task-id>([^<]+)<\/task-id>/.exec(notice)?.[1];
      const outcome = outcomeOfStatus(/<status>(\w+)<\/status>/.exec(notice)?.[1]);
      return id ? [{ id, outcome, chars: notice.length }] : [];
    });
}
