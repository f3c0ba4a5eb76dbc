import { runHook } from "../commands/live-run.js";
import { leaveUnread } from "../config/claude-config.js";
import { answerToolCall } from "../live/answer.js";

/** Runs before every tool call of a user who enforces a policy, so it loads no YAML. */
export function run(args: string[], input: string): Promise<void> {
  return runHook(args.slice(1), input, answerToolCall, leaveUnread);
}
