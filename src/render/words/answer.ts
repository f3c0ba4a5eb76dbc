import type { AgentGroup, Tally } from "../../results/schema.js";
import type { Spend } from "../../spend/schema.js";
import { cost, count, isUnpriced, percent, sentences, whole } from "./units.js";

export function verdictSentence(tally: Tally): string {
  const { agents, wrongModel, match, unknown, wrongEffort, unmetPolicy, unseen } = tally;
  const ofAll = (part: number): string => `${whole(part)} of ${count(agents, "agent")}`;
  const everyOne = agents === 1 ? "The one agent" : agents === 2 ? "Both agents" : `All ${whole(agents)} agents`;
  const parts = [
    match > 0 && `${whole(match)} ran on the model named`,
    tally.default > 0 && `${whole(tally.default)} ${match > 0 ? "" : "ran "}on a default`,
    unknown > 0 && `${whole(unknown)} could not be judged`,
  ].filter(Boolean);
  const models = (): string => {
    if (agents === 0)
      return unseen > 0 ? `${count(unseen, "subagent")} left no transcript to judge.` : "No subagents ran.";
    if (wrongModel > 0) return `${ofAll(wrongModel)} ran on another model than the one named.`;
    if (match === agents) return `${everyOne} ran on the model named.`;
    if (tally.default === agents) return `${everyOne} ran on a default model, since none was named.`;
    if (unknown === agents) return `${count(agents, "agent")} ran, and the logs cannot say whether on the right model.`;
    return `Of ${count(agents, "agent")}, ${parts.slice(0, -1).join(", ")} and ${parts.at(-1)}.`;
  };
  return sentences(
    models(),
    wrongEffort > 0 && `${ofAll(wrongEffort)} ran at another effort than the one named.`,
    unmetPolicy > 0 && `${ofAll(unmetPolicy)} did not meet your expectation.`,
  );
}

export function costSentence(subagents: Spend | null, total: Spend, lacksLogs: boolean, startupShare?: number): string {
  if (isUnpriced(total)) return "No price is known for what ran.";
  const all = cost(total, undefined, lacksLogs);
  if (!subagents?.requests) return total.requests > 0 ? `In all, it cost ${all}.` : "No request was billed.";
  if (isUnpriced(subagents)) return `Subagents are unpriced; the rest cost ${all}.`;
  const isExact = subagents.placeholderOutputs === 0;
  const startup =
    startupShare === undefined ? "" : `, ${isExact ? "" : "at most "}${percent(startupShare)} of it startup`;
  return `Subagents cost ${cost(subagents, undefined, lacksLogs)} of ${all}${startup}.`;
}

/** The one paragraph that leads a report. */
export function answerOf(subject: { tally: Tally; subagents: AgentGroup; total: Spend }, lacksLogs: boolean): string {
  const { tally, subagents, total } = subject;
  return sentences(verdictSentence(tally), costSentence(subagents.total, total, lacksLogs, subagents.startupShare));
}
