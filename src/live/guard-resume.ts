import { flatMap } from "../base/lists.js";
import { idsOf } from "../model/session.js";
import { subagentRuns } from "../verdict/session-record.js";
import { breachOfLaunch, isEnforcing } from "./breaches.js";
import type { LiveContext } from "./context.js";
import { sessionWithAgents } from "./context.js";
import type { Decision } from "./decision.js";
import { actionOn, costBreach, limitBreach, subagentCostOf } from "./decision.js";

/** Holds a message that would wake an agent against the budgets. One to a running agent may be the order to stop. */
export async function guardResume(context: LiveContext): Promise<Decision | undefined> {
  const { event, options } = context;
  const to = event.tool?.name === "SendMessage" ? event.tool.input.to : undefined;
  const hasBudget = (options.maxCost ?? options.maxAgentCost ?? options.maxLimitPercent) !== undefined;
  const session = to && hasBudget && (await sessionWithAgents(context));
  if (!session) return undefined;
  const calls = flatMap(session.log.agents, ({ requests }) => flatMap(requests, (request) => request.calls ?? []));
  const namedBy = calls.findLast(({ name }) => name === to)?.id;
  const { log } =
    subagentRuns(session.runs).find(
      ({ log }) => idsOf(log).includes(to) || (namedBy !== undefined && log.launch.callId === namedBy),
    ) ?? {};
  if (!log || log.outcome === "running") return undefined;
  const breach =
    costBreach(log.id, session, options) ??
    breachOfLaunch(options, subagentCostOf(session)) ??
    limitBreach(session, options);
  const action = isEnforcing(options) ? "refused" : "warned";
  return (
    breach && { action: actionOn(breach, { action, subjectId: event.tool?.callId ?? "", type: log.type }, context) }
  );
}
