import { buildHas } from "../model/builds.js";
import {
  aliasOf,
  claudeModelOf,
  INHERIT,
  idsGivenTo,
  isFloatingName,
  isModelName,
  isOpaque,
  isSameModel,
  meets,
  plainName,
} from "../model/model-names.js";
import { isFallback, type Request } from "../model/request.js";
import type { AgentLog } from "../model/session.js";
import type { Cause } from "../model/verdicts.js";
import type { Judgement, Rung, Situation } from "./ladder.js";
import { asUnknown, defaultRung, judgement, losersOf, misspelledRung, namedRung, noExpectation } from "./ladder.js";
import { BUILT_INS, type ModelLadder, modelLadder } from "./model-ladder.js";

/** Nothing on disk or in the logs says what this agent's type would have asked for. */
export function lacksDefinition(agent: AgentLog, { definition, type }: Situation): boolean {
  return !definition && !agent.isFork && (agent.typeIsName || !(agent.isBuiltIn ?? BUILT_INS.has(type)));
}

/** A forked skill may have named a model, and neither the log nor its file says whether it did. */
function isSkillUnseen({ launch, version }: AgentLog): boolean {
  return launch.via === "skill" && !launch.modelIsKnown && !buildHas(version, "metaHoldsCallModel");
}

/** The requests that are held against a name: an inline skill, or an edit of the policy, may have chosen the others'. */
export function judgedRequests({
  requests,
  launch: { moveChangedAt = Number.POSITIVE_INFINITY },
}: AgentLog): Request[] {
  // The guard also begins to move an agent when a refusal takes it off its model, and that is no edit.
  const firstMoved = requests.find(({ time = 0 }) => time >= moveChangedAt);
  const end = firstMoved && isFallback(firstMoved) ? Number.POSITIVE_INFINITY : moveChangedAt;
  return requests.filter(({ inSkillTurn, time = 0 }, index) => index === 0 || (!inSkillTurn && time < end));
}

/** Holds what ran against the ladder, taking the config at its word. */
export function judgeModel(agent: AgentLog, situation: Situation): Judgement {
  const ladder = modelLadder(situation);
  const requests = judgedRequests(agent);
  const [first] = requests;
  if (!first) return judgement("unknown", "no-requests", ladder);
  if (agent.type === null && !agent.isFork) return noExpectation("no-call", ladder);

  const { winner, rungs } = ladder;
  const isMet = (rung: Rung, model = first.model): boolean =>
    rung.targets.some((name) => meets(model, name, situation.settings.remaps));
  const definitionDecides = rungs.indexOf(winner) >= rungs.findIndex((rung) => rung.source === "definition");
  if (definitionDecides && lacksDefinition(agent, situation)) return noExpectation("no-definition", ladder);
  if (!winner.isNamed && isSkillUnseen(agent)) return noExpectation("no-definition", ladder);
  if (definitionDecides && !agent.isFork && !situation.definition && !BUILT_INS.has(agent.type)) {
    return judgement("default", null, ladder, { expected: defaultRung("built-in", [first.model]) });
  }

  const misspelled = definitionDecides ? misspelledRung(situation.definition, "model", isModelName) : undefined;
  const isMissed = misspelled && misspelled.value !== INHERIT && !isMet(misspelled);
  if (isMissed && canBeJudged(misspelled, first, situation) && agent.launch.modelIsKnown) {
    return judgement("mismatch", "ignored-field", ladder, { expected: misspelled });
  }
  if (winner.targets.length === 0) return judgement("unknown", "no-parent", ladder);

  const expected = !winner.isNamed && !isMet(winner) && ladder.substitute ? ladder.substitute : winner;
  const target = expected.targets.find((name) => meets(first.model, name, situation.settings.remaps));
  const wrongRequests = requests.filter(({ model }) => !target || !meets(model, target, situation.settings.remaps));
  if (wrongRequests.length > 0) return explainWrongModel({ agent, situation, ladder, first, wrongRequests, isMet });

  const loser = losersOf(ladder).find(
    (rung) => rung.targets.length > 0 && !isMet(rung) && canBeJudged(rung, first, situation),
  );
  if (loser) return judgement("overridden", ladder.overrideCause, ladder, { named: loser, culprit: winner });
  if (winner.isNamed) return judgement("match", null, ladder);
  const [agreeing] = losersOf(ladder);
  if (agreeing) return judgement("match", null, ladder, { expected: agreeing });
  return judgement("default", null, ladder, { expected: defaultRung(expected.source, expected.targets, target) });
}

/** A reply from another model than its request asked for is wrong whatever named that, so it needs no config. */
export function orSwap(judged: Judgement, agent: AgentLog, situation: Situation): Judgement {
  const { verdict, source } = judged.check;
  const wasHeldToNothing = verdict === "unknown" || (verdict === "default" && source === "built-in");
  for (const request of wasHeldToNothing ? judgedRequests(agent) : []) {
    const { model, requestedModel: value } = request;
    if (!value || isOpaque(value) || meets(model, value, situation.settings.remaps)) continue;
    if (judged.named?.targets.some((name) => aliasOf(name) && meets(model, name) && meets(value, name))) continue;
    const named = namedRung("call", { value, place: null }, "request");
    if (!canBeJudged(named, request, situation)) continue;
    const cause = isFallback(request) ? "refusal" : "served-other";
    const check = { verdict: "mismatch", expected: named.value, source: null, cause } as const;
    return { check, ladder: judged.ladder, named, grounds: [] };
  }
  return judged;
}

/** An id that is no Claude model may be what a name was pointed at in a shell, which leaves no trace. */
function canBeJudged({ value }: Rung, { model, requestedModel }: Request, { settings }: Situation): boolean {
  if (value === null || isFloatingName(value)) return false;
  // Any model may stand behind an ARN or a deployment's name, and older builds do not log what they asked for.
  if (requestedModel === undefined && [value, ...idsGivenTo(value, settings.remaps)].some(isOpaque)) return false;
  const claude = claudeModelOf(model);
  const isVague = claude !== null && !/\d/.test(claude.key) && claude.family === claudeModelOf(value)?.family;
  return (claude !== null && !isVague) || (requestedModel !== undefined && !isSameModel(requestedModel, model));
}

interface WrongRun {
  agent: AgentLog;
  situation: Situation;
  ladder: ModelLadder;
  first: Request;
  /** The requests that ran on another model than expected. */
  wrongRequests: Request[];
  isMet(rung: Rung, model?: string): boolean;
}

function explainWrongModel({ agent, situation, ladder, first, wrongRequests, isMet }: WrongRun): Judgement {
  const { winner, substitute, barrier } = ladder;
  const { launch } = agent;
  const beganRight = wrongRequests[0] !== first;
  const requestedOf = (request: Request): string | undefined =>
    request.requestedModel ?? (beganRight ? undefined : launch.resolvedModel);
  const unknown = (cause: Cause): Judgement => judgement("unknown", cause, ladder);

  const provable = wrongRequests.filter((request) => {
    const requestedModel = requestedOf(request);
    // What an ARN or a gateway's own name stands for cannot be known, so whatever answers may be right.
    const askedRightly = requestedModel !== undefined && isOpaque(requestedModel) && isMet(winner, requestedModel);
    return !askedRightly && canBeJudged(winner, { ...request, requestedModel }, situation);
  });
  const [wrong] = provable;
  if (!wrong) return unknown("unexplained");

  const requested = requestedOf(wrong);
  const askedRightly = requested !== undefined && isMet(winner, requested);
  if (isFallback(wrong) && (beganRight || askedRightly))
    return judgement("mismatch", "refusal", ladder, { grounds: [] });
  if (askedRightly) return judgement("mismatch", "served-other", ladder, { grounds: [] });
  if (winner.isNamed && movedByPlanMode(agent, situation, wrong)) return judgement("mismatch", "opusplan", ladder);
  if (beganRight) return judgement("mismatch", "switched", ladder);
  if (agent.isFork && winner.isNamed) return judgement("mismatch", "fork", ladder);
  if (!launch.modelIsKnown && !agent.isFork) {
    const cause = launch.via === "skill" || launch.via === "workflow" ? "unexplained" : "no-parent";
    // Either the lost call beat the definition, or the definition did not apply.
    const isDefined = winner.isNamed && winner.source === "definition";
    return isDefined ? asUnknown(judgement("overridden", "call", ladder), cause) : unknown(cause);
  }
  if (!winner.isNamed) return judgeUnnamed(ladder, isMet);
  if (barrier && substitute && (substitute.targets.length === 0 || isMet(substitute))) {
    return judgement("mismatch", "not-allowed", ladder, {
      culprit: barrier,
      grounds: [...winner.grounds, ...barrier.grounds],
    });
  }
  return judgement("mismatch", "unexplained", ladder);
}

/** Under FORCE alone the winner names nothing, but the call or the definition may have. */
function judgeUnnamed(ladder: ModelLadder, isMet: WrongRun["isMet"]): Judgement {
  const [named] = losersOf(ladder);
  if (!named) return judgement("unknown", "unexplained", ladder);
  const grounds = [...named.grounds, ...ladder.winner.grounds];
  return isMet(named)
    ? judgement("match", null, ladder, { expected: named })
    : judgement("mismatch", "unexplained", ladder, { expected: named, grounds });
}

/** The main model can come from a flag or a command, so settings that name none do not rule `opusplan` out. */
function movedByPlanMode({ launch, version }: AgentLog, { settings }: Situation, { model }: Request): boolean {
  if (!launch.inPlanMode || buildHas(version, "planModeKeepsModels")) return false;
  const isOpus = (id: string): boolean => meets(id, "opus", settings.remaps);
  const mayBeOpusplan = plainName(settings.setting("model")?.value ?? "opusplan") === "opusplan";
  return mayBeOpusplan && isOpus(model) && launch.mainModels.some(isOpus);
}
