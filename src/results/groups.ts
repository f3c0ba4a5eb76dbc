import { shareOf } from "../base/lists.js";
import { missingLogsIn } from "../base/warning.js";
import type { Digest } from "../digest/digest.js";
import { promptSize } from "../model/tokens.js";
import type { Split } from "../spend/aggregate.js";
import type { Spend } from "../spend/schema.js";
import { sumSpend, withMissingLogs } from "../spend/spend.js";
import type { AgentGroup } from "./schema.js";

/** A request that is known to have been made, and no more. */
const isUnprinted = (startup: Spend): boolean => startup.requests > 0 && promptSize(startup) === 0;

export function groupOf(agents: readonly (Split & Pick<AgentGroup, "lacksStartup">)[], missingLogs = 0): AgentGroup {
  const startup = sumSpend(agents, (agent) => agent.startup);
  const work = withMissingLogs(
    sumSpend(agents, (agent) => agent.work),
    missingLogs,
  );
  const total = sumSpend([startup, work], (spend) => spend);
  const lacksStartup = agents.some((each) => each.lacksStartup || isUnprinted(each.startup)) || undefined;
  const startupShare = shareOf(startup.costUsd, total.costUsd);
  return { count: agents.length, total, startup, work, startupShare, lacksStartup };
}

/** The launches of a session whose spend is in no transcript, or only in part. */
export function lostLaunchesOf({ warnings }: Digest): number {
  return missingLogsIn(warnings.filter(({ kind }) => kind === "missing-transcript" || kind === "unfinished-run"));
}
