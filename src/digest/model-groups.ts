import { distinct, entryOf, sortBy, sumBy } from "../base/lists.js";
import { claudeModelOf } from "../model/model-names.js";
import { UNATTRIBUTED } from "../model/session.js";
import { promptSize } from "../model/tokens.js";
import type { Spend } from "../spend/schema.js";
import { addSpend, isBilled, noSpend } from "../spend/spend.js";
import type { ModelGroup } from "./schema.js";
import type { Slice } from "./select.js";

/** A request that is known to have been made, and no more. */
export const isUnprinted = (startup: Spend): boolean => startup.requests > 0 && promptSize(startup) === 0;

/** One agent as a group of one. */
export function modelGroupOf({ run: { role, type, fit }, cells, spend }: Slice): ModelGroup {
  const startup = cells[0]?.startup ?? noSpend();
  const answered = distinct(cells.map((cell) => (cell.spend.requests > 0 || role !== "subagent" ? cell.model : null)));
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
