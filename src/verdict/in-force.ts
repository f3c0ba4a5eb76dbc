import { isWithin } from "../base/files.js";
import { definitionOf, isDefinition } from "../config/lookup.js";
import type { AgentLog } from "../model/session.js";
import type { Definition, Evidence } from "../store/evidence-schema.js";

/** The strongest definition of an agent's type that the log does not contradict, as it does under `--agents`. */
export function definitionInForce(agent: AgentLog, evidence: Evidence): Definition | undefined {
  // The meta file knows when the built-in ran although a definition has its name.
  if (agent.isBuiltIn || agent.isFork || agent.typeIsName || agent.launch.isFromFlag) return undefined;
  const strongest = definitionOf(agent.type, evidence);
  if (!strongest || mayBeListed(strongest, agent, evidence)) return strongest;
  return evidence.agentFiles
    .filter(isDefinition)
    .find((file) => file.name === agent.type && mayBeListed(file, agent, evidence));
}

export function mayBeListed({ descriptionHash, place }: Definition, agent: AgentLog, { trust }: Evidence): boolean {
  const { listed } = agent.launch;
  if (!listed || descriptionHash === undefined || descriptionHash === listed.hash) return true;
  // A listing says nothing of a file that was written later, or that lies where the session had not yet been.
  const isLater = trust !== "trusted" && place.modifiedAt > listed.time;
  return isLater || (listed.isBeforeMove && agent.cwd !== undefined && isWithin(place.file, agent.cwd));
}

/** Older builds log nothing of what a forked skill named, so its file has to say. */
export function withSkill(agent: AgentLog, { skills = [], trust }: Evidence): AgentLog {
  const { launch, launchedAt = 0 } = agent;
  const file = launch.modelIsKnown ? undefined : skills.find(({ skill }) => skill === launch.skill);
  // One that names nothing today may have at the run.
  if (!file || (!file.model && trust === "dated" && file.place.modifiedAt > launchedAt)) return agent;
  return { ...agent, launch: { ...launch, model: file.model, modelIsKnown: true, namedAt: file.place } };
}
