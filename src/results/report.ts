import { flatMap, sortBy, sumBy } from "../base/lists.js";
import { missingLogsIn } from "../base/warning.js";
import type { Warning } from "../base/warning-schema.js";
import { adviceFrom, adviceSumsOf } from "../insight/advice/advise.js";
import { addAdviceSums, noAdviceSums } from "../insight/advice/sums.js";
import { sumMissingOutput } from "../insight/missing-output.js";
import { priceRun } from "../insight/priced-run.js";
import { findLatest } from "../logs/find/targets.js";
import { addParts, breakdownOf } from "../spend/breakdown.js";
import { sumSpend, withMissingLogs } from "../spend/spend.js";
import { sumUnlogged } from "../spend/unlogged.js";
import type { Loaded, LoadOptions } from "./load.js";
import type { RankOptions } from "./ranking.js";
import { ranked, sortKeyOf } from "./ranking.js";
import type { Report, Session } from "./schema.js";
import { loadTargets } from "./scope.js";
import { sessionOf } from "./session.js";
import { addToEndings, addToTally, addUnpriced, basisOf, groupOf, noEndings, noTally } from "./totals.js";

export interface ReportOptions extends LoadOptions, RankOptions {
  /** Adds each agent's ladders, tools and requests. */
  detail?: boolean;
}

/** What each agent cost and whether it ran on the model named. With no target: the project's latest session. */
export async function report(targets: readonly string[] = [], options: ReportOptions = {}): Promise<Report> {
  return reportOn(await loadTargets(targets, options, findLatest), options);
}

function reportOn({ sessions: records, prices, warnings: general }: Loaded, options: ReportOptions): Report {
  const [tally, endings, adviceSums, unpriced] = [noTally(), noEndings(), noAdviceSums(), new Set<string>()];
  const found: { session: Session; warnings: Warning[] }[] = [];
  for (const record of records) {
    const runs = record.runs.map((run) => priceRun(run, prices));
    found.push({ session: sessionOf(record, runs, prices, options.detail ?? false), warnings: record.log.warnings });
    addToTally(tally, runs, record.log.warnings);
    addToEndings(endings, runs);
    addUnpriced(unpriced, runs, prices);
    for (const { sums } of adviceSumsOf(runs, prices)) addAdviceSums(adviceSums, sums, 1, record.log.id);
  }
  const inOrder = sortBy(found, ({ session }) => [session.startedAt ?? "", session.id]);
  const sessions = inOrder.map(({ session }) => session);
  const unread = missingLogsIn(general);
  const total = withMissingLogs(
    sumSpend(sessions, (session) => session.total),
    unread,
  );
  const subagents = sessions.map((session) => session.subagents);
  const parts = sessions.reduce((sum, session) => addParts(sum, Object.entries(session.breakdown)), new Map());
  return {
    kind: "report",
    ...basisOf(prices, unpriced, [...flatMap(inOrder, ({ warnings }) => warnings), ...general]),
    total,
    main: { ...groupOf(sessions.map((session) => session.main)), count: sumBy(sessions, ({ main }) => main.count) },
    subagents: { ...groupOf(subagents, unread), count: sumBy(subagents, (group) => group.count) },
    breakdown: breakdownOf(parts),
    tally,
    endings,
    advice: adviceFrom(adviceSums, total.costUsd),
    missingOutput: sumMissingOutput(sessions.map((session) => session.missingOutput)),
    unlogged: sumUnlogged(sessions.map((session) => session.unlogged)),
    ...rankedSessions(sessions, options),
  };
}

/** Of one session its agents are ranked, and of several the sessions. */
function rankedSessions(
  sessions: Session[],
  options: RankOptions,
): Pick<Report, "sessions" | "sort" | "otherSessions"> {
  const [only] = sessions;
  const sort = sortKeyOf(options);
  if (!sort) return { sessions };
  if (only && sessions.length === 1) {
    const { kept, rest } = ranked(only.agents, options, (agent) => ({
      ...agent,
      spend: agent.total,
      runs: 1,
      name: agent.description ?? agent.type ?? "",
    }));
    return { sort, sessions: [{ ...only, agents: kept, otherAgents: rest.length > 0 ? groupOf(rest) : undefined }] };
  }
  const { kept, rest } = ranked(sessions, options, (session) => {
    return { ...session, spend: session.total, runs: session.tally.agents, name: session.title ?? session.id };
  });
  const otherSessions =
    rest.length > 0 ? { count: rest.length, total: sumSpend(rest, (session) => session.total) } : undefined;
  return { sort, sessions: kept, otherSessions };
}
