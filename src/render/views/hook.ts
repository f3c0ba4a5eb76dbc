import type { HookAnswer } from "../../live/answer.js";
import type { Decision } from "../../live/decision.js";
import type { HookNotice } from "../../live/notices.js";
import { GUARD_SIGNATURE } from "../../model/session.js";
import { isUnpriced } from "../../spend/spend.js";
import type { ViewOptions } from "../document.js";
import { printable } from "../printable.js";
import { budgetSentence } from "../words/budgets.js";
import { doubtSentence } from "../words/expectation.js";
import { findingItem } from "../words/findings.js";
import { actionSentence, gapsSentence, notGuardingSentence, reasonForClaude, userSentence } from "../words/guard.js";
import { takenSentence } from "../words/limits.js";
import { cost, count, percent, sentences } from "../words/units.js";

const MOST_FINDINGS = 5;

function spendLine({ count: agents, total, startupShare }: NonNullable<HookNotice["spend"]>): string {
  const spent = isUnpriced(total)
    ? "an unpriced amount"
    : `${cost(total)} in all at list prices, ${percent(startupShare)} of it startup`;
  return `${count(agents, "subagent")} ended, having cost ${spent}.`;
}

function noticeLines({ spend, taken, findings, budgets }: HookNotice, options: ViewOptions): string[] {
  const items = findings.slice(0, MOST_FINDINGS).map((finding) => findingItem(finding, options));
  const hidden = findings.length - items.length;
  return [
    ...(spend ? [sentences(spendLine(spend), takenSentence(taken, "That"))] : []),
    ...items.map(({ title, lines }) => `${title}. ${lines.join(" ")}`),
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
