import { resolve } from "node:path";
import { findUserConfig, readPriceFile } from "../config/user-config.js";
import type { Progress } from "../logs/pool.js";
import { whole } from "../render/words/units.js";
import type { AuditOptions } from "../report/audit.js";
import type { Budgets } from "../report/budgets.js";
import type { AuditFlags } from "./flags.js";

const PATIENCE_MS = 1000;
const CLEAR_LINE = "\r\u001b[K";

/** The flags over `subcost.config.json`, as one value. */
export function optionsFrom(flags: AuditFlags, workingFolder = process.cwd()): AuditOptions & Budgets {
  const file = findUserConfig(resolve(flags.project ?? workingFolder));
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
