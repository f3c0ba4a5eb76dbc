import type { Advice } from "../../insight/schema.js";
import type { Report, Session, Tally } from "../../results/schema.js";
import type { Breakdown } from "../../spend/breakdown.js";
import type { Spend } from "../../spend/schema.js";
import { isBilled, isUnpriced } from "../../spend/spend.js";
import { adviceTitle } from "./advice.js";
import { partName } from "./breakdown.js";
import { shareSentence } from "./limits.js";
import { cost, count, percent, sentences, usd, whole } from "./units.js";

function verdictSentence(tally: Tally, namesNoAgents: boolean): string {
  const { agents, overridden, mismatch, wrongModel, match, unknown, wrongEffort, unmetPolicy, unseen } = tally;
  const ofAll = (part: number): string => `${whole(part)} of ${count(agents, "agent")}`;
  const everyOne = agents === 1 ? "The one agent" : agents === 2 ? "Both agents" : `All ${whole(agents)} agents`;
  const parts = [
    match > 0 && `${whole(match)} ran on the model named`,
    tally.default > 0 && `${whole(tally.default)} ${match > 0 ? "" : "ran "}on a default`,
    overridden + mismatch > wrongModel && `${whole(overridden + mismatch - wrongModel)} as the guard corrected`,
    unknown > 0 && `${whole(unknown)} could not be judged`,
  ].filter(Boolean);
  const models = (): string => {
    if (agents === 0 && namesNoAgents)
      return unseen > 0
        ? `${count(unseen, "subagent")} ran, and the result names none.`
        : "The result names no agents.";
    if (agents === 0)
      return unseen > 0 ? `${count(unseen, "subagent")} left no transcript to judge.` : "No subagents ran.";
    if (wrongModel > 0) return `${ofAll(wrongModel)} ran on another model than the one named.`;
    if (match === agents) return `${everyOne} ran on the model named.`;
    if (tally.default === agents) return `${everyOne} ran on a default model, since none was named.`;
    if (unknown === agents) return `${count(agents, "agent")} ran, and the logs cannot say whether on the right model.`;
    if (parts.length === 1) return `${everyOne} ran as the guard corrected.`;
    return `Of ${count(agents, "agent")}, ${parts.slice(0, -1).join(", ")} and ${parts.at(-1)}.`;
  };
  return sentences(
    models(),
    wrongEffort > 0 && `${ofAll(wrongEffort)} ran at another effort than the one named.`,
    unmetPolicy > 0 &&
      `${unseen > 0 ? count(unmetPolicy, "agent") : ofAll(unmetPolicy)} did not meet your expectation.`,
  );
}

/** What a report, a session and a summary have in common. */
export interface Subject {
  tally: Tally;
  total: Spend;
  main: Spend | null;
  subagents: Spend | null;
  startupShare?: number;
  breakdown: Breakdown;
  advice: readonly Advice[];
  windowShare?: Session["windowShare"];
}

export function subjectOf(value: Report | Session): Subject {
  return {
    ...value,
    main: value.main.total,
    subagents: value.subagents.total,
    startupShare: value.subagents.lacksStartup ? undefined : value.subagents.startupShare,
  };
}

function isMostlyMain({ main, total }: Subject): boolean {
  return total.unpricedRequests === 0 && (main?.costUsd ?? 0) > total.costUsd / 2;
}

function subagentSentence({ subagents, total, startupShare }: Subject, ofAll: boolean): string | undefined {
  if (!subagents?.requests) return undefined;
  if (isUnpriced(subagents)) return "Subagents are unpriced.";
  const isBound = subagents.placeholderOutputs > 0;
  // "At most all of it" says nothing.
  const startup =
    startupShare === undefined || (isBound && startupShare >= 0.995)
      ? ""
      : `, ${isBound ? "at most " : ""}${percent(startupShare)} of it startup`;
  return `Subagents cost ${cost(subagents)}${ofAll && subagents.costUsd < total.costUsd - 1e-9 ? ` of ${cost(total)}` : ""}${startup}.`;
}

function costSentence(subject: Subject): string | undefined {
  const { total, main, subagents, breakdown } = subject;
  if (isUnpriced(total)) return "No price is known for what ran.";
  if (!isBilled(total)) return "No request was billed.";
  const [[part, partUsd] = ["", 0]] = Object.entries(breakdown);
  if (!main || !isMostlyMain(subject)) return subagentSentence(subject, true) ?? `In all, it cost ${cost(total)}.`;
  const share =
    main.requests === total.requests && total.settledOutputs === 0
      ? "all"
      : `${percent(main.costUsd / total.costUsd)} of it`;
  return sentences(
    `In all, it cost ${cost(total)}, ${share} in the main conversation, and the largest part is ${partName(part)} (about ${usd(partUsd)}).`,
    subagents && subagentSentence(subject, false),
  );
}

/** The one paragraph that leads a report or a summary: the verdict first, if there is one. */
export function answerOf(subject: Subject): string {
  const { tally, advice, total } = subject;
  const parts = [verdictSentence(tally, total.requests === 0 && isBilled(total)), costSentence(subject)];
  const best = advice.find(({ savingUsd }) => savingUsd > 0);
  return sentences(
    ...(tally.agents === 0 && isMostlyMain(subject) ? parts.reverse() : parts),
    shareSentence(subject.windowShare),
    best && `To save most, ${adviceTitle(best)}.`,
  );
}
