import { dirname } from "node:path";
import { sortBy } from "../base/lists.js";
import type { DefinitionReader } from "../config/claude-config.js";
import { configFolderOf, configLoader } from "../config/claude-config.js";
import { environmentOf } from "../config/environment.js";
import { variablesOfInterest } from "../config/settings.js";
import type { Evidence } from "../config/types.js";
import type { LogFile } from "../logs/find/log-file.js";
import { peekAddedFolders, peekBuild, peekWorkingFolder } from "../logs/parse/peek.js";
import { buildHas } from "../model/builds.js";
import type { GuardAction } from "../model/guard.js";
import type { LoadOptions } from "../results/load.js";
import { indexOf, loadWith } from "../results/load.js";
import type { PriceList } from "../spend/price-list.js";
import { ownFoldersOf } from "../store/folders.js";
import { LaunchLog } from "../store/launch-records.js";
import type { Location } from "../verdict/schema.js";
import type { SessionRecord } from "../verdict/session-record.js";
import type { HookEvent } from "./hook-event.js";

/** One event, with all that answering it takes. */
export interface LiveContext {
  event: HookEvent;
  options: LoadOptions;
  /** Where a rule is written. Undefined for a flag. */
  locate(rule: GuardAction["rule"], type: string | null): Location | undefined;
  readDefinitions: DefinitionReader;
}

export interface LiveSession extends SessionRecord {
  prices: PriceList;
}

export function launchLogOf({ event, options }: Pick<LiveContext, "event" | "options">): LaunchLog {
  return new LaunchLog(ownFoldersOf(environmentOf(options.env)).data, event.sessionId);
}

/** Undefined until a subagent has run: there is nothing to count, so nothing is read. */
export function sessionWithAgents(context: LiveContext): Promise<LiveSession | undefined> {
  return liveSession(context, (file) => file.agentName !== undefined);
}

/** The event's session, from its own folder alone, if one of its files is `needed`. */
export async function liveSession(
  { event, options, readDefinitions }: LiveContext,
  needed: (file: LogFile) => boolean = () => true,
): Promise<LiveSession | undefined> {
  const index = indexOf(options);
  const folder = dirname(event.transcriptPath);
  const named = index.filesNamed(folder, event.sessionId);
  // Before 2.1, agents lay beside the sessions.
  const isFlat = named.length === 1 && !buildHas(peekBuild(event.transcriptPath), "unnamedInherits");
  const files = isFlat ? index.filesOfSessionIn(folder, event.sessionId) : named;
  if (!files.some(needed)) return undefined;
  const { sessions, prices } = await loadWith({ index, files }, options, { readDefinitions, isNarrow: true });
  const [session] = sortBy([...sessions], ({ log }) => [Number(log.id !== event.sessionId)]);
  return session && { ...session, prices };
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
