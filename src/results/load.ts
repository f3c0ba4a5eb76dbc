import { join, resolve } from "node:path";
import { reasonOf, SubcostError } from "../base/errors.js";
import { isFolder } from "../base/files.js";
import { distinct, flatMap, isPresent, lazily, memoize } from "../base/lists.js";
import { warning } from "../base/warning.js";
import type { Warning } from "../base/warning-schema.js";
import type { DefinitionReader } from "../config/claude-config.js";
import { configFolderOf, configLoader } from "../config/claude-config.js";
import type { Environment } from "../config/environment.js";
import { environmentOf } from "../config/environment.js";
import type { Policy } from "../config/policy.js";
import type { ClaudeConfig, Evidence } from "../config/types.js";
import { LogIndex } from "../logs/find/log-index.js";
import type { Found } from "../logs/find/targets.js";
import { newestBuild } from "../model/builds.js";
import type { AgentLog } from "../model/session.js";
import type { PriceList } from "../spend/price-list.js";
import { priceList } from "../spend/price-list.js";
import type { FactsCache } from "../store/cache.js";
import { ownFoldersOf } from "../store/folders.js";
import type { LaunchRecord } from "../store/launch-records.js";
import { guardActionsIn, LaunchLog, launchEvidenceIn, launchFolderOf } from "../store/launch-records.js";
import type { Progress } from "../store/pool.js";
import type { StoredSession } from "../store/read-sessions.js";
import { readSessions } from "../store/read-sessions.js";
import { peekSaved, savedEvidenceOf } from "../store/saved-reader.js";
import { AgentJudge } from "../verdict/judge.js";
import { judgeAfterMove } from "../verdict/moved.js";
import type { SessionRecord } from "../verdict/session-record.js";
import { judgeSession } from "../verdict/session-record.js";
import type { ProjectRules, Rules } from "./rules.js";
import { sessionRules } from "./rules.js";

export interface LoadOptions extends Rules {
  /** The folder that holds the project's `.claude`, in place of the working folder that the logs name. */
  project?: string;
  /** Claude Code's config folder, in place of the one that holds the logs. */
  configDir?: string;
  /** Declares that the files on disk are the ones that the run used. */
  trustConfig?: boolean;
  /** Keeps what was read in subcost's cache folder, and reads only what is new. */
  cache?: boolean;
  /** In place of `process.env`. */
  env?: Environment["variables"];
  onProgress?: Progress;
  projectRules?: ProjectRules;
}

/** How a caller inside Claude Code reads, where every millisecond counts. */
export interface LoadStrategy {
  readDefinitions: DefinitionReader;
  cache?: FactsCache;
  /** Looks no further than the files that were found. */
  isNarrow?: boolean;
}

export interface LoadedSession extends SessionRecord {
  stored: StoredSession;
  policy: Policy;
}

/** Sessions that are read and judged as they are asked for: what every command's value is made from. */
export interface Loaded {
  sessions: Iterable<LoadedSession>;
  prices: PriceList;
  /** About no one session. Complete when `sessions` has ended. */
  warnings: Warning[];
}

function givenFolder(path: string | undefined, purpose: string): string | undefined {
  if (path !== undefined && !isFolder(path)) throw new SubcostError(`The ${purpose} ${resolve(path)} is not a folder.`);
  return path === undefined ? undefined : resolve(path);
}

export function savedFolderOf({ env }: LoadOptions): string {
  return join(ownFoldersOf(environmentOf(env)).data, "sessions");
}

export function indexOf(options: LoadOptions): LogIndex {
  const configFolder = givenFolder(options.configDir, "config folder") ?? environmentOf(options.env).ownConfigFolder;
  return new LogIndex({
    projectsFolder: join(configFolder, "projects"),
    workingFolder: givenFolder(options.project, "project") ?? process.cwd(),
    saved: { folder: savedFolderOf(options), peek: memoize(peekSaved) },
  });
}

export async function loadWith(found: Found, options: LoadOptions, strategy: LoadStrategy): Promise<Loaded> {
  const environment = environmentOf(options.env);
  const folders = ownFoldersOf(environment);
  const project = givenFolder(options.project, "project");
  const configFolder = givenFolder(options.configDir, "config folder");
  const cache = strategy.cache ?? (options.cache ? folders.cache : undefined);
  const { each, workingFolders, warnings } = await readSessions(found, {
    cache,
    onProgress: options.onProgress,
    isNarrow: strategy.isNarrow,
  });
  const rules = sessionRules(options, workingFolders, warnings);
  const loadConfig = configLoader(environment, strategy.readDefinitions);
  const judgeWith = memoize(
    (config: ClaudeConfig) => new AgentJudge({ ...config, trust: options.trustConfig ? "trusted" : "dated" }),
  );
  const hasRecords = lazily(() => isFolder(launchFolderOf(folders.data)));
  const configFolderAbove = memoize(configFolderOf);
  const warned = new Set<string | null>();

  const judge = (stored: StoredSession): LoadedSession => {
    const { log, savings } = stored;
    const { policy, expectations } = rules.of(log.cwd);
    const isForeign = log.saved?.isForeign === true;
    const site = isForeign
      ? { workingFolder: project, configFolder }
      : { workingFolder: project ?? log.cwd, configFolder: configFolder ?? configFolderAbove(log.folder) };
    const addedFolders = isForeign ? undefined : log.addedFolders;
    const skills = distinct(log.agents.map(({ launch }) => (launch.modelIsKnown ? undefined : launch.skill)));
    const configAt = memoize((version: string | undefined) => loadConfig({ ...site, addedFolders, version, skills }));
    const records = hasRecords() ? readRecords(folders.data, log.id, warnings) : [];
    const atLaunch = launchEvidenceIn(records);
    const kept = memoize((evidence: Evidence) => new AgentJudge(evidence));
    function* judgesOf(agent: AgentLog): Generator<AgentJudge> {
      const { id, type, version, cwd } = agent;
      const orMoved = (before: AgentJudge): AgentJudge => {
        if (!cwd || isForeign || project) return before;
        const here = judgeWith(loadConfig({ ...site, workingFolder: cwd, addedFolders, version, skills }));
        return judgeAfterMove(agent, log.cwd, { here, before });
      };
      const launch = atLaunch.get(id);
      const evidence = launch?.type === type ? launch.evidence : savedEvidenceOf(id, savings);
      // A hook records the config of the folder that the session began in.
      if (evidence) yield evidence === launch?.evidence ? orMoved(kept(evidence)) : kept(evidence);
      if (evidence?.trust === "launch") return;
      yield orMoved(judgeWith(configAt(version)));
    }

    const config = configAt(newestBuild(log.agents.map((agent) => agent.requests.at(-1)?.version)));
    // Of someone else's settings, only what was saved is known.
    const theirs = isForeign ? log.agents.map(({ id }) => savedEvidenceOf(id, savings)).findLast(isPresent) : undefined;
    const settings = (theirs ? kept(theirs) : judgeWith(config)).withShell;
    const guardActions = guardActionsIn(
      records,
      flatMap(savings, (saving) => saving.guardActions),
    );
    const record = judgeSession({ log, config, settings, guardActions }, judgesOf, expectations);
    if (record.runs.some((run) => run.judged)) {
      warnings.push(...config.warnings.filter(({ file }) => warned.size < warned.add(file).size));
    }
    return Object.assign(record, { stored, policy });
  };
  function* sessions(): Generator<LoadedSession> {
    for (const stored of each) yield judge(stored);
  }
  return { sessions: sessions(), prices: priceList(rules.prices), warnings };
}

function readRecords(dataFolder: string, sessionId: string, warnings: Warning[]): LaunchRecord[] {
  const launches = new LaunchLog(dataFolder, sessionId);
  try {
    return launches.read((lines) =>
      warnings.push(warning("unreadable-records", launches.path, "damaged, or from a newer subcost", lines)),
    );
  } catch (error) {
    warnings.push(warning("unreadable-records", launches.path, reasonOf(error)));
    return [];
  }
}
