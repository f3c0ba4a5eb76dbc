import { distinct } from "../../base/lists.js";
import type { CheckResult } from "../../results/check.js";
import { type Document, headline, type Item, type ViewOptions } from "../document.js";
import { budgetSentence } from "../words/budgets.js";
import { findingItem } from "../words/findings.js";
import { warningNotes } from "../words/notes.js";
import { count, shortList, shortSessionId, whole } from "../words/units.js";

const OUTCOME_WORDS: Record<CheckResult["outcome"], string> = {
  passed: "Passed",
  failed: "Failed",
  inconclusive: "Could not check",
};

function budgetItems({ budgets }: CheckResult): Item[] {
  const hasSeveralSessions = distinct(budgets.map((result) => result.sessionId)).length > 1;
  return budgets
    .filter(({ status, isFloor }) => status !== "within" || isFloor)
    .map((result) => ({
      kind: "item",
      title: `${result.status === "within" ? "budget met on a floor" : "budget not met"}${hasSeveralSessions ? `: session ${shortSessionId(result.sessionId)}` : ""}`,
      tone: result.status === "within" ? undefined : "bad",
      lines: [budgetSentence(result)],
    }));
}

export function checkView(result: CheckResult, options: ViewOptions): Document {
  const { outcome, checked, unchecked, findings, missingTypes, typesThatRan } = result;
  const missing = missingTypes.map(
    (type): Item => ({
      kind: "item",
      title: `expectation not met: no ${type} agent ran`,
      tone: "bad",
      lines: [
        typesThatRan.length > 0
          ? `The types that ran: ${shortList(typesThatRan, 20)}.`
          : "No subagent of any known type ran.",
      ],
    }),
  );
  const items = findings.map((finding) => {
    const item = findingItem(finding, options);
    return finding.fails || finding.verdict === "unknown"
      ? item
      : { ...item, title: `allowed: ${item.title}`, tone: undefined };
  });
  const counts = `${count(checked, "agent")} checked${result.sessions > 1 ? ` in ${count(result.sessions, "session")}` : ""}, ${whole(unchecked)} could not be judged`;
  const tail = outcome === "inconclusive" && checked === 0 ? " --expect <type>=<model> needs no config on disk." : "";
  const isMostlyBlind = unchecked > checked;
  return [
    ...(isMostlyBlind
      ? [headline(`${whole(unchecked)} of ${count(checked + unchecked, "agent")} could not be judged.`)]
      : []),
    ...items,
    ...missing,
    ...budgetItems(result),
    ...warningNotes(result.warnings, options),
    headline(
      `${OUTCOME_WORDS[outcome]}: ${outcome === "passed" && checked === 0 ? `no subagent ran (${counts})` : counts}.${tail}`,
    ),
  ];
}
