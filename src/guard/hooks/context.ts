import { dirname } from "node:path";
import { sumSpend } from "../../aggregator/spend.js";
import type { Found } from "../../audit/find/targets.js";
import { type AuditedSession, historyWith } from "../../audit/history.js";
import { indexOf, type LoadOptions } from "../../audit/options.js";
import { subagentsOf } from "../../audit/sums/budgets.js";
import { environmentOf, ownFoldersOf } from "../../base/environment.js";
import { groupBy, sortBy } from "../../base/lists.js";
import { LaunchLog } from "../../inputs/records/launches.js";
import type { Evidence } from "../../model/evidence-schema.js";
import { isSameReset } from "../../model/limits.js";
import type { Policy } from "../../model/policy.js";
import { idsOf } from "../../model/session.js";
import type { GuardAction, Location } from "../../model/verdict-schema.js";
import { peekAddedFolders, peekBuild, peekWorkingFolder } from "../../reader/peek.js";
import { configFolderOf, configLoader, type DefinitionReader } from "../../verdict/config/claude-config.js";
import { variablesOfInterest } from "../../verdict/config/settings.js";
import { type Breach, breachOfCost, breachOfLaunch, breachOfLimit } from "../rules.js";
import type { HookEvent } from "./event.js";

/** One event, with all that answering it takes. */
export interface LiveContext {
  event: HookEvent;
  options: LoadOptions;
  /** Where a rule is written. Undefined for a flag. */
  locate(rule: GuardAction["rule"], type: string | null): Location | undefined;
  readDefinitions: DefinitionReader;
}

export interface LiveSession extends AuditedSession {
  found: Found;
  /** False for one that only has an agent going on in the files that were asked for. */
  wasAskedFor: boolean;
}

export function launchLogOf({ event, options }: Pick<LiveContext, "event" | "options">): LaunchLog {
  return new LaunchLog(ownFoldersOf(environmentOf(options.env)).data, event.sessionId);
}

/** A session is found by its id, since `/cd` and worktrees leave its files under several folders. */
export function findLive(id: string, folder: string, options: LoadOptions): Found {
  const index = indexOf(options);
  return { index, files: [...index.filesNamed(folder, id), ...index.moreFilesOf(id, folder)] };
}

/** The sessions that some files add to, read on from where they were left. */
export async function readLive(
  found: Found,
  options: LoadOptions,
  readDefinitions: DefinitionReader,
): Promise<LiveSession[]> {
  const history = await historyWith(found, options, { depth: "spend", needsRequests: "live" }, readDefinitions);
  const all: LiveSession[] = [];
  for await (const session of history.sessions()) {
    all.push({ ...session, found, wasAskedFor: history.wantedIds.has(session.log.id) });
  }
  return all;
}

/** Undefined until a subagent has run, wherever its transcript lies. */
export async function sessionWithAgents(context: LiveContext): Promise<LiveSession | undefined> {
  const session = await liveSession(context);
  return session?.log.agents.some(({ role }) => role !== "main") ? session : undefined;
}

export async function liveSession(context: LiveContext): Promise<LiveSession | undefined> {
  return (await liveSessions(context))[0];
}

/** The event's session, which inside an agent is that agent's. Then those whose agents go on in its files. */
export async function liveSessions({ event, options, readDefinitions }: LiveContext): Promise<LiveSession[]> {
  const found = findLive(event.sessionId, dirname(event.transcriptPath), options);
  if (found.files.length === 0) return [];
  const holdsAgent = ({ log }: LiveSession): boolean =>
    log.agents.some((agent) => idsOf(agent).includes(event.agentId ?? ""));
  const sessions = await readLive(found, options, readDefinitions);
  return sortBy(sessions, (session) => [Number(!holdsAgent(session)), Number(session.log.id !== event.sessionId)]);
}

/** The config as Claude Code has it at this moment: a hook inherits its variables. */
export function evidenceNow({ event, options, readDefinitions }: LiveContext): {
  evidence: Evidence;
  version?: string;
} {
  const environment = environmentOf(options.env);
  const version = peekBuild(event.transcriptPath);
  const load = configLoader(environment, readDefinitions);
  const config = load({
    workingFolder:
      options.project ??
      peekWorkingFolder(event.transcriptPath) ??
      environment.variables.CLAUDE_PROJECT_DIR ??
      event.cwd,
    addedFolders: peekAddedFolders(event.transcriptPath),
    configFolder: options.configDir ?? configFolderOf(dirname(event.transcriptPath)) ?? environment.ownConfigFolder,
    version,
  });
  return { evidence: { ...config, shell: variablesOfInterest(environment.variables), trust: "launch" }, version };
}

/** Why no model in the call would meet the expectation. */
export type Obstacle = "fork" | "variable" | "allow-list" | "no-alias";

/** What the guard does about a tool call. */
export interface Decision {
  action: GuardAction;
  /** The whole input, corrected. */
  updatedInput?: object;
  /** For a launch on the wrong model: how to launch it rightly. */
  remedy?: { model: string } | { obstacle: Obstacle };
}

export function actionOn(
  breach: Breach,
  subject: Pick<GuardAction, "action" | "subjectId" | "type">,
  { locate }: LiveContext,
): GuardAction {
  return { ...subject, ...breach, location: locate(breach.rule, subject.type) };
}

/** Of the budgets: by an agent that is at work, or by one more launch. */
export function costBreach(
  { digest }: LiveSession,
  policy: Policy,
  agentId?: string,
  isLaunch = !agentId,
): Breach | undefined {
  const agents = subagentsOf(digest);
  const all = sumSpend(agents, ({ spend }) => spend);
  const ownUsd = agents.find(({ run }) => run.id === agentId)?.spend.costUsd ?? 0;
  const breach =
    breachOfCost(policy, ownUsd, all.costUsd) ?? (isLaunch ? breachOfLaunch(policy, all.costUsd) : undefined);
  return breach && { ...breach, isEstimate: all.estimatedPrices > 0 || undefined };
}

/** By the status line's readings. Of each kind only the latest window counts, since one can be reset early. */
export function limitBreach({ log }: LiveSession, policy: Policy): Breach | undefined {
  const current = [...groupBy(log.limitReadings, ({ kind }) => kind).values()].flatMap((readings) => {
    const latest = readings.at(-1)?.resetsAt ?? 0;
    return readings.filter(({ resetsAt }) => resetsAt !== null && isSameReset(resetsAt, latest));
  });
  return breachOfLimit(policy, current, Date.now());
}
