import { isBilled, isUnpriced, sumSpend, withMissingLogs } from "../../aggregator/spend.js";
import { distinct, flatMap, groupBy, sumBy } from "../../base/lists.js";
import type { ModelGroup, Report, Session } from "../../model/report-schema.js";
import type { Fit } from "../../model/verdict-schema.js";
import type { Cause } from "../../model/verdicts.js";
import { groupName } from "../agent-table.js";
import { cost, count, listed, modelName, partOf, shortList, whole } from "../units.js";
import { expectationText } from "./findings.js";
import { shareSentence } from "./limits.js";

type Groups = readonly ModelGroup[];

/** What a report, a session, a summary and a check have in common. */
export interface Answered extends Pick<Report, "groups" | "tally" | "total"> {
  windowShare?: Session["windowShare"];
}

const UNKNOWN_WORDS: Partial<Record<Cause, string>> = {
  "no-definition": "The definition was not found",
  "config-changed": "The config has changed since",
  "no-parent": "The parent's transcript is gone",
  "no-call": "No call says what was named",
};

const countOf = (groups: Groups): number => sumBy(groups, (group) => group.count);
const modelsOf = (groups: Groups): string[] => distinct(flatMap(groups, ({ models }) => models.map(modelName)));
const ranOn = (groups: Groups): string =>
  modelsOf(groups).length > 2 ? shortList(modelsOf(groups), 2) : listed(modelsOf(groups));

/** `reader`, `3 reader agents` or `5 agents`. */
function who(groups: Groups): string {
  const [name, other] = distinct(groups.map((group) => (group.type === null ? "" : groupName(group))));
  if (other !== undefined || !name) return count(countOf(groups), "agent");
  return countOf(groups) === 1 ? name : `${whole(countOf(groups))} ${name} agents`;
}

function whoOnWhat(groups: Groups): string {
  const byModel = [...groupBy(groups, (group) => ranOn([group])).values()];
  const clauses = byModel.map((own) => `${byModel.length > 2 ? whole(countOf(own)) : who(own)} on ${ranOn(own)}`);
  return byModel.length > 3 ? shortList(clauses) : listed(clauses);
}

function wrongSentence(wrong: Groups, all: number): string {
  const clauseOf = (group: ModelGroup): string => {
    const expected = group.fit?.expected ?? "";
    const against = expected.startsWith("!") ? "which you rule out" : `not ${expectationText(expected)}`;
    return `${groupName(group)} on ${modelsOf([group]).join(" then ") || "a model"}, ${against}`;
  };
  const [first, second, ...rest] = distinct(wrong.map(clauseOf));
  const clauses = rest.length > 0 ? `${first}; and others` : distinct([first, second]).join("; ");
  const some = all === 1 ? "The one agent" : `${whole(countOf(wrong))} of ${whole(all)} agents`;
  return `${some} ran on the wrong model: ${clauses}.`;
}

const times = (groups: Groups): string => ["once", "twice"][countOf(groups) - 1] ?? `${whole(countOf(groups))} times`;

/** Who ran on what, the worst first. */
export function modelSentences(groups: Groups): string[] {
  const subagents = groups.filter(({ role }) => role === "subagent");
  const all = countOf(subagents);
  const byState = groupBy(subagents, ({ fit, models }) =>
    models.length > 0 || fit?.state === "wrong" ? fit?.state : "silent",
  );
  const [wrong, named, unnamed] = [byState.get("wrong"), byState.get("named"), byState.get("unnamed")];
  if (named && unnamed && byState.size === 2 && distinct(subagents.map(groupName)).length === 1) {
    const asNamed = `${groupName(named[0])} ran on ${ranOn(named)} ${times(named)}, as named`;
    return [`${asNamed}, and ${times(unnamed)} on ${ranOn(unnamed)} with no model named.`];
  }
  const ofMain = modelsOf(groups.filter(({ role }) => role === "main"));
  const unnamedSentence = (own: Groups): string => {
    const model = `${modelsOf(own).every((each) => ofMain.includes(each)) ? "main's " : ""}${ranOn(own)}`;
    return `${who(own)} named no model, and ran on ${model}.`;
  };
  const wordings: [state: Fit["state"] | "silent", sentence: (own: Groups) => string | false][] = [
    ["wrong", (own) => wrongSentence(own, all)],
    ["named", (own) => !wrong && asAsked(own, all, "the model named")],
    ["expected", (own) => !wrong && asAsked(own, all, "a model that you expect")],
    ["corrected", (own) => `The guard moved ${who(own)} to ${ranOn(own)}.`],
    ["unnamed", unnamedSentence],
    ["unknown", (own) => `${who(own)} ran on ${ranOn(own)}. ${whyUnknown(own)}.`],
    ["silent", (own) => `${count(countOf(own), byState.size > 1 ? "other agent" : "agent")} logged no reply.`],
  ];
  return wordings.flatMap(([state, sentence]) => (byState.has(state) && sentence(byState.get(state) ?? [])) || []);
}

function whyUnknown(own: Groups): string {
  const [cause, other] = new Set(own.map(({ fit }) => fit?.cause));
  return (cause && other === undefined && UNKNOWN_WORDS[cause]) || "The logs do not say what was named";
}

function asAsked(own: Groups, all: number, what: string): string {
  if (all === 1) return `${who(own)} ran on ${ranOn(own)}, ${what}.`;
  const everyOne = all === 2 ? "Both" : `All ${whole(all)}`;
  const some = countOf(own) === all ? everyOne : `${whole(countOf(own))} of ${whole(all)}`;
  return `${some} agents ran on ${what}: ${whoOnWhat(own)}.`;
}

export function startupClause(subagents: readonly Pick<ModelGroup, "startup" | "lacksStartup">[]): string {
  const startup = sumSpend(subagents, (group) => group.startup);
  const isKnown = startup.costUsd > 0 && !subagents.some(({ lacksStartup }) => lacksStartup);
  return isKnown ? `, and ${cost(startup)} of that was their startup` : "";
}

function costSentence({ groups, total, tally }: Answered): string {
  if (isUnpriced(total)) return "No price is known for what ran.";
  if (!isBilled(total)) return "No request was billed.";
  const subagents = groups.filter(({ role }) => role === "subagent");
  const seen = sumSpend(subagents, (group) => group.total);
  const spend = withMissingLogs(seen, tally.unseen);
  if (spend.requests === 0) return `It cost ${cost(total)}, on ${ranOn(groups)}.`;
  if (isUnpriced(spend)) return `Subagents are unpriced, and the rest cost ${cost(total)}.`;
  const ofAll = spend.costUsd < total.costUsd - 1e-9 ? ` of ${cost(total)}` : "";
  return `Subagents cost ${cost(partOf(spend, total))}${ofAll}${startupClause(subagents)}.`;
}

/** The sentences that lead every report: did the models that were named run, and what did it cost? */
export function answerOf(value: Answered): string[] {
  const { agents, unseen, wrongEffort } = value.tally;
  const namesNoAgents = value.total.requests === 0 && isBilled(value.total);
  return distinct([
    ...modelSentences(value.groups),
    unseen > 0 ? `${count(unseen, agents > 0 ? "more agent" : "agent")} left no transcript to judge.` : undefined,
    agents + unseen > 0 ? undefined : namesNoAgents ? "The result names no agents." : "No subagents ran.",
    wrongEffort > 0
      ? `${whole(wrongEffort)} of ${count(agents, "agent")} ran at another effort than the one named.`
      : undefined,
    costSentence(value),
    shareSentence(value.windowShare),
  ]);
}
