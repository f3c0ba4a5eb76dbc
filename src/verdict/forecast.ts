import { distinct } from "../base/lists.js";
import { modelOfName } from "../model/builds.js";
import type { Evidence } from "../model/evidence-schema.js";
import { allowedIn, type Expectation, meetsExpectation } from "../model/expectation.js";
import { aliasOf, INHERIT, isFloatingName, meets } from "../model/model-names.js";
import { definitionOf } from "./config/lookup.js";
import { effortLadder } from "./judge-effort.js";
import type { Ladder, Rung, Situation } from "./ladder.js";
import { type ModelLadder, modelLadder } from "./model-ladder.js";
import type { SettingsView } from "./settings-view.js";

/** The session that an agent is imagined in. */
export interface Assumptions {
  /** What the call says, and the model of an agent that makes it. With neither, the main conversation names nothing. */
  callModel?: string;
  callerModel?: string;
  version?: string;
  mainModel?: string;
}

export interface Forecast {
  situation: Situation;
  model: ModelLadder;
  effort: Ladder;
  /** The rung whose model would run. */
  runsOn: Rung;
  /** The definition names a model, and another would run. */
  isDefeated: boolean;
}

/** Today's config, with the variables that the agent would be launched under. */
export interface Outlook {
  config: Pick<Evidence, "agentFiles">;
  settings: SettingsView;
}

/** What a launch of a type would run on. */
export function forecast(type: string | null, { config, settings }: Outlook, assumed: Assumptions): Forecast {
  const { version, mainModel, callerModel = mainModel, callModel } = assumed;
  const situation: Situation = {
    type,
    version,
    isFork: type === "fork",
    launch: { via: "call", model: callModel, parentModels: distinct([callerModel]), mainModels: distinct([mainModel]) },
    definition: definitionOf(type, config),
    settings,
  };
  const model = modelLadder(situation);
  const runsOn = (situation.isFork ? model.rungs.at(-1) : model.substitute) ?? model.winner;
  const defined = model.rungs.find((rung) => rung.source === "definition" && rung.isNamed);
  const [wanted, got] = [defined?.targets[0], runsOn.targets[0]];
  const agree = (a: string, b: string): boolean => meets(a, b, situation.settings.remaps);
  const isSame = wanted && got ? agree(wanted, got) || agree(got, wanted) : wanted === got;
  return {
    situation,
    model,
    effort: effortLadder(situation),
    runsOn,
    isDefeated: !!defined && defined !== runsOn && !isSame,
  };
}

/** Whether the model of a forecast is one of those expected. Undefined when that cannot be told. */
export function wouldMeet(
  { targets }: Pick<Rung, "targets">,
  expected: Expectation,
  { launch, settings, version }: Situation,
): boolean | undefined {
  const around = { parentModels: launch.parentModels, remaps: settings.remaps };
  const answers = targets.map((name) => {
    if (isFloatingName(name)) return undefined;
    const isMet = meetsExpectation(modelOfName(name, version, settings.remaps), expected, around);
    const alias = aliasOf(name);
    if (isMet !== false || !alias || settings.remaps.has(alias)) return isMet;
    // An alias moves with the provider, so it may still come to the very id that is expected.
    const ids = allowedIn(expected).flatMap((each) => (each === INHERIT ? launch.parentModels : [each]));
    const mayBeMet = ids.some((id) => !aliasOf(id) && meets(id, alias) && meetsExpectation(id, expected, around));
    return mayBeMet ? undefined : false;
  });
  return answers.every((answer) => answer === answers[0]) ? answers[0] : undefined;
}
