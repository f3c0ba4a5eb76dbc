import type { AgentLog, Request } from "../logs/types.js";
import { type Alias, meets, plainName } from "../model/model-names.js";
import { INHERIT } from "./built-ins.js";
import type { PolicyCheck } from "./schema.js";

export const EVERY_OTHER_TYPE = "*";

/** The user's own expectations: a model's name by agent type. */
export type Expectations = ReadonlyMap<string, string>;

export interface PolicyJudgement {
  check: PolicyCheck;
  wrongRequests: Request[];
}

/** Undefined when nothing is expected of the agent, or when the logs cannot say whether it was met. */
export function judgePolicy(
  agent: AgentLog,
  expectations: Expectations,
  remaps: ReadonlyMap<Alias, string>,
): PolicyJudgement | undefined {
  // An agent of no known type may be one of the types that are named.
  if (agent.type === null && expectations.size > 1) return undefined;
  const name = expectations.get(agent.type ?? EVERY_OTHER_TYPE) ?? expectations.get(EVERY_OTHER_TYPE);
  if (name === undefined || agent.requests.length === 0) return undefined;
  const targets = plainName(name) === INHERIT ? agent.launch.parentModels : [name];
  if (targets.length === 0) return undefined;
  const wrongRequests = agent.requests.filter(({ model }) => !targets.some((target) => meets(model, target, remaps)));
  return { check: { expected: name.toLowerCase(), met: wrongRequests.length === 0 }, wrongRequests };
}
