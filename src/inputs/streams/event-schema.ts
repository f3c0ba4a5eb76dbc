import * as z from "zod/mini";
import { anything, compiledWhenHot, lenient, text } from "../../base/schemas.js";
import { LATEST_SECOND } from "../../base/time.js";

const amount = lenient(z.number().check(z.gte(0), z.lte(Number.MAX_SAFE_INTEGER)));
const seconds = lenient(z.number().check(z.gt(0), z.lt(LATEST_SECOND)));

/** What any event can have. A `message` is checked where a transcript's is. */
export const eventSchema = compiledWhenHot(
  z.object({
    type: text,
    subtype: text,
    session_id: text,
    uuid: text,
    timestamp: text,
    written_at: text,
    parent_tool_use_id: lenient(z.nullable(z.string())),
    agent_id: text,
    subagent_type: text,
    task_description: text,
    request_id: text,
    message: anything,
    tool_use_result: anything,
    error: anything,
  }),
);

export const initSchema = z.object({
  cwd: text,
  model: text,
  claude_code_version: text,
  permissionMode: text,
  additional_directories: lenient(z.array(z.string())),
});

const workflowAgent = z.object({
  agentId: text,
  agentType: text,
  model: text,
  label: text,
  promptPreview: text,
  phaseTitle: text,
  state: text,
});

/** The start, the progress and the end of an agent, a workflow or a shell command. */
export const taskSchema = compiledWhenHot(
  z.object({
    task_id: text,
    task_type: text,
    tool_use_id: text,
    parent_task_id: text,
    spawn_depth: amount,
    subagent_type: text,
    description: text,
    status: text,
    workflow_name: text,
    workflow_progress: lenient(z.array(lenient(workflowAgent))),
  }),
);

export const backgroundSchema = z.object({
  tasks: lenient(z.array(lenient(z.object({ task_id: text, task_type: text })))),
});

export const compactionSchema = z.object({ compact_metadata: lenient(z.object({ pre_tokens: amount })) });

/** What a plugin or a hook shows the user. */
export const messageSchema = z.object({ text, content: text });

export const callResultSchema = z.object({ totalToolUseCount: amount });

const usageFields = lenient(z.record(z.string(), z.unknown()));

const apiEvent = z.object({
  type: text,
  message: lenient(z.object({ id: text, model: text, usage: usageFields })),
  delta: lenient(z.object({ stop_reason: text })),
  usage: usageFields,
});

/** One of the API's own events, which `--include-partial-messages` passes on. */
export const partialSchema = compiledWhenHot(z.object({ event: lenient(apiEvent) }));

const window = z.object({ utilization: amount, resetsAt: seconds });

const windowsByKind = z.record(z.string(), lenient(window));

export const rateLimitSchema = z.object({
  rate_limit_info: lenient(z.extend(window, { rateLimitType: text, unifiedWindows: lenient(windowsByKind) })),
});

const usageOfModel = z.object({
  inputTokens: amount,
  outputTokens: amount,
  cacheReadInputTokens: amount,
  cacheCreationInputTokens: amount,
  cacheCreationEphemeral1hInputTokens: amount,
  webSearchRequests: amount,
  costUSD: amount,
});
const modelUsage = z.record(z.string(), usageOfModel);

const killed = lenient(z.union([z.number(), z.record(z.string(), amount)]));

export const resultSchema = z.object({
  result_index: amount,
  usage: anything,
  modelUsage: lenient(modelUsage),
  model_usage_since_last_result: lenient(modelUsage),
  subagent_stats: lenient(z.object({ spawned: amount, completed: amount, failed: amount, killed })),
});

export type StreamEvent = z.infer<ReturnType<typeof eventSchema>>;
export type Init = z.infer<typeof initSchema>;
export type Task = z.infer<ReturnType<typeof taskSchema>>;
export type PartialEvent = z.infer<typeof apiEvent>;
export type Result = z.infer<typeof resultSchema>;
export type ModelUsage = z.infer<typeof modelUsage>;
