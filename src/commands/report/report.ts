import { sumSpend } from "../../aggregator/spend.js";
import { type Digest, select } from "../../audit/digest/digest.js";
import { findScope, readHistory } from "../../audit/find/scope.js";
import { findLatest, type Targets } from "../../audit/find/targets.js";
import type { LoadOptions } from "../../audit/options.js";
import { basisOf, figuresOf, fold, noTotals } from "../../audit/sums/fold.js";
import { groupOf } from "../../audit/sums/model-groups.js";
import { sessionOf } from "../../audit/sums/session.js";
import { flatMap, sortBy, sumBy } from "../../base/lists.js";
import { windowSharerOf } from "../../limits/account.js";
import { type RankOptions, ranked, sortKeyOf } from "../../model/ranking.js";
import type { AgentGroup, Report, Session } from "../../model/report-schema.js";
import { missingLogsIn } from "../../model/warning.js";

export interface ReportOptions extends LoadOptions, RankOptions {
  /** Adds each agent's ladders, tools and requests. */
  detail?: boolean;
}

/** What each agent cost and whether it ran on the model named. With no target: the project's latest session. */
export async function report(targets: Targets = [], options: ReportOptions = {}): Promise<Report> {
  const { found, workflows } = await findScope(targets, options, findLatest);
  const history = await readHistory(found, options, { depth: "agents" });
  const digests: Digest[] = [];
  for await (const digest of history.digests()) {
    digests.push(options.detail ? await history.deepen(digest, "requests") : digest);
  }
  const { worth, withShare } = await windowSharerOf(digests, found, options);
  const inOrder = sortBy(digests, ({ startedAt = 0, id }) => [startedAt, id])
    .map((digest) => select(withShare(digest), { workflows }))
    .filter(({ slices }) => !workflows || slices.length > 0);
  const totals = inOrder.reduce(fold, noTotals());
  const ids = new Set<string | null>(digests.map(({ id }) => id));
  for (const each of workflows ? [] : flatMap(digests, ({ warnings }) => warnings))
    if (each.kind === "counted-elsewhere" && !ids.has(each.detail)) totals.warnings.push(each);

  const sessions = inOrder.map(sessionOf);
  const allOf = (role: "main" | "subagents", missingLogs?: number): AgentGroup => {
    const groups = sessions.map((session) => session[role]);
    return { ...groupOf(groups, missingLogs), count: sumBy(groups, (group) => group.count) };
  };
  return {
    kind: "report",
    ...basisOf(totals, history),
    ...figuresOf(totals, history.warnings, worth),
    main: allOf("main"),
    subagents: allOf("subagents", missingLogsIn(history.warnings)),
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
