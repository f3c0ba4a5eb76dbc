import { distinct, partition } from "../../base/lists.js";
import { BUDGET_FLAGS, VERDICT_FLAGS } from "../../guard/policy-flags.js";
import { EVERY_OTHER_TYPE } from "../../model/policy.js";
import { CAUSES, VERDICTS } from "../../model/verdicts.js";
import { groupsTable } from "../../table/agent-table.js";
import { type Document, type Item, note, notes, opening, type ViewOptions } from "../../table/document.js";
import { folded, toMarkdown } from "../../table/markdown.js";
import { count, listed, sentences, shortList, shortSessionId, whole } from "../../table/units.js";
import { answerOf } from "../../table/words/answer.js";
import { budgetSentence } from "../../table/words/budgets.js";
import { expectationText, findingItem } from "../../table/words/findings.js";
import { closingNotes, vendorSentence, warningNotes } from "../../table/words/notes.js";
import { EXIT } from "../command-line.js";
import type { CommandSpec, FlagsOf } from "../flags.js";
import { ALL_TARGETS, listOf, optionsFrom, PERIOD_FLAGS, SOURCE_FLAG } from "../flags.js";
import { emit } from "../output.js";
import { type CheckOptions, type CheckResult, check, standingOfBudget } from "./check.js";

const EXIT_BY_OUTCOME = { passed: EXIT.done, failed: EXIT.checkFailed, inconclusive: EXIT.couldNotRun };

export const checkCommand: CommandSpec = {
  name: "check",
  summary: "the same as an exit code, for CI and scripts",
  description:
    "Exits 1 when a named model or effort did not apply or a budget is exceeded, 2 when the logs do not settle that, and else 0.",
  argument: ALL_TARGETS,
  flags: [
    {
      usage: "--allow <list>",
      description: "verdicts or causes that pass, such as call",
      parse: listOf([...VERDICTS, ...CAUSES]),
    },
    {
      usage: "--fail-on <list>",
      description: "model verdicts that also fail: default, unknown",
      parse: listOf(VERDICTS.filter((name) => name !== "match")),
    },
    ...[BUDGET_FLAGS, PERIOD_FLAGS, SOURCE_FLAG, VERDICT_FLAGS].flat(),
  ],
  formats: ["table", "json", "markdown"],
  examples: [
    "subcost check --allow call --max-cost 2.50",
    "claude -p … --output-format stream-json --verbose | subcost check - --expect '*=!opus'",
    "subcost check --since 2h --expect '*=haiku,sonnet'",
  ],
  async run(targets: string[], flags: FlagsOf<CheckOptions>): Promise<void> {
    const requiredTypes = (flags.expect ?? []).map(([type]) => type).filter((type) => type !== EVERY_OTHER_TYPE);
    const result = await check(targets, { ...optionsFrom(flags), requiredTypes });
    process.exitCode = EXIT_BY_OUTCOME[result.outcome];
    await emit(result, { document: checkView, markdown: checkComment }, flags);
  },
};

const OUTCOME_WORDS: Record<CheckResult["outcome"], string> = {
  passed: "Passed",
  failed: "Failed",
  inconclusive: "Could not check",
};

/** With whether it keeps the check from passing. */
type Listed = [item: Item, fails: boolean];

function budgetEntries({ budgets }: CheckResult): Listed[] {
  const hasSeveralSessions = distinct(budgets.map((result) => result.sessionId)).length > 1;
  return budgets
    .filter(({ status, isFloor }) => status !== "within" || isFloor)
    .map((result) => {
      const fails = result.status !== "within";
      const met = `budget met${result.atMost === undefined ? " on a floor" : ""}`;
      const labels = { failed: "budget not met", inconclusive: "budget not settled", passed: met };
      const label = labels[standingOfBudget(result)];
      const session = `session ${shortSessionId(result.sessionId)}${result.source ? `, from ${result.source}` : ""}`;
      const title = hasSeveralSessions || result.source ? `${label}: ${session}` : label;
      const item: Item = { kind: "item", title, lines: [budgetSentence(result)] };
      return [fails ? { ...item, mark: "!", tone: "bad" } : item, fails];
    });
}

function entriesOf(result: CheckResult, options: ViewOptions): Listed[] {
  const { findings, missingTypes, typesThatRan } = result;
  const ran =
    typesThatRan.length > 0
      ? `The types that ran: ${shortList(typesThatRan, 20)}.`
      : "No subagent of any known type ran.";
  const missing = missingTypes.map((type): Listed => {
    const title = `expectation not met: no ${type} agent ran`;
    return [{ kind: "item", title, mark: "!", tone: "bad", lines: [ran] }, true];
  });
  const found = findings.map((finding): Listed => {
    const item = findingItem(finding, options);
    if (finding.isUnsettled) return [{ ...item, title: `not settled: ${item.title}`, tone: "warn" }, true];
    const isAllowed = !finding.fails && finding.verdict !== "unknown";
    const allowed = { ...item, title: `allowed: ${item.title}`, mark: undefined, tone: undefined };
    return [isAllowed ? allowed : item, finding.fails];
  });
  return [...found, ...missing, ...budgetEntries(result)];
}

/** `reason` goes before the counts. */
function verdictOf(result: CheckResult, reason?: string): string {
  const { outcome, checked, unchecked, sessions, warnings, findings } = result;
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

/** What the run was held against. */
function policySentence({ sessions, expectations, budgets, allowed }: CheckResult): string {
  if (sessions === 0) return "There was no session to hold against the policy.";
  const rules = [
    ...expectations.map(
      ({ type, expected }) => `${type === EVERY_OTHER_TYPE ? "any type" : type} on ${expectationText(expected)}`,
    ),
    ...budgets.map(({ budget, limit }) => `${budget} ${budget.endsWith("Cost") ? "$" : ""}${limit}`),
  ];
  const named = allowed.length > 0 ? `the models named, allowing ${listed(allowed)}` : "the models named";
  return `Held against: ${[named, ...distinct(rules)].join("; ")}.`;
}

export function checkView(result: CheckResult, options: ViewOptions): Document {
  return [
    ...opening([verdictOf(result), ...answerOf(result)]),
    ...entriesOf(result, options).map(([item]) => item),
    ...warningNotes(result.warnings, options),
    ...notes(vendorSentence(result.prices), policySentence(result)),
  ];
}

/** A comment is read at a glance, and GitHub takes none above 65,536 characters. */
const MOST_ITEMS = 10;
const MOST_FOLDED = 40;

/** For a pull request: the verdict, the policy, the table and what failed. The rest is folded. */
function checkComment(result: CheckResult, options: ViewOptions): string {
  const { true: failing, false: others } = partition(entriesOf(result, options), ([, fails]) => fails);
  const items = [...failing, ...others].map(([item]) => item);
  const open = items.splice(0, Math.min(failing.length, MOST_ITEMS));
  const verdict = verdictOf(result, failing.length > 0 ? count(failing.length, "finding") : undefined);
  const isOnFloor = result.budgets.some(
    ({ status, isFloor, atMost }) => status === "within" && isFloor && atMost === undefined,
  );
  const top = opening([
    verdict,
    sentences(...answerOf(result), isOnFloor && "A budget was met only on a floor."),
    policySentence(result),
  ]);
  const rest: Document = [
    ...items.slice(0, MOST_FOLDED),
    ...(items.length > MOST_FOLDED ? [note(`--json lists ${whole(items.length - MOST_FOLDED)} more.`)] : []),
    ...closingNotes(result, options),
  ];
  return [
    toMarkdown([...top, ...groupsTable(result, options), ...open]),
    folded(items.length > 0 ? `${count(items.length, "more item")}, and notes` : "Notes", rest),
  ].join("\n");
}
