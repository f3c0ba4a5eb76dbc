import type { Expectations } from "../config/policy.js";
import { expectedOf } from "../config/policy.js";
import type { Remaps } from "../model/model-names.js";
import { claudeModelOf, idsGivenTo, isFloatingName, isOpaque, meets } from "../model/model-names.js";
import type { Request } from "../model/request.js";
import type { AgentLog } from "../model/session.js";
import { INHERIT } from "./built-ins.js";
import type { PolicyCheck } from "./schema.js";

export interface PolicyJudgement {
  check: PolicyCheck;
  /** The preferred model first. */
  expected: readonly string[];
  wrongRequests: Request[];
}

/** The names that an expectation stands for. Undefined when one of them cannot be known. */
export function targetsOf(expected: readonly string[], parentModels: readonly string[]): string[] | undefined {
  const isOpen = expected.some((name) => isFloatingName(name) || (name === INHERIT && parentModels.length === 0));
  return isOpen ? undefined : expected.flatMap((name) => (name === INHERIT ? parentModels : [name]));
}

/** Undefined when nothing is expected of the agent, or when the logs cannot say whether it was met. */
export function judgePolicy(agent: AgentLog, expectations: Expectations, remaps: Remaps): PolicyJudgement | undefined {
  const expected = expectedOf(agent.type, expectations);
  const targets = expected && targetsOf(expected, agent.launch.parentModels);
  if (!expected || !targets || agent.requests.length === 0) return undefined;
  const isMet = (model: string): boolean => targets.some((target) => meets(model, target, remaps));
  // An ARN is answered under the id of the model behind it.
  const mayHideModel = targets
    .flatMap((name) => [name, ...idsGivenTo(name, remaps)])
    .some((id) => id.startsWith("arn:"));
  const wrongRequests = agent.requests.filter(({ model, requestedModel = agent.launch.resolvedModel }) => {
    return (
      !isMet(model) && !(requestedModel && isOpaque(requestedModel) && claudeModelOf(model) && isMet(requestedModel))
    );
  });
  if (mayHideModel && !agent.launch.resolvedModel && wrongRequests.some((request) => !request.requestedModel))
    return undefined;
  return { check: { expected: expected.join(","), met: wrongRequests.length === 0 }, expected, wrongRequests };
}
