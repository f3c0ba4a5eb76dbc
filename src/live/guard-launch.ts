import { distinct, isPresent } from "../base/lists.js";
import { expectationsOf, expectedOf, typeMeant } from "../config/policy.js";
import { modelOfName } from "../model/builds.js";
import { replacementsFor } from "../model/expectation.js";
import type { GuardAction } from "../model/guard-schema.js";
import { aliasOf, familyOf } from "../model/model-names.js";
import { guardActionsIn } from "../store/launch-records.js";
import { BUILT_INS, typesKnownIn } from "../verdict/built-ins.js";
import type { Forecast } from "../verdict/forecast.js";
import { forecast, wouldMeet } from "../verdict/forecast.js";
import { subagentRuns } from "../verdict/session-record.js";
import { SettingsView } from "../verdict/settings-view.js";
import type { Breach } from "./breaches.js";
import { breachOfCount, breachOfLaunch, breachOfModel, isEnforcing } from "./breaches.js";
import type { LiveContext, LiveSession } from "./context.js";
import { evidenceNow, launchLogOf, liveSession } from "./context.js";
import type { Decision, Obstacle } from "./decision.js";
import { actionOn, limitBreach, subagentCostOf } from "./decision.js";

/** Holds an `Agent` call against the policy, before anything is spent. */
export async function guardLaunch(context: LiveContext): Promise<Decision | undefined> {
  const { event, options } = context;
  const { maxCost, maxAgents, maxLimitPercent } = options;
  const type = event.tool?.input.subagent_type || "general-purpose";
  const act = (action: GuardAction["action"], breach: Breach): GuardAction =>
    actionOn(
      breach,
      { action: isEnforcing(options) ? action : "warned", subjectId: event.tool?.callId ?? "", type },
      context,
    );
  const hasExpectation = expectedOf(type, expectationsOf(options)) !== undefined;
  const needsLogs =
    (maxCost ?? maxAgents ?? maxLimitPercent) !== undefined || (hasExpectation && (!!event.agentId || !event.model));
  const session = needsLogs ? await liveSession(context) : undefined;

  const spent = session && maxCost !== undefined ? subagentCostOf(session) : 0;
  const overBudget = breachOfLaunch(options, spent) ?? (session && limitBreach(session, options));
  const first = overBudget ? { action: act("refused", overBudget) } : onModel(type, session, context, act);
  if (first?.action.action === "refused" || maxAgents === undefined) return first;
  const overCount = breachOfCount(options, claimPlace(session, context));
  return overCount && first?.action.action !== "warned" ? { action: act("refused", overCount) } : first;
}

function onModel(
  type: string,
  session: LiveSession | undefined,
  context: LiveContext,
  act: (action: GuardAction["action"], breach: Breach) => GuardAction,
): Decision | undefined {
  const { event, options } = context;
  const expected = expectedOf(type, expectationsOf(options));
  if (!expected || !event.tool) return undefined;
  const { evidence, version } = evidenceNow(context);
  const outlook = { config: evidence, settings: new SettingsView(evidence.settings, evidence.shell, true) };
  // Older builds do not tell a hook the caller's model.
  const loggedOf = (id: string): string | undefined =>
    session?.log.agents.find((agent) => agent.id === id)?.requests.at(-1)?.model;
  const callerModel = event.model ?? loggedOf(event.agentId ?? "main");
  const mainModel = event.agentId && callerModel ? loggedOf("main") : callerModel;
  const types = typesKnownIn(evidence);
  const under = (callModel: string | undefined): Forecast =>
    forecast(typeMeant(type, types) ?? type, outlook, { version, mainModel, callerModel, callModel });
  const fits = ({ runsOn, situation }: Forecast): boolean | undefined => wouldMeet(runsOn, expected, situation);

  const asCalled = under(event.tool.input.model || undefined);
  if (fits(asCalled) !== false || restsOnUnseenDefinition(asCalled)) return undefined;
  const breach = breachOfModel(expected, asCalled.runsOn.targets[0]);
  // The call takes only an alias.
  const around = { parentModels: distinct([callerModel]), remaps: outlook.settings.remaps, version };
  const replacements = replacementsFor(modelOfName(breach.model ?? "", version, around.remaps), expected, around);
  const aliases = replacements.map(({ name }) => aliasOf(familyOf(name) ?? name));
  const works = (alias: string | undefined): boolean => alias !== undefined && fits(under(alias)) === true;
  if (options.enforce === "fix" && works(aliases[0])) {
    return { action: act("corrected", breach), updatedInput: { ...event.tool.input, model: aliases[0] } };
  }
  const model = aliases.find(works);
  return {
    action: act("refused", breach),
    remedy: model ? { model } : { obstacle: obstacleIn(under(aliases.find(isPresent))) },
  };
}

/** A type from `--agents` or `--plugin-dir` has a definition that no file shows. */
function restsOnUnseenDefinition({ situation: { type, definition }, model: { rungs, winner } }: Forecast): boolean {
  return (
    !definition &&
    !BUILT_INS.has(type) &&
    rungs.indexOf(winner) > rungs.findIndex(({ source }) => source === "definition")
  );
}

function obstacleIn({ situation, model }: Forecast): Obstacle {
  if (situation.isFork) return "fork";
  if (!situation.launch.model) return "no-alias";
  return model.winner.source !== "call" ? "variable" : model.barrier ? "allow-list" : "no-alias";
}

/**
 * Which of the session's subagents this launch would be. The hooks of one reply run at once, before the log has
 * any of their calls, so each writes its claim first and then counts those that stand before it.
 */
function claimPlace(session: LiveSession | undefined, context: LiveContext): number {
  const launches = launchLogOf(context);
  const callId = context.event.tool?.callId || Math.random().toString(36);
  const agents = subagentRuns(session?.runs ?? []).map(({ log }) => log);
  if (!launches.tryAppend({ kind: "claim", callId })) return agents.length + 1;
  const records = launches.read();
  const claims = records.filter((record) => record.kind === "claim");
  const claimed = distinct(claims.map((claim) => claim.callId));
  const started = new Set(agents.map(({ launch }) => launch.callId));
  const released = new Set([
    ...(session?.log.failedCallIds ?? []),
    ...guardActionsIn(records).flatMap(({ action, subjectId }) => (action === "refused" ? [subjectId] : [])),
  ]);
  const before = claimed.slice(0, claimed.indexOf(callId)).filter((id) => started.has(id) || !released.has(id));
  // An agent whose call is not known yet has most likely made a claim, unless it is older than they all are.
  const unclaimed = agents.filter(({ launch, startedAt = 0 }) =>
    launch.via === "unknown" ? startedAt < (claims[0]?.time ?? 0) : !claimed.includes(launch.callId ?? ""),
  );
  return before.length + unclaimed.length + 1;
}
