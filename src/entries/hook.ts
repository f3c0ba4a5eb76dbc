import { runHook } from "../commands/live-run.js";
import { readAgentsFolder } from "../config/definitions.js";
import { answerEvent } from "../live/events.js";

export function run(args: string[], input: string): Promise<void> {
  return runHook(args.slice(1), input, answerEvent, readAgentsFolder);
}
