import type { Request } from "../model/request.js";
import type { Explanation } from "../spend/breakdown.js";
import type { Spend } from "../spend/schema.js";
import type { Run } from "../verdict/session-record.js";

/** A run with what its requests cost, and why. */
export interface PricedRun extends Run {
  spend: Spend;
  /** Its requests, divided wherever a period or a filter could divide them. */
  stretches: readonly (readonly Request[])[];
  explanation: Explanation;
  /** The requests that a finding's fix would make cheaper, as they would then be. */
  fixed?: ReadonlyMap<Request, Request>;
}
