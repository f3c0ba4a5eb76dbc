import { isPresent } from "../../base/lists.js";
import type { CommonFlags } from "../../guard/policy-flags.js";
import { BUDGET_FLAGS, CONFIG_FLAGS, EXPECT_FLAG, GUARD_FLAGS, placesFrom, rulesIn } from "../../guard/policy-flags.js";
import { FIRST_BUILD } from "../../model/builds.js";
import type { Budgets } from "../../model/policy.js";
import { EVERY_OTHER_TYPE, expectationsOf } from "../../model/policy.js";
import { type Document, headline, type Item, note, paragraph, table, type ViewOptions } from "../../table/document.js";
import { count, moment, sentences, shortPath, whole } from "../../table/units.js";
import { doubtSentence, expectationText } from "../../table/words/findings.js";
import { warningNotes } from "../../table/words/notes.js";
import type { CommandSpec, OutputFlags } from "../flags.js";
import { emit } from "../output.js";
import { type GuardState, guardState, type NextStep } from "./state.js";

export const guardCommand: CommandSpec = {
  name: "guard",
  summary: "what is enforced here, and how to turn it on",
  description:
    "Says what the plugin holds subagents to in this project, and the next step. Given a policy's flags, it first writes them to subcost.config.json.",
  flags: [EXPECT_FLAG, ...BUDGET_FLAGS, ...GUARD_FLAGS, ...CONFIG_FLAGS.filter(({ usage }) => usage.endsWith("<dir>"))],
  formats: ["table", "json"],
  examples: ["subcost guard", "subcost guard --expect '*=!opus' --max-cost 5 --enforce fix"],
  run(flags: CommonFlags & OutputFlags): Promise<void> {
    const changes = Object.fromEntries(Object.entries(rulesIn(flags)).filter(([, value]) => isPresent(value)));
    return emit(guardState(changes, placesFrom(flags)), { document: guardView }, flags);
  },
};

const NEXT_STEPS: Record<NextStep, { state: string; step: string; code?: string[] }> = {
  "write-policy": {
    state: "Nothing is enforced: this project has no rule to hold.",
    step: "write a policy, such as never Opus, and stop at $5",
    code: ["subcost guard --expect '*=!opus' --max-cost 5 --enforce fix"],
  },
  "correct-policy": {
    state: "Not guarding by all of the policy: a rule in it cannot be held as it is written.",
    step: "correct that rule",
  },
  "install-plugin": {
    state: "The policy is not held from inside Claude Code: the plugin is not installed.",
    step: "install the plugin",
    code: ['claude plugin marketplace add "$(npm root -g)/subcost"', "claude plugin install subcost@subcost"],
  },
  "enable-plugin": {
    state: "The policy is not held: the plugin is switched off.",
    step: "switch it on",
    code: ["claude plugin enable subcost@subcost"],
  },
  "enable-hooks": {
    state: "The policy is not held: a setting keeps the plugin from running.",
    step: "take that setting out. In managed settings, ask whoever keeps them to enable the plugin there",
  },
  "update-claude-code": {
    state: `Only launches by a call are held: before ${FIRST_BUILD.pluginModule}, Claude Code runs no plugin's module.`,
    step: "update Claude Code",
    code: ["claude update"],
  },
  enforce: {
    state: "Nothing is stopped: the policy only warns.",
    step: "enforce it",
    code: ["subcost guard --enforce fix"],
  },
  "start-session": {
    state: "The policy is set, but the plugin's module has yet to be seen holding it.",
    step: "start a new Claude Code session here, ask it anything, and run subcost guard again",
  },
};

interface RuleRow {
  rule: string;
  value: string | undefined;
  effect: string;
}

function rulesOf({ policy }: GuardState): RuleRow[] {
  const { enforce = "warn" } = policy;
  const effect = (enforced: string): string => (enforce === "warn" ? "warns" : enforced);
  const limitRow = (
    rule: keyof Budgets | "maxLimitPercent",
    text: (limit: number) => string,
    past: string,
  ): RuleRow => {
    const limit = policy[rule];
    return { rule, value: limit === undefined ? undefined : text(limit), effect: past };
  };
  const expectations = [...expectationsOf(policy)];
  const others = expectations.length > 1 ? "any other type" : "any type";
  const onModel = effect(enforce === "fix" ? "moves the agent" : "refuses the agent");
  const models = expectations.map(([type, expected]) => ({
    rule: "expect",
    value: `${type === EVERY_OTHER_TYPE ? others : type}: ${expectationText(expected.join(","))}`,
    effect: onModel,
  }));
  return [
    ...(models.length > 0 ? models : [{ rule: "expect", value: undefined, effect: onModel }]),
    limitRow("maxCost", (usd) => `$${usd} a session`, effect("ends all subagents")),
    limitRow("maxAgentCost", (usd) => `$${usd} an agent`, effect("ends the agent")),
    limitRow("maxAgents", (most) => `${count(most, "agent")} a session`, effect("refuses the agent")),
    limitRow("maxLimitPercent", (most) => `${most}% of a window`, effect("ends all subagents")),
    limitRow("maxStartupTokens", (most) => `${whole(most)} tokens`, "only reported"),
  ];
}

function pluginSentence({ plugin, module }: GuardState): string {
  const state = { installed: "installed", disabled: "installed, and switched off", missing: "not installed" }[plugin];
  if (!module) return `Plugin: ${state}. Its module has not run in this project.`;
  return sentences(
    `Plugin: ${state}. Its module last started here at ${moment(module.ranAt, "minute")}, in Claude Code ${module.build}.`,
    module.missedLatestSession && "The latest session ran without it.",
  );
}

function guardView(state: GuardState, options: ViewOptions): Document {
  const { file, wasWritten, policy, hooksDisabledIn, hooksDisabledBy, nextStep } = state;
  const rules = rulesOf(state);
  const [set, unset] = [rules.filter(({ value }) => value), rules.filter(({ value }) => !value)];
  const next = nextStep && NEXT_STEPS[nextStep];
  const steps: Item[] = next ? [{ kind: "item", title: `Next: ${next.step}.`, lines: [], code: next.code }] : [];
  const where =
    file && `${wasWritten ? "written to " : ""}${shortPath(file, options)}, with enforce: ${policy.enforce ?? "warn"}`;
  const columns = [
    { title: "Rule", cell: ({ rule }: RuleRow) => rule },
    { title: "Allows", shrink: { to: 16, by: "wrap" as const }, cell: ({ value = "" }: RuleRow) => value },
    { title: "Past that", cell: ({ effect }: RuleRow) => effect },
  ];
  return [
    headline(next?.state ?? "The policy is enforced on every request of this project's subagents."),
    paragraph(`Policy: ${where ?? "no subcost.config.json here or above"}.`),
    paragraph(pluginSentence(state)),
    ...(hooksDisabledIn ? [paragraph(`${hooksDisabledBy} is set in ${shortPath(hooksDisabledIn, options)}.`)] : []),
    ...(set.length > 0 ? [table(columns, set)] : []),
    ...(set.length > 0 && unset.length > 0 ? [note(`Not set: ${unset.map(({ rule }) => rule).join(", ")}.`)] : []),
    ...state.doubts.map((doubt) => note(doubtSentence(doubt))),
    ...steps,
    ...warningNotes(state.warnings, options),
  ];
}
