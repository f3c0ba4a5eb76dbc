import type { Split } from "../../aggregator/aggregate.js";
import { addSpend, isBilled, noSpend, sumSpend, withMissingLogs } from "../../aggregator/spend.js";
import { distinct, entryOf, shareOf, sortBy, sumBy } from "../../base/lists.js";
import { claudeModelOf } from "../../model/model-names.js";
import type { AgentGroup, ModelGroup, Spend } from "../../model/report-schema.js";
import { promptSize } from "../../model/request.js";
import { UNATTRIBUTED } from "../../model/session.js";
import { missingLogsIn } from "../../model/warning.js";
import type { Digest, Slice } from "../digest/digest.js";

/** A request that is known to have been made, and no more. */
export const isUnprinted = (startup: Spend): boolean => startup.requests > 0 && promptSize(startup) === 0;

/** One agent as a group of one. */
export function modelGroupOf({ run, cells, spend }: Slice): ModelGroup {
  const { role, type, fit } = run;
  const startup = cells[0]?.startup ?? noSpend();
  // A period or a filter can leave out the very requests that made it wrong.
  const shown = fit?.state === "wrong" ? run.cells : cells;
  const answered = distinct(shown.map((cell) => (cell.spend.requests > 0 || role !== "subagent" ? cell.model : null)));
  const usdOn = (model: string): number => sumBy(cells, (cell) => (cell.model === model ? cell.spend.costUsd : 0));
  // A row shows its last model: the one that a subagent was switched to, or else the dearest.
  const models = role === "subagent" ? answered : sortBy(answered, (model) => [usdOn(model)]);
  return { role, type, fit, models, count: 1, total: spend, startup, lacksStartup: isUnprinted(startup) || undefined };
}

/** Adds groups up. Subagents stay apart unless they share all that a row says, so no wrong one hides among others. */
export class ModelGroups {
  readonly #byKey = new Map<string, ModelGroup>();

  add(group: ModelGroup): this {
    const { role, type, fit, workflow, models } = group;
    const ran = (role === "subagent" ? models : models.slice(-1)).map((model) => claudeModelOf(model)?.key ?? model);
    const key = `${role}\n${type}\n${fit?.state}\n${fit?.expected}\n${ran}\n${workflow?.id}\n${workflow?.phase}`;
    const sum = entryOf(this.#byKey, key, () => ({ ...group, count: 0, total: noSpend(), startup: noSpend() }));
    sum.count += group.count;
    sum.lacksStartup ||= group.lacksStartup;
    if (role !== "subagent") sum.models = distinct([...models.slice(0, -1), ...sum.models]);
    if (fit && sum.fit?.cause !== fit.cause) sum.fit = { ...fit, cause: undefined };
    addSpend(sum.total, group.total);
    addSpend(sum.startup, group.startup);
    return this;
  }

  /** The main conversation, then the subagents from the dearest, then the rest. */
  sorted(): ModelGroup[] {
    const roles = ["main", "subagent", "helper", UNATTRIBUTED];
    const groups = sortBy([...this.#byKey], ([key, { role, total }]) => [roles.indexOf(role), -total.costUsd, key]);
    return groups.map(([, group]) => group).filter(({ role, total }) => role === "subagent" || isBilled(total));
  }
}

export function mergedGroups(groups: readonly ModelGroup[]): ModelGroup[] {
  return groups.reduce((all, group) => all.add(group), new ModelGroups()).sorted();
}

export function groupOf(agents: readonly (Split & Pick<AgentGroup, "lacksStartup">)[], missingLogs = 0): AgentGroup {
  const startup = sumSpend(agents, (agent) => agent.startup);
  const allWork = sumSpend(agents, (agent) => agent.work);
  const work = withMissingLogs(allWork, missingLogs);
  const total = sumSpend([startup, work], (spend) => spend);
  const lacksStartup = agents.some((each) => each.lacksStartup || isUnprinted(each.startup)) || undefined;
  const startupShare = shareOf(startup.costUsd, total.costUsd);
  return { count: agents.length, total, startup, work, startupShare, lacksStartup };
}

/** The launches of a session whose spend is in no transcript, or only in part. */
export function lostLaunchesOf({ warnings }: Digest): number {
  return missingLogsIn(warnings.filter(({ kind }) => kind === "missing-transcript" || kind === "unfinished-run"));
}
