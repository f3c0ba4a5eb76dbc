import { type Lifetime, lifetimeOf } from "../aggregator/prompt-cache.js";
import { costOfAll, isFaithful, replay } from "../aggregator/replay.js";
import { distinct, flatMap, groupBy, sumBy } from "../base/lists.js";
import type { Fix } from "../model/advice-schema.js";
import { buildHas } from "../model/builds.js";
import { type AdviceTotal, type Adviser, merged, piecesOf, type StretchRow, type Sums, savingOf } from "./adviser.js";
import type { InForce, Spot } from "./fixes.js";
import { changeFix, fieldFix, fieldOf, inForce, ownDefinitionOf, settingsFix } from "./fixes.js";
import { byStretch, type Plan, type PricedAgent } from "./plan.js";

interface LifetimeChange {
  /** The one to change to. */
  lifetime: Lifetime;
  setting?: InForce;
  /** Where a definition could say so: a setting would beat it. */
  type?: string | null;
  field?: Spot;
}

interface LifetimeSums {
  costUsd: number;
}

/** A session that would lose counts too, since a setting holds for all. */
export const cacheLifetime: Adviser<LifetimeChange, LifetimeSums> = {
  *rowsOf(plan) {
    // Builds that cannot choose a lifetime give no evidence for a choice, and other vendors' caches have none.
    const eligible = plan.subagents.filter(
      ({ log, spend }) =>
        buildHas(log.version, "cacheTtlSetting") &&
        spend.estimatedPrices === 0 &&
        log.requests.every(({ time }) => time),
    );
    for (const [inUse, group] of groupBy(eligible, ({ log }) => lifetimeOf(log.requests))) {
      const lifetime = inUse === "5m" ? "1h" : "5m";
      const changeable = group.filter((run) => canChange(run, lifetime));
      yield* tryOut(changeable, lifetime, plan);
    }
  },

  adviceFrom(entries, { leastUsd }) {
    const best = groupBy(bestWay(entries), ({ change }) => JSON.stringify(change)).values();
    const changes = [...best].map((alike) => {
      const abouts = alike.map(({ about }) => about);
      return merged(abouts, alike[0].change);
    });
    const pieces = piecesOf(changes, leastUsd, { keyOf: ({ lifetime, type }) => `${lifetime} ${type}`, fixOf });
    return pieces.map(({ subject: { lifetime, type = null }, sums: { costUsd }, common }) => ({
      kind: "cache-lifetime",
      type,
      ...common,
      lifetime,
      costUsd,
    }));
  },
};

function tryOut(
  runs: readonly PricedAgent[],
  lifetime: Lifetime,
  plan: Plan,
): StretchRow<LifetimeChange, LifetimeSums>[] {
  const agents = runs.map((run) => ({ agent: run.log, requests: plan.stretchesOf(run).flat() }));
  const replayed = (under?: Lifetime) => new Map(replay(agents, under).map(({ agent, requests }) => [agent, requests]));
  const [asRun, otherwise] = [replayed(), replayed(lifetime)];
  const rows = flatMap(runs, (run) => {
    const subject = subjectOf(run, lifetime);
    const after = byStretch(run, otherwise.get(run.log) ?? []);
    return byStretch(run, asRun.get(run.log) ?? []).map((before, stretch) => {
      const usd = plan.costOf(before) - plan.costOf(after[stretch] ?? []);
      return { run, stretch, subject, sums: { usd, costUsd: run.explanation.stretches[stretch]?.costUsd ?? 0 } };
    });
  });

  const replayedUsd = sumBy(asRun.values(), (requests) => plan.costOf(requests));
  if (!isFaithful(replayedUsd, costOfAll(agents, plan.prices))) {
    if (savingOf(rows) <= 0) return [];
    for (const row of rows) plan.withhold(row, { about: "cache-lifetime", reason: "replay-off" }, row.sums.usd);
    return [];
  }
  const bySubject = [...groupBy(rows, ({ subject }) => JSON.stringify(subject)).values()];
  const best = bestWay(bySubject.map((own) => ({ subject: own[0].subject, sums: { usd: savingOf(own) }, own })));
  const taken = new Set(savingOf(best.map(({ about }) => about)) > 0 ? flatMap(best, ({ about }) => about.own) : []);
  for (const row of rows) {
    const { run, stretch } = row;
    if (taken.has(row) && stretch === 0) plan.changed.set(run.log, byStretch(run, otherwise.get(run.log) ?? []));
    if (taken.has(row) || lifetime === "5m") continue;
    const idleUsd = run.explanation.stretches[stretch]?.parts["miss:idle"];
    plan.withhold(row, { about: "cache-lifetime", reason: "costs-more" }, idleUsd);
  }
  return rows;
}

/** For each lifetime: one setting for all types, or a field in the definitions of those that gain, whichever saves more. */
function bestWay<About extends { subject: LifetimeChange; sums: Sums }>(
  all: readonly About[],
): { about: About; change: LifetimeChange }[] {
  return [...groupBy(all, ({ subject }) => subject.lifetime)].flatMap(([lifetime, group]) => {
    const byField = group.filter(({ subject, sums }) => subject.field && sums.usd > 0);
    const bySetting = group.filter(({ subject }) => isForSetting(subject));
    return savingOf(byField) > savingOf(bySetting)
      ? byField.map((about) => ({ about, change: about.subject }))
      : bySetting.map((about) => ({ about, change: { lifetime, setting: about.subject.setting } }));
  });
}

/** With no setting, five minutes is the default already. */
function isForSetting({ lifetime, setting }: LifetimeChange): boolean {
  return lifetime === "1h" || setting !== undefined;
}

/** False when today's config gives that lifetime already. */
function canChange(run: PricedAgent, lifetime: Lifetime): boolean {
  return ((run.session.settings.cacheTtl() ?? ownDefinitionOf(run)?.cacheTtl)?.value ?? "5m") !== lifetime;
}

function subjectOf(run: PricedAgent, lifetime: Lifetime): LifetimeChange {
  const set = run.session.settings.cacheTtl();
  if (set) return { lifetime, setting: inForce(run, set.key, set) };
  const field = buildHas(run.log.version, "cacheTtlField") ? fieldOf(run, "experimental") : undefined;
  return field ? { lifetime, type: run.log.type, field } : { lifetime };
}

function fixOf({ subject: { lifetime, setting, field }, site }: AdviceTotal<LifetimeChange, LifetimeSums>): Fix {
  if (field) return fieldFix(field, "experimental", `{ cacheTtl: ${lifetime} }`);
  if (setting) return changeFix(site, setting, lifetime);
  return settingsFix(site, "add-setting", "subagentPromptCacheTtl", lifetime);
}

const LARGE_MISSES = { usd: 0.1, share: 0.05 };

/** For misses that a change of the prompt or the model caused. How many of them could be avoided cannot be known. */
export const missCauses: Adviser<{ part: string }, unknown> = {
  *rowsOf(plan) {
    for (const run of plan.runs) {
      for (const [stretch, { parts }] of run.explanation.stretches.entries()) {
        const causes = distinct(run.stretches[stretch]?.map(({ loggedMiss }) => loggedMiss) ?? []);
        for (const part of causes.map((cause) => `miss:${cause}`)) {
          yield { run, stretch, subject: { part }, sums: { usd: parts[part] ?? 0 } };
        }
      }
    }
  },

  adviceFrom(entries, { totalUsd }) {
    const leastUsd = Math.max(LARGE_MISSES.usd, totalUsd * LARGE_MISSES.share);
    return piecesOf(entries, leastUsd, { keyOf: ({ part }) => part }).map(({ subject: { part }, sums, common }) => ({
      kind: "cache-misses",
      type: null,
      ...common,
      savingUsd: 0,
      part,
      costUsd: sums.usd,
    }));
  },
};
