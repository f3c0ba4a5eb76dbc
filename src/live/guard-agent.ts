import { sortBy } from "../base/lists.js";
import { expectationsOf, expectedOf } from "../config/policy.js";
import { meetsExpectation } from "../model/expectation.js";
import { isOpaque } from "../model/model-names.js";
import { idsOf } from "../model/session.js";
import type { Run } from "../verdict/session-record.js";
import { subagentRuns } from "../verdict/session-record.js";
import type { Breach } from "./breaches.js";
import { breachOfCount, breachOfModel, isEnforcing } from "./breaches.js";
import type { LiveContext, LiveSession } from "./context.js";
import { sessionWithAgents } from "./context.js";
import type { Decision } from "./decision.js";
import { actionOn, costBreach, limitBreach } from "./decision.js";

/** These deliver what the agent has already been paid for. */
const HAND_BACK_TOOLS = ["SubagentHandback", "StructuredOutput"];

/** Ends a running agent that breaks the policy, at one of its tool calls. The main conversation is never touched. */
export async function guardAgent(context: LiveContext): Promise<Decision | undefined> {
  const { event, options } = context;
  const { agentId, agentType, tool } = event;
  if (!agentId || !agentType || !tool || HAND_BACK_TOOLS.includes(tool.name) || !isEnforcing(options)) return undefined;
  const session = await sessionWithAgents(context);
  const run = session?.runs.find(({ log }) => log.role === "subagent" && idsOf(log).includes(agentId));
  const breach =
    session &&
    run &&
    (workflowBreach(run, session, context) ??
      costBreach(run.log.id, session, options) ??
      limitBreach(session, options));
  return breach && { action: actionOn(breach, { action: "ended", subjectId: run.log.id, type: agentType }, context) };
}

/** A workflow's agents pass no launch hook, so what that would have refused is held against them here. */
function workflowBreach({ log }: Run, session: LiveSession, { event, options }: LiveContext): Breach | undefined {
  if (log.launch.via !== "workflow") return undefined;
  const expected = expectedOf(event.agentType ?? log.type, expectationsOf(options));
  // Its first reply is seldom in its log yet.
  const model = event.model ?? log.requests.at(-1)?.model;
  const around = { parentModels: log.launch.parentModels, remaps: session.settings.remaps };
  if (expected && model && !isOpaque(model) && meetsExpectation(model, expected, around) === false) {
    return breachOfModel(expected, model);
  }

  const inOrder = sortBy(subagentRuns(session.runs), (run) => [
    run.log.startedAt ?? Number.POSITIVE_INFINITY,
    run.log.id,
  ]);
  const number = inOrder.findIndex((run) => run.log === log) + 1;
  return breachOfCount(options, number);
}
