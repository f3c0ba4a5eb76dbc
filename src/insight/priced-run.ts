import type { Explanation } from "../spend/breakdown.js";
import type { Spend } from "../spend/schema.js";
import type { Run } from "../verdict/session-record.js";

/** A run with what its requests cost, and why. */
export interface PricedRun extends Run {
  spend: Spend;
  explanation: Explanation;
}
