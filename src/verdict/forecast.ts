import { meets } from "../model/model-names.js";
import { effortLadder } from "./effort-ladder.js";
import { type AgentJudge, definitionOf } from "./judge.js";
import type { Ladder, Rung, Situation } from "./ladder.js";
import { type ModelLadder, modelLadder } from "./model-ladder.js";

/** The session that an agent is imagined in. */
export interface Assumptions {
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

/** What today's config gives a type that the main conversation calls without naming a model. */
export function forecast(type: string | null, judge: AgentJudge, { version, mainModel }: Assumptions): Forecast {
  const models = mainModel ? [mainModel] : [];
  const situation: Situation = {
    type,
    version,
    isFork: false,
    launch: { via: "call", parentModels: models, mainModels: models },
    definition: definitionOf(type, judge.config),
    settings: judge.withShell,
  };
  const model = modelLadder(situation);
  const runsOn = model.substitute ?? model.winner;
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
