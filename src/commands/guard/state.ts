import { accessSync, constants } from "node:fs";
import { dirname, join } from "node:path";
import { indexOf, type LoadOptions, recordsFolderOf } from "../../audit/options.js";
import { environmentOf, writeWhole } from "../../base/environment.js";
import { reasonOf, SubcostError } from "../../base/errors.js";
import { foldersUpwards, isWithin, readSmallFile, realPathOf, statOf } from "../../base/files.js";
import { projectOf, repositoryOf } from "../../base/git.js";
import { isRecorded, latestStart } from "../../inputs/records/read.js";
import { buildHas } from "../../model/builds.js";
import { type Doubt, isReadable } from "../../model/expectation.js";
import { CONFIG_FILE_NAME, doubtsIn, type Policy, typeMeant } from "../../model/policy.js";
import type { Warning } from "../../model/verdict-schema.js";
import { latestOfProject } from "../../reader/find/projects.js";
import { peekBuild, peekLastTime } from "../../reader/peek.js";
import { configLoader } from "../../verdict/config/claude-config.js";
import { readAgentsFolder } from "../../verdict/config/definitions.js";
import { withValueAt } from "../../verdict/config/json-file.js";
import { type HookBlock, hookBlockOf, type PluginState, stateOfPlugin } from "../../verdict/config/plugins.js";
import { guardedConfigPathOf, readUserConfig } from "../../verdict/config/policy-file.js";
import { typesKnownIn } from "../../verdict/model-ladder.js";

export type NextStep =
  | "write-policy"
  | "correct-policy"
  | "install-plugin"
  | "enable-plugin"
  | "enable-hooks"
  | "update-claude-code"
  | "enforce"
  | "start-session";

export interface GuardState {
  schemaVersion: 1;
  kind: "guard";
  /** Null when the project has none. */
  file: string | null;
  wasWritten: boolean;
  policy: Policy;
  doubts: Doubt[];
  plugin: PluginState;
  /** The settings file that keeps the plugin from running, and the setting by which it does. */
  hooksDisabledIn: string | null;
  hooksDisabledBy?: HookBlock["key"];
  /** When it last began to record in this project. */
  module: { ranAt: string; build: string; missedLatestSession: boolean } | null;
  /** Of the project's latest session. */
  build: string | null;
  /** Null when all of the policy is held. */
  nextStep: NextStep | null;
  warnings: Warning[];
}

const NEW_FILE = '{\n  "version": 1\n}\n';

const rootOf = (folder: string): string => repositoryOf(folder) ?? folder;

/** Writes `changes` to the project's config, if there are any, and says what is then enforced. */
export function guardState({ expect = {}, ...settings }: Policy, options: LoadOptions): GuardState {
  const environment = environmentOf(options.env);
  const index = indexOf(options);
  const { workingFolder, projectsFolder } = index.search;
  const wasWritten = Object.keys({ ...expect, ...settings }).length > 0;
  const found = guardedConfigPathOf(workingFolder);
  const file = found ?? (wasWritten ? join(rootOf(workingFolder), CONFIG_FILE_NAME) : undefined);
  if (file && wasWritten) writePolicy(file, { expect, ...settings });
  const { $schema, version, prices, ...policy } = file ? readUserConfig(file) : {};

  const configFolder = dirname(projectsFolder);
  const config = configLoader(environment, readAgentsFolder)({ workingFolder, configFolder });
  const plugin = stateOfPlugin("subcost", configFolder, foldersUpwards(workingFolder), config.settings);
  const block = hookBlockOf("subcost", config.settings);

  const records = recordsFolderOf(options);
  const root = projectOf(rootOf(workingFolder));
  const start = latestStart(records, (cwd) => isWithin(projectOf(cwd), root));
  const log = latestOfProject(index).find(({ kind, agentName }) => kind === "transcript" && agentName === undefined);
  const isLogLater = log !== undefined && (peekLastTime(log.path) ?? 0) > (start?.time ?? 0);
  const missedLatestSession = isLogLater && !isRecorded(records, log.sessionName ?? "");
  const state = {
    schemaVersion: 1 as const,
    kind: "guard" as const,
    file: file ?? null,
    wasWritten,
    policy,
    doubts: doubtsIn({ ...policy, prices }, typesKnownIn(config)),
    plugin,
    hooksDisabledIn: block?.file ?? null,
    hooksDisabledBy: block?.key,
    module: start ? { ranAt: new Date(start.time).toISOString(), build: start.build, missedLatestSession } : null,
    build: (isLogLater ? peekBuild(log.path) : start?.build) ?? null,
  };
  return { ...state, nextStep: nextStepOf(state), warnings: config.warnings };
}

function writePolicy(path: string, { expect = {}, ...settings }: Policy): void {
  const known = statOf(path) ? Object.keys(readUserConfig(path).expect ?? {}) : [];
  let text = readSmallFile(path)?.text ?? NEW_FILE;
  for (const [type, models] of Object.entries(expect)) {
    text = withValueAt(text, ["expect", typeMeant(type, known) ?? type], models);
  }
  for (const [key, value] of Object.entries(settings)) text = withValueAt(text, [key], value);
  try {
    if (statOf(path)) accessSync(path, constants.W_OK);
    writeWhole(realPathOf(path), text, { flush: true, isPrivate: false, mode: statOf(path)?.mode });
  } catch (error) {
    throw new SubcostError(`Cannot write ${path}: ${reasonOf(error)}.`);
  }
}

function nextStepOf(state: Omit<GuardState, "nextStep" | "warnings">): NextStep | null {
  const { policy, plugin, hooksDisabledIn, module, build } = state;
  const { expect = {}, maxCost, maxAgentCost, maxAgents, maxLimitPercent, enforce = "warn" } = policy;
  const hasRule =
    Object.keys(expect).length > 0 || (maxCost ?? maxAgentCost ?? maxAgents ?? maxLimitPercent) !== undefined;
  if (!hasRule) return "write-policy";
  if (state.doubts.some(({ written, isType }) => isType || !isReadable(written))) return "correct-policy";
  if (plugin !== "installed") return plugin === "disabled" ? "enable-plugin" : "install-plugin";
  if (hooksDisabledIn) return "enable-hooks";
  if (!buildHas(build ?? undefined, "pluginModule")) return "update-claude-code";
  if (enforce === "warn") return "enforce";
  return module && !module.missedLatestSession ? null : "start-session";
}
