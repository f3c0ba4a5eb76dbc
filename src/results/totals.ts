import { shareOf, sumBy } from "../base/lists.js";
import { unseenAgents } from "../base/warning.js";
import type { Warning } from "../base/warning-schema.js";
import type { AgentLog } from "../logs/types.js";
import type { Split } from "../spend/aggregate.js";
import { sumSpend } from "../spend/spend.js";
import { isWrong, type Verdict } from "../verdict/names.js";
import { type Run, subagentRuns } from "../verdict/session-record.js";
import type { AgentGroup, Tally } from "./schema.js";

export function groupOf(agents: readonly Split[]): AgentGroup {
  const startup = sumSpend(agents, (agent) => agent.startup);
  const work = sumSpend(agents, (agent) => agent.work);
  const total = sumSpend([startup, work], (spend) => spend);
  return { count: agents.length, total, startup, work, startupShare: shareOf(startup.costUsd, total.costUsd) };
}

export function tallyOf({ runs, warnings }: { runs: readonly Run[]; warnings: readonly Warning[] }): Tally {
  const subagents = subagentRuns(runs);
  const count = (test: (run: Run) => boolean): number => sumBy(subagents, (run) => Number(test(run)));
  const withVerdict = (verdict: Verdict): number => count((run) => run.judged?.model.check.verdict === verdict);
  return {
    agents: subagents.length,
    match: withVerdict("match"),
    overridden: withVerdict("overridden"),
    default: withVerdict("default"),
    mismatch: withVerdict("mismatch"),
    unknown: withVerdict("unknown"),
    wrongModel: count((run) => isWrong(run.judged?.model.check.verdict)),
    wrongEffort: count((run) => isWrong(run.judged?.effort.check.verdict)),
    unmetPolicy: count((run) => run.policy?.check.met === false),
    unseen: unseenAgents({ warnings }),
  };
}

/** From the first line of its transcript to its last reply. */
export function durationOf({ startedAt, endedAt }: Pick<AgentLog, "startedAt" | "endedAt">): number | null {
  return startedAt === undefined || endedAt === undefined ? null : Math.max(0, endedAt - startedAt);
}

export function isoTime(time: number | null | undefined): string | null {
  return time === null || time === undefined ? null : new Date(time).toISOString();
}
