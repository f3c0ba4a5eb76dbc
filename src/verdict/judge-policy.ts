import { distinct, flatMap } from "../base/lists.js";
import { modelOfName } from "../model/builds.js";
import { allowedIn, type Expectation, excludedIn, meetsExpectation } from "../model/expectation.js";
import { claudeModelOf, isOpaque, isSameModel, type Remaps } from "../model/model-names.js";
import { EVERY_OTHER_TYPE, type Expectations, expectedOf, typeSlipsIn } from "../model/policy.js";
import type { Request } from "../model/request.js";
import type { AgentLog } from "../model/session.js";
import type { PolicyCheck } from "../model/verdict-schema.js";

export interface PolicyJudgement {
  check: PolicyCheck;
  expected: Expectation;
  wrongRequests: Request[];
  /** False where the evidence only points to a breach. */
  isSure: boolean;
  /** For an agent with no reply: the model that it was launched on. */
  launchedOn?: string;
  /** The near miss of its type under which the expectation is written. */
  writtenAs?: string;
}

/** What a policy is held against, beside the agent's log. */
export interface PolicyEvidence {
  remaps: Remaps;
  /** The model that the config would give it. */
  forecast?: string;
  knownTypes(): readonly string[];
}

/** The worst that any of the policies says. Undefined when nothing is expected, or the logs give no sign either way. */
export function judgePolicies(
  agent: AgentLog,
  policies: readonly Expectations[],
  evidence: PolicyEvidence,
): PolicyJudgement | undefined {
  const judged = flatMap(policies, (expectations) => judgePolicy(agent, expectations, evidence));
  const unmet = judged.filter(({ check }) => !check.met);
  return unmet.find(({ isSure }) => isSure) ?? unmet[0] ?? judged.find(({ isSure }) => isSure);
}

function judgePolicy(agent: AgentLog, expectations: Expectations, evidence: PolicyEvidence): PolicyJudgement[] {
  if (expectations.size === 0) return [];
  const against = (expected: Expectation | undefined): PolicyJudgement[] =>
    expected ? distinct([judgeAgainst(expected, agent, evidence)]) : [];

  // An agent of no known type may be of any that is named, so only what all the rules agree on is sure.
  if (agent.type === null) {
    const all = flatMap(expectations.values(), against);
    return against(expectations.get(EVERY_OTHER_TYPE)).map((judged) => {
      const agree = all.length === expectations.size && all.every(({ check }) => check.met === judged.check.met);
      return { ...judged, isSure: judged.isSure && agree };
    });
  }
  const slips = typeSlipsIn([...expectations.keys()], evidence.knownTypes()).filter(
    ({ meant }) => meant === agent.type,
  );
  return [
    ...against(expectedOf(agent.type, expectations)),
    ...flatMap(slips, ({ written }) =>
      against(expectations.get(written)).map((judged) => ({ ...judged, isSure: false, writtenAs: written })),
    ),
  ];
}

function judgeAgainst(expected: Expectation, agent: AgentLog, evidence: PolicyEvidence): PolicyJudgement | undefined {
  const { parentModels, resolvedModel, movedTo } = agent.launch;
  const { remaps, forecast } = evidence;
  const checkOf = (met: boolean): PolicyCheck => ({ expected: expected.join(","), met });

  if (agent.requests.length === 0) {
    const name = movedTo ?? resolvedModel ?? forecast;
    const launchedOn = name && modelOfName(name, agent.version, remaps);
    if (
      !launchedOn ||
      isOpaque(launchedOn) ||
      meetsExpectation(launchedOn, expected, { parentModels, remaps }) !== false
    )
      return undefined;
    return { check: checkOf(false), expected, wrongRequests: [], isSure: !!(movedTo ?? resolvedModel), launchedOn };
  }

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
  return { check: checkOf(wrongRequests.length === 0), expected, wrongRequests, isSure: true };
}
