import { groupBy, sortBy } from "../../base/lists.js";
import { DAY_MS } from "../../base/time.js";
import type { PriceList } from "../../spend/price-list.js";
import type { PricedRun } from "../priced-run.js";
import type { Advice } from "../schema.js";
import type { Adviser } from "./adviser.js";
import { batch } from "./batch.js";
import { breaks } from "./breaks.js";
import { cacheLifetime } from "./cache-lifetime.js";
import { claudeMd } from "./claude-md.js";
import { compact } from "./compact.js";
import { siteOf } from "./fixes.js";
import { handBack } from "./hand-back.js";
import { mainModel } from "./main-model.js";
import { model } from "./model.js";
import { Plan } from "./plan.js";
import { type AdviceSums, addSums, noAdviceSums } from "./sums.js";
import { toolResults } from "./tool-results.js";
import { tools } from "./tools.js";
import { withheld } from "./withheld.js";

/** Each is priced with those before it taken, so that no saving counts twice. */
const ADVISERS = Object.entries<Adviser<unknown, unknown>>({
  model,
  cacheLifetime,
  tools,
  claudeMd,
  handBack,
  batch,
  compact,
  breaks,
  mainModel,
  toolResults,
  withheld,
});

/** A saving under a cent, or under this share of all that was spent, is not worth anyone's time. */
const TRIVIAL = { usd: 0.01, share: 0.02 };
const DIGITS = 7;

/** The runs of one type and workflow that began on the same model and UTC day. A filter selects a share of it. */
export interface Cohort {
  /** Indices into the session's runs. */
  runs: number[];
  sums: AdviceSums;
}

/** Takes all the runs of one session. A cohort with no sums is left out. */
export function adviceSumsOf(runs: readonly PricedRun[], prices: PriceList): Cohort[] {
  const cohorts: Cohort[] = [];
  const sumsOfRun = new Map<PricedRun, AdviceSums>();
  for (const members of groupBy(runs.entries(), ([, run]) => cohortKeyOf(run)).values()) {
    const sums = noAdviceSums();
    cohorts.push({ runs: members.map(([index]) => index), sums });
    for (const [, run] of members) sumsOfRun.set(run, sums);
  }

  const plan = new Plan(runs, prices);
  for (const [name, adviser] of ADVISERS) {
    for (const { run, subject, sums } of adviser.sumsOf(plan)) {
      const into = sumsOfRun.get(run) as AdviceSums;
      const key = JSON.stringify(subject);
      if (!adviser.isHabit) into.site ??= siteOf(run);
      into.of[name] ??= {};
      into.of[name][key] ??= { runs: 0, usd: 0 };
      addSums(into.of[name][key], sums);
    }
  }
  for (const { sums } of cohorts) roundAmounts(sums);
  return cohorts.filter(({ sums }) => Object.keys(sums.of).length > 0);
}

function cohortKeyOf({ log: { role, type, workflow, requests } }: PricedRun): string {
  const [first] = requests;
  return `${role} ${Math.floor((first?.time ?? 0) / DAY_MS)} ${first?.model} ${workflow?.id} ${type}`;
}

function roundAmounts({ of }: AdviceSums): void {
  for (const sums of Object.values(of).flatMap(Object.values)) {
    for (const [name, value] of Object.entries(sums)) {
      if (typeof value === "number" && !Number.isInteger(value)) sums[name] = Number(value.toPrecision(DIGITS));
    }
  }
}

/** From sums that `addAdviceSums` has merged. The largest saving first. */
export function adviceFrom(merged: AdviceSums, totalUsd: number): Advice[] {
  const leastUsd = Math.max(TRIVIAL.usd, totalUsd * TRIVIAL.share);
  const advice: Advice[] = [];
  for (const [name, adviser] of ADVISERS) {
    // Sorted, so that the order of merging decides no tie.
    const entries = sortBy(Object.entries(merged.of[name] ?? {}), ([key]) => [key]).map(([key, sums]) => ({
      subject: JSON.parse(key),
      sums,
    }));
    advice.push(...adviser.adviceFrom(entries, { totalUsd, leastUsd, earlier: advice }));
  }
  return sortBy(advice, ({ savingUsd }) => [-savingUsd]);
}
