import type { PriceList } from "../aggregator/prices.js";
import { entryOf, isPresent, largest, smallest, sortBy } from "../base/lists.js";
import type { Advice, Withheld } from "../model/advice-schema.js";
import { meets } from "../model/model-names.js";
import { type AdviceRow, type AdviceTotals, type Adviser, addSums, piecesOf } from "./adviser.js";
import { cacheLifetime, missCauses } from "./cache-lifetime.js";
import { breaks, compact } from "./compact.js";
import { handBack } from "./hand-back.js";
import { mainModel, model } from "./model.js";
import { Plan, type PricedAgent } from "./plan.js";
import { batch, claudeMd } from "./startup.js";
import { toolResults, tools } from "./tools.js";

/** Says why the others are silent where much is at stake, so that silence does not read as "nothing to save". */
export const withheld: Adviser<Pick<Withheld, "about" | "reason">, unknown> = {
  rowsOf: (plan) => plan.withheld,

  adviceFrom(entries, { leastUsd, earlier }) {
    // A change that pays over all sessions has counted those in which it would not.
    const open = entries.filter(
      ({ subject }) => subject.reason !== "costs-more" || !earlier.some(({ kind }) => kind === subject.about),
    );
    return piecesOf(open, leastUsd, { keyOf: (subject) => subject }).map(({ subject, sums, common }) => ({
      kind: "withheld",
      type: null,
      ...common,
      savingUsd: 0,
      ...subject,
      stakeUsd: sums.usd,
    }));
  },
};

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
  missCauses,
  withheld,
});

/** A saving under a cent, or under this share of all that was spent, is not worth anyone's time. */
const TRIVIAL = { usd: 0.01, share: 0.02 };
const DIGITS = 7;

/** Takes all the runs of one session. The rows of stretches that have the same home are added up there. */
export function adviceRowsOf<Home>(
  runs: readonly PricedAgent[],
  prices: PriceList,
  homeOf: (run: PricedAgent, stretch: number) => Home,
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

/** Fewer would be mostly rounding. */
export const LEAST_POINTS = 10;

/** So much list cost took so much of a window. */
export interface Yield {
  points: number;
  usd: number;
}

/** What one point of a window bought of a model, and how many points bear that out. */
export interface PointWorth {
  model: string;
  usd: number;
  points: number;
}

export function addYield<Key>(yields: Map<Key, Yield>, key: Key, { points, usd }: Yield): void {
  const sum = entryOf(yields, key, () => ({ points: 0, usd: 0 }));
  sum.points += points;
  sum.usd += usd;
}

/** Over windows of one kind. */
export function pointWorthOf(windows: readonly { yields: Map<string, Yield> }[]): PointWorth[] {
  const all = new Map<string, Yield>();
  for (const { yields } of windows) for (const [model, each] of yields) addYield(all, model, each);
  const borneOut = [...all].filter(([, { points }]) => points >= LEAST_POINTS);
  const worth = borneOut.map(([model, { points, usd }]) => ({ model, usd: usd / points, points }));
  return sortBy(worth, ({ usd, model }) => [-usd, model]);
}

export function isAboutModel(advice: Advice): advice is Extract<Advice, { kind: "model" | "main-model" }> {
  return advice.kind === "model" || advice.kind === "main-model";
}

/** Adds `savingPoints` where every model concerned has a known worth. Of several, it takes the one that saves least. */
export function withSavingPoints(advice: readonly Advice[], worth: readonly PointWorth[] = []): Advice[] {
  const usdOf = (name: string): number[] => worth.filter(({ model }) => meets(model, name)).map(({ usd }) => usd);
  return advice.map((each) => {
    if (!isAboutModel(each)) return each;
    const { ran, suggested, costUsd, savingUsd } = each;
    const target = each.kind === "model" ? each.options.find(({ name }) => name === suggested)?.model : each.model;
    const befores = ran.map((model) => largest(usdOf(model)));
    const [before, after] = [largest(befores), smallest(usdOf(target ?? suggested))];
    if (!before || !after || !befores.every(isPresent)) return each;
    return { ...each, savingPoints: costUsd / before - (costUsd - savingUsd) / after };
  });
}
