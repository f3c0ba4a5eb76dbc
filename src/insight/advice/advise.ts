import { sortBy } from "../../base/lists.js";
import type { Depth } from "../../logs/types.js";
import type { PriceList } from "../../spend/price-list.js";
import type { Run } from "../../verdict/session-record.js";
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
export function advise(allRuns: readonly Run[], totalUsd: number, prices: PriceList, from: Depth): Advice[] {
  const plan = new Plan(prices, Math.max(TRIVIAL.usd, totalUsd * TRIVIAL.share));
  const runs = allRuns.filter(
    ({ log }) =>
      log.role === "subagent" && log.requests.length > 0 && log.requests.every(({ model }) => prices.priceOf(model)),
  );
  // The order matters: each step is priced with the earlier ones taken.
  const steps = [
    modelAdvice,
    cacheLifetimeAdvice,
    ...(from === "sizes" ? [startupAdvice, handBackAdvice, batchAdvice] : []),
  ];
  const advice = steps.flatMap((step) => step(runs, plan));
  return sortBy(advice, ({ savingUsd }) => [-savingUsd]);
}
