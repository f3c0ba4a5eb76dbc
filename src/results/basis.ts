import type { Warning } from "../base/warning-schema.js";
import type { Totals } from "../digest/fold.js";
import { warningsOf } from "../digest/fold.js";
import { PRICES_AS_OF } from "../spend/list-prices.js";
import type { Basis } from "./schema.js";

/** What a history knows beside its digests. */
export interface Circumstances {
  prices: { isCustom: boolean };
  warnings: readonly Warning[];
}

export function basisOf(totals: Totals, { prices, warnings }: Circumstances): Basis {
  return {
    schemaVersion: 1,
    prices: { asOf: PRICES_AS_OF, isCustom: prices.isCustom || totals.hasOwnPrices },
    unpricedModels: [...totals.unpricedModels].sort(),
    warnings: warningsOf(totals, warnings),
  };
}
