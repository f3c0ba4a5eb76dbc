import { distinct, groupBy } from "../../base/lists.js";
import { buildHas } from "../../model/builds.js";
import type { Alias } from "../../model/model-names.js";
import { ALIASES, meets } from "../../model/model-names.js";
import { modelFor, onModel } from "../../spend/reprice.js";
import { BUILT_INS } from "../../verdict/built-ins.js";
import { forecast, wouldMeet } from "../../verdict/forecast.js";
import type { Run } from "../../verdict/session-record.js";
import { SUBAGENT_MODEL } from "../../verdict/settings-view.js";
import { toolsUsed } from "../anatomy.js";
import type { Fix } from "../schema.js";
import { type Adviser, type Entry, piecesOf } from "./adviser.js";
import { definitionFix, fieldFix, fieldOf, instructionFix, type Spot, settingsFix } from "./fixes.js";
import type { Plan } from "./plan.js";
import type { Site, Sums } from "./sums.js";

const CHEAPER = ["sonnet", "haiku"] as const;
const SEARCH_TOOLS = ["Read", "Grep", "Glob", "Bash"];

type Cheaper = (typeof CHEAPER)[number];

interface Subject {
  suggested: Cheaper;
  /** Absent for the types that have no model of their own, which one variable moves together. */
  type?: string | null;
  field?: Spot;
  workflow?: string;
}

/** For each cheaper alias: the ids that it meant, how many runs it was priced for, and their cost on it. */
type Options = Partial<Record<Cheaper, string[]> & Record<`${Cheaper}${"Runs" | "Usd"}`, number>>;

interface Own extends Options {
  costUsd: number;
  types: string[];
  ran: string[];
  /** What Explore used, for the definition that it is given. */
  tools?: string[];
}

/** For agents that ran on their parent's dearer model because nothing named one. */
export const model: Adviser<Subject, Own> = {
  *sumsOf(plan) {
    for (const [type, group] of groupBy(plan.subagents.filter(inherited), ({ log }) => log.type)) {
      const cheaper = cheaperModelsFor(group[0], plan);
      // By the type alone, so that it is the same in every scope. Explore only searches, and once ran on Haiku.
      const suggested = cheaper.at(type === "Explore" ? -1 : 0)?.name;
      for (const run of group) {
        const { log, spend } = run;
        const ran = log.requests[0]?.model ?? "";
        if (!suggested || !isDearer(ran, suggested)) continue;
        const sums: Sums & Own = { runs: 1, usd: 0, costUsd: spend.costUsd, types: distinct([type]), ran: [ran] };
        if (type === "Explore") sums.tools = toolsUsed(log);
        for (const { name, id } of cheaper.filter((each) => isDearer(ran, each.name))) {
          const requests = log.requests.map((request) => onModel(request, id, plan.prices));
          sums[name] = [id];
          sums[`${name}Runs`] = 1;
          sums[`${name}Usd`] = plan.costOf(requests);
          if (name === suggested) plan.changed.set(log, requests);
        }
        sums.usd = spend.costUsd - (sums[`${suggested}Usd`] ?? 0);
        yield { run, subject: subjectOf(run, suggested), sums };
      }
    }
  },

  adviceFrom(entries, { leastUsd }) {
    const pieces = piecesOf(entries, leastUsd, { keyOf: ({ suggested, type }) => `${suggested} ${type}`, fixOf });
    return pieces.map(({ subject: { suggested }, sums, common }) => ({
      kind: "model",
      type: sums.types.length === 1 ? (sums.types[0] ?? null) : null,
      ...common,
      types: sums.types.toSorted(),
      ran: sums.ran.toSorted(),
      costUsd: sums.costUsd,
      suggested,
      options: CHEAPER.filter((name) => sums[`${name}Runs`] === sums.runs).map((name) => ({
        name,
        model: oneModelOf(sums[name] ?? [], name),
        costUsd: sums[`${name}Usd`] ?? 0,
      })),
    }));
  },
};

/** Builds differ in what an alias means, and a sum over them is the price of no one model. */
export function oneModelOf([id, other]: readonly string[], alias: Alias): string {
  return id && !other ? id : alias;
}

/** Aliases run from the cheapest family to the dearest; a model of any other counts as dearer than all. */
export function isDearer(name: string, alias: Alias): boolean {
  const rank = ALIASES.findIndex((family) => meets(name, family));
  return rank < 0 || rank > ALIASES.indexOf(alias);
}

/** None when today's config names a model for the type. */
function cheaperModelsFor({ log, session, policy }: Run, plan: Plan): { name: Cheaper; id: string }[] {
  const today = forecast(log.type, session, { version: log.version });
  if (today.model.winner.isNamed || today.model.overrideCause === "forced") return [];
  // The line is there already, and a warning says why Claude Code drops its file.
  if (session.config.settings.some(({ state, env }) => state === "dropped" && env[SUBAGENT_MODEL]?.value)) return [];
  const isExpected = (name: Alias): boolean =>
    !policy || wouldMeet({ targets: [name] }, policy.expected, { ...today.situation, launch: log.launch }) !== false;
  return CHEAPER.filter((name) => isExpected(name) && !session.settings.barrierTo(name, log.version))
    .map((name) => ({ name, id: modelFor(name, log.version, session.models, session.settings.remaps) }))
    .filter(({ id }) => plan.prices.priceOf(id));
}

function inherited({ log, judged }: Run): boolean {
  if (judged?.model.check.verdict !== "default" || log.isFork) return false;
  const { rungs, winner } = judged.model.ladder;
  // A built-in that subcost has no rule for may have a model of its own.
  const hasKnownRule = judged.situation.definition !== undefined || BUILT_INS.has(log.type);
  const followsParent = winner === rungs.at(-1) ? winner.source === "parent" : hasOwnRule(log.type);
  return hasKnownRule && followsParent;
}

function hasOwnRule(type: string | null | undefined): boolean {
  return type === "Explore" || type === "Plan";
}

function subjectOf(run: Run, suggested: Cheaper): Subject {
  const { type, launch, workflow } = run.log;
  const field = fieldOf(run, "model");
  const subject = field || hasOwnRule(type) ? { suggested, type } : { suggested };
  if (launch.via === "workflow") return { ...subject, workflow: workflow?.name ?? workflow?.id ?? "" };
  return { ...subject, field };
}

function fixOf({ subject: { suggested, type, field, workflow }, sums }: Entry<Subject, Own>, site: Site): Fix {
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
  return buildHas(site.version, "envRanksBelowDefinition") && !hasOwnRule(type)
    ? settingsFix(site, "add-variable", SUBAGENT_MODEL, suggested)
    : instructionFix(site, `When you launch a ${sums.types.toSorted().join(" or ")} agent, pass model: ${suggested}.`);
}
