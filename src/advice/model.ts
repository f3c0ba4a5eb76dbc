import { toolsUsed } from "../aggregator/anatomy.js";
import { modelFor, onModel } from "../aggregator/charge.js";
import { distinct, groupBy, shareOf, sortBy } from "../base/lists.js";
import type { Fix } from "../model/advice-schema.js";
import { buildHas } from "../model/builds.js";
import { ALIASES, type Alias, familyOf, isFloatingName, meets } from "../model/model-names.js";
import type { Request } from "../model/request.js";
import { forecast, wouldMeet } from "../verdict/forecast.js";
import { BUILT_INS } from "../verdict/model-ladder.js";
import type { JudgedAgent } from "../verdict/session.js";
import { SUBAGENT_MODEL } from "../verdict/settings-view.js";
import { type AdviceTotal, type Adviser, piecesOf, type Sums } from "./adviser.js";
import type { InForce, Spot } from "./fixes.js";
import { changeFix, definitionFix, fieldFix, fieldOf, inForce, instructionFix, settingsFix } from "./fixes.js";
import type { Plan, PricedAgent } from "./plan.js";

const CHEAPER = ["sonnet", "haiku"] as const;
const SEARCH_TOOLS = ["Read", "Grep", "Glob", "Bash"];

type Cheaper = (typeof CHEAPER)[number];

interface ModelChange {
  suggested: Cheaper;
  /** Absent for the types that have no model of their own, which one variable moves together. */
  type?: string | null;
  field?: Spot;
  workflow?: string;
}

/** For each cheaper alias: the ids that it meant, how many requests it was priced for, and their cost on it. */
type Options = Partial<Record<Cheaper, string[]> & Record<`${Cheaper}${"Requests" | "Usd"}`, number>>;

interface ModelSums extends Options {
  requests: number;
  costUsd: number;
  types: string[];
  ran: string[];
  /** What Explore used, for the definition that it is given. */
  tools?: string[];
}

/** For agents that ran on their parent's dearer model because nothing named one. */
export const model: Adviser<ModelChange, ModelSums> = {
  *rowsOf(plan) {
    for (const [type, group] of groupBy(plan.subagents.filter(inherited), ({ log }) => log.type)) {
      const cheaper = cheaperModelsFor(group[0], plan);
      const mostNamed = mostNamedFor(type, plan);
      const named = cheaper.find(({ name }) => name === mostNamed)?.name;
      // Explore only searches, and once ran on Haiku.
      const suggested = named ?? cheaper.at(type === "Explore" ? -1 : 0)?.name;
      for (const run of group) {
        const { log, stretches } = run;
        const ran = log.requests[0]?.model ?? "";
        if (!suggested || !isDearer(ran, suggested)) continue;
        const subject = subjectOf(run, suggested, named !== undefined);
        const tools = type === "Explore" ? toolsUsed(log) : undefined;
        const planned: Request[][] = [];
        for (const [stretch, requests] of stretches.entries()) {
          const costUsd = run.explanation.stretches[stretch]?.costUsd ?? 0;
          const sums: Sums & ModelSums = {
            usd: 0,
            requests: requests.length,
            costUsd,
            types: distinct([type]),
            ran: [ran],
            tools,
          };
          for (const { name, id } of cheaper.filter((each) => isDearer(ran, each.name))) {
            const moved = requests.map((request) => onModel(request, id));
            sums[name] = [id];
            sums[`${name}Requests`] = requests.length;
            sums[`${name}Usd`] = plan.costOf(moved);
            if (name === suggested) planned.push(moved);
          }
          sums.usd = costUsd - (sums[`${suggested}Usd`] ?? 0);
          yield { run, stretch, subject, sums };
        }
        plan.changed.set(log, planned);
      }
    }
  },

  adviceFrom(entries, { leastUsd }) {
    const pieces = piecesOf(withOneModelPerType(entries), leastUsd, {
      keyOf: ({ suggested, type }) => `${suggested} ${type}`,
      fixOf,
    });
    return pieces.map(({ subject: { suggested }, sums, common }) => ({
      kind: "model",
      type: sums.types.length === 1 ? (sums.types[0] ?? null) : null,
      ...common,
      types: sums.types.toSorted(),
      ran: sums.ran.toSorted(),
      costUsd: sums.costUsd,
      suggested,
      options: CHEAPER.filter((name) => sums[`${name}Requests`] === sums.requests).map((name) => ({
        name,
        model: oneModelOf(sums[name] ?? [], name),
        costUsd: sums[`${name}Usd`] ?? 0,
      })),
    }));
  },
};

/** The cheaper family that the other launches of a type named most often. */
function mostNamedFor(type: string | null, { subagents }: Plan): Cheaper | undefined {
  const names = subagents.map(({ log }) => (log.type === type ? familyOf(log.launch.model ?? "") : undefined));
  const timesOf = (name: Cheaper): number => names.filter((each) => each === name).length;
  return sortBy(CHEAPER, (name) => [-timesOf(name)]).find((name) => timesOf(name) > 0);
}

/** Haiku, where any session has it for that type. The others keep their smaller saving, which later advice builds on. */
function withOneModelPerType(entries: AdviceTotal<ModelChange, ModelSums>[]): AdviceTotal<ModelChange, ModelSums>[] {
  const onHaiku = entries.filter(({ subject }) => subject.suggested === "haiku").map(({ subject }) => subject.type);
  return entries.map((entry) =>
    entry.sums.haiku && onHaiku.includes(entry.subject.type)
      ? { ...entry, subject: { ...entry.subject, suggested: "haiku" } }
      : entry,
  );
}

/** Builds differ in what an alias means, and a sum over them is the price of no one model. */
function oneModelOf([id, other]: readonly string[], alias: Alias): string {
  return id && !other ? id : alias;
}

/** Aliases run from the cheapest family to the dearest; a model of any other counts as dearer than all. */
function isDearer(name: string, alias: Alias): boolean {
  const rank = ALIASES.findIndex((family) => meets(name, family));
  return rank < 0 || rank > ALIASES.indexOf(alias);
}

/** None when today's config names a model for the type. */
function cheaperModelsFor({ log, session, policy }: JudgedAgent, plan: Plan): { name: Cheaper; id: string }[] {
  const today = forecast(log.type, session, { version: log.version });
  if (today.model.winner.isNamed || today.model.overrideCause === "forced") return [];
  // The line is there already, and a warning says why Claude Code drops its file.
  if (session.config.settings.some(({ state, env }) => state === "dropped" && env[SUBAGENT_MODEL]?.value)) return [];
  const isExpected = (name: Alias): boolean =>
    !policy || wouldMeet({ targets: [name] }, policy.expected, { ...today.situation, launch: log.launch }) !== false;
  return CHEAPER.filter((name) => isExpected(name) && !session.settings.barrierTo(name, log.version))
    .map((name) => ({ name, id: modelFor(name, log.version, session.models, session.settings.remaps) }))
    .filter(({ id }) => plan.prices.tariffOf(id));
}

/** One that missed the user's expectation has a finding, which says what that cost. */
function inherited({ log, judged, fixed, spend }: PricedAgent): boolean {
  if (judged?.model.check.verdict !== "default" || log.isFork || fixed || spend.estimatedPrices > 0) return false;
  const { rungs, winner } = judged.model.ladder;
  // A built-in that subcost has no rule for may have a model of its own.
  const hasKnownRule = judged.situation.definition !== undefined || BUILT_INS.has(log.type);
  const followsParent = winner === rungs.at(-1) ? winner.source === "parent" : hasOwnRule(log.type);
  return hasKnownRule && followsParent;
}

function hasOwnRule(type: string | null | undefined): boolean {
  return type === "Explore" || type === "Plan";
}

function subjectOf(run: JudgedAgent, suggested: Cheaper, wasNamed: boolean): ModelChange {
  const { type, launch, workflow } = run.log;
  const field = fieldOf(run, "model");
  const subject = field || wasNamed || hasOwnRule(type) ? { suggested, type } : { suggested };
  if (launch.via === "workflow") return { ...subject, workflow: workflow?.name ?? workflow?.id ?? "" };
  return { ...subject, field };
}

function fixOf({
  subject: { suggested, type, field, workflow },
  sums,
  site,
}: AdviceTotal<ModelChange, ModelSums>): Fix {
  if (workflow !== undefined)
    return { action: "edit-script", file: workflow, line: null, text: `model: "${suggested}"` };
  if (field) return fieldFix(field, "model", suggested);
  if (type === "Explore") {
    const fields = {
      name: type,
      description: "Searches and reads the codebase, and changes nothing.",
      model: suggested,
      tools: distinct([...SEARCH_TOOLS, ...(sums.tools ?? []).toSorted()]).join(", "),
      ...(buildHas(site.version, "omitClaudeMd") && { omitClaudeMd: "true" }),
    };
    return definitionFix(site, fields, "Find what is asked for without editing. Answer briefly, with paths.");
  }
  // On older builds the variable would beat every model that is named.
  return buildHas(site.version, "envRanksBelowDefinition") && type === undefined
    ? settingsFix(site, "add-variable", SUBAGENT_MODEL, suggested)
    : instructionFix(site, `When you launch a ${sums.types.toSorted().join(" or ")} agent, pass model: ${suggested}.`);
}

const SUGGESTED = "sonnet";
/** The user chose this model, so it takes more to question it. */
const LARGE = { usd: 1, share: 0.1 };

interface MainModelSums {
  costUsd: number;
  ran: string[];
  models: string[];
}

/** For a main conversation on a dear model. It comes after the advice that changes no model's work. */
export const mainModel: Adviser<InForce | null, MainModelSums> = {
  *rowsOf(plan) {
    const run = plan.main;
    if (!run || run.spend.estimatedPrices > 0) return;
    const { log, session } = run;
    const set = session.settings.setting("model");
    const isCheapToday = set && !isFloatingName(set.value) && !isDearer(set.value, SUGGESTED);
    const model = modelFor(SUGGESTED, log.version, session.models, session.settings.remaps);
    if (isCheapToday || session.settings.barrierTo(SUGGESTED, log.version) || !plan.prices.tariffOf(model)) return;

    if (!log.requests.some((request) => isDearer(request.model, SUGGESTED))) return;

    const subject = inForce(run, "model", set) ?? null;
    for (const [stretch, requests] of plan.stretchesOf(run).entries()) {
      const ran = distinct(requests.map((request) => request.model)).filter((each) => isDearer(each, SUGGESTED));
      const cheaper = requests.map((each) => (ran.includes(each.model) ? onModel(each, model) : each));
      const plannedUsd = plan.costOf(requests);
      const costUsd = (run.explanation.stretches[stretch]?.costUsd ?? 0) - plan.savedInMain(stretch);
      const usd = costUsd * shareOf(plannedUsd - plan.costOf(cheaper), plannedUsd);
      yield { run, stretch, subject, sums: { usd, costUsd, ran, models: [model] } };
    }
  },

  adviceFrom(entries, { totalUsd }) {
    return piecesOf(entries, Math.max(LARGE.usd, totalUsd * LARGE.share), { fixOf: mainFixOf }).map(
      ({ sums, common }) => ({
        kind: "main-model",
        type: "main",
        ...common,
        ran: sums.ran.toSorted(),
        costUsd: sums.costUsd,
        suggested: SUGGESTED,
        model: oneModelOf(sums.models, SUGGESTED),
      }),
    );
  },
};

function mainFixOf({ subject, site }: AdviceTotal<InForce | null, MainModelSums>): Fix {
  return subject ? changeFix(site, subject, SUGGESTED) : settingsFix(site, "add-setting", "model", SUGGESTED);
}
