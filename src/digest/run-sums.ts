import type { Spend } from "../spend/schema.js";
import { addSpend, noSpend } from "../spend/spend.js";
import { hasFinding } from "./digest.js";
import { durationOf } from "./local-time.js";
import type { Slice } from "./select.js";

/** Runs added up: a row of a table, or all those of one role. */
export interface RunSums {
  spend: Spend;
  /** The runs that are counted, and what those cost. */
  runs: number;
  runsUsd: number;
  startups: number[];
  durations: number[];
  /** The runs with a verdict other than `unknown`. */
  judged: number;
  wrongModel: number;
  unnamedModel: number;
  unmetPolicy: number;
  latestStart: number | null;
}

export function noRunSums(): RunSums {
  return {
    spend: noSpend(),
    runs: 0,
    runsUsd: 0,
    startups: [],
    durations: [],
    judged: 0,
    wrongModel: 0,
    unnamedModel: 0,
    unmetPolicy: 0,
    latestStart: null,
  };
}

/** A run that is not counted adds its spend alone: the main conversation in a day's row, or an agent's second day. */
export function addRun(sums: RunSums, { run, spend }: Slice, isCounted = true): void {
  addSpend(sums.spend, spend);
  sums.latestStart = Math.max(sums.latestStart ?? 0, run.startedAt ?? 0) || null;
  if (isCounted || run.role === "subagent") sums.runsUsd += spend.costUsd;
  if (!isCounted) return;
  const verdict = run.check?.verdict;
  const duration = durationOf(run);
  sums.runs++;
  if (run.startupTokens !== undefined) sums.startups.push(run.startupTokens);
  if (duration !== null) sums.durations.push(duration);
  if (verdict && verdict !== "unknown") sums.judged++;
  if (verdict === "default") sums.unnamedModel++;
  if (hasFinding(run, "model")) sums.wrongModel++;
  if (run.meetsPolicy === false) sums.unmetPolicy++;
}
