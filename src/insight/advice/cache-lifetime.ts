import { groupBy, sumBy } from "../../base/lists.js";
import { buildHas } from "../../logs/builds.js";
import type { Run } from "../../verdict/audit.js";
import { type Lifetime, lifetimeOf } from "../cache.js";
import type { Advice, Fix } from "../schema.js";
import { isReliable, type Replay, replay } from "../what-if.js";
import { fieldFix, ownDefinitionOf, settingsFix } from "./fixes.js";
import { byType, type Plan, type Runs } from "./plan.js";

const SETTING = "subagentPromptCacheTtl";

interface Group {
  runs: Runs;
  costs: Replay;
}

/** One setting for all types, or a field in the definitions of those that gain: whichever saves more. */
export function cacheLifetimeAdvice(runs: readonly Run[], plan: Plan): Advice[] {
  // Builds that cannot choose a lifetime give no evidence for a choice.
  const eligible = runs.filter(
    ({ log }) => buildHas(log.version, "cacheTtlSetting") && log.requests.every((r) => r.time),
  );
  return [...groupBy(eligible, ({ log }) => lifetimeOf(log.requests))].flatMap(([inUse, users]) => {
    const lifetime: Lifetime = inUse === "5m" ? "1h" : "5m";
    const groups = byType(users).map((group): Group => ({ runs: group, costs: replayAll(group, plan) }));
    const advise = (chosen: Group[], type: string | null, fix: Fix | null): Advice[] => {
      const costs = sumReplays(chosen.map((group) => group.costs));
      const savingUsd = costs.asRun - costs[lifetime];
      if (!fix || !isReliable(costs) || !plan.isWorthwhile(savingUsd)) return [];
      const count = sumBy(chosen, (group) => group.runs.length);
      return [{ kind: "cache-lifetime", type, runs: count, savingUsd, fix, lifetime, costUsd: costs.real }];
    };
    const forAll = advise(groups, null, settingFix(users, lifetime));
    const forEach = groups.flatMap((group) =>
      advise([group], group.runs[0].log.type, definitionFix(group.runs[0], lifetime)),
    );
    const saving = (advice: Advice[]): number => sumBy(advice, (each) => each.savingUsd);
    return saving(forEach) > saving(forAll) ? forEach : forAll;
  });
}

function replayAll(runs: Runs, plan: Plan): Replay {
  return sumReplays(
    [...groupBy(runs, (run) => run.session).values()].map((inSession) =>
      replay(
        inSession.map(({ log }) => ({ agent: log, requests: plan.requestsOf(log), trimmed: plan.trimmed.get(log) })),
        plan.prices,
      ),
    ),
  );
}

function sumReplays(replays: readonly Replay[]): Replay {
  const sum = (key: keyof Replay): number => sumBy(replays, (each) => each[key]);
  return { real: sum("real"), asRun: sum("asRun"), "5m": sum("5m"), "1h": sum("1h") };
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
