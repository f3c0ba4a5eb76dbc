import { entryOf, sortBy } from "../../base/lists.js";
import type { PriceList } from "../../spend/price-list.js";
import type { PricedRun } from "../priced-run.js";
import type { Advice } from "../schema.js";
import type { Adviser } from "./adviser.js";
import { batch } from "./batch.js";
import { breaks } from "./breaks.js";
import { cacheLifetime } from "./cache-lifetime.js";
import { claudeMd } from "./claude-md.js";
import { compact } from "./compact.js";
import { handBack } from "./hand-back.js";
import { mainModel } from "./main-model.js";
import { model } from "./model.js";
import { Plan } from "./plan.js";
import type { AdviceRow, AdviceTotals } from "./sums.js";
import { addSums } from "./sums.js";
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

/** Takes all the runs of one session. The rows of stretches that have the same home are added up there. */
export function adviceRowsOf<Home>(
  runs: readonly PricedRun[],
  prices: PriceList,
  homeOf: (run: PricedRun, stretch: number) => Home,
): Map<Home, AdviceRow[]> {
  const plan = new Plan(runs, prices);
  const numbers = new Map(runs.map((run, number) => [run, number]));
  const homes = new Map<Home, Map<string, AdviceRow>>();
  for (const [name, adviser] of ADVISERS) {
    for (const { run, stretch, subject, sums } of adviser.rowsOf(plan)) {
      const rows = entryOf(homes, homeOf(run, stretch), () => new Map<string, AdviceRow>());
      const key = name + JSON.stringify(subject);
      const row = entryOf(rows, key, (): AdviceRow => ({ adviser: name, subject, runs: [], sums: { usd: 0 } }));
      const number = numbers.get(run) ?? 0;
      if (row.runs.at(-1) !== number) row.runs.push(number);
      addSums(row.sums, sums);
    }
  }
  return new Map([...homes].map(([home, rows]) => [home, [...rows.values()].map(rounded)]));
}

function rounded(row: AdviceRow): AdviceRow {
  const sums = row.sums as unknown as Record<string, unknown>;
  for (const [name, value] of Object.entries(sums)) {
    if (typeof value === "number" && !Number.isInteger(value)) sums[name] = Number(value.toPrecision(DIGITS));
  }
  return row;
}

/** The largest saving first. */
export function adviceFrom(totals: AdviceTotals, totalUsd: number): Advice[] {
  const leastUsd = Math.max(TRIVIAL.usd, totalUsd * TRIVIAL.share);
  const advice: Advice[] = [];
  for (const [name, adviser] of ADVISERS) {
    // Sorted, so that the order of merging decides no tie.
    const entries = sortBy([...(totals.get(name) ?? [])], ([key]) => [key]).map(([, entry]) => entry);
    advice.push(...adviser.adviceFrom(entries, { totalUsd, leastUsd, earlier: advice }));
  }
  return sortBy(advice, ({ savingUsd }) => [-savingUsd]);
}
