import { distinct, groupBy } from "../../base/lists.js";
import type { CheckResult } from "../../results/check.js";
import { standingOfBudget } from "../../results/check.js";
import { type Document, headline, type Item, type ViewOptions } from "../document.js";
import { budgetSentence } from "../words/budgets.js";
import { findingItem } from "../words/findings.js";
import { warningNotes } from "../words/notes.js";
import { count, sentences, shortList, shortSessionId, whole } from "../words/units.js";

const OUTCOME_WORDS: Record<CheckResult["outcome"], string> = {
  passed: "Passed",
  failed: "Failed",
  inconclusive: "Could not check",
};

/** With whether it keeps the check from passing. */
type Entry = [item: Item, fails: boolean];

function budgetEntries({ budgets }: CheckResult): Entry[] {
  const hasSeveralSessions = distinct(budgets.map((result) => result.sessionId)).length > 1;
  return budgets
    .filter(({ status, isFloor }) => status !== "within" || isFloor)
    .map((result) => {
      const fails = result.status !== "within";
      const met = `budget met${result.atMost === undefined ? " on a floor" : ""}`;
      const label = { failed: "budget not met", inconclusive: "budget not settled", passed: met }[
        standingOfBudget(result)
      ];
      const session = `session ${shortSessionId(result.sessionId)}${result.source ? `, from ${result.source}` : ""}`;
      const title = hasSeveralSessions || result.source ? `${label}: ${session}` : label;
      return [{ kind: "item", title, tone: fails ? "bad" : undefined, lines: [budgetSentence(result)] }, fails];
    });
}

function entriesOf(result: CheckResult, options: ViewOptions): Entry[] {
  const { findings, missingTypes, typesThatRan } = result;
  const ran =
    typesThatRan.length > 0
      ? `The types that ran: ${shortList(typesThatRan, 20)}.`
      : "No subagent of any known type ran.";
  const missing = missingTypes.map(
    (type): Entry => [
      { kind: "item", title: `expectation not met: no ${type} agent ran`, tone: "bad", lines: [ran] },
      true,
    ],
  );
  const found = findings.map((finding): Entry => {
    const item = findingItem(finding, options);
    if (finding.isUnsettled) return [{ ...item, title: `not settled: ${item.title}`, tone: "warn" }, true];
    const isAllowed = !finding.fails && finding.verdict !== "unknown";
    return [isAllowed ? { ...item, title: `allowed: ${item.title}`, tone: undefined } : item, finding.fails];
  });
  return [...found, ...missing, ...budgetEntries(result)];
}

export function checkItems(result: CheckResult, options: ViewOptions): { failing: Item[]; others: Item[] } {
  const groups = groupBy(entriesOf(result, options), ([, fails]) => fails);
  const itemsOf = (fails: boolean): Item[] => groups.get(fails)?.map(([item]) => item) ?? [];
  return { failing: itemsOf(true), others: itemsOf(false) };
}

/** `reason` goes before the counts. */
export function verdictOf(
  { outcome, checked, unchecked, sessions, warnings, findings }: CheckResult,
  reason?: string,
): string {
  const counts = `${count(checked, "agent")} checked${sessions > 1 ? ` in ${count(sessions, "session")}` : ""}, ${whole(unchecked)} could not be judged`;
  const isEmpty = outcome === "passed" && checked === 0;
  const mayLackConfig =
    checked === 0 &&
    findings.some(({ cause }) => cause === "no-definition") &&
    !warnings.some(({ kind }) => kind === "doubtful-name") &&
    outcome === "inconclusive";
  return sentences(
    `${OUTCOME_WORDS[outcome]}: ${reason ? `${reason}; ` : ""}${isEmpty ? `no subagent ran (${counts})` : counts}.`,
    mayLackConfig && "--expect <type>=<model> needs no config on disk.",
  );
}

export function checkView(result: CheckResult, options: ViewOptions): Document {
  const { checked, unchecked } = result;
  const isMostlyBlind = unchecked > checked;
  return [
    ...(isMostlyBlind
      ? [headline(`${whole(unchecked)} of ${count(checked + unchecked, "agent")} could not be judged.`)]
      : []),
    ...entriesOf(result, options).map(([item]) => item),
    ...warningNotes(result.warnings, options),
    headline(verdictOf(result)),
  ];
}
