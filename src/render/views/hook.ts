import { sumBy } from "../../base/lists.js";
import type { ModelGroup } from "../../digest/schema.js";
import type { HookAnswer } from "../../live/answer.js";
import type { Decision } from "../../live/decision.js";
import type { HookNotice } from "../../live/notices.js";
import { GUARD_SIGNATURE } from "../../model/session.js";
import { isUnpriced, sumSpend } from "../../spend/spend.js";
import type { ViewOptions } from "../document.js";
import { printable } from "../printable.js";
import { modelSentences, startupClause } from "../words/answer.js";
import { budgetSentence } from "../words/budgets.js";
import { doubtSentence } from "../words/expectation.js";
import { findingItem } from "../words/findings.js";
import { actionSentence, gapsSentence, notGuardingSentence, reasonForClaude, userSentence } from "../words/guard.js";
import { takenSentence } from "../words/limits.js";
import { cost, count, sentences } from "../words/units.js";

const MOST_FINDINGS = 5;

function spendLine(groups: readonly ModelGroup[]): string {
  const total = sumSpend(groups, (group) => group.total);
  const spent = isUnpriced(total) ? "an unpriced amount" : `${cost(total)} at list prices${startupClause(groups)}`;
  return `${count(
    sumBy(groups, (group) => group.count),
    "subagent",
  )} ended, having cost ${spent}.`;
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
export function hookOutput(eventName: string, answer: HookAnswer, options: ViewOptions): object | undefined {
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
