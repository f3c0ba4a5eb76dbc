import { basename } from "node:path";
import { isDefinition } from "../config/definitions.js";
import type { ClaudeConfig, Definition, Place } from "../config/types.js";
import type { AgentLog } from "../logs/types.js";
import { judgeEffort } from "./judge-effort.js";
import { judgeModel } from "./judge-model.js";
import { asUnknown, type Judgement } from "./judgement.js";
import { type Situation, silentRung } from "./ladder.js";
import { isWrong } from "./names.js";
import { SettingsView } from "./settings-view.js";

export interface Judgements {
  model: Judgement;
  effort: Judgement;
  situation: Situation;
}

type Judge = (agent: AgentLog, situation: Situation) => Judgement;

export function definitionOf(type: string | null, config: ClaudeConfig): Definition | undefined {
  return config.agentFiles.find((file): file is Definition => isDefinition(file) && file.name === type);
}

/** Decides how far the config can be believed: it shows today, and a verdict is about the day of the run. */
export class AgentJudge {
  readonly config: ClaudeConfig;
  readonly onDisk: SettingsView;
  readonly withShell: SettingsView;
  readonly #trustsConfig: boolean;

  constructor(config: ClaudeConfig, trustsConfig: boolean) {
    this.config = config;
    this.onDisk = new SettingsView(config.settings);
    this.withShell = new SettingsView(config.settings, config.shell);
    this.#trustsConfig = trustsConfig;
  }

  judge(agent: AgentLog): Judgements {
    // The meta file knows when the built-in ran although a definition has its name.
    const definition =
      agent.isBuiltIn || agent.isFork || agent.typeIsName ? undefined : definitionOf(agent.type, this.config);
    const judged = this.#judgeUnder(definition, agent);
    if (!definition || !hasWrongVerdict(judged)) return judged;
    // Which of two files with one name in one folder Claude Code loads is not known.
    const twins = this.config.agentFiles
      .filter(isDefinition)
      .filter(({ name, folder }) => name === definition.name && folder === definition.folder);
    return (
      twins
        .slice(1)
        .map((twin) => this.#judgeUnder(twin, agent))
        .find((other) => !hasWrongVerdict(other)) ?? judged
    );
  }

  #judgeUnder(definition: Definition | undefined, agent: AgentLog): Judgements {
    const { type, version, isFork, launch } = agent;
    const situation: Situation = { type, version, isFork, launch, definition, settings: this.onDisk };
    return {
      model: this.#weigh(judgeModel, agent, situation),
      effort: this.#weigh(judgeEffort, agent, situation),
      situation,
    };
  }

  #weigh(judge: Judge, agent: AgentLog, situation: Situation): Judgement {
    const judged = judge(agent, situation);
    if (!isWrong(judged.check.verdict) && judged.check.cause !== "unexplained") return judged;

    // subcost's own environment may explain what ran, and never accuses.
    const inShell = judge(agent, { ...situation, settings: this.withShell });
    if (judged.check.cause === "unexplained" && isSettled(inShell)) return inShell;
    const hinted = judged.check.cause === "unexplained" ? withHint(judged, inShell) : judged;
    return isWrong(judged.check.verdict) ? this.#uphold(hinted, judge, agent, situation) : hinted;
  }

  #uphold(judged: Judgement, judge: Judge, agent: AgentLog, situation: Situation): Judgement {
    const isNewer = (place: Place): boolean => !this.#trustsConfig && place.modifiedAt > (agent.launchedAt ?? 0);
    const { definition } = situation;
    const unreadable = this.config.settings.find((file) => !file.isReadable)?.place;
    if (unreadable && (judged.check.cause === "unexplained" || judged.check.source === "env")) {
      return asUnknown(judged, "unexplained", blame(unreadable));
    }
    if (judged.check.cause === "served-other") return judged;

    // A definition that is silent today may have spoken then, so it grounds whatever ranks below it.
    const { rungs, winner } = judged.ladder;
    const reachesDefinition = rungs.slice(0, rungs.indexOf(winner) + 1).some((rung) => rung.source === "definition");
    const restsOnDefinition = reachesDefinition || judged.named?.source === "definition";
    const hiding = restsOnDefinition ? this.#hiddenDefinition(situation, isNewer) : undefined;
    if (hiding) return asUnknown(judged, "no-definition", blame(hiding));
    if (restsOnDefinition && definition && isNewer(definition.place)) {
      return asUnknown(judged, "config-changed", blame(definition.place));
    }
    const changed = judged.grounds.find(isNewer);
    if (!changed) return judged;

    // Without the changed settings, the call or an older definition may still settle it.
    const older = new SettingsView(this.config.settings.filter((file) => !isNewer(file.place)));
    const alone = judge(agent, { ...situation, settings: older });
    const isOwnName =
      alone.check.source === "call" ||
      (alone.check.source === "definition" && !!definition && !isNewer(definition.place));
    const holds = alone.check.verdict === "match" || (isWrong(alone.check.verdict) && !alone.grounds.some(isNewer));
    return isOwnName && holds ? withHint(alone, judged) : asUnknown(judged, "config-changed", blame(changed));
  }

  /** A stronger file that does not give this type's definition now, but may have at the run. */
  #hiddenDefinition({ type, definition }: Situation, isNewer: (place: Place) => boolean): Place | undefined {
    const files = this.config.agentFiles;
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
