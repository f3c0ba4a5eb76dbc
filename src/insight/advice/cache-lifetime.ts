import { entryOf, groupBy, sumBy } from "../../base/lists.js";
import { buildHas } from "../../model/builds.js";
import type { Lifetime } from "../../spend/prompt-cache.js";
import { lifetimeOf } from "../../spend/prompt-cache.js";
import type { PricedRun } from "../priced-run.js";
import type { Advice, Fix } from "../schema.js";
import { costOfAll, isFaithful, replay } from "../what-if.js";
import { ownDefinitionOf, Site } from "./fixes.js";
import type { Choices } from "./plan.js";
import { lifetimeKeyOf, type Plan } from "./plan.js";

const SETTING = "subagentPromptCacheTtl";

/** The runs of one type under one lifetime. */
interface Trial {
  key: string;
  inUse: Lifetime;
  site: Site;
  runs: number;
  realUsd: number;
  /** Replayed under the lifetime in use, and under the other one. */
  asRunUsd: number;
  otherUsd: number;
}

const otherThan = (lifetime: Lifetime): Lifetime => (lifetime === "5m" ? "1h" : "5m");

/** One setting for all types, or a field in the definitions of those that gain: whichever saves more. */
export class LifetimeAdviser {
  readonly #trials = new Map<string, Trial>();
  readonly #sites = new Map<Lifetime, Site>();

  add(runs: readonly PricedRun[], plan: Plan): void {
    // Builds that cannot choose a lifetime give no evidence for a choice.
    const eligible = runs.filter(
      ({ log }) => buildHas(log.version, "cacheTtlSetting") && log.requests.every(({ time }) => time),
    );
    for (const [key, group] of groupBy(eligible, lifetimeKeyOf)) {
      const [first] = group;
      const inUse = lifetimeOf(first.log.requests);
      const trial = entryOf(this.#trials, key, () => ({
        key,
        inUse,
        site: new Site(first),
        runs: 0,
        realUsd: 0,
        asRunUsd: 0,
        otherUsd: 0,
      }));
      const agents = group.map(({ log }) => ({ agent: log, requests: plan.requestsOf(log) }));
      const other = replay(agents, otherThan(inUse));
      for (const { agent, requests } of other) plan.underOtherLifetime.set(agent, requests);
      for (const site of [trial.site, entryOf(this.#sites, inUse, () => new Site(first))])
        for (const run of group) site.add(run);
      trial.runs += group.length;
      trial.realUsd += costOfAll(agents, plan.prices);
      trial.asRunUsd += costOfAll(replay(agents), plan.prices);
      trial.otherUsd += costOfAll(other, plan.prices);
    }
  }

  finish(choices: Choices): Advice[] {
    return [...this.#sites].flatMap(([inUse, site]) => {
      const lifetime = otherThan(inUse);
      const trials = [...this.#trials.values()].filter((trial) => trial.inUse === inUse);
      const option = (chosen: Trial[], type: string | null, fix: Fix | null): { advice: Advice; chosen: Trial[] }[] => {
        const [costUsd, asRunUsd] = [sumBy(chosen, (trial) => trial.realUsd), sumBy(chosen, (trial) => trial.asRunUsd)];
        const savingUsd = asRunUsd - sumBy(chosen, (trial) => trial.otherUsd);
        if (!fix || !isFaithful(asRunUsd, costUsd) || savingUsd < choices.smallestSaving) return [];
        const runs = sumBy(chosen, (trial) => trial.runs);
        return [{ chosen, advice: { kind: "cache-lifetime", type, runs, savingUsd, fix, lifetime, costUsd } }];
      };
      const forAll = option(trials, null, settingFix(site, lifetime));
      const forEach = trials.flatMap((trial) =>
        option([trial], trial.site.latest.log.type, definitionFix(trial.site, lifetime)),
      );
      const saving = (options: typeof forAll): number => sumBy(options, ({ advice }) => advice.savingUsd);
      const taken = saving(forEach) > saving(forAll) ? forEach : forAll;
      for (const { key } of taken.flatMap(({ chosen }) => chosen)) choices.otherLifetime.add(key);
      return taken.map(({ advice }) => advice);
    });
  }
}

/** Null when today's config already gives that lifetime. */
function settingFix(site: Site, lifetime: Lifetime): Fix | null {
  const set = site.latest.session.settings.cacheTtl();
  if ((set?.value ?? "5m") === lifetime) return null;
  return set ? site.changeFix(set, set.key, lifetime) : site.settingsFix("add-setting", SETTING, lifetime);
}

/** A setting beats the definition, so the field helps only where there is none. */
function definitionFix(site: Site, lifetime: Lifetime): Fix | null {
  const definition = site.has("cacheTtlField") ? ownDefinitionOf(site.latest) : undefined;
  if (!definition || site.latest.session.settings.cacheTtl() || (definition.cacheTtl?.value ?? "5m") === lifetime)
    return null;
  return site.fieldFix(definition, "experimental", `{ cacheTtl: ${lifetime} }`);
}
