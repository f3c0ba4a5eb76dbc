import { groupBy } from "../base/lists.js";
import { FIRST_BUILD } from "../model/builds.js";
import type { Spend, Taken } from "../model/report-schema.js";
import { CORRECTED_LAUNCH, GUARD_SIGNATURE } from "../model/session.js";
import type { GuardAction } from "../model/verdict-schema.js";
import type { ViewOptions } from "../table/document.js";
import { cost, count, located, modelName, modelNames, sentences, shortAgentId, usd, whole } from "../table/units.js";
import { expectationText } from "../table/words/findings.js";
import { isTelling, kindName, roughPoints } from "../table/words/limits.js";
import type { Decision, Obstacle } from "./hooks/context.js";
import type { Gap } from "./hooks/guard.js";

const FLAGS: Record<GuardAction["rule"], string> = {
  expect: "--expect",
  maxAgents: "--max-agents",
  maxCost: "--max-cost",
  maxAgentCost: "--max-agent-cost",
  maxLimitPercent: "--max-limit-percent",
};

/** What the policy says against it. */
function breachOf({ rule, limit, actual, isEstimate, model = "", action, window = "" }: GuardAction): string {
  const spent = `${isEstimate ? "an estimated " : ""}${usd(actual ?? 0)}`;
  switch (rule) {
    case "expect":
      return `it ${action === "ended" && actual !== 0 ? "ran" : "would run"} on ${modelName(model)}, and ${expectationText(String(limit))} is expected`;
    case "maxAgents":
      return `a session may have ${count(Number(limit), "subagent")}, and it is number ${whole(actual ?? 0)}`;
    case "maxCost":
      return `the session's subagents had cost ${spent}, against a budget of $${limit}`;
    case "maxAgentCost":
      return `it had cost ${spent}, against a budget of $${limit} for one agent`;
    case "maxLimitPercent":
      return `your ${kindName(window)} window was at ${actual}%, against a limit of ${limit}% for subagents`;
  }
}

export function actionSentence(action: GuardAction): string {
  const type = action.type ?? "an agent";
  // A teammate in a pane is its session's main conversation.
  const agent = action.subjectId === "main" ? `the teammate ${type}` : `${type} ${shortAgentId(action.subjectId)}`;
  const what = {
    warned: `A launch of ${type} goes ahead, though`,
    corrected: `${CORRECTED_LAUNCH}${type}:`,
    refused: `Refused a launch of ${type}:`,
    ended: `Ended ${agent} before it was done:`,
  }[action.action];
  return `${what} ${breachOf(action)}.`;
}

function liftSentence({ rule, location }: GuardAction, options: ViewOptions): string {
  return `To lift this, change ${location ? `"${rule}" at ${located(location, options)}` : `${FLAGS[rule]} in the hook's command`}.`;
}

export function userSentence(action: GuardAction, options: ViewOptions): string {
  return sentences(actionSentence(action), action.action !== "warned" && liftSentence(action, options));
}

const OBSTACLE_WORDS: Record<Obstacle, string> = {
  fork: "A fork always runs on its parent's model: launch another agent type.",
  variable: "An environment variable overrules any model that the call names, so do not try again: tell the user.",
  "allow-list": "The allow-list has none of the expected models, so do not try again: tell the user.",
  "no-alias": "The call cannot name that model: launch a type whose definition does, or tell the user.",
};

/** Claude has to know what to do next. */
export function reasonForClaude({ action, remedy }: Decision): string {
  const next =
    action.action === "ended"
      ? "Its work is unfinished. Do not launch or resume it again unless the user asks."
      : !remedy
        ? "Do not try again. Do the work yourself, or tell the user."
        : "model" in remedy
          ? `Launch it again with model: "${remedy.model}".`
          : OBSTACLE_WORDS[remedy.obstacle];
  return `${GUARD_SIGNATURE}${actionSentence(action)} ${next}`;
}

const GAP_WORDS: Record<Gap, string> = {
  models: "Workflows, forked skills, resumes and types from --agents can run on any model.",
  budgets:
    "A budget refuses launches, but ends a running agent only with the hook on every tool call, and not at all without a transcript.",
  limits: "maxLimitPercent is not held unless `subcost statusline` is the status line, which takes the readings.",
};

export function gapsSentence(gaps: readonly Gap[]): string {
  return sentences(
    "Only command hooks hold this policy.",
    ...gaps.map((gap) => GAP_WORDS[gap]),
    `The plugin holds all of subcost.config.json from Claude Code ${FIRST_BUILD.pluginModule} on.`,
  );
}

export function notGuardingSentence(fault: string): string {
  return `Not guarding, and not checking expectations or budgets. ${fault}`;
}

export const NO_READINGS =
  "maxLimitPercent is not held: Claude Code reports no limits, as it does only on a subscription.";

export function noCompactionSentence(type: string, model: string): string {
  return `${type} may not compact, since that would run on ${modelName(model)}, and it fails if its context fills. Name an expected model in its definition.`;
}

export function progressLabelsSentence(model: string): string {
  return `In a terminal, this build may still ask ${modelName(model)} for labels of a moved agent's progress, which no budget counts. From Claude Code ${FIRST_BUILD.mutesProgressLabels} it does not.`;
}

export const OUTSIDE_TMUX =
  "A teammate in this terminal's panes is out of the guard's reach once it runs. To hold its requests, set teammateMode to in-process or tmux.";

export function unpricedSentence(model: string): string {
  return `${model} has no known price, so the budgets leave it out. Give it one in subcost.config.json.`;
}

export function notRecordingSentence(folder: string, reason: string): string {
  return `Cannot write to ${folder}: ${reason}. The guard holds, but a resumed session, or a teammate in a pane, will start its budgets anew.`;
}

export function tornRecordSentence(folder: string): string {
  return `Cannot read all that is in ${folder}, so the budgets may leave out some of what was spent before.`;
}

/** Actions that differ only in their figures share a line. */
export function guardSentences(actions: readonly GuardAction[]): string[] {
  const alike = groupBy(actions, ({ action, rule, type, model }) => JSON.stringify([action, rule, type, model]));
  return [...alike.values()].map(([first, ...more]) =>
    sentences(actionSentence(first), more.length > 0 && `And ${whole(more.length)} more like it.`),
  );
}

export interface WrongModel {
  type: string | null;
  models: string[];
  shouldBe?: string;
}

/** All that the status line says, which the plugin's module knows too. */
export interface Glance {
  running: number;
  done: number;
  spend: Spend;
  /** The first of `wrongCount` agents. */
  wrong?: WrongModel;
  wrongCount: number;
  /** The module sees no other session, and so cannot tell what was `taken`. */
  window?: { usedPercent: number; taken?: Taken };
}

export function countsText(running: number, done: number): string {
  return [running > 0 && `${whole(running)} running`, done > 0 && `${whole(done)} done`].filter(Boolean).join(", ");
}

function windowText({ usedPercent, taken }: NonNullable<Glance["window"]>): string {
  const level = `5h window at ${whole(usedPercent)}%`;
  return isTelling(taken) ? `${level}, ${roughPoints(taken)} by agents` : level;
}

export function statusText({ running, done, spend, wrong, wrongCount, window }: Glance): string {
  const parts = [
    `agents: ${countsText(running, done)}`,
    cost(spend),
    wrong &&
      sentences(
        `wrong model: ${wrong.type ?? "one"} on ${modelNames(wrong.models)}, not ${expectationText(wrong.shouldBe ?? "")}`,
        wrongCount > 1 && `(+${wrongCount - 1})`,
      ),
    window && windowText(window),
  ];
  return parts.filter(Boolean).join(" · ");
}
