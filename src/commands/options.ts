import { resolve } from "node:path";
import type { Rules } from "../config/rules.js";
import { layOver } from "../config/rules.js";
import { readPriceFile, readUserConfig } from "../config/user-config.js";
import type { LoadOptions } from "../history/options.js";
import type { CommonFlags } from "./policy-flags.js";

export function rulesIn({ expect = [], prices, ...flags }: CommonFlags): Rules {
  const { maxCost, maxAgentCost, maxAgents, maxStartupTokens, maxLimitPercent, enforce } = flags;
  return {
    expect: Object.fromEntries(expect),
    prices: prices === undefined ? undefined : readPriceFile(resolve(prices)),
    maxCost,
    maxAgentCost,
    maxAgents,
    maxStartupTokens,
    maxLimitPercent,
    enforce,
  };
}

/** The flags over a `subcost.config.json`. */
export function rulesFrom(flags: CommonFlags, configPath: string | undefined): Rules {
  return layOver(configPath ? readUserConfig(configPath) : {}, rulesIn(flags));
}

export function placesFrom({ project, configDir, trustConfig, cache = true }: CommonFlags): LoadOptions {
  return { project, configDir, trustConfig, cache };
}
