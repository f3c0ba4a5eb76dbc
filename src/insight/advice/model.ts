import { distinct, entryOf, groupBy } from "../../base/lists.js";
import type { Alias } from "../../model/model-names.js";
import { ALIASES, meets } from "../../model/model-names.js";
import { spendOf } from "../../spend/charge.js";
import { modelFor, onModel } from "../../spend/reprice.js";
import { BUILT_INS } from "../../verdict/built-ins.js";
import { forecast, wouldMeet } from "../../verdict/forecast.js";
import type { Run } from "../../verdict/session-record.js";
import { SUBAGENT_MODEL } from "../../verdict/settings-view.js";
import { toolsUsed } from "../anatomy.js";
import type { PricedRun } from "../priced-run.js";
import type { Advice, Fix } from "../schema.js";
import { ownDefinitionOf, Site } from "./fixes.js";
import type { Choices } from "./plan.js";
import { type Plan, typeKeyOf } from "./plan.js";

const CHEAPER: readonly Alias[] = ["sonnet", "haiku"];
const SEARCH_TOOLS = ["Read", "Grep", "Glob", "Bash"];

interface Sums {
  site: Site;
  suggested: Alias;
  runs: number;
  costUsd: number;
  ran: Set<string>;
  tools: Set<string>;
  options: Map<Alias, { model: string; costUsd: number; runs: number }>;
}

/** For agents that ran on their parent's dearer model because nothing named one. */
export class ModelAdviser {
  readonly #sums = new Map<string, Sums>();

  add(runs: readonly PricedRun[], plan: Plan): void {
    const keyOf = (run: Run): string => `${typeKeyOf(run)}\n${workflowNameOf(run)}`;
    for (const [key, group] of groupBy(runs.filter(inherited), keyOf)) {
      const [{ log, session, policy }] = group;
      const today = forecast(log.type, session, { version: log.version });
      if (today.model.winner.isNamed || today.model.overrideCause === "forced") continue;
      const isExpected = (name: Alias): boolean =>
        !policy ||
        wouldMeet({ targets: [name] }, policy.expected, { ...today.situation, launch: log.launch }) !== false;
      const cheaper = CHEAPER.filter((name) => isExpected(name) && !session.settings.barrierTo(name, log.version))
        .map((name) => ({ name, model: modelFor(name, log.version, session.models, session.settings.remaps) }))
        .filter(({ model }) => plan.prices.priceOf(model));
      // By the type alone, so that it is the same in every scope. Explore only searches, and once ran on Haiku.
      const choice = cheaper.at(log.type === "Explore" ? -1 : 0);
      if (!choice) continue;
      const suggested = choice.name;
      for (const run of group.filter((each) => isDearer(each, suggested))) {
        const create = (): Sums => ({
          site: new Site(run),
          suggested,
          runs: 0,
          costUsd: 0,
          ran: new Set(),
          tools: new Set(),
          options: new Map(),
        });
        const sums = entryOf(this.#sums, `${key}\n${suggested}`, create);
        addRun(
          sums,
          run,
          cheaper.filter(({ name }) => isDearer(run, name)),
          plan,
        );
      }
    }
  }

  finish({ smallestSaving }: Choices): Advice[] {
    return [...this.#sums.values()].flatMap((sums): Advice[] => {
      const { site, suggested, runs, costUsd } = sums;
      const savingUsd = costUsd - (sums.options.get(suggested)?.costUsd ?? costUsd);
      const options = [...sums.options].flatMap(([name, { runs: priced, ...option }]) =>
        priced === runs ? [{ name, ...option }] : [],
      );
      if (savingUsd < smallestSaving) return [];
      return [
        {
          kind: "model",
          type: site.latest.log.type,
          runs,
          savingUsd,
          fix: fixFor(sums),
          ran: [...sums.ran],
          costUsd,
          suggested,
          options,
        },
      ];
    });
  }
}

function addRun(sums: Sums, run: PricedRun, cheaper: { name: Alias; model: string }[], plan: Plan): void {
  sums.site.add(run);
  sums.runs++;
  sums.costUsd += run.spend.costUsd;
  sums.ran.add(run.log.requests[0]?.model ?? "");
  if (run.log.type === "Explore") for (const tool of toolsUsed(run.whole)) sums.tools.add(tool);
  for (const { name, model } of cheaper) {
    const requests = run.log.requests.map((request) => onModel(request, model, plan.prices));
    const option = entryOf(sums.options, name, () => ({ model, costUsd: 0, runs: 0 }));
    // Builds differ in what the alias means, and the sum is then the price of no one model.
    if (model !== option.model) option.model = name;
    option.costUsd += spendOf(requests, plan.prices).costUsd;
    option.runs++;
    if (name === sums.suggested) plan.onOtherModel.set(run.log, requests);
  }
}

function workflowNameOf({ log }: Run): string | undefined {
  return log.launch.via === "workflow" ? (log.workflow?.name ?? log.workflow?.id ?? "") : undefined;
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

function fixFor({ site, suggested, tools }: Sums): Fix {
  const { type } = site.latest.log;
  const workflow = workflowNameOf(site.latest);
  if (workflow !== undefined)
    return { action: "edit-script", file: workflow, line: null, text: `model: "${suggested}"` };
  const definition = ownDefinitionOf(site.latest);
  if (definition) return site.fieldFix(definition, "model", suggested);
  if (type === "Explore") {
    const fields = {
      name: type,
      description: "Searches and reads the codebase, and changes nothing.",
      model: suggested,
      tools: distinct([...SEARCH_TOOLS, ...[...tools].sort()]).join(", "),
      ...(site.has("omitClaudeMd") && { omitClaudeMd: "true" }),
    };
    return site.definitionFix(fields, "Find what is asked for without editing. Answer briefly, with paths.");
  }
  // On older builds the variable would beat every model that is named.
  return site.has("envRanksBelowDefinition") && type !== "Plan"
    ? site.settingsFix("add-variable", SUBAGENT_MODEL, suggested)
    : site.instructionFix(`When you launch a ${type} agent, pass model: ${suggested}.`);
}
