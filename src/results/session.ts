import { flatMap, groupBy, largest, shareOf, sortBy } from "../base/lists.js";
import { adviceFrom, adviceSumsOf } from "../insight/advice/advise.js";
import { addAdviceSums, noAdviceSums } from "../insight/advice/sums.js";
import { clientDifferenceOf } from "../insight/client-difference.js";
import { missingOutputOf } from "../insight/missing-output.js";
import type { PricedRun } from "../insight/priced-run.js";
import { whatIfOf } from "../insight/what-if.js";
import { allTokens } from "../model/tokens.js";
import { addParts, breakdownOf } from "../spend/breakdown.js";
import type { PriceList } from "../spend/price-list.js";
import type { Spend } from "../spend/schema.js";
import { sumSpend, withMissingLogs } from "../spend/spend.js";
import { unloggedOf } from "../spend/unlogged.js";
import { entriesFor, findingsOf } from "../verdict/findings.js";
import type { SessionContext } from "../verdict/session-record.js";
import { subagentRuns } from "../verdict/session-record.js";
import { agentsOf } from "./agent.js";
import type { Agent, Session } from "./schema.js";
import {
  addToEndings,
  addToTally,
  durationOf,
  groupOf,
  isoTime,
  lostLaunchesOf,
  noEndings,
  noTally,
  startOf,
} from "./totals.js";

/** Below this, the cost of a one-hour cache is not worth a word. */
const NOTABLE_USD = 0.01;

export function sessionOf(
  record: SessionContext,
  runs: readonly PricedRun[],
  prices: PriceList,
  hasDetail: boolean,
): Session {
  const { log } = record;
  const agents = agentsOf(runs, prices, () => hasDetail);
  const lost = lostLaunchesOf(log);
  const total = withMissingLogs(
    sumSpend(agents, (agent) => agent.total),
    lost,
  );
  const withRole = (role: Agent["role"]): Agent[] => agents.filter((agent) => agent.role === role);
  const adviceSums = noAdviceSums();
  for (const { sums } of adviceSumsOf(runs, prices)) addAdviceSums(adviceSums, sums, 1, log.id);
  const advice = adviceFrom(adviceSums, total.costUsd);
  const startedAt = startOf(log) ?? undefined;
  const workflows = [...groupBy(agents, (agent) => agent.workflow?.id)].flatMap(([id, members]) =>
    id
      ? [
          {
            id,
            name: members[0].workflow?.name ?? null,
            agents: members.length,
            total: sumSpend(members, (agent) => agent.total),
          },
        ]
      : [],
  );
  const whatIf = whatIfOf(
    subagentRuns(runs).map((run) => run.log),
    prices,
  );
  const hourExtraUsd = whatIf ? whatIf.cache1hUsd - whatIf.cache5mUsd : 0;
  const keeps5m =
    whatIf?.isReliable &&
    whatIf.inUse === "5m" &&
    hourExtraUsd >= NOTABLE_USD &&
    !advice.some(({ kind }) => kind === "cache-lifetime");
  return {
    id: log.id,
    title: log.title,
    source: log.saved?.source,
    project: log.cwd ?? null,
    version: log.agents.find((agent) => agent.version)?.version ?? null,
    startedAt: isoTime(startedAt),
    durationMs: durationOf({ startedAt, endedAt: largest(log.agents.map((agent) => agent.endedAt)) ?? undefined }),
    total,
    lacksLogs: total.missingLogs > 0,
    main: groupOf(withRole("main")),
    subagents: groupOf(withRole("subagent"), lost),
    helpers: groupOf(withRole("helper")),
    models: modelsOf(agents, total),
    breakdown: breakdownOf(runs.reduce((sum, run) => addParts(sum, run.explanation.parts), new Map())),
    tally: addToTally(noTally(), runs, log.warnings),
    endings: addToEndings(noEndings(), runs),
    agents,
    workflows: workflows.length > 0 ? workflows : undefined,
    findings: findingsOf(runs, prices),
    unjudged: entriesFor("unknown", runs),
    guardActions: record.guardActions.filter(({ action }) => action !== "warned"),
    advice,
    missingOutput: missingOutputOf(
      flatMap(log.agents, (agent) => agent.requests),
      prices,
    ),
    unlogged: unloggedOf(
      flatMap(runs, (run) => run.log.unlogged),
      prices,
    ),
    whatIf: whatIf && { ...whatIf, hourExtraUsd: keeps5m ? hourExtraUsd : undefined },
    clientCostUsd: log.clientTotal?.costUsd,
    clientDifference: clientDifferenceOf(log, total, prices),
  };
}

function modelsOf(agents: readonly Agent[], total: Spend): Session["models"] {
  const uses = groupBy(
    flatMap(agents, (agent) => agent.models),
    (model) => model.id,
  );
  const models = [...uses].map(([id, group]) => {
    const spend = sumSpend(group, (use) => use);
    return { id, ...spend, tokens: allTokens(spend), tokenShare: shareOf(allTokens(spend), allTokens(total)) };
  });
  return sortBy(models, (model) => [-model.tokens, model.id]);
}
