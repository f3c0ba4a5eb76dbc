import { basename, join } from "node:path";
import { isWithin } from "../base/files.js";
import type { Definition, Evidence, Place, SettingsFile } from "../model/evidence-schema.js";
import { aliasOf } from "../model/model-names.js";
import type { AgentLog } from "../model/session.js";
import { isWrong } from "../model/verdicts.js";
import { definitionOf, isDefinition } from "./config/lookup.js";
import { judgeEffort } from "./judge-effort.js";
import { judgeModel, orSwap } from "./judge-model.js";
import { asUnknown, GUARD, type Judgement, type Situation, silentRung } from "./ladder.js";
import { BUILT_INS } from "./model-ladder.js";
import { SettingsView } from "./settings-view.js";

export interface Judgements {
  model: Judgement;
  effort: Judgement;
  situation: Situation;
}

type Judge = (agent: AgentLog, situation: Situation) => Judgement;

/** Decides how far the config can be believed: it shows today, and a verdict is about the day of the run. */
export class AgentJudge {
  readonly evidence: Evidence;
  /** What a wrong verdict may rest on, and that with the variables which can only explain. */
  readonly believed: SettingsView;
  readonly withShell: SettingsView;
  /** As if Claude Code had loaded the files that it drops. */
  readonly #asMeant: SettingsView | undefined;

  constructor(evidence: Evidence) {
    const { settings, shell, trust } = evidence;
    const sawLaunch = trust === "launch";
    this.evidence = evidence;
    this.withShell = new SettingsView(settings, shell, sawLaunch);
    this.believed = sawLaunch ? this.withShell : new SettingsView(settings);
    const loaded = settings.map(
      (file): SettingsFile => (file.state === "dropped" ? { ...file, state: "loaded" } : file),
    );
    this.#asMeant = settings.some(({ state }) => state === "dropped")
      ? new SettingsView(loaded, sawLaunch ? shell : {})
      : undefined;
  }

  judge(logged: AgentLog): Judgements {
    const agent = withSkill(logged, this.evidence);
    const definition = definitionInForce(agent, this.evidence);
    const judged = this.#judgeUnder(definition, agent);
    if (!definition || !hasWrongVerdict(judged)) return judged;
    // Which of two files with one name in one folder Claude Code loads is not known.
    const twins = this.evidence.agentFiles
      .filter(isDefinition)
      .filter(({ name, folder }) => name === definition.name && folder === definition.folder);
    return (
      twins
        .filter((twin) => twin !== definition && mayBeListed(twin, agent, this.evidence))
        .map((twin) => this.#judgeUnder(twin, agent))
        .find((other) => !hasWrongVerdict(other)) ?? judged
    );
  }

  #judgeUnder(definition: Definition | undefined, agent: AgentLog): Judgements {
    const { type, version, isFork, launch } = agent;
    const situation: Situation = { type, version, isFork, launch, definition, settings: this.believed };
    const judgeBy = (judge: Judge): Judgement => {
      const judged = this.#withDroppedFiles(this.#weigh(judge, agent, situation), judge, agent, situation);
      return this.evidence.trust === "launch"
        ? { ...judged, check: { ...judged.check, recordedAtLaunch: true } }
        : judged;
    };
    return { model: signed(orSwap(judgeBy(judgeModel), agent, situation)), effort: judgeBy(judgeEffort), situation };
  }

  #isNewer(place: Place, { launchedAt = 0 }: AgentLog): boolean {
    return this.evidence.trust === "dated" && place.modifiedAt > launchedAt;
  }

  /** A file that Claude Code drops today was either dropped at the run, or has been broken since. */
  #withDroppedFiles(judged: Judgement, judge: Judge, agent: AgentLog, situation: Situation): Judgement {
    if (!this.#asMeant) return judged;
    const asMeant = { ...situation, settings: this.#asMeant };
    const meant = judge(agent, asMeant);
    const dropped = this.evidence.settings.filter(({ state }) => state === "dropped").map(({ place }) => place);
    const newer = dropped.find((place) => this.#isNewer(place, agent));
    if (newer) {
      if (isSettled(judged) || needsNoConfig(judged)) return judged;
      return isSettled(meant)
        ? meant
        : meant.check.cause === judged.check.cause
          ? judged
          : asUnknown(judged, "config-changed", blame(newer));
    }
    // Which values cost the whole file varies by build, and what ran says that this one applied.
    if (judged.check.cause === "unexplained" && isSettled(meant)) return meant;
    const source = dropped.find(({ file }) => file === meant.named?.place?.file);
    if (!source || !isSettled(judged) || meant.check.verdict !== "mismatch") return judged;
    const check = { ...meant.check, cause: "ignored-settings" } as const;
    const upheld = this.#uphold({ ...meant, check, culprit: blame(source) }, judge, agent, asMeant);
    return upheld.check.cause === "ignored-settings" ? upheld : judged;
  }

  #weigh(judge: Judge, agent: AgentLog, situation: Situation): Judgement {
    const judged = judge(agent, situation);
    if (!isWrong(judged.check.verdict) && judged.check.cause !== "unexplained") return judged;

    // subcost's own environment may explain what ran, and never grounds a wrong verdict.
    const inShell = judge(agent, { ...situation, settings: this.withShell });
    if (judged.check.cause === "unexplained" && isSettled(inShell)) return inShell;
    const hinted = judged.check.cause === "unexplained" ? withHint(judged, inShell) : judged;
    return isWrong(judged.check.verdict) ? this.#uphold(hinted, judge, agent, situation) : hinted;
  }

  #uphold(judged: Judgement, judge: Judge, agent: AgentLog, situation: Situation): Judgement {
    const isNewer = (place: Place): boolean => this.#isNewer(place, agent);
    const { definition } = situation;
    const unreadable = this.evidence.settings.find(({ state }) => state === "unreadable")?.place;
    if (unreadable && (judged.check.cause === "unexplained" || judged.check.source === "env")) {
      return asUnknown(judged, "unexplained", blame(unreadable));
    }
    if (needsNoConfig(judged)) return judged;

    // A definition that is silent today may have spoken then, so it grounds whatever ranks below it.
    const { rungs, winner } = judged.ladder;
    const reachesDefinition = rungs.slice(0, rungs.indexOf(winner) + 1).some((rung) => rung.source === "definition");
    const restsOnDefinition = reachesDefinition || judged.named?.source === "definition";
    const hiding = restsOnDefinition ? this.#hiddenDefinition(situation, isNewer) : undefined;
    if (hiding) return asUnknown(judged, "no-definition", blame(hiding));
    // A session can keep the definitions that it started with.
    const mayBeUnloaded =
      judged.check.cause === "unexplained" &&
      this.evidence.trust !== "trusted" &&
      (definition?.place.modifiedAt ?? 0) > (agent.launch.sessionStartedAt ?? Number.POSITIVE_INFINITY);
    if (restsOnDefinition && definition && (isNewer(definition.place) || mayBeUnloaded)) {
      return asUnknown(judged, "config-changed", blame(definition.place));
    }
    const changed = judged.grounds.find(isNewer);
    if (!changed) return judge === judgeModel ? this.#unlessRemapped(judged, agent) : judged;

    // Without the changed settings, the call or an older definition may still settle it.
    const older = new SettingsView(this.evidence.settings.filter((file) => !isNewer(file.place)));
    const alone = judge(agent, { ...situation, settings: older });
    const isOwnName =
      alone.check.source === "call" ||
      (alone.check.source === "definition" && !!definition && !isNewer(definition.place));
    const holds = alone.check.verdict === "match" || (isWrong(alone.check.verdict) && !alone.grounds.some(isNewer));
    return isOwnName && holds ? withHint(alone, judged) : asUnknown(judged, "config-changed", blame(changed));
  }

  /** Settings that have changed since may have pointed the alias at what ran, unless they now explain it otherwise. */
  #unlessRemapped(judged: Judgement, agent: AgentLog): Judgement {
    if (judged.check.cause !== "unexplained" || judged.culprit || !aliasOf(judged.check.expected ?? "")) return judged;
    const changed = this.evidence.settings.find(({ place }) => this.#isNewer(place, agent));
    return changed ? asUnknown(judged, "config-changed", blame(changed.place)) : judged;
  }

  /** A stronger file that does not give this type's definition now, but may have at the run. */
  #hiddenDefinition({ type, definition }: Situation, isNewer: (place: Place) => boolean): Place | undefined {
    const files = this.evidence.agentFiles;
    const stronger = definition ? files.slice(0, files.indexOf(definition)) : files;
    return stronger.find((file) => {
      if (isDefinition(file))
        return file.name !== type && basename(file.place.file, ".md") === type && isNewer(file.place);
      if (file.reason === "unreadable" && file.folder !== definition?.folder) return true;
      const isBroken = file.reason === "unreadable" || file.reason === "broken-yaml";
      return file.names.some((name) => name === type) && (isBroken || isNewer(file.place));
    })?.place;
  }
}

function hasWrongVerdict({ model, effort }: Judgements): boolean {
  return isWrong(model.check.verdict) || isWrong(effort.check.verdict);
}

function signed(judged: Judgement): Judgement {
  const isGuards = judged.check.cause === "hook" && judged.culprit?.key === GUARD;
  return isGuards ? { ...judged, check: { ...judged.check, byGuard: true } } : judged;
}

function needsNoConfig({ check }: Judgement): boolean {
  return check.cause === "served-other" || check.cause === "refusal";
}

function isSettled({ check }: Judgement): boolean {
  return check.verdict === "match" || check.verdict === "default";
}

/** Notes a setting that cannot be relied on, but that would account for what is otherwise unexplained. */
function withHint(judged: Judgement, underSetting: Judgement): Judgement {
  const explains =
    judged.check.cause === "unexplained" &&
    (underSetting.check.verdict === "overridden" || underSetting.check.cause === "not-allowed");
  return explains ? { ...judged, culprit: underSetting.culprit } : judged;
}

function blame(place: Place): Judgement["culprit"] {
  return { ...silentRung(place.file.endsWith(".md") ? "definition" : "env"), place };
}

/** The strongest definition of an agent's type that the log does not contradict, as it does under `--agents`. */
function definitionInForce(agent: AgentLog, evidence: Evidence): Definition | undefined {
  // The meta file knows when the built-in ran although a definition has its name.
  if (agent.isBuiltIn || agent.isFork || agent.typeIsName || agent.launch.isFromFlag) return undefined;
  const strongest = definitionOf(agent.type, evidence);
  if (!strongest || mayBeListed(strongest, agent, evidence)) return strongest;
  return evidence.agentFiles
    .filter(isDefinition)
    .find((file) => file.name === agent.type && mayBeListed(file, agent, evidence));
}

function mayBeListed({ descriptionHash, place }: Definition, agent: AgentLog, { trust }: Evidence): boolean {
  const { listed } = agent.launch;
  if (!listed || descriptionHash === undefined || descriptionHash === listed.hash) return true;
  // A listing says nothing of a file that was written later, or that lies where the session had not yet been.
  const isLater = trust !== "trusted" && place.modifiedAt > listed.time;
  return isLater || (listed.isBeforeMove && agent.cwd !== undefined && isWithin(place.file, agent.cwd));
}

/** Older builds log nothing of what a forked skill named, so its file has to say. */
export function withSkill(agent: AgentLog, { skills = [], trust }: Evidence): AgentLog {
  const { launch, launchedAt = 0 } = agent;
  const file = launch.modelIsKnown ? undefined : skills.find(({ skill }) => skill === launch.skill);
  // One that names nothing today may have at the run.
  if (!file || (!file.model && trust === "dated" && file.place.modifiedAt > launchedAt)) return agent;
  return { ...agent, launch: { ...launch, model: file.model, modelIsKnown: true, namedAt: file.place } };
}

/**
 * The judge of an agent that was launched after its session had moved. The new folder's config decides, unless
 * Claude Code may have kept the first folder's, and that accounts better for what ran. It keeps all of it in a
 * worktree that it made itself, and after `/cd` it can keep the definitions that it has listed.
 */
export function judgeAfterMove(
  agent: AgentLog,
  firstFolder: string | undefined,
  judges: { here: AgentJudge; before: AgentJudge },
): AgentJudge {
  const isOwnWorktree = !!firstFolder && isWithin(agent.cwd ?? "", join(firstFolder, ".claude", "worktrees"));
  const keepsDefinition = agent.launch.listed?.isBeforeMove === true && !BUILT_INS.has(agent.type);
  if (!isOwnWorktree && !keepsDefinition) return judges.here;
  const [here, before] = [judges.here.judge(agent), judges.before.judge(agent)];
  // Where the new folder cannot tell, as when it lacks the definition, the first one can.
  const lacksDefinition = here.model.check.cause === "no-definition";
  return doubtOf(before) < doubtOf(here) || lacksDefinition ? judges.before : judges.here;
}

function doubtOf(judged: Judgements): number {
  return hasWrongVerdict(judged) ? 2 : Number(judged.model.check.verdict === "unknown");
}
