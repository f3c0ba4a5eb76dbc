import { entryOf, isPresent, largest, smallest, sortBy } from "../../base/lists.js";
import { meets } from "../../model/model-names.js";
import type { Advice } from "../schema.js";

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
  return sortBy(
    borneOut.map(([model, { points, usd }]) => ({ model, usd: usd / points, points })),
    ({ usd, model }) => [-usd, model],
  );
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
