import { isAbsolute, resolve } from "node:path";
import { readPriceFile, readUserConfig, userConfigPathOf } from "../config/user-config.js";
import { whole } from "../render/words/units.js";
import type { LoadOptions } from "../results/load.js";
import type { Rules } from "../results/rules.js";
import type { Progress } from "../store/pool.js";
import type { CommonFlags } from "./policy-flags.js";

/** The flags over a `subcost.config.json`. */
export function rulesFrom(flags: CommonFlags, configPath: string | undefined): Rules {
  const file = configPath ? readUserConfig(configPath) : {};
  const prices = flags.prices === undefined ? undefined : readPriceFile(resolve(flags.prices));
  return {
    expect: { ...file.expect, ...Object.fromEntries(flags.expect ?? []) },
    prices: {
      multiplier: prices?.multiplier ?? file.prices?.multiplier,
      models: { ...file.prices?.models, ...prices?.models },
    },
    maxCost: flags.maxCost ?? file.maxCost,
    maxAgentCost: flags.maxAgentCost ?? file.maxAgentCost,
    maxAgents: flags.maxAgents ?? file.maxAgents,
    maxStartupTokens: flags.maxStartupTokens ?? file.maxStartupTokens,
    maxLimitPercent: flags.maxLimitPercent ?? file.maxLimitPercent,
    enforce: flags.enforce ?? file.enforce,
  };
}

export function placesFrom({ project, configDir, trustConfig, cache = true }: CommonFlags): LoadOptions {
  return { project, configDir, trustConfig, cache };
}

/** Where no config lies above the current folder, each session's own project is asked for one. */
export function optionsFrom(flags: CommonFlags): LoadOptions {
  const nearest = userConfigPathOf(resolve(flags.project ?? "."));
  const projectRules = {
    pathFor: (folder: string) => (isAbsolute(folder) ? userConfigPathOf(folder) : undefined),
    read: (path: string) => rulesFrom(flags, path),
  };
  return {
    ...placesFrom(flags),
    ...rulesFrom(flags, nearest),
    projectRules: nearest || flags.project ? undefined : projectRules,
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
