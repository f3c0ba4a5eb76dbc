import { resolve } from "node:path";
import type { Rules } from "../config/rules.js";
import { layOver } from "../config/rules.js";
import { readPriceFile, readUserConfig, userConfigPathOf } from "../config/user-config.js";
import type { LoadOptions, Progress } from "../history/options.js";
import { whole } from "../render/words/units.js";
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

/** Each session's own project is asked for its config too, unless `--project` stands in for that. */
export function optionsFrom(flags: CommonFlags): LoadOptions {
  const nearest = userConfigPathOf(resolve(flags.project ?? "."));
  return {
    ...placesFrom(flags),
    ...rulesFrom(flags, nearest),
    configPath: nearest,
    overProjectRules: flags.project ? undefined : rulesIn(flags),
    onProgress: showProgress(),
  };
}

const PATIENCE_MS = 1000;
const CLEAR_LINE = "\r\u001b[K";

function showProgress(): Progress {
  let [isShown, shownAt] = [false, PATIENCE_MS];
  return (filesRead, files) => {
    const isDone = filesRead === files;
    if (isDone ? !isShown : performance.now() < shownAt || !process.stderr.isTTY) return;
    [isShown, shownAt] = [!isDone, performance.now() + 100];
    process.stderr.write(`${CLEAR_LINE}${isDone ? "" : `Reading logs: ${whole(filesRead)} of ${whole(files)} files`}`);
  };
}
