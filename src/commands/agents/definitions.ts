import { dirname } from "node:path";
import { priceList } from "../../aggregator/prices.js";
import { sumSpend } from "../../aggregator/spend.js";
import { type Digest, type Slice, select } from "../../audit/digest/digest.js";
import { readHistory } from "../../audit/find/scope.js";
import { indexOf, type LoadOptions } from "../../audit/options.js";
import { environmentOf } from "../../base/environment.js";
import { SubcostError } from "../../base/errors.js";
import { distinct, flatMap, groupBy, median, sortBy, sumBy } from "../../base/lists.js";
import type { ConfigLevel } from "../../model/evidence-schema.js";
import { aliasOf, familyOf, isSameModel } from "../../model/model-names.js";
import { doubtsIn, doubtWarning } from "../../model/policy.js";
import type { Basis, Spend } from "../../model/report-schema.js";
import { tokensIn } from "../../model/request.js";
import type { RungView, Warning } from "../../model/verdict-schema.js";
import type { LogIndex } from "../../reader/find/log-index.js";
import { filesOfProject } from "../../reader/find/projects.js";
import { configLoader } from "../../verdict/config/claude-config.js";
import { readAgentsFolder } from "../../verdict/config/definitions.js";
import { isDefinition } from "../../verdict/config/lookup.js";
import { type Assumptions, forecast, type Outlook } from "../../verdict/forecast.js";
import { viewOfRung } from "../../verdict/ladder.js";
import { BUILT_INS } from "../../verdict/model-ladder.js";
import { SettingsView } from "../../verdict/settings-view.js";
import { lintDefinitions, lintExpectation, lintSettings, type Problem } from "./lint.js";

export interface AgentType {
  name: string;
  scope: ConfigLevel | "built-in";
  file: string | null;
  /** The rung that decides. `runsOn` is null for the main model, when that is not known. */
  model: RungView & { runsOn: string | null };
  effort: RungView;
  /** Null when it gets every tool. */
  tools: string[] | null;
  disallowedTools: string[];
  /** In this project's history. */
  runs: number;
  total: Spend;
  /** Estimated: its name, description and tools, as they stand in the prompt of whoever can launch it. */
  listingTokens: number;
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
  /** The definitions with no run here, and what they add to a prompt by estimate. Null unless whole logs say so. */
  neverLaunched: { count: number; tokens: number } | null;
  problems: Problem[];
}

/** What each agent type in reach of a project will run on, before anything is spent. */
export async function definitions(options: LoadOptions & Assumptions = {}): Promise<Definitions> {
  const index = indexOf(options);
  const { workingFolder, projectsFolder } = index.search;
  const prices = priceList(options.prices);
  const { runs, gaps } = await pastRunsOf(index, options);
  const latest = sortBy(runs, ({ run }) => [run.role === "main" ? 1 : 0, run.endedAt ?? 0]).at(-1);
  const lastModel = latest?.cells.findLast(({ spend }) => spend.requests > 0)?.model;
  const assumed: Assumptions = {
    version: options.version ?? latest?.build,
    mainModel: options.mainModel ?? (latest?.run.role === "main" ? lastModel : undefined),
  };
  const site = { workingFolder, configFolder: dirname(projectsFolder), version: assumed.version };
  const config = configLoader(environmentOf(options.env), readAgentsFolder)(site);
  const outlook = { config, settings: new SettingsView(config.settings, config.shell) };

  const runsByType = groupBy(runs, ({ run }) => run.type);
  const names = distinct([
    ...config.agentFiles.filter(isDefinition).map((definition) => definition.name),
    ...[...BUILT_INS].map(([name, { isListed }]) => (isListed ? name : null)),
  ]);
  const agents = names.map((name) => agentType(name, outlook, assumed, runsByType.get(name) ?? []));
  const unused = agents.filter(({ file, runs }) => file && runs === 0);

  const models = distinct([
    ...flatMap(runs, ({ cells }) => cells.map(({ model }) => model)),
    ...outlook.settings.remaps.values(),
    ...(outlook.settings.allowList?.value ?? []),
  ]);
  const isKnownModel = (id: string): boolean => !!prices.tariffOf(id) || models.some((model) => isSameModel(model, id));
  const counts = [...groupBy(agents, ({ model }) => model.runsOn && (familyOf(model.runsOn) ?? model.runsOn))];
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
    neverLaunched:
      runs.length > 0 && gaps.length === 0
        ? { count: unused.length, tokens: sumBy(unused, (agent) => agent.listingTokens) }
        : null,
    problems: [
      ...lintSettings(config.settings),
      ...lintDefinitions(outlook, assumed, isKnownModel),
      ...names.flatMap((name) => lintExpectation(name, forecast(name, outlook, assumed), options)),
    ],
    warnings: [
      ...config.warnings.filter(
        ({ file, kind }) => kind !== "ignored-settings" && !config.agentFiles.some(({ place }) => place.file === file),
      ),
      ...doubtsIn(options, distinct([...names, ...runsByType.keys()])).map((doubt) => doubtWarning(doubt)),
      ...gaps,
    ],
  };
}

type PastRun = Slice & Pick<Digest, "build">;

/** Logs only add detail here, so that ones that cannot be read must not stop it. */
async function pastRunsOf(index: LogIndex, options: LoadOptions): Promise<{ runs: PastRun[]; gaps: Warning[] }> {
  try {
    const history = await readHistory({ index, files: filesOfProject(index) }, options, { depth: "advice" });
    const runs: PastRun[] = [];
    for await (const session of history.digests()) {
      for (const slice of select(session).slices)
        if (slice.cells.length > 0) runs.push({ ...slice, build: session.build });
    }
    return { runs, gaps: history.warnings.filter(({ lowersTotal }) => lowersTotal) };
  } catch (error) {
    if (error instanceof SubcostError) return { runs: [], gaps: [] };
    throw error;
  }
}

/** What `--check` fails on. A gap in the logs only lowers the costs that are shown. */
export function problemCountOf({ problems, warnings }: Definitions): number {
  const real = problems.filter(({ severity }) => severity === "problem");
  return real.length + warnings.filter(({ lowersTotal }) => !lowersTotal).length;
}

function agentType(name: string, outlook: Outlook, assumed: Assumptions, runs: readonly Slice[]): AgentType {
  const { situation, runsOn, effort } = forecast(name, outlook, assumed);
  const { definition, settings } = situation;
  const [target = null] = runsOn.targets;
  const alias = target === null ? undefined : aliasOf(target);
  const frame = `- ${name}: (Tools: ${definition?.tools?.join(", ") ?? "All tools"})`;
  return {
    name,
    scope: definition?.scope ?? "built-in",
    file: definition?.place.file ?? null,
    model: { ...viewOfRung(runsOn), runsOn: (alias && settings.remaps.get(alias)) ?? target },
    effort: viewOfRung(effort.winner),
    tools: definition ? definition.tools : (BUILT_INS.get(name)?.tools ?? null),
    disallowedTools: (definition ?? BUILT_INS.get(name))?.disallowedTools ?? [],
    runs: runs.length,
    total: sumSpend(runs, ({ spend }) => spend),
    listingTokens: definition ? Math.round(tokensIn(definition.descriptionChars + frame.length)) : 0,
    medianStartupTokens: median(runs.map(({ run }) => run.startupTokens ?? 0)),
  };
}
