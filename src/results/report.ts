import { groupBy, shareOf, smallest, sortBy } from "../base/lists.js";
import { lacksLogs } from "../base/warning.js";
import { advise } from "../insight/advice/advise.js";
import { clientDifferenceOf } from "../insight/client-difference.js";
import { missingOutputOf } from "../insight/missing-output.js";
import { whatIfOf } from "../insight/what-if.js";
import { findLatest, findTargets } from "../logs/targets.js";
import type { AgentLog, SessionFiles } from "../logs/types.js";
import { allTokens } from "../model/tokens.js";
import type { PriceList } from "../spend/price-list.js";
import type { Spend } from "../spend/schema.js";
import { sumSpend } from "../spend/spend.js";
import { entriesFor, findingsOf } from "../verdict/findings.js";
import { type SessionRecord, subagentRuns } from "../verdict/session-record.js";
import { agentsOf } from "./agent.js";
import { audit, basisOf, type LoadOptions, searchOf } from "./load.js";
import type { Agent, AgentGroup, Report, Session } from "./schema.js";
import { groupOf, isoTime, tallyOf } from "./totals.js";

export interface ReportOptions extends LoadOptions {
  /** Adds each agent's ladders, tools and requests. */
  detail?: boolean;
}

export function findOrLatest(targets: readonly string[], options: LoadOptions): SessionFiles[] {
  return targets.length > 0 ? findTargets(targets, searchOf(options)) : findLatest(searchOf(options));
}

/** What each agent cost and whether it ran on the model named. With no target: the project's latest session. */
export async function report(targets: readonly string[] = [], options: ReportOptions = {}): Promise<Report> {
  const audited = await audit(findOrLatest(targets, options), "sizes", options);
  const sessions = audited.sessions.map((session) => sessionOf(session, audited.prices, () => options.detail ?? false));
  return {
    kind: "report",
    ...basisOf(audited),
    total: sumSpend(sessions, (session) => session.total),
    subagents: groupWithRole(
      sessions.flatMap((session) => session.agents),
      "subagent",
    ),
    tally: tallyOf(audited),
    sessions,
  };
}

function groupWithRole(agents: readonly Agent[], role: Agent["role"]): AgentGroup {
  return groupOf(agents.filter((agent) => agent.role === role));
}

function sessionOf(session: SessionRecord, prices: PriceList, wantsDetail: (agent: AgentLog) => boolean): Session {
  const { log, runs } = session;
  const agents = agentsOf(session, prices, wantsDetail);
  const total = sumSpend(agents, (agent) => agent.total);
  return {
    id: log.id,
    project: log.cwd ?? null,
    version: log.agents.find((agent) => agent.version)?.version ?? null,
    startedAt: isoTime(smallest(log.agents.map((agent) => agent.startedAt))),
    total,
    lacksLogs: lacksLogs(log),
    main: groupWithRole(agents, "main"),
    subagents: groupWithRole(agents, "subagent"),
    helpers: groupWithRole(agents, "helper"),
    models: modelsOf(agents, total),
    tally: tallyOf({ runs, warnings: log.warnings }),
    agents,
    findings: findingsOf(runs, prices),
    unjudged: entriesFor("unknown", runs),
    advice: advise(runs, total.costUsd, prices, "sizes"),
    missingOutput: missingOutputOf(
      log.agents.flatMap((agent) => agent.requests),
      prices,
    ),
    whatIf: whatIfOf(
      subagentRuns(runs).map((run) => run.log),
      prices,
    ),
    clientCostUsd: log.clientTotal?.costUsd,
    clientDifference: clientDifferenceOf(log, total, prices),
  };
}

function modelsOf(agents: readonly Agent[], total: Spend): Session["models"] {
  const models = [
    ...groupBy(
      agents.flatMap((agent) => agent.models),
      (model) => model.id,
    ),
  ].map(([id, uses]) => {
    const spend = sumSpend(uses, (use) => use);
    return { id, ...spend, tokens: allTokens(spend), tokenShare: shareOf(allTokens(spend), allTokens(total)) };
  });
  return sortBy(models, (model) => [-model.tokens, model.id]);
}
