import { answerEvent } from "../guard/hooks/events.js";
import { runHook } from "../guard/hooks/run.js";
import { readAgentsFolder } from "../verdict/config/definitions.js";

export function run(args: string[], input: string): Promise<void> {
  return runHook(args.slice(1), input, answerEvent, readAgentsFolder);
}
