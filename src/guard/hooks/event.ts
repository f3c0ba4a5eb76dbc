import { basename } from "node:path";
import * as z from "zod/mini";
import { parseObject } from "../../base/json.js";
import { lenient, text } from "../../base/schemas.js";
import type { LimitReading } from "../../model/limits.js";
import { stemOf } from "../../reader/find/log-file.js";

const LATEST_SECOND = 1e11;

const windowSchema = z.object({
  used_percentage: z.number().check(z.gte(0)),
  resets_at: z.number().check(z.gt(0), z.lt(LATEST_SECOND)),
});

const eventSchema = z.object({
  // The status line's input has none.
  hook_event_name: text,
  transcript_path: z.string(),
  cwd: text,
  prompt_id: text,
  agent_id: text,
  agent_type: text,
  model: text,
  tool_name: text,
  tool_use_id: text,
  tool_input: lenient(z.looseObject({ subagent_type: text, model: text, to: text })),
  tool_response: lenient(z.object({ agentId: text })),
  background_tasks: lenient(z.array(z.object({ id: text, status: text }))),
  // Only the status line's input has these.
  rate_limits: lenient(z.record(z.string(), lenient(windowSchema))),
});

const ENDED = ["completed", "failed", "killed", "stopped"];

export interface HookEvent {
  name: string;
  /** The main conversation's. */
  transcriptPath: string;
  sessionId: string;
  cwd?: string;
  turnId?: string;
  /** Inside an agent. */
  agentId?: string;
  agentType?: string;
  /** Of whoever makes a tool call. */
  model?: string;
  tool?: {
    name: string;
    callId: string;
    input: { subagent_type?: string; model?: string; to?: string };
    resultAgentId?: string;
  };
  /** Background work that has not ended. */
  runningIds: string[];
  /** A subscription's windows. */
  limits: Omit<LimitReading, "time">[];
  /** The plugin's module holds the same policy in this session, so the hook leaves the guarding to it. */
  standsAside?: boolean;
}

export function parseHookEvent(json: string): HookEvent | undefined {
  const event = eventSchema.safeParse(parseObject(json)).data;
  if (!event) return undefined;
  const { tool_name: name, tool_use_id: callId = "", tool_input: input = {}, tool_response: result } = event;
  return {
    name: event.hook_event_name ?? "",
    transcriptPath: event.transcript_path,
    sessionId: stemOf(basename(event.transcript_path)),
    cwd: event.cwd,
    turnId: event.prompt_id,
    agentId: event.agent_id,
    agentType: event.agent_type,
    model: event.model,
    tool: name ? { name, callId, input, resultAgentId: result?.agentId } : undefined,
    runningIds: (event.background_tasks ?? []).flatMap(({ id, status = "" }) =>
      id && !ENDED.includes(status) ? [id] : [],
    ),
    limits: Object.entries(event.rate_limits ?? {}).flatMap(([kind, window]) =>
      // 0.14 * 100 is 14.000000000000002.
      window
        ? [{ kind, percent: Math.round(window.used_percentage * 100) / 100, resetsAt: window.resets_at * 1000 }]
        : [],
    ),
  };
}

export function isLaunch({ tool }: HookEvent): boolean {
  return tool?.name === "Agent" || tool?.name === "Task";
}
