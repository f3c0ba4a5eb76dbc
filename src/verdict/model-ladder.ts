import { distinct } from "../base/lists.js";
import { buildHas } from "../model/builds.js";
import type { Evidence } from "../model/evidence-schema.js";
import { INHERIT, isSameModel, meets } from "../model/model-names.js";
import { isDefinition } from "./config/lookup.js";
import type { Ladder, Rung, Situation } from "./ladder.js";
import { defaultRung, envRung, GUARD, launchRungs, namedRung, overrideCauseOf, silentRung } from "./ladder.js";
import { FORCE, SUBAGENT_MODEL, WORKFLOW_MODEL } from "./settings-view.js";

export interface BuiltIn {
  /** The models that its own rule can give, the usual one first. Undefined when it has no rule of its own. */
  rule?(version: string | undefined, parentModel: string | undefined): string[];
  /** Whether a user can ask for it by name. */
  isListed: boolean;
  /** Undefined when it gets every tool that is not disallowed. */
  tools?: string[];
  disallowedTools?: string[];
}

const READ_ONLY = { disallowedTools: ["Edit", "Write"] };

function exploreRule(version: string | undefined, parentModel: string | undefined): string[] {
  if (!buildHas(version, "exploreInherits")) return ["haiku"];
  const isAboveOpus = parentModel !== undefined && (meets(parentModel, "fable") || parentModel.includes("mythos"));
  // The cap does not hold on cloud providers, and a log does not always say who the provider was.
  return isAboveOpus ? ["opus", INHERIT] : [INHERIT];
}

export const BUILT_INS = new Map<string | null, BuiltIn>([
  ["general-purpose", { isListed: true }],
  ["Explore", { isListed: true, rule: exploreRule, ...READ_ONLY }],
  [
    "Plan",
    {
      isListed: true,
      ...READ_ONLY,
      // Which 2.0 build first let it inherit is not known, so both count as the default there.
      rule: (version) => (buildHas(version, "planInherits") ? [INHERIT] : ["sonnet", INHERIT]),
    },
  ],
  ["statusline-setup", { isListed: true, rule: () => ["sonnet"], tools: ["Read", "Edit"] }],
  [
    "claude-code-guide",
    { isListed: true, rule: () => ["haiku"], tools: ["Read", "Grep", "Glob", "WebFetch", "WebSearch"] },
  ],
  ["claude", { isListed: false }],
  ["workflow-subagent", { isListed: false }],
  ["fork", { isListed: false }],
]);

/** The built-in types, and those of some definitions. */
export function typesKnownIn({ agentFiles }: Pick<Evidence, "agentFiles">): string[] {
  return distinct([...agentFiles.filter(isDefinition).map(({ name }) => name), ...BUILT_INS.keys()]);
}

export interface ModelLadder extends Ladder {
  /** What runs in the winner's place, when the allow-list leaves the winner out. */
  substitute?: Rung;
  barrier?: Rung;
}

/** Who decides an agent's model. The plugin's module has the last word. */
export function modelLadder(situation: Situation): ModelLadder {
  const ladder = claudeCodesLadder(situation);
  const { movedTo } = situation.launch;
  if (!movedTo) return ladder;
  const winner = namedRung("hook", { value: movedTo, place: null }, GUARD);
  return { rungs: [winner, ...ladder.rungs], winner, overrideCause: "hook" };
}

/** By the rules of the agent's build. */
function claudeCodesLadder(situation: Situation): ModelLadder {
  const { version, launch, definition, settings } = situation;
  const launched = launchRungs("model", situation).map((rung) => inheriting(rung, situation));
  const [call = silentRung("call")] = launched;
  const defined = inheriting(namedRung("definition", definition?.model), situation);
  const parent = defaultRung("parent", launch.parentModels);
  if (situation.isFork) return { rungs: [call, parent], winner: call.isNamed ? call : parent, overrideCause: "call" };

  const env = variableRung(SUBAGENT_MODEL, situation);
  const builtIn = builtInRung(situation);
  const isForced = buildHas(version, "force") && settings.isOn(FORCE) && !isInheritingSkill(call, situation);
  const usual = buildHas(version, "envRanksBelowDefinition")
    ? [...launched, defined, builtIn, env]
    : [env, ...launched, defined, builtIn];
  const inWorkflow = launch.via === "workflow" && buildHas(version, "workflowEnv");
  // Before agents inherited, a default of Sonnet stood where the parent's model stands now.
  const last = buildHas(version, "unnamedInherits") ? parent : defaultRung("built-in", ["sonnet"]);
  const rungs = isForced
    ? [forcedRung(env, builtIn, situation), ...launched, defined]
    : [...(inWorkflow ? [variableRung(WORKFLOW_MODEL, situation)] : []), ...usual, last];

  const winner = (isForced ? rungs[0] : rungs.find((rung) => rung.isNamed || rung.value !== null)) ?? last;
  const barrier =
    winner.source === "parent" || winner.value === null ? undefined : settings.barrierTo(winner.value, version);
  return {
    rungs,
    winner,
    overrideCause: isForced ? "forced" : overrideCauseOf(winner),
    barrier: barrier && namedRung("env", { ...barrier, value: barrier.value.join(", ") }, barrier.key),
    substitute: barrier && (env.value !== null && !settings.barrierTo(env.value, version) ? env : parent),
  };
}

function inheriting(rung: Rung, { launch }: Situation): Rung {
  return rung.value === INHERIT ? { ...rung, targets: launch.parentModels } : rung;
}

function variableRung(name: string, situation: Situation): Rung {
  const rung = envRung(name, situation);
  const isUnset = rung.value === INHERIT && buildHas(situation.version, "envInheritIsUnset");
  return isUnset ? silentRung("env", name) : inheriting(rung, situation);
}

function builtInRung({ type, definition, version, launch }: Situation): Rung {
  const names = definition ? undefined : BUILT_INS.get(type)?.rule?.(version, launch.parentModels[0]);
  if (!names) return silentRung("built-in");
  const targets = names.flatMap((name) => (name === INHERIT ? launch.parentModels : [name]));
  return defaultRung("built-in", targets, targets[0] ?? INHERIT);
}

/** The variable's model, or without one the main model, under which Explore keeps its cap. */
function forcedRung(env: Rung, builtIn: Rung, situation: Situation): Rung {
  const force = envRung(FORCE, situation);
  if (env.isNamed) return { ...env, grounds: [...env.grounds, ...force.grounds] };
  const cap = situation.type === "Explore" ? builtIn.targets.filter((name) => name === "opus") : [];
  const { key, place, grounds } = force;
  return { ...defaultRung("parent", [...cap, ...situation.launch.mainModels]), key, place, grounds };
}

/** A skill's `inherit` is logged as the model that it came to. */
function isInheritingSkill(call: Rung, { launch }: Situation): boolean {
  return launch.via === "skill" && call.targets.some((name) => launch.parentModels.some((m) => isSameModel(m, name)));
}
