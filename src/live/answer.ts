import { groupBy } from "../base/lists.js";
import type { Doubt } from "../model/expectation.js";
import type { GuardAction } from "../model/guard-schema.js";
import type { LiveContext } from "./context.js";
import { launchLogOf } from "./context.js";
import type { Decision } from "./decision.js";
import { guardAgent } from "./guard-agent.js";
import type { HookEvent } from "./hook-event.js";
import type { HookNotice } from "./notices.js";

export type Gap = "models" | "budgets" | "limits";

/** All that a hook has to say and do about one event. */
export interface HookAnswer {
  decision?: Decision;
  notice?: HookNotice;
  /** What the guard did, for those who have not been told. */
  forUser?: GuardAction[];
  forParent?: GuardAction[];
  /** The file of records, when it cannot be written and `maxAgents` therefore goes by the logs alone. */
  unwritable?: string;
  /** Names under `expect` that were not taken as written. */
  doubts?: Doubt[];
  /** What the policy asks for that command hooks cannot hold. */
  gaps?: Gap[];
  /** Why a session that ended is not saved. */
  unsaved?: string;
  /** Why subcost is not guarding. */
  fault?: string;
}

export type Answerer = (context: LiveContext) => Promise<HookAnswer>;

/** A message from inside an agent never reaches the user. */
export function reachesUser({ name, agentId }: HookEvent): boolean {
  return !agentId && ["Stop", "SessionStart", "PreToolUse", "PostToolUse"].includes(name);
}

/** The actions that somebody has not been told of. Asking counts as telling. */
export function untold(
  listener: "user" | "parent",
  actions: readonly GuardAction[],
  context: LiveContext,
): GuardAction[] {
  const byKey = groupBy(actions, ({ action, subjectId }) => `${listener} ${action} ${subjectId}`);
  const fresh = launchLogOf(context)
    .takeOnce([...byKey.keys()])
    .flatMap((key) => byKey.get(key)?.[0] ?? []);
  // A fan-out that only earns warnings would otherwise earn one for each agent.
  const sameness = ({ rule, type }: GuardAction): string =>
    `warning ${context.event.turnId} ${rule} ${rule === "expect" ? type : ""}`;
  const warnings = groupBy(
    fresh.filter(({ action }) => action === "warned"),
    sameness,
  );
  const firstOfTheirKind = new Set(
    launchLogOf(context)
      .takeOnce([...warnings.keys()])
      .map((key) => warnings.get(key)?.[0]),
  );
  return fresh.filter((action) => action.action !== "warned" || firstOfTheirKind.has(action));
}

export function recorded(decision: Decision | undefined, context: LiveContext): HookAnswer {
  if (!decision) return {};
  launchLogOf(context).tryAppend({ kind: "action", ...decision.action });
  const forUser = reachesUser(context.event) ? untold("user", [decision.action], context) : [];
  // A correction is always signed, since that is how the log shows that it was the guard's.
  return { decision, forUser: decision.updatedInput ? [decision.action] : forUser };
}

export const answerToolCall: Answerer = async (context) =>
  context.event.standsAside ? {} : recorded(await guardAgent(context), context);
