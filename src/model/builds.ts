import { distinct, memoize, sortBy } from "../base/lists.js";
import { type Alias, aliasOf, type Remaps } from "./model-names.js";

/** The first Claude Code build with each behaviour. Every rule that depends on the build is here. */
export const FIRST_BUILD = {
  planInherits: "2.0.76",
  unnamedInherits: "2.1.0",
  worktreeSharesAgents: "2.1.47",
  envInheritIsUnset: "2.1.196",
  /** Or earlier: this is the oldest that it was seen in. */
  autoCompactSetting: "2.1.197",
  exploreInherits: "2.1.198",
  metaHoldsCallModel: "2.1.199",
  worktreeSharesPlugins: "2.1.200",
  skillAttribution: "2.1.207",
  localSettingsAtRoot: "2.1.211",
  aliasStepsDown: "2.1.222",
  managedEnvMerges: "2.1.223",
  /** Or earlier: 2.0.76 takes `cleanupPeriodDays: 0`, and passes over the keys that came after it. */
  stricterSettings: "2.1.236",
  cacheTtlSetting: "2.1.242",
  cacheTtlField: "2.1.248",
  envRanksBelowDefinition: "2.1.251",
  force: "2.1.257",
  omitClaudeMd: "2.1.271",
  /** Or later: 2.1.276 counts from nothing again, and 2.1.280 does not. */
  resumeKeepsTotals: "2.1.277",
  pluginModule: "2.1.287",
  callEffort: "2.1.292",
  workflowEnv: "2.1.296",
  subagentEffortEnv: "2.1.316",
  metaHoldsResolvedModel: "2.1.330",
  planModeKeepsModels: "2.1.330",
  metaMarksUnnamedModel: "2.1.358",
  /** Or earlier: 2.1.287 sends an alias from a plugin's module to the API as it is. */
  stepTakesAlias: "2.1.358",
  /** Or earlier: 2.1.287 has no variable that turns them off. */
  mutesProgressLabels: "2.1.358",
} as const;

/** Orders builds. */
export const rankOf = memoize((version: string): number => {
  const [, major, minor, patch] = /^(\d+)\.(\d+)\.(\d+)/.exec(version) ?? [];
  return patch === undefined ? Number.POSITIVE_INFINITY : (Number(major) * 1e4 + Number(minor)) * 1e6 + Number(patch);
});

/** A build that is not known counts as the newest. */
export function buildHas(version: string | undefined, behaviour: keyof typeof FIRST_BUILD): boolean {
  return rankOf(version ?? "") >= rankOf(FIRST_BUILD[behaviour]);
}

/** The first build in which an alias meant each model, on the Claude API. Newest first. */
const ALIAS_TARGETS: Record<Alias, [firstBuild: string, model: string][]> = {
  haiku: [
    ["2.1.293", "claude-haiku-5-5"],
    ["2.0.17", "claude-haiku-4-5-20251001"],
    ["0.0.0", "claude-3-5-haiku-20241022"],
  ],
  sonnet: [
    ["2.1.354", "claude-sonnet-5-6"],
    ["2.1.284", "claude-sonnet-5-5"],
    ["2.1.197", "claude-sonnet-5"],
    ["2.1.45", "claude-sonnet-4-6"],
    ["2.0.0", "claude-sonnet-4-5-20250929"],
    ["0.0.0", "claude-sonnet-4-20250514"],
  ],
  opus: [
    ["2.1.354", "claude-opus-5-6"],
    ["2.1.280", "claude-opus-5-5"],
    ["2.1.219", "claude-opus-5"],
    ["2.1.154", "claude-opus-4-8"],
    ["2.1.111", "claude-opus-4-7"],
    ["2.1.32", "claude-opus-4-6"],
    ["2.0.51", "claude-opus-4-5-20251101"],
    ["0.0.0", "claude-opus-4-1-20250805"],
  ],
  fable: [
    ["2.1.321", "claude-fable-5-2"],
    ["2.1.257", "claude-fable-5-1"],
    ["0.0.0", "claude-fable-5"],
  ],
};

export function aliasTargetIn(version: string | undefined, alias: Alias): string {
  return ALIAS_TARGETS[alias].find(([first]) => rankOf(version ?? "") >= rankOf(first))?.[1] ?? alias;
}

/** The id that Claude Code asks for, given an alias or an id. */
export function modelOfName(name: string, version: string | undefined, remaps?: Remaps): string {
  const alias = aliasOf(name);
  return alias ? (remaps?.get(alias) ?? aliasTargetIn(version, alias)) : name;
}

/** The latest of some builds. */
export function newestBuild(versions: readonly (string | undefined)[]): string | undefined {
  return sortBy(distinct(versions), (version) => [rankOf(version)]).at(-1);
}
