import { dirname } from "node:path";
import { sortBy } from "../base/lists.js";
import type { DefinitionReader } from "../config/claude-config.js";
import { configFolderOf, configLoader } from "../config/claude-config.js";
import { environmentOf } from "../config/environment.js";
import { variablesOfInterest } from "../config/settings.js";
import type { AuditedSession } from "../history/history.js";
import { loadHistory } from "../history/history.js";
import type { LoadOptions } from "../history/options.js";
import { indexOf } from "../history/options.js";
import type { Found } from "../logs/find/targets.js";
import { peekAddedFolders, peekBuild, peekWorkingFolder } from "../logs/parse/peek.js";
import type { GuardAction } from "../model/guard-schema.js";
import { idsOf } from "../model/session.js";
import type { Evidence } from "../store/evidence-schema.js";
import { ownFoldersOf } from "../store/folders.js";
import { LaunchLog } from "../store/launch-records.js";
import type { Location } from "../verdict/schema.js";
import type { HookEvent } from "./hook-event.js";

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
  const history = await loadHistory(found, options, { depth: "spend", needsRequests: "live" }, readDefinitions);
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
  const config = configLoader(
    environment,
    readDefinitions,
  )({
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
