import { writeSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf, SubcostError } from "../base/errors.js";
import { fingerprint } from "../base/hash.js";
import { lineOfKey } from "../base/json.js";
import { isPresent } from "../base/lists.js";
import type { DefinitionReader } from "../config/claude-config.js";
import { environmentOf } from "../config/environment.js";
import { readJsonFile } from "../config/json-file.js";
import { keyOfRule } from "../config/policy.js";
import { guardedConfigPathOf } from "../config/user-config.js";
import type { Answerer, HookAnswer } from "../live/answer.js";
import { reachesUser } from "../live/answer.js";
import type { LiveContext } from "../live/context.js";
import { launchLogOf } from "../live/context.js";
import type { HookEvent } from "../live/hook-event.js";
import { parseHookEvent } from "../live/hook-event.js";
import { MAIN_MODEL_VARIABLE, MODULE_VARIABLE } from "../model/guard.js";
import { toJson } from "../render/formats/json.js";
import { hookOutput } from "../render/views/hook.js";
import { placesFrom, rulesFrom } from "./options.js";
import type { CommonFlags } from "./policy-flags.js";
import { HOOK_FLAGS, parseFlags } from "./policy-flags.js";

const STDOUT = 1;
const STDERR = 2;

/** Setting up `process.stdout` would take a tenth of a hook's time. */
export function print(text: string, descriptor = STDOUT): void {
  for (let rest = Buffer.from(text); rest.length > 0; ) {
    try {
      rest = rest.subarray(writeSync(descriptor, rest));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") return;
    }
  }
}

/** The policy is read at every event, so that an edit applies at once. */
export function liveContextOf(event: HookEvent, flags: CommonFlags, readDefinitions: DefinitionReader): LiveContext {
  const workingFolder = flags.project ?? event.cwd ?? ".";
  const projectFolder = flags.project ?? process.env.CLAUDE_PROJECT_DIR ?? workingFolder;
  const path = guardedConfigPathOf(resolve(projectFolder), resolve(workingFolder));
  const options = { ...placesFrom(flags), ...rulesFrom(flags, path) };
  const locate: LiveContext["locate"] = (rule, type) => {
    const key = keyOfRule(rule, type, options);
    const isFlag = rule === "expect" ? flags.expect?.some(([each]) => each === key) : flags[rule] !== undefined;
    const file = path && !isFlag ? readJsonFile(path) : null;
    return path && file ? { file: path, line: lineOfKey(file, key) } : undefined;
  };
  return { event, options, locate, readDefinitions };
}

/** The module knows the project's file alone, so a policy in a hook's flags is still the hook's to hold. */
function hasOwnPolicy({ cache, configDir, trustConfig, ...policy }: CommonFlags): boolean {
  return Object.values(policy).some(isPresent);
}

/** Always ends well: Claude Code takes a hook's exit code 2 as an order to block. */
export async function runHook(
  args: readonly string[],
  input: string,
  answer: Answerer,
  readDefinitions: DefinitionReader,
): Promise<void> {
  const event = parseHookEvent(input);
  if (!event)
    return print(
      "subcost hook reads a Claude Code hook event on stdin. --print-settings shows how to set it up.\n",
      STDERR,
    );
  let flags: CommonFlags = {};
  let result: HookAnswer;
  try {
    flags = parseFlags(args, HOOK_FLAGS);
    event.standsAside = process.env[MODULE_VARIABLE] === event.sessionId && !hasOwnPolicy(flags);
    if (event.standsAside && !event.agentId) event.model ??= process.env[MAIN_MODEL_VARIABLE];
    result = await answer(liveContextOf(event, flags, readDefinitions));
  } catch (error) {
    // Verdicts and records need no policy, so they go on without it.
    const bare = { event, options: placesFrom(flags), locate: () => undefined, readDefinitions };
    // The module tells of a config that cannot be read.
    const isTold = event.standsAside && error instanceof SubcostError;
    result = {
      ...(await answer(bare).catch(() => ({}))),
      fault: isTold ? undefined : faultToTell(messageOf(error), event),
    };
  }
  const view = { workingFolder: event.cwd ?? process.cwd(), homeFolder: environmentOf().homeFolder };
  const output = hookOutput(event.name, result, view);
  if (output) print(toJson(output));
}

/** Nobody sees a hook's stderr, so a fault goes into its message: once, where that is sure to arrive. */
function faultToTell(message: string, event: HookEvent): string | undefined {
  const fault = message.replace(/\s*\n\s*/g, " ");
  if (!reachesUser(event)) return event.name === "SubagentStop" ? fault : undefined;
  try {
    return launchLogOf({ event, options: {} }).takeOnce([`fault ${fingerprint(fault)}`]).length > 0 ? fault : undefined;
  } catch {
    // With nowhere to note that it was told, too often is better than never.
    return fault;
  }
}
