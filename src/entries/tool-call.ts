import { answerToolCall } from "../guard/hooks/guard.js";
import { runHook } from "../guard/hooks/run.js";
import { leaveUnread } from "../verdict/config/claude-config.js";

/** Runs before every tool call of a user who enforces a policy, so it loads no YAML. */
export function run(args: string[], input: string): Promise<void> {
  return runHook(args.slice(1), input, answerToolCall, leaveUnread);
}
