import * as z from "zod/mini";
import { lenient, text } from "../base/lenient.js";

const eventSchema = z.object({
  hook_event_name: z.string(),
  transcript_path: z.string(),
  cwd: text,
  agent_id: text,
  agent_type: text,
  background_tasks: lenient(z.array(z.object({ id: text, status: text }))),
});

export interface HookEvent {
  name: string;
  /** The main conversation's. */
  transcriptPath: string;
  cwd?: string;
  agentId?: string;
  agentType?: string;
  /** Background work that has not ended. */
  runningIds: string[];
}

export function parseHookEvent(json: string): HookEvent | null {
  let event: z.infer<typeof eventSchema>;
  try {
    event = eventSchema.parse(JSON.parse(json));
  } catch {
    return null;
  }
  return {
    name: event.hook_event_name,
    transcriptPath: event.transcript_path,
    cwd: event.cwd,
    agentId: event.agent_id,
    agentType: event.agent_type,
    runningIds: (event.background_tasks ?? []).flatMap(({ id, status }) => (id && status === "running" ? [id] : [])),
  };
}
