import { shareOf, smallest } from "../base/lists.js";
import { missingLogsIn, unseenAgents } from "../base/warning.js";
import type { Warning } from "../base/warning-schema.js";
import type { PricedRun } from "../insight/priced-run.js";
import type { AgentLog, SessionLog } from "../model/session.js";
import type { Split } from "../spend/aggregate.js";
import { charge } from "../spend/charge.js";
import { PRICES_AS_OF } from "../spend/list-prices.js";
import type { PriceList } from "../spend/price-list.js";
import type { Spend } from "../spend/schema.js";
import { addSpend, noSpend, sumSpend, withMissingLogs } from "../spend/spend.js";
import { isWrong } from "../verdict/names.js";
import type { Run } from "../verdict/session-record.js";
import { isWrongModel } from "../verdict/session-record.js";
import type { AgentGroup, Basis, Endings, Tally } from "./schema.js";

export function groupOf(agents: readonly Split[], missingLogs = 0): AgentGroup {
  const startup = sumSpend(agents, (agent) => agent.startup);
  const work = withMissingLogs(
    sumSpend(agents, (agent) => agent.work),
    missingLogs,
  );
  const total = sumSpend([startup, work], (spend) => spend);
  return { count: agents.length, total, startup, work, startupShare: shareOf(startup.costUsd, total.costUsd) };
}

/** The launches of a session whose spend is in no transcript. */
export function lostLaunchesOf({ warnings }: SessionLog): number {
  return missingLogsIn(warnings.filter(({ kind }) => kind === "missing-transcript"));
}

export function noTally(): Tally {
  return {
    agents: 0,
    match: 0,
    overridden: 0,
    default: 0,
    mismatch: 0,
    unknown: 0,
    wrongModel: 0,
    wrongEffort: 0,
    unmetPolicy: 0,
    unseen: 0,
  };
}

export function addToTally(tally: Tally, runs: readonly Run[], warnings: readonly Warning[]): Tally {
  for (const run of runs) {
    if (!run.judged) continue;
    tally.agents++;
    tally[run.judged.model.check.verdict]++;
    if (isWrongModel(run)) tally.wrongModel++;
    if (isWrong(run.judged.effort.check.verdict)) tally.wrongEffort++;
    if (run.policy?.check.met === false) tally.unmetPolicy++;
  }
  tally.unseen += unseenAgents({ warnings });
  return tally;
}

export function noEndings(): Endings {
  const none = (): Endings["failed"] => ({ count: 0, total: noSpend() });
  return { failed: none(), killed: none(), running: none(), rateLimited: 0 };
}

export function addToEndings(
  endings: Endings,
  runs: readonly PricedRun[],
  holds: (time: number) => boolean = () => true,
): Endings {
  for (const { log, spend } of runs) {
    endings.rateLimited += log.limitHits.filter(({ time }) => holds(time)).length;
    if (log.outcome !== "failed" && log.outcome !== "killed" && log.outcome !== "running") continue;
    endings[log.outcome].count++;
    addSpend(endings[log.outcome].total, spend);
  }
  return endings;
}

/** Adds the models of these runs that have no price. */
export function addUnpriced(models: Set<string>, runs: readonly Run[], prices: PriceList): Set<string> {
  const discarded = noSpend();
  const note = (model: string): Spend => {
    if (!prices.priceOf(model)) models.add(model);
    return discarded;
  };
  for (const { log } of runs) {
    for (const request of log.requests) {
      if (request.billing?.iterations) charge(request, prices, note);
      else note(request.model);
    }
  }
  return models;
}

export function basisOf(prices: PriceList, unpricedModels: Iterable<string>, warnings: Warning[]): Basis {
  return {
    schemaVersion: 1,
    prices: { asOf: PRICES_AS_OF, isCustom: prices.isCustom },
    unpricedModels: [...unpricedModels].sort(),
    warnings,
  };
}

export function startOf({ agents }: SessionLog): number | null {
  return smallest(agents.map((agent) => agent.startedAt));
}

/** From the first line of its transcript to its last reply, or the error that it died on. */
export function durationOf({ startedAt, endedAt }: Pick<AgentLog, "startedAt" | "endedAt">): number | null {
  return startedAt === undefined || endedAt === undefined ? null : Math.max(0, endedAt - startedAt);
}

export function isoTime(time: number | null | undefined): string | null {
  return time === null || time === undefined ? null : new Date(time).toISOString();
}
