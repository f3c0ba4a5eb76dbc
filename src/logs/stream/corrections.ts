import type { Rewrite } from "../../model/facts-schema.js";
import { CORRECTED_LAUNCH } from "../../model/guard.js";
import { familyOf, meets } from "../../model/model-names.js";
import type { PrintedAgent } from "./printed-agent.js";

/** The type of agent that a message of subcost's guard says it corrected. A stream names no call with that. */
export function typeCorrectedIn(message: string | undefined): string | undefined {
  return message?.split(CORRECTED_LAUNCH)[1]?.split(": ")[0];
}

/** Without these, a launch that the guard corrected would look like a name that did not apply. */
export function rewritesOf(agents: readonly PrintedAgent[], correctedTypes: ReadonlySet<string>): Rewrite[] {
  return agents.flatMap(({ call, askedModel, meta }) => {
    const type = meta.agentType ?? call?.type ?? "general-purpose";
    if (call?.tool !== "agent" || !askedModel || !correctedTypes.has(type)) return [];
    if (call.model && meets(askedModel, call.model)) return [];
    return [{ callId: call.id, type, model: familyOf(askedModel) ?? askedModel, effort: call.effort, byGuard: true }];
  });
}
