import { join, resolve } from "node:path";
import { SubcostError } from "../base/errors.js";
import { isFolder } from "../base/files.js";
import { distinct, flatMap, memoize } from "../base/lists.js";
import type { Warning } from "../base/warning-schema.js";
import { configFolderOf, configLoader } from "../config/claude-config.js";
import { type Environment, environmentOf } from "../config/environment.js";
import type { ClaudeConfig } from "../config/types.js";
import type { Progress } from "../logs/pool.js";
import { readSessions } from "../logs/read-sessions.js";
import type { Search } from "../logs/targets.js";
import type { Depth, SessionFiles } from "../logs/types.js";
import { charge } from "../spend/charge.js";
import { PRICES_AS_OF } from "../spend/list-prices.js";
import { type PriceList, type PriceOverrides, priceList } from "../spend/price-list.js";
import type { Spend } from "../spend/schema.js";
import { noSpend } from "../spend/spend.js";
import { AgentJudge } from "../verdict/judge.js";
import { judgeSession, type Run, type SessionRecord } from "../verdict/session-record.js";
import type { Basis } from "./schema.js";

export interface LoadOptions {
  /** The folder that holds the project's `.claude`, in place of the working folder that the logs name. */
  project?: string;
  /** Claude Code's config folder, in place of the one that holds the logs. */
  configDir?: string;
  /** Declares that the files on disk are the ones that the run used. */
  trustConfig?: boolean;
  /** The model that each agent type must run on; `*` stands for every other type. */
  expect?: Record<string, string>;
  prices?: PriceOverrides;
  /** In place of `process.env`. */
  env?: Environment["variables"];
  onProgress?: Progress;
}

/** Sessions that were read and judged: what every command's value is made from. */
export interface Audit {
  sessions: SessionRecord[];
  runs: Run[];
  prices: PriceList;
  warnings: Warning[];
}

function givenFolder(path: string | undefined, purpose: string): string | undefined {
  if (path !== undefined && !isFolder(path)) throw new SubcostError(`The ${purpose} ${resolve(path)} is not a folder.`);
  return path === undefined ? undefined : resolve(path);
}

export function searchOf({ project, configDir, env }: LoadOptions): Search & { configFolder: string } {
  const configFolder = givenFolder(configDir, "config folder") ?? environmentOf(env).ownConfigFolder;
  const workingFolder = givenFolder(project, "project") ?? process.cwd();
  return { configFolder, projectsFolder: join(configFolder, "projects"), workingFolder };
}

export async function audit(found: readonly SessionFiles[], depth: Depth, options: LoadOptions): Promise<Audit> {
  const project = givenFolder(options.project, "project");
  const configFolder = givenFolder(options.configDir, "config folder");
  const expectations = new Map(Object.entries(options.expect ?? {}));
  const loadConfig = configLoader(environmentOf(options.env));
  const judgeWith = memoize((config: ClaudeConfig) => new AgentJudge(config, options.trustConfig ?? false));

  const sessions = (await readSessions(found, depth, options.onProgress)).map((log) =>
    judgeSession(
      log,
      judgeWith(loadConfig(project ?? log.cwd, configFolder ?? configFolderOf(log.folder))),
      expectations,
    ),
  );
  const judged = sessions.filter(({ runs }) => runs.some((run) => run.judged));
  const configWarnings = distinct(judged.map(({ judge }) => judge)).flatMap(({ config }) => config.warnings);
  return {
    sessions,
    runs: flatMap(sessions, (session) => session.runs),
    prices: priceList(options.prices),
    warnings: [
      ...sessions.flatMap(({ log }) => log.warnings),
      ...new Map(configWarnings.map((warning) => [warning.file, warning])).values(),
    ],
  };
}

export function basisOf({ prices, warnings, runs }: Audit, shown: readonly Run[] = runs): Basis {
  const models = new Set<string>();
  const discarded = noSpend();
  const noteModel = (model: string): Spend => {
    models.add(model);
    return discarded;
  };
  for (const { log } of shown) {
    for (const request of log.requests) {
      if (request.billing?.iterations) charge(request, prices, noteModel);
      else models.add(request.model);
    }
  }
  return {
    schemaVersion: 1,
    prices: { asOf: PRICES_AS_OF, isCustom: prices.isCustom },
    unpricedModels: [...models].filter((model) => !prices.priceOf(model)),
    warnings,
  };
}
