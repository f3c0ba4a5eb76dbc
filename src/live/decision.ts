import { sumBy } from "../base/lists.js";
import type { GuardAction } from "../model/guard.js";
import { subagentsOf } from "../results/budgets.js";
import type { Breach } from "./breaches.js";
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
