import { createHash } from "node:crypto";
import * as z from "zod/mini";
import { lenient, text } from "../base/lenient.js";
import { type Block, usageSchema } from "./line-schema.js";
import type { Call } from "./types.js";
import { countOf, hasCounts, tokensOf } from "./usage.js";

const LAUNCHING_TOOLS = new Map<string | null | undefined, Call["tool"]>([
  ["Agent", "agent"],
  ["Task", "agent"],
  ["Skill", "skill"],
  ["Workflow", "workflow"],
]);

const inputSchema = lenient(
  z.object({
    subagent_type: text,
    description: text,
    prompt: text,
    name: text,
    model: text,
    effort: text,
    skill: text,
  }),
);

const resultSchema = lenient(
  z.object({
    status: text,
    agentId: text,
    runId: text,
    taskId: text,
    resolvedModel: text,
    usage: lenient(usageSchema),
  }),
);

/** Prompts are only ever compared, so none is kept. */
export function hashOf(prompt: string): string {
  return createHash("sha1").update(prompt.trim()).digest("base64");
}

export function callIn(block: Block, callerModel: string): Call | null {
  const tool = block.type === "tool_use" ? LAUNCHING_TOOLS.get(block.name) : undefined;
  if (!tool || !block.id) return null;
  const input = inputSchema.parse(block.input) ?? {};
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

/** Adds to a call what its result says. Returns whether the result is the agent's report, and no mere receipt. */
export function answerCall(call: Call, block: Block, toolUseResult: unknown): boolean {
  const result = resultSchema.parse(toolUseResult) ?? {};
  call.failed = block.is_error ?? undefined;
  call.agentId = result.agentId;
  call.workflowRunId = result.runId;
  call.noticeId = result.status === "async_launched" ? (result.agentId ?? result.taskId) : undefined;
  call.resolvedModel = result.resolvedModel;
  call.lastUsage = hasCounts(result.usage) ? tokensOf(result.usage, countOf) : undefined;
  call.launched = Boolean(result.agentId ?? result.runId) || (call.tool === "agent" && !call.failed);
  return !call.failed && (result.status === "completed" || result.status === "forked");
}
