import { writeSync } from "node:fs";
import { resolve } from "node:path";
import { isUnpriced, sumSpend } from "../../aggregator/spend.js";
import { environmentOf } from "../../base/environment.js";
import { messageOf, SubcostError } from "../../base/errors.js";
import { fingerprint } from "../../base/ids.js";
import { lineOfKey } from "../../base/json.js";
import { isPresent, sumBy } from "../../base/lists.js";
import { keyOfRule, layOver } from "../../model/policy.js";
import type { ModelGroup } from "../../model/report-schema.js";
import { GUARD_SIGNATURE, MAIN_MODEL_VARIABLE, MODULE_VARIABLE } from "../../model/session.js";
import type { ViewOptions } from "../../table/document.js";
import { printable, toJson } from "../../table/safe-text.js";
import { cost, count, sentences } from "../../table/units.js";
import { modelSentences, startupClause } from "../../table/words/answer.js";
import { budgetSentence } from "../../table/words/budgets.js";
import { doubtSentence, findingItem } from "../../table/words/findings.js";
import { takenSentence } from "../../table/words/limits.js";
import type { DefinitionReader } from "../../verdict/config/claude-config.js";
import { readJsonFile } from "../../verdict/config/json-file.js";
import { guardedConfigPathOf } from "../../verdict/config/policy-file.js";
import { type CommonFlags, HOOK_FLAGS, parseFlags, placesFrom, rulesAt, rulesIn } from "../policy-flags.js";
import { actionSentence, gapsSentence, notGuardingSentence, reasonForClaude, userSentence } from "../words.js";
import { type Decision, type LiveContext, launchLogOf } from "./context.js";
import { type HookEvent, parseHookEvent } from "./event.js";
import { type Answerer, type HookAnswer, reachesUser } from "./guard.js";
import type { HookNotice } from "./notices.js";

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
  const options = { ...placesFrom(flags), ...layOver(rulesAt(path), rulesIn(flags)) };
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

const MOST_FINDINGS = 5;

function spendLine(groups: readonly ModelGroup[]): string {
  const total = sumSpend(groups, (group) => group.total);
  const spent = isUnpriced(total) ? "an unpriced amount" : `${cost(total)} at list prices${startupClause(groups)}`;
  const agents = sumBy(groups, (group) => group.count);
  return `${count(agents, "subagent")} ended, having cost ${spent}.`;
}

function noticeLines({ ended = [], taken, findings, budgets }: HookNotice, options: ViewOptions): string[] {
  const items = findings.slice(0, MOST_FINDINGS).map((finding) => findingItem(finding, options));
  const hidden = findings.length - items.length;
  // A finding says who ran on what itself.
  const models = findings.length > 0 ? [] : modelSentences(ended);
  return [
    ...(ended.length > 0 ? [sentences(spendLine(ended), takenSentence(taken, "That"), ...models)] : []),
    ...items.map(({ title, lines }) => sentences(title, ...lines)),
    ...(hidden > 0 ? [`Run subcost for ${count(hidden, "more finding")}.`] : []),
    ...budgets.map(budgetSentence),
  ];
}

const signed = (line: string): string => GUARD_SIGNATURE + printable(line);

/** Never "allow", which would skip the user's own permission check. */
function decisionFields(decision: Decision | undefined): { stop?: object; specific?: object } {
  if (decision?.updatedInput) return { specific: { updatedInput: decision.updatedInput } };
  if (decision?.action.action !== "refused" && decision?.action.action !== "ended") return {};
  const reason = printable(reasonForClaude(decision));
  // A denial alone lets the agent go on, and a stop alone lets the tool run.
  const stop = decision.action.action === "ended" ? { continue: false, stopReason: reason } : undefined;
  return { stop, specific: { permissionDecision: "deny", permissionDecisionReason: reason } };
}

/** What a hook prints for Claude Code; undefined for nothing. */
function hookOutput(eventName: string, answer: HookAnswer, options: ViewOptions): object | undefined {
  const { notice, decision, forUser = [], forParent = [], doubts = [], gaps = [], unwritable, unsaved, fault } = answer;
  const lines = [
    ...(notice ? noticeLines(notice, options) : []),
    ...forUser.map((action) => userSentence(action, options)),
    ...doubts.map(doubtSentence),
    ...(gaps.length > 0 ? [gapsSentence(gaps)] : []),
    ...(unwritable ? [`Cannot write ${unwritable}, so launches that are made together can pass maxAgents.`] : []),
    ...(unsaved ? [`Not every session is saved. ${unsaved} Once that is put right, run subcost save.`] : []),
    ...(fault ? [notGuardingSentence(fault)] : []),
  ];
  const context = forParent.map((action) =>
    signed(
      `${actionSentence(action)} It did not complete, whatever its status says. Do not launch it again unless the user asks.`,
    ),
  );
  const { stop, specific = context.length > 0 ? { additionalContext: context.join("\n") } : undefined } =
    decisionFields(decision);
  if (lines.length === 0 && !specific) return undefined;
  return {
    ...stop,
    systemMessage: lines.map(signed).join("\n") || undefined,
    hookSpecificOutput: specific && { hookEventName: eventName, ...specific },
  };
}
