import { distinct, flatMap } from "../../base/lists.js";
import { buildHas } from "../../model/builds.js";
import { ALIASES, type Alias, meets } from "../../model/model-names.js";
import { modelFor, onModel } from "../../spend/reprice.js";
import { BUILT_INS } from "../../verdict/built-ins.js";
import { forecast } from "../../verdict/forecast.js";
import type { Run } from "../../verdict/session-record.js";
import { SUBAGENT_MODEL } from "../../verdict/settings-view.js";
import { toolsUsed } from "../anatomy.js";
import type { Advice, Fix } from "../schema.js";
import { definitionFix, fieldFix, instructionFix, ownDefinitionOf, settingsFix } from "./fixes.js";
import { byType, type Change, type Plan, type Runs } from "./plan.js";

const CHEAPER: readonly Alias[] = ["sonnet", "haiku"];
const SEARCH_TOOLS = ["Read", "Grep", "Glob", "Bash"];

/** For agents that ran on their parent's dearer model because nothing named one. */
export function modelAdvice(runs: readonly Run[], plan: Plan): Advice[] {
  return byType(runs.filter(inherited)).flatMap((candidates): Advice[] => {
    const [{ log, session }] = candidates;
    const today = forecast(log.type, session.judge, { version: log.version });
    if (today.model.winner.isNamed || today.model.overrideCause === "forced") return [];

    const seen = distinct(flatMap(distinct(candidates.map((run) => run.session)), ({ models }) => models));
    const { settings } = today.situation;
    const cheaper = CHEAPER.filter((name) => settings.allows(name))
      .map((name) => ({ name, model: modelFor(name, seen, settings.remaps) }))
      .filter(({ model }) => plan.prices.priceOf(model));
    // One step down is the safer bet. Explore only searches, and ran on Haiku in earlier builds.
    for (const choice of log.type === "Explore" ? cheaper.toReversed() : cheaper) {
      const group = candidates.filter((run) => isDearer(run, choice.name));
      const costUsd = plan.cost(group);
      const options = cheaper
        .filter(({ name }) => group.every((run) => isDearer(run, name)))
        .map((option) => ({ ...option, costUsd: plan.cost(group, toModel(option.model, plan)) }));
      const savingUsd = costUsd - (options.find(({ name }) => name === choice.name)?.costUsd ?? costUsd);
      if (!plan.isWorthwhile(savingUsd)) continue;
      plan.apply(group, toModel(choice.model, plan));
      const ran = distinct(group.map((run) => run.log.requests[0]?.model));
      const fix = fixFor(candidates, choice.name);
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
    }
    return [];
  });
}

/** Aliases run from the cheapest family to the dearest; a model of any other counts as dearer than all. */
function isDearer({ log }: Run, alias: Alias): boolean {
  const rank = ALIASES.findIndex((family) => meets(log.requests[0]?.model ?? "", family));
  return rank < 0 || rank > ALIASES.indexOf(alias);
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
