import { sortBy } from "../base/lists.js";
import type { Expectation } from "../model/expectation.js";
import type { LimitReading } from "../model/limits.js";
import type { Policy } from "../model/policy.js";
import type { GuardAction } from "../model/verdict-schema.js";

// The rules that the command hooks and the plugin's module share.

export type Breach = Pick<GuardAction, "rule" | "limit" | "actual" | "isEstimate" | "model" | "window">;

export function isEnforcing({ enforce = "warn" }: Policy): boolean {
  return enforce !== "warn";
}

export function breachOfModel(expected: Expectation, model: string | undefined): Breach {
  return { rule: "expect", limit: expected.join(","), model };
}

/** No agent starts on a budget that is used up. */
export function breachOfLaunch({ maxCost }: Policy, allUsd: number): Breach | undefined {
  return maxCost !== undefined && allUsd >= maxCost ? { rule: "maxCost", limit: maxCost, actual: allUsd } : undefined;
}

/** An agent that has started goes on until a budget is passed. */
export function breachOfCost({ maxAgentCost, maxCost }: Policy, ownUsd: number, allUsd: number): Breach | undefined {
  if (maxAgentCost !== undefined && ownUsd > maxAgentCost) {
    return { rule: "maxAgentCost", limit: maxAgentCost, actual: ownUsd };
  }
  return maxCost !== undefined && allUsd > maxCost ? { rule: "maxCost", limit: maxCost, actual: allUsd } : undefined;
}

/** `number` is which of the session's subagents this one would be. */
export function breachOfCount({ maxAgents }: Policy, number: number): Breach | undefined {
  return maxAgents !== undefined && number > maxAgents
    ? { rule: "maxAgents", limit: maxAgents, actual: number }
    : undefined;
}

/** A reading says nothing about a window that has been reset since. */
export function breachOfLimit(
  { maxLimitPercent }: Policy,
  readings: readonly Omit<LimitReading, "time">[],
  now: number,
): Breach | undefined {
  const current = readings.filter(({ resetsAt }) => resetsAt === null || resetsAt > now);
  const [fullest] = sortBy(current, ({ percent }) => [-percent]);
  if (maxLimitPercent === undefined || !fullest || fullest.percent < maxLimitPercent) return undefined;
  return { rule: "maxLimitPercent", limit: maxLimitPercent, actual: fullest.percent, window: fullest.kind };
}
