import { groupBy, sumBy } from "../base/lists.js";
import type { Policy } from "../config/policy.js";
import type { GuardAction } from "../model/guard-schema.js";
import { isSameReset } from "../model/limits.js";
import { subagentsOf } from "../results/budgets.js";
import type { Breach } from "./breaches.js";
import { breachOfCost, breachOfLimit } from "./breaches.js";
import type { LiveContext, LiveSession } from "./context.js";

/** Why no model in the call would meet the expectation. */
export type Obstacle = "fork" | "variable" | "allow-list" | "no-alias";

/** What the guard does about a tool call. */
export interface Decision {
  action: GuardAction;
  /** The whole input, corrected. */
  updatedInput?: object;
  /** For a launch on the wrong model: how to launch it rightly. */
  remedy?: { model: string } | { obstacle: Obstacle };
}

export function actionOn(
  breach: Breach,
  subject: Pick<GuardAction, "action" | "subjectId" | "type">,
  { locate }: LiveContext,
): GuardAction {
  return { ...subject, ...breach, location: locate(breach.rule, subject.type) };
}

export function subagentCostOf({ digest }: LiveSession): number {
  return sumBy(subagentsOf(digest), ({ spend }) => spend.costUsd);
}

export function costBreach(agentId: string, session: LiveSession, policy: Policy): Breach | undefined {
  const own = subagentsOf(session.digest).find(({ run }) => run.id === agentId);
  return breachOfCost(policy, own?.spend.costUsd ?? 0, subagentCostOf(session));
}

/** By the status line's readings. Of each kind only the latest window counts, since one can be reset early. */
export function limitBreach({ log }: LiveSession, policy: Policy): Breach | undefined {
  const current = [...groupBy(log.limitReadings, ({ kind }) => kind).values()].flatMap((readings) => {
    const latest = readings.at(-1)?.resetsAt ?? 0;
    return readings.filter(({ resetsAt }) => resetsAt !== null && isSameReset(resetsAt, latest));
  });
  return breachOfLimit(policy, current, Date.now());
}
