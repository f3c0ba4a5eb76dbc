import { isAbsolute, resolve } from "node:path";
import { distinct } from "../base/lists.js";
import { findUserConfig, readPriceFile } from "../config/user-config.js";
import type { UserConfig } from "../config/user-config-schema.js";
import type { Progress } from "../logs/pool.js";
import { findTargets } from "../logs/targets.js";
import { sharedWorkingFolder } from "../logs/working-folders.js";
import { whole } from "../render/words/units.js";
import type { Budgets } from "../results/budgets.js";
import { type LoadOptions, searchOf } from "../results/load.js";
import type { CommonFlags } from "./flags.js";

const PATIENCE_MS = 1000;
const CLEAR_LINE = "\r\u001b[K";

interface ConfigSearch {
  workingFolder?: string;
  /** When no config lies above the working folder, the project of these sessions is asked for its own. */
  targets?: readonly (string | undefined)[];
}

function configFor(flags: CommonFlags, { workingFolder = process.cwd(), targets = [] }: ConfigSearch): UserConfig {
  const nearest = findUserConfig(resolve(flags.project ?? workingFolder));
  if (nearest || flags.project || distinct(targets).length === 0) return nearest ?? {};
  const project = sharedWorkingFolder(findTargets(distinct(targets), searchOf({ configDir: flags.configDir })));
  return (project && isAbsolute(project) && findUserConfig(project)) || {};
}

/** The flags over `subcost.config.json`, as one value. */
export function optionsFrom(flags: CommonFlags, search: ConfigSearch = {}): LoadOptions & Budgets {
  const file = configFor(flags, search);
  const prices = flags.prices === undefined ? undefined : readPriceFile(resolve(flags.prices));
  return {
    project: flags.project,
    configDir: flags.configDir,
    trustConfig: flags.trustConfig,
    expect: { ...file.expect, ...Object.fromEntries(flags.expect ?? []) },
    prices: {
      multiplier: prices?.multiplier ?? file.prices?.multiplier,
      models: { ...file.prices?.models, ...prices?.models },
    },
    maxCost: flags.maxCost ?? file.maxCost,
    maxAgents: flags.maxAgents ?? file.maxAgents,
    maxStartupTokens: flags.maxStartupTokens ?? file.maxStartupTokens,
    onProgress: process.stderr.isTTY ? showProgress() : undefined,
  };
}

function showProgress(): Progress {
  let isShown = false;
  return (filesRead, files) => {
    const isDone = filesRead === files;
    if (isDone ? !isShown : performance.now() < PATIENCE_MS) return;
    isShown = !isDone;
    process.stderr.write(`${CLEAR_LINE}${isDone ? "" : `Reading logs: ${whole(filesRead)} of ${whole(files)} files`}`);
  };
}
