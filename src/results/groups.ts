import { shareOf } from "../base/lists.js";
import { missingLogsIn } from "../base/warning.js";
import type { Digest } from "../digest/digest.js";
import { isUnprinted } from "../digest/model-groups.js";
import type { Split } from "../spend/aggregate.js";
import { sumSpend, withMissingLogs } from "../spend/spend.js";
import type { AgentGroup } from "./schema.js";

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
