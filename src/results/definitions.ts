import { distinct, groupBy, median, sortBy } from "../base/lists.js";
import { configLoader } from "../config/claude-config.js";
import { isDefinition } from "../config/definitions.js";
import { environmentOf } from "../config/environment.js";
import type { Scope } from "../config/types.js";
import { startupTokens } from "../insight/anatomy.js";
import { sessionsIn } from "../logs/folders.js";
import { readSessions } from "../logs/read-sessions.js";
import type { AgentLog } from "../logs/types.js";
import { logFoldersOf } from "../logs/working-folders.js";
import { aliasOf, claudeModelOf, isSameModel } from "../model/model-names.js";
import { priceList } from "../spend/price-list.js";
import { BUILT_INS } from "../verdict/built-ins.js";
import { type Assumptions, forecast } from "../verdict/forecast.js";
import { AgentJudge } from "../verdict/judge.js";
import { viewOfRung } from "../verdict/ladder.js";
import { lintDefinitions, type Problem } from "../verdict/lint.js";
import type { RungView } from "../verdict/schema.js";
import { type LoadOptions, searchOf } from "./load.js";
import type { Basis } from "./schema.js";

export interface AgentType {
  name: string;
  scope: Scope | "built-in";
  file: string | null;
  /** The rung that decides. `runsOn` is null for the main model, when that is not known. */
  model: RungView & { runsOn: string | null };
  effort: RungView;
  /** Null when it gets every tool. */
  tools: string[] | null;
  disallowedTools: string[];
  runs: number;
  medianStartupTokens: number | null;
}

export interface Definitions extends Pick<Basis, "schemaVersion" | "warnings"> {
  kind: "agents";
  project: string;
  /** The build and the main model that are assumed. A null build counts as the newest. */
  version: string | null;
  mainModel: string | null;
  agents: AgentType[];
  /** By family, for Claude models. */
  countByModel: { model: string | null; count: number }[];
  problems: Problem[];
}

/** What each agent type in reach of a project will run on, before anything is spent. */
export async function definitions(options: LoadOptions & Assumptions = {}): Promise<Definitions> {
  const { workingFolder, configFolder, projectsFolder } = searchOf(options);
  const config = configLoader(environmentOf(options.env))(workingFolder, configFolder);
  const judge = new AgentJudge(config, true);
  // Logs only add detail here, so that ones that cannot be read must not stop it.
  const sessions = await readSessions(sessionsIn(logFoldersOf(projectsFolder, workingFolder)), "counts").catch(
    () => [],
  );
  const logs = sessions.flatMap((session) => session.agents).filter((agent) => agent.requests.length > 0);
  const latest = sortBy(logs, (agent) => [agent.role === "main" ? 1 : 0, agent.endedAt ?? 0]).at(-1);
  const lastRequest = latest?.requests.at(-1);
  const assumed: Assumptions = {
    version: options.version ?? lastRequest?.version,
    mainModel: options.mainModel ?? (latest?.role === "main" ? lastRequest?.model : undefined),
  };

  const runsByType = groupBy(logs, (agent) => agent.type);
  const names = distinct([
    ...config.agentFiles.filter(isDefinition).map((definition) => definition.name),
    ...[...BUILT_INS].map(([name, { isListed }]) => (isListed ? name : null)),
  ]);
  const agents = names.map((name) => agentType(name, judge, assumed, runsByType.get(name) ?? []));
  const prices = priceList(options.prices);
  const models = distinct([
    ...logs.flatMap((agent) => distinct(agent.requests.map((request) => request.model))),
    ...judge.withShell.remaps.values(),
    ...(judge.withShell.allowList?.value ?? []),
  ]);
  const isKnownModel = (id: string): boolean => !!prices.priceOf(id) || models.some((model) => isSameModel(model, id));
  const counts = [...groupBy(agents, ({ model }) => model.runsOn && familyOf(model.runsOn))];
  return {
    schemaVersion: 1,
    kind: "agents",
    project: workingFolder,
    version: assumed.version ?? null,
    mainModel: assumed.mainModel ?? null,
    agents,
    countByModel: sortBy(counts, ([, group]) => [-group.length]).map(([model, group]) => ({
      model,
      count: group.length,
    })),
    problems: lintDefinitions(judge, assumed, isKnownModel),
    warnings: config.warnings.filter(({ file }) => !config.agentFiles.some(({ place }) => place.file === file)),
  };
}

function familyOf(name: string): string {
  return aliasOf(name) ?? claudeModelOf(name)?.family ?? name;
}

function agentType(name: string, judge: AgentJudge, assumed: Assumptions, runs: readonly AgentLog[]): AgentType {
  const { situation, runsOn, effort } = forecast(name, judge, assumed);
  const { definition, settings } = situation;
  const [target = null] = runsOn.targets;
  const alias = target === null ? undefined : aliasOf(target);
  return {
    name,
    scope: definition?.scope ?? "built-in",
    file: definition?.place.file ?? null,
    model: { ...viewOfRung(runsOn), runsOn: (alias && settings.remaps.get(alias)) ?? target },
    effort: viewOfRung(effort.winner),
    tools: definition ? definition.tools : (BUILT_INS.get(name)?.tools ?? null),
    disallowedTools: (definition ?? BUILT_INS.get(name))?.disallowedTools ?? [],
    runs: runs.length,
    medianStartupTokens: median(runs.map(startupTokens)),
  };
}
