import { distinct } from "../../base/lists.js";
import { buildHas, modelOfName } from "../../model/builds.js";
import { meetsExpectation, type NameContext, type Replacement, replacementsFor } from "../../model/expectation.js";
import { aliasOf, claudeModelOf, familyOf, INHERIT, isOpaque, meets } from "../../model/model-names.js";
import { expectedOf } from "../../model/policy.js";
import { BUILT_INS } from "../../verdict/model-ladder.js";
import { FORCE, type SettingsView, SUBAGENT_MODEL, WORKFLOW_MODEL } from "../../verdict/settings-view.js";
import type { Decision } from "../hooks/context.js";
import type { Breach } from "../rules.js";
import { breachOfCost, breachOfCount, breachOfLaunch, breachOfLimit, breachOfModel, isEnforcing } from "../rules.js";
import type { Spawn } from "./engine.js";
import type { PolicyFile } from "./policy-file.js";
import type { SpendSoFar, Subagent } from "./spend.js";

/** All that a ruling rests on. */
export interface Scene {
  file: PolicyFile;
  settings: SettingsView;
  tally: SpendSoFar;
  /** What the other processes of its team have spent. */
  teamUsd: number;
  build: string;
  now: number;
}

export interface Ruling {
  breach: Breach;
  /** Under `fix`, the model to use in its place. */
  moveTo?: string;
  remedy?: Decision["remedy"];
}

const CLAUDE_API_ID = /^claude-[a-z\d-]+(\[1m\])?$/;

function nameContextOf(parentModel: string | undefined, { settings, build }: Scene): NameContext {
  return { parentModels: distinct([parentModel]), remaps: settings.remaps, version: build };
}

export function isUnexpected(model: string, { line }: Subagent, scene: Scene): boolean {
  const expected = expectedOf(line.type, scene.file.expectations);
  return !!expected && meetsExpectation(model, expected, nameContextOf(line.parentModel, scene)) === false;
}

/** The guard never goes around an allow-list. */
function allowedOf(replacements: Replacement[], { settings, build }: Scene): Replacement[] {
  return replacements.filter(({ name }) => !settings.barrierTo(name, build));
}

/** The budgets that keep an agent from starting. */
export function ruleOnStart({ file: { policy }, tally, teamUsd, now }: Scene, hasPlace: boolean): Ruling | undefined {
  const breach =
    breachOfLaunch(policy, tally.spend.costUsd + teamUsd) ??
    breachOfLimit(policy, tally.readings, now) ??
    (hasPlace ? undefined : breachOfCount(policy, tally.places.size + 1));
  return breach && { breach };
}

/** Undefined where it depends on the provider. */
function builtInModelOf({ subagentType, parentModel }: Spawn, build: string): string | undefined {
  const builtIn = BUILT_INS.get(subagentType);
  const [only, ...others] = builtIn?.rule?.(build, parentModel) ?? [INHERIT];
  return builtIn?.isListed && others.length === 0 ? only : undefined;
}

/**
 * Holds a launch whose model is plain to see, so that a refused agent never starts and a corrected one is set up for
 * the model that it gets. Any other is left to its first request, which shows the model without a forecast.
 */
export function ruleOnLaunch(spawn: Spawn, isBuiltIn: boolean, scene: Scene): Ruling | undefined {
  const { file, settings, build } = scene;
  const expected = expectedOf(spawn.subagentType, file.expectations);
  const hasVariable = [FORCE, SUBAGENT_MODEL, WORKFLOW_MODEL].some((name) => settings.variable(name));
  if (!expected || !isEnforcing(file.policy) || spawn.fork || hasVariable) return undefined;
  const name = spawn.model ?? (isBuiltIn ? builtInModelOf(spawn, build) : undefined);
  if (!name || settings.barrierTo(name, build)) return undefined;
  const model = name === INHERIT ? spawn.parentModel : modelOfName(name, build, settings.remaps);
  const around = nameContextOf(spawn.parentModel, scene);
  if (meetsExpectation(model, expected, around) !== false) return undefined;
  const breach = breachOfModel(expected, model);
  const replacements = replacementsFor(model, expected, around);
  const moveTo = file.policy.enforce === "fix" ? allowedOf(replacements, scene)[0]?.name : undefined;
  return moveTo ? { breach, moveTo } : { breach, remedy: remedyAmong(replacements, scene) };
}

/** Holds a request that is about to go to `model` against the policy. */
export function ruleOnRequest(agent: Subagent, model: string, scene: Scene): Ruling | undefined {
  const { file, tally, teamUsd, now } = scene;
  const { policy } = file;
  if (agent.requests.length === 0) {
    return ruleOnStart(scene, tally.places.has(agent.line.agentId)) ?? ruleOnModel(agent, model, scene);
  }
  // Short of enforcing, a budget that is passed is told when the turn ends.
  if (!isEnforcing(policy)) return ruleOnModel(agent, model, scene);
  const breach =
    breachOfCost(policy, agent.spend.costUsd, tally.spend.costUsd + teamUsd) ??
    breachOfLimit(policy, tally.readings, now);
  if (breach) return { breach };
  const ruling = ruleOnModel(agent, model, scene);
  return ruleOnAnswer(agent, ruling?.moveTo ?? model, scene) ?? ruling;
}

function ruleOnModel(agent: Subagent, model: string, scene: Scene): Ruling | undefined {
  const expected = expectedOf(agent.line.type, scene.file.expectations);
  if (!expected || !isUnexpected(model, agent, scene)) return undefined;
  const breach = breachOfModel(expected, model);
  const replacements = replacementsFor(model, expected, nameContextOf(agent.line.parentModel, scene));
  const allowed = allowedOf(replacements, scene);
  const moveTo = allowed.map((each) => nameToSend(each, model, scene)).find(Boolean);
  if (moveTo && scene.file.policy.enforce === "fix") return { breach, moveTo };
  const hasRunOnIt = agent.requests.some((request) => request.requestedModel === model);
  const { launch } = agent.line;
  const remedy = launch?.isFork ? { obstacle: "fork" as const } : launch && remedyAmong(replacements, scene);
  return { breach: { ...breach, actual: hasRunOnIt ? undefined : 0 }, remedy };
}

/** Early builds send an alias as it is, and only on the Claude API is the id behind it known. */
function nameToSend({ name, model }: Replacement, from: string, { build, settings }: Scene): string | undefined {
  if (!aliasOf(name) || buildHas(build, "stepTakesAlias")) return name;
  return settings.remaps.has(name) || CLAUDE_API_ID.test(from) ? model : undefined;
}

function remedyAmong(replacements: Replacement[], scene: Scene): Decision["remedy"] {
  const { settings, build } = scene;
  if (settings.isOn(FORCE)) return { obstacle: "variable" };
  const allowed = allowedOf(replacements, scene);
  // The call takes only an alias.
  const aliasFor = ({ name, model }: Replacement): string | undefined => {
    const alias = aliasOf(familyOf(name) ?? "");
    return alias && meets(modelOfName(alias, build, settings.remaps), model) ? alias : undefined;
  };
  const model = allowed.map(aliasFor).find(Boolean);
  return model ? { model } : { obstacle: allowed.length < replacements.length ? "allow-list" : "no-alias" };
}

/** A gateway or a deployment's name can hide a model until it has answered. It gets no second request. */
function ruleOnAnswer(agent: Subagent, next: string, scene: Scene): Ruling | undefined {
  const expected = expectedOf(agent.line.type, scene.file.expectations);
  const last = agent.requests.findLast(({ isCompaction }) => !isCompaction);
  const isSameRoute = last?.requestedModel !== undefined && meets(last.requestedModel, next, scene.settings.remaps);
  if (!expected || !last || !isSameRoute || isUnexpected(next, agent, scene)) return undefined;
  const isNamedOutright = isOpaque(next) && expected.includes(next.toLowerCase());
  if (isNamedOutright || !claudeModelOf(last.model) || !isUnexpected(last.model, agent, scene)) return undefined;
  return { breach: breachOfModel(expected, last.model) };
}
