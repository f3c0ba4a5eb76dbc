import { sortBy } from "../../base/lists.js";
import type { PriceList } from "../../spend/price-list.js";
import type { Run } from "../../verdict/audit.js";
import type { Advice } from "../schema.js";
import { batchAdvice } from "./batch.js";
import { cacheLifetimeAdvice } from "./cache-lifetime.js";
import { handBackAdvice } from "./hand-back.js";
import { modelAdvice } from "./model.js";
import { Plan } from "./plan.js";
import { startupAdvice } from "./startup.js";

/** A saving under a cent, or under this share of all that was spent, is not worth anyone's time. */
const TRIVIAL = { usd: 0.01, share: 0.02 };

/** The largest saving first. `counts` keeps to the advice that follows from token counts alone. */
export function advise(
  allRuns: readonly Run[],
  totalUsd: number,
  prices: PriceList,
  from: "counts" | "sizes",
): Advice[] {
  const plan = new Plan(prices, Math.max(TRIVIAL.usd, totalUsd * TRIVIAL.share));
  const runs = allRuns.filter(
    ({ log }) =>
      log.role === "subagent" && log.requests.length > 0 && log.requests.every(({ model }) => prices.priceOf(model)),
  );
  // The order matters: each step is priced with the earlier ones taken.
  const advice = modelAdvice(runs, plan);
  if (from === "sizes") advice.push(...startupAdvice(runs, plan));
  const lifetimes = cacheLifetimeAdvice(runs, plan);
  advice.push(...lifetimes);
  if (from === "sizes") {
    const isMoved = ({ log }: Run): boolean => lifetimes.some(({ type }) => type === null || type === log.type);
    advice.push(...handBackAdvice(runs, plan), ...batchAdvice(runs, plan, isMoved));
  }
  return sortBy(advice, ({ savingUsd }) => [-savingUsd]);
}
