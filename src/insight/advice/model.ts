import { distinct } from "../../base/lists.js";
import { buildHas } from "../../logs/builds.js";
import { type Alias, isSameModel } from "../../logs/model-names.js";
import { modelFor, onModel } from "../../spend/reprice.js";
import type { Run } from "../../verdict/audit.js";
import { BUILT_INS } from "../../verdict/built-ins.js";
import { forecast } from "../../verdict/forecast.js";
import { SUBAGENT_MODEL } from "../../verdict/settings-view.js";
import { toolsUsed } from "../anatomy.js";
import type { Advice, Fix } from "../schema.js";
import { definitionFix, fieldFix, instructionFix, ownDefinitionOf, settingsFix } from "./fixes.js";
import { byType, type Change, type Plan, type Runs } from "./plan.js";

const CHEAPER: readonly Alias[] = ["sonnet", "haiku"];
const SEARCH_TOOLS = ["Read", "Grep", "Glob", "Bash"];

/** For agents that ran on their parent's dearer model because nothing named one. */
export function modelAdvice(runs: readonly Run[], plan: Plan): Advice[] {
  return byType(runs.filter(inherited)).flatMap((group): Advice[] => {
    const [{ log, session }] = group;
    const today = forecast(log.type, session.judge, { version: log.version });
    if (today.model.winner.isNamed || today.model.overrideCause === "forced") return [];

    const ran = distinct(group.flatMap((run) => distinct(run.log.requests.map((request) => request.model))));
    const seen = distinct(distinct(group.map((run) => run.session)).flatMap(({ models }) => models));
    const costUsd = plan.cost(group);
    const options = CHEAPER.filter((name) => today.situation.settings.allows(name))
      .map((name) => ({ name, model: modelFor(name, seen, today.situation.settings.remaps) }))
      .filter(({ model }) => plan.prices.priceOf(model) && !ran.every((each) => isSameModel(each, model)))
      .map((option) => ({ ...option, costUsd: plan.cost(group, toModel(option.model, plan)) }))
      .filter((option) => plan.isWorthwhile(costUsd - option.costUsd));
    // One step down is the safer bet. Explore only searches, and ran on Haiku in earlier builds.
    const choice = log.type === "Explore" ? options.at(-1) : options[0];
    if (!choice) return [];
    plan.apply(group, toModel(choice.model, plan));
    const savingUsd = costUsd - choice.costUsd;
    const fix = fixFor(group, choice.name);
    return [
      {
        kind: "model",
        type: log.type,
        runs: group.length,
        savingUsd,
        fix,
        ran,
        costUsd,
        suggested: choice.name,
        options,
      },
    ];
  });
}

function inherited({ log, judged }: Run): boolean {
  if (judged?.model.check.verdict !== "default" || log.isFork) return false;
  const { rungs, winner } = judged.model.ladder;
  // A built-in that subcost has no rule for may have a model of its own.
  const hasKnownRule = judged.situation.definition !== undefined || BUILT_INS.has(log.type);
  const followsParent =
    winner === rungs.at(-1) ? winner.source === "parent" : log.type === "Explore" || log.type === "Plan";
  return hasKnownRule && followsParent;
}

function toModel(model: string, { prices }: Plan): Change {
  return (request) => onModel(request, model, prices);
}

function fixFor(runs: Runs, alias: string): Fix {
  const [run] = runs;
  const { type } = run.log;
  const definition = ownDefinitionOf(run);
  if (definition) return fieldFix(definition, "model", alias);
  if (type === "Explore") {
    const tools = distinct([...SEARCH_TOOLS, ...runs.flatMap(({ log }) => toolsUsed(log))]).join(", ");
    const description = "Searches and reads the codebase, and changes nothing.";
    const fields = { name: type, description, model: alias, tools, omitClaudeMd: "true" };
    return definitionFix(runs, fields, "Find what is asked for without editing. Answer briefly, with paths.");
  }
  // On older builds the variable would beat every model that is named.
  const variableIsSafe = runs.some(({ log }) => buildHas(log.version, "envRanksBelowDefinition"));
  if (variableIsSafe && type !== "Plan") return settingsFix(runs, "add-variable", SUBAGENT_MODEL, alias);
  return instructionFix(runs, `When you launch a ${type} agent, pass model: ${alias}.`);
}
