import { flatMap, groupBy, sumBy } from "../../base/lists.js";
import { buildHas } from "../../model/builds.js";
import type { Run } from "../../verdict/session-record.js";
import { type Lifetime, lifetimeOf } from "../prompt-cache.js";
import type { Advice, Fix } from "../schema.js";
import { costOfAll, isFaithful, type Replayed, replay } from "../what-if.js";
import { fieldFix, ownDefinitionOf, settingsFix } from "./fixes.js";
import { byType, type Plan, type Runs } from "./plan.js";

const SETTING = "subagentPromptCacheTtl";

interface Trial {
  runs: Runs;
  realUsd: number;
  /** Replayed under the lifetime in use, and under the other one. */
  asRunUsd: number;
  otherUsd: number;
  replayed: Replayed[];
}

interface Option {
  advice: Advice;
  trials: Trial[];
}

/** One setting for all types, or a field in the definitions of those that gain: whichever saves more. */
export function cacheLifetimeAdvice(runs: readonly Run[], plan: Plan): Advice[] {
  // Builds that cannot choose a lifetime give no evidence for a choice.
  const eligible = runs.filter(
    ({ log }) => buildHas(log.version, "cacheTtlSetting") && log.requests.every(({ time }) => time),
  );
  return [...groupBy(eligible, ({ log }) => lifetimeOf(log.requests))].flatMap(([inUse, users]) => {
    const lifetime: Lifetime = inUse === "5m" ? "1h" : "5m";
    const trials = byType(users).map((group) => trialOf(group, lifetime, plan));
    const option = (chosen: Trial[], type: string | null, fix: Fix | null): Option[] => {
      const [costUsd, asRunUsd] = [sumBy(chosen, (trial) => trial.realUsd), sumBy(chosen, (trial) => trial.asRunUsd)];
      const savingUsd = asRunUsd - sumBy(chosen, (trial) => trial.otherUsd);
      if (!fix || !isFaithful(asRunUsd, costUsd) || !plan.isWorthwhile(savingUsd)) return [];
      const count = sumBy(chosen, (trial) => trial.runs.length);
      return [
        { trials: chosen, advice: { kind: "cache-lifetime", type, runs: count, savingUsd, fix, lifetime, costUsd } },
      ];
    };
    const forAll = option(trials, null, settingFix(users, lifetime));
    const forEach = trials.flatMap((trial) =>
      option([trial], trial.runs[0].log.type, definitionFix(trial.runs[0], lifetime)),
    );
    const saving = (options: Option[]): number => sumBy(options, ({ advice }) => advice.savingUsd);
    const taken = saving(forEach) > saving(forAll) ? forEach : forAll;
    for (const { agent, requests } of taken.flatMap((each) => each.trials).flatMap((trial) => trial.replayed)) {
      plan.replace(agent, requests);
    }
    return taken.map(({ advice }) => advice);
  });
}

function trialOf(runs: Runs, lifetime: Lifetime, plan: Plan): Trial {
  const sessions = [...groupBy(runs, (run) => run.session).values()].map((inSession) =>
    inSession.map(({ log }) => ({ agent: log, requests: plan.requestsOf(log) })),
  );
  const replayed = flatMap(sessions, (agents) => replay(agents, lifetime));
  return {
    runs,
    realUsd: plan.cost(runs),
    asRunUsd: sumBy(sessions, (agents) => costOfAll(replay(agents), plan.prices)),
    otherUsd: costOfAll(replayed, plan.prices),
    replayed,
  };
}

/** Null when today's config already gives that lifetime. */
function settingFix(runs: Runs, lifetime: Lifetime): Fix | null {
  const set = runs.at(-1)?.session.judge.withShell.cacheTtl();
  if ((set?.value ?? "5m") === lifetime) return null;
  if (!set?.place)
    return set
      ? settingsFix(runs, "add-variable", set.key, lifetime)
      : settingsFix(runs, "add-setting", SETTING, lifetime);
  return { action: "replace", file: set.place.file, line: set.place.line, text: `"${set.key}": "${lifetime}"` };
}

/** A setting beats the definition, so the field helps only where there is none. */
function definitionFix(run: Run, lifetime: Lifetime): Fix | null {
  const definition = ownDefinitionOf(run);
  if (!definition || run.session.judge.withShell.cacheTtl() || (definition.cacheTtl?.value ?? "5m") === lifetime)
    return null;
  return fieldFix(definition, "experimental", `{ cacheTtl: ${lifetime} }`);
}
