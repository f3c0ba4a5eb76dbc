import { groupBy } from "../../base/lists.js";
import type { GuardAction } from "../../model/guard.js";
import type { Document, ViewOptions } from "../document.js";
import { paragraph, section } from "../document.js";
import { expectationText } from "./expectation.js";
import type { ShortId } from "./findings.js";
import { startOfId } from "./findings.js";
import { count, located, modelName, sentences, usd, whole } from "./units.js";

const FLAGS: Record<GuardAction["rule"], string> = {
  expect: "--expect",
  maxAgents: "--max-agents",
  maxCost: "--max-cost",
  maxAgentCost: "--max-agent-cost",
};

/** What the policy says against it. */
function breachOf({ rule, limit, actual = 0, model = "", action }: GuardAction): string {
  switch (rule) {
    case "expect":
      return `it ${action === "ended" ? "ran" : "would run"} on ${modelName(model)}, and ${expectationText(String(limit))} is expected`;
    case "maxAgents":
      return `a session may have ${count(Number(limit), "subagent")}, and it is number ${whole(actual)}`;
    case "maxCost":
      return `the session's subagents had cost ${usd(actual)}, against a budget of $${limit}`;
    case "maxAgentCost":
      return `it had cost ${usd(actual)}, against a budget of $${limit} for one agent`;
  }
}

export function actionSentence(action: GuardAction, shortId: ShortId = startOfId): string {
  const type = action.type ?? "an agent";
  const what = {
    warned: `A launch of ${type} goes ahead, though`,
    corrected: `Corrected the model of a launch of ${type}:`,
    refused: `Refused a launch of ${type}:`,
    ended: `Ended ${type} ${shortId(action.subjectId)} before it was done:`,
  }[action.action];
  return `${what} ${breachOf(action)}.`;
}

export function liftSentence({ rule, location }: GuardAction, options: ViewOptions): string {
  return `To lift this, change ${location ? `"${rule}" at ${located(location, options)}` : `${FLAGS[rule]} in the hook's command`}.`;
}

/** Actions that differ only in their figures share a line. */
export function guardSection(actions: readonly GuardAction[], shortId: ShortId): Document {
  const alike = groupBy(actions, ({ action, rule, type, model }) => JSON.stringify([action, rule, type, model]));
  return section(
    "The guard",
    [...alike.values()].map(([first, ...more]) =>
      paragraph(
        sentences(actionSentence(first, shortId), more.length > 0 && `And ${whole(more.length)} more like it.`),
      ),
    ),
  );
}
