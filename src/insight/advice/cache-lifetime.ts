import { groupBy, sumBy } from "../../base/lists.js";
import { buildHas } from "../../model/builds.js";
import { type Lifetime, lifetimeOf } from "../../spend/prompt-cache.js";
import type { PricedRun } from "../priced-run.js";
import type { Fix } from "../schema.js";
import { isFaithful, replay } from "../what-if.js";
import { type Adviser, type Entry, piecesOf, savingOf, totalOf } from "./adviser.js";
import {
  changeFix,
  fieldFix,
  fieldOf,
  type InForce,
  inForce,
  ownDefinitionOf,
  type Spot,
  settingsFix,
} from "./fixes.js";
import type { Plan } from "./plan.js";
import type { Site } from "./sums.js";

interface Subject {
  /** The one to change to. */
  lifetime: Lifetime;
  setting?: InForce;
  /** Where a definition could say so: a setting would beat it. */
  type?: string | null;
  field?: Spot;
}

type Trial = Entry<Subject, { costUsd: number }>;

/** A session that would lose counts too, since a setting holds for all. */
export const cacheLifetime: Adviser<Subject, { costUsd: number }> = {
  *sumsOf(plan) {
    // Builds that cannot choose a lifetime give no evidence for a choice.
    const eligible = plan.subagents.filter(
      ({ log }) => buildHas(log.version, "cacheTtlSetting") && log.requests.every(({ time }) => time),
    );
    for (const [inUse, group] of groupBy(eligible, ({ log }) => lifetimeOf(log.requests))) {
      const lifetime = inUse === "5m" ? "1h" : "5m";
      const changeable = group.filter((run) => canChange(run, lifetime));
      yield* tryOut(changeable, lifetime, plan);
    }
  },

  adviceFrom(entries, { leastUsd }) {
    return piecesOf(bestWay(entries), leastUsd, { keyOf: ({ lifetime, type }) => `${lifetime} ${type}`, fixOf }).map(
      ({ subject: { lifetime, type = null }, sums: { costUsd }, common }) => ({
        kind: "cache-lifetime",
        type,
        ...common,
        lifetime,
        costUsd,
      }),
    );
  },
};

function tryOut(runs: readonly PricedRun[], lifetime: Lifetime, plan: Plan): (Trial & { run: PricedRun })[] {
  const agents = runs.map(({ log }) => ({ agent: log, requests: plan.requestsOf(log) }));
  const asRun = new Map(replay(agents).map(({ agent, requests }) => [agent, plan.costOf(requests)]));
  const otherwise = new Map(replay(agents, lifetime).map(({ agent, requests }) => [agent, requests]));
  const trials = runs.map((run) => {
    const requests = otherwise.get(run.log) ?? [];
    const usd = (asRun.get(run.log) ?? 0) - plan.costOf(requests);
    const costUsd = plan.costOfRun(run);
    return { run, requests, subject: subjectOf(run, lifetime), sums: { runs: 1, usd, costUsd } };
  });
  if (!isFaithful(sumBy(asRun.values(), Number), totalOf(trials).costUsd)) {
    const gaining = savingOf(trials) > 0 ? trials : [];
    for (const { run, sums } of gaining)
      plan.withheld.push({ run, about: "cache-lifetime", reason: "replay-off", usd: sums.usd });
    return [];
  }

  const taken = bestWay(mergedBy(trials, (subject) => subject)).filter(({ sums }) => sums.usd > 0);
  for (const { run, requests, subject } of trials) {
    const isTaken = taken.some(({ subject: { field, type } }) =>
      field ? type === subject.type : isForSetting(subject),
    );
    if (isTaken) plan.changed.set(run.log, requests);
    else if (lifetime === "1h") withholdIdle(run, plan);
  }
  return trials;
}

function withholdIdle(run: PricedRun, plan: Plan): void {
  const usd = run.explanation.parts.get("miss:idle");
  if (usd) plan.withheld.push({ run, about: "cache-lifetime", reason: "costs-more", usd });
}

/** For each lifetime: one setting for all types, or a field in the definitions of those that gain, whichever saves more. */
function bestWay(trials: readonly Trial[]): Trial[] {
  return [...groupBy(trials, ({ subject }) => subject.lifetime).values()].flatMap((group) => {
    const byField = group.filter(({ subject, sums }) => subject.field && sums.usd > 0);
    const bySetting = mergedBy(
      group.filter(({ subject }) => isForSetting(subject)),
      ({ lifetime, setting }) => ({ lifetime, setting }),
    );
    return savingOf(byField) > savingOf(bySetting) ? byField : bySetting;
  });
}

function mergedBy(trials: readonly Trial[], subjectFor: (subject: Subject) => Subject): Trial[] {
  const groups = groupBy(trials, ({ subject }) => JSON.stringify(subjectFor(subject)));
  return [...groups.values()].map((group) => ({ subject: subjectFor(group[0].subject), sums: totalOf(group) }));
}

/** With no setting, five minutes is the default already. */
function isForSetting({ lifetime, setting }: Subject): boolean {
  return lifetime === "1h" || setting !== undefined;
}

/** False when today's config gives that lifetime already. */
function canChange(run: PricedRun, lifetime: Lifetime): boolean {
  return ((run.session.settings.cacheTtl() ?? ownDefinitionOf(run)?.cacheTtl)?.value ?? "5m") !== lifetime;
}

function subjectOf(run: PricedRun, lifetime: Lifetime): Subject {
  const set = run.session.settings.cacheTtl();
  if (set) return { lifetime, setting: inForce(run, set.key, set) };
  const field = buildHas(run.log.version, "cacheTtlField") ? fieldOf(run, "experimental") : undefined;
  return field ? { lifetime, type: run.log.type, field } : { lifetime };
}

function fixOf({ subject: { lifetime, setting, field } }: Trial, site: Site): Fix {
  if (field) return fieldFix(field, "experimental", `{ cacheTtl: ${lifetime} }`);
  if (setting) return changeFix(site, setting, lifetime);
  return settingsFix(site, "add-setting", "subagentPromptCacheTtl", lifetime);
}
