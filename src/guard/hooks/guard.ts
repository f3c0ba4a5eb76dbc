import { distinct, flatMap, groupBy, isPresent, sortBy } from "../../base/lists.js";
import { guardActionsIn } from "../../inputs/records/launches.js";
import { modelOfName } from "../../model/builds.js";
import { type Doubt, meetsExpectation, replacementsFor } from "../../model/expectation.js";
import { aliasOf, familyOf, isOpaque } from "../../model/model-names.js";
import { expectationsOf, expectedOf, typeMeant } from "../../model/policy.js";
import { idsOf } from "../../model/session.js";
import type { GuardAction } from "../../model/verdict-schema.js";
import { type Forecast, forecast, wouldMeet } from "../../verdict/forecast.js";
import { BUILT_INS, typesKnownIn } from "../../verdict/model-ladder.js";
import { type JudgedAgent, subagentsAmong } from "../../verdict/session.js";
import { SettingsView } from "../../verdict/settings-view.js";
import { type Breach, breachOfCount, breachOfLaunch, breachOfModel, isEnforcing } from "../rules.js";
import type { Decision, LiveContext, LiveSession, Obstacle } from "./context.js";
import {
  actionOn,
  costBreach,
  evidenceNow,
  launchLogOf,
  limitBreach,
  liveSession,
  sessionWithAgents,
} from "./context.js";
import type { HookEvent } from "./event.js";
import type { HookNotice } from "./notices.js";

export type Gap = "models" | "budgets" | "limits";

/** All that a hook has to say and do about one event. */
export interface HookAnswer {
  decision?: Decision;
  notice?: HookNotice;
  /** What the guard did, for those who have not been told. */
  forUser?: GuardAction[];
  forParent?: GuardAction[];
  /** The file of records, when it cannot be written and `maxAgents` therefore goes by the logs alone. */
  unwritable?: string;
  /** Names under `expect` that were not taken as written. */
  doubts?: Doubt[];
  /** What the policy asks for that command hooks cannot hold. */
  gaps?: Gap[];
  /** Why a session that ended is not saved. */
  unsaved?: string;
  /** Why subcost is not guarding. */
  fault?: string;
}

export type Answerer = (context: LiveContext) => Promise<HookAnswer>;

/** A message from inside an agent never reaches the user. */
export function reachesUser({ name, agentId }: HookEvent): boolean {
  return !agentId && ["Stop", "SessionStart", "PreToolUse", "PostToolUse"].includes(name);
}

/** The actions that somebody has not been told of. Asking counts as telling. */
export function untold(
  listener: "user" | "parent",
  actions: readonly GuardAction[],
  context: LiveContext,
): GuardAction[] {
  const byKey = groupBy(actions, ({ action, subjectId }) => `${listener} ${action} ${subjectId}`);
  const fresh = launchLogOf(context)
    .takeOnce([...byKey.keys()])
    .flatMap((key) => byKey.get(key)?.[0] ?? []);
  // A fan-out that only earns warnings would otherwise earn one for each agent.
  const sameness = ({ rule, type }: GuardAction): string =>
    `warning ${context.event.turnId} ${rule} ${rule === "expect" ? type : ""}`;
  const warned = fresh.filter(({ action }) => action === "warned");
  const warnings = groupBy(warned, sameness);
  const newKinds = launchLogOf(context).takeOnce([...warnings.keys()]);
  const firstOfTheirKind = new Set(newKinds.map((key) => warnings.get(key)?.[0]));
  return fresh.filter((action) => action.action !== "warned" || firstOfTheirKind.has(action));
}

export function recorded(decision: Decision | undefined, context: LiveContext): HookAnswer {
  if (!decision) return {};
  launchLogOf(context).tryAppend({ kind: "action", ...decision.action });
  const forUser = reachesUser(context.event) ? untold("user", [decision.action], context) : [];
  // A correction is always signed, since that is how the log shows that it was the guard's.
  return { decision, forUser: decision.updatedInput ? [decision.action] : forUser };
}

export const answerToolCall: Answerer = async (context) =>
  context.event.standsAside ? {} : recorded(await guardAgent(context), context);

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

  const overBudget = session
    ? (costBreach(session, options) ?? limitBreach(session, options))
    : breachOfLaunch(options, 0);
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
  const agents = subagentsAmong(session?.runs ?? []).map(({ log }) => log);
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
      costBreach(session, options, run.log.id) ??
      limitBreach(session, options));
  return breach && { action: actionOn(breach, { action: "ended", subjectId: run.log.id, type: agentType }, context) };
}

/** A workflow's agents pass no launch hook, so what that would have refused is held against them here. */
function workflowBreach(
  { log }: JudgedAgent,
  session: LiveSession,
  { event, options }: LiveContext,
): Breach | undefined {
  if (log.launch.via !== "workflow") return undefined;
  const expected = expectedOf(event.agentType ?? log.type, expectationsOf(options));
  // Its first reply is seldom in its log yet.
  const model = event.model ?? log.requests.at(-1)?.model;
  const around = { parentModels: log.launch.parentModels, remaps: session.settings.remaps };
  if (expected && model && !isOpaque(model) && meetsExpectation(model, expected, around) === false) {
    return breachOfModel(expected, model);
  }

  const inOrder = sortBy(subagentsAmong(session.runs), (run) => [
    run.log.startedAt ?? Number.POSITIVE_INFINITY,
    run.log.id,
  ]);
  const number = inOrder.findIndex((run) => run.log === log) + 1;
  return breachOfCount(options, number);
}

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
    subagentsAmong(session.runs).find(
      ({ log }) => idsOf(log).includes(to) || (namedBy !== undefined && log.launch.callId === namedBy),
    ) ?? {};
  if (!log || log.outcome === "running") return undefined;
  const breach = costBreach(session, options, log.id, true) ?? limitBreach(session, options);
  const action = isEnforcing(options) ? "refused" : "warned";
  return (
    breach && { action: actionOn(breach, { action, subjectId: event.tool?.callId ?? "", type: log.type }, context) }
  );
}
