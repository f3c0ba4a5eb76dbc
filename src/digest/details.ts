import { missingLogsIn } from "../base/warning.js";
import { clientDifferenceOf } from "../insight/client-difference.js";
import type { PricedRun } from "../insight/priced-run.js";
import { whatIfOf } from "../insight/what-if.js";
import type { PriceList } from "../spend/price-list.js";
import { sumSpend } from "../spend/spend.js";
import type { SessionContext } from "../verdict/session-record.js";
import { subagentRuns } from "../verdict/session-record.js";
import type { SessionDetails } from "./digest.js";

/** What a report says of a session beyond its sums. */
export function detailsOf(
  { log, guardActions }: SessionContext,
  runs: readonly PricedRun[],
  prices: PriceList,
): SessionDetails {
  const total = { ...sumSpend(runs, ({ spend }) => spend), missingLogs: missingLogsIn(log.warnings) };
  const subagents = subagentRuns(runs).map((run) => run.log);
  return {
    version: log.agents.find((agent) => agent.version)?.version ?? null,

    guardActions: guardActions.filter(({ action }) => action !== "warned"),
    whatIf: whatIfOf(subagents, prices),
    clientCostUsd: log.clientTotal?.costUsd,
    clientDifference: clientDifferenceOf(log, total, prices),
  };
}
