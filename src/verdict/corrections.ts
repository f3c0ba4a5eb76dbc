import { replacementsFor } from "../model/expectation.js";
import type { GuardAction } from "../model/guard-schema.js";
import { familyOf } from "../model/model-names.js";
import type { AgentLog } from "../model/session.js";

/** By the id of the call that was corrected. */
type Corrections = ReadonlyMap<string | undefined, GuardAction>;

export function correctionsIn(actions: readonly GuardAction[]): Corrections {
  return new Map(actions.filter(({ action }) => action === "corrected").map((action) => [action.subjectId, action]));
}

/** Claude Code logs a hook's rewrite only once the agent has ended. Until then the guard's own record stands in. */
export function withCorrection(agent: AgentLog, corrections: Corrections): AgentLog {
  const { launch, version } = agent;
  const correction = launch.rewrite ? undefined : corrections.get(launch.callId);
  if (!correction) return agent;
  const expected = String(correction.limit).split(",");
  const [first] = replacementsFor(correction.model ?? "", expected, { parentModels: launch.parentModels, version });
  if (!first) return agent;
  const rewrite = { callId: correction.subjectId, model: familyOf(first.name), effort: launch.effort, byGuard: true };
  return { ...agent, launch: { ...launch, rewrite } };
}
