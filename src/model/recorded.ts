import type { GuardAction } from "./guard.js";

/** What the plugin's module saw of an agent, beside its requests. */
export interface Recorded {
  /** Absent for the main conversation and for Claude Code's own helpers. */
  type?: string;
  /** Its definition is Claude Code's own, or came from a flag that no file shows. */
  isBuiltIn?: boolean;
  isFromFlag?: boolean;
  parentId?: string;
  parentModel?: string;
  skill?: string;
  /** Absent when the launch was not seen. `model` is what it named. */
  launch?: { callId?: string; description?: string; workflowRunId?: string; isFork?: boolean; model?: string };
  /** Where the guard sent it from its first request on. */
  movedTo?: string;
  /** When the guard began, or ceased, to move it in mid-run. */
  moveChangedAt?: number;
  /** The build did not say how long its cache writes last. */
  lacksLifetimes?: boolean;
  /** The whole session's, with the main conversation. */
  guardActions?: GuardAction[];
}
