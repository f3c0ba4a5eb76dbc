import type { Expectations } from "../config/policy.js";
import { expectedOf } from "../config/policy.js";
import type { Expectation } from "../model/expectation.js";
import { allowedIn, excludedIn, meetsExpectation } from "../model/expectation.js";
import type { Remaps } from "../model/model-names.js";
import { claudeModelOf, isOpaque, isSameModel } from "../model/model-names.js";
import type { Request } from "../model/request.js";
import type { AgentLog } from "../model/session.js";
import type { PolicyCheck } from "./schema.js";

export interface PolicyJudgement {
  check: PolicyCheck;
  expected: Expectation;
  wrongRequests: Request[];
}

/** Undefined when nothing is expected of the agent, or when the logs cannot say whether it was met. */
export function judgePolicy(agent: AgentLog, expectations: Expectations, remaps: Remaps): PolicyJudgement | undefined {
  const expected = expectedOf(agent.type, expectations);
  if (!expected || agent.requests.length === 0) return undefined;
  const { parentModels, resolvedModel } = agent.launch;
  const [allowedIds, excludedIds] = [allowedIn(expected).filter(isOpaque), excludedIn(expected).filter(isOpaque)];
  const answers = agent.requests.map(({ model, requestedModel = resolvedModel }) => {
    const isMet = meetsExpectation(model, expected, { parentModels, remaps });
    if (!claudeModelOf(model)) return isMet;
    // An ARN or a deployment's name is answered under the id of the model behind it.
    if (requestedModel === undefined)
      return !isMet && allowedIds.some((id) => id.startsWith("arn:")) ? undefined : isMet;
    const wasRequested = (id: string): boolean => isSameModel(id, requestedModel);
    if (excludedIds.some(wasRequested)) return false;
    return allowedIds.some(wasRequested)
      ? meetsExpectation(model, [model, ...expected], { parentModels, remaps })
      : isMet;
  });
  const wrongRequests = agent.requests.filter((_, index) => answers[index] === false);
  if (wrongRequests.length === 0 && answers.includes(undefined)) return undefined;
  return { check: { expected: expected.join(","), met: wrongRequests.length === 0 }, expected, wrongRequests };
}
