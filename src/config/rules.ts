import type { Policy } from "./policy.js";
import { typeMeant } from "./policy.js";
import type { UserConfig } from "./user-config-schema.js";

/** What flags and a `subcost.config.json` say. */
export interface Rules extends Policy {
  prices?: UserConfig["prices"];
}

/** Each rule from `stronger` where it says something. */
export function layOver(weaker: Rules, stronger: Rules): Rules {
  const said = Object.entries(stronger).filter(([, value]) => value !== undefined);
  const isOverruled = (type: string): boolean => typeMeant(type, Object.keys(stronger.expect ?? {})) !== undefined;
  const kept = Object.entries(weaker.expect ?? {}).filter(([type]) => !isOverruled(type));
  return {
    ...weaker,
    ...Object.fromEntries(said),
    expect: { ...Object.fromEntries(kept), ...stronger.expect },
    prices: {
      multiplier: stronger.prices?.multiplier ?? weaker.prices?.multiplier,
      models: { ...weaker.prices?.models, ...stronger.prices?.models },
    },
  };
}
