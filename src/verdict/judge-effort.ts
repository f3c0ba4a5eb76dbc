import { distinct } from "../base/lists.js";
import { buildHas } from "../model/builds.js";
import type { AgentLog } from "../model/session.js";
import { judgedRequests, lacksDefinition } from "./judge-model.js";
import type { Judgement, Ladder, Rung, Situation } from "./ladder.js";
import {
  defaultRung,
  envRung,
  judgement,
  launchRungs,
  losersOf,
  misspelledRung,
  namedRung,
  noExpectation,
  overrideCauseOf,
  silentRung,
} from "./ladder.js";

/** Lowest first. */
export const EFFORT_LEVELS: readonly string[] = ["low", "medium", "high", "xhigh", "max"];

export function isEffortLevel(value: string): boolean {
  return EFFORT_LEVELS.includes(value.toLowerCase());
}

/** Who decides an agent's effort, by the rules of its build. */
export function effortLadder(situation: Situation): Ladder {
  const { version, definition } = situation;
  const session = silentRung("parent");
  const rungs = [
    envRung("CLAUDE_CODE_EFFORT_LEVEL", situation),
    ...(buildHas(version, "callEffort") ? launchRungs("effort", situation) : []),
    namedRung("definition", definition?.effort),
    ...(buildHas(version, "subagentEffortEnv") ? [envRung("CLAUDE_CODE_SUBAGENT_EFFORT", situation)] : []),
    session,
  ].map(silentUnlessLevel);
  const winner = rungs.find((rung) => rung.isNamed) ?? session;
  return { rungs, winner, overrideCause: overrideCauseOf(winner) };
}

/** `auto`, a number or a slip of typing names no level that a log could be held against. */
function silentUnlessLevel(rung: Rung): Rung {
  return rung.value === null || isEffortLevel(rung.value) ? rung : silentRung(rung.source, rung.key);
}

export function effortLevelsOf(agent: AgentLog): string[] {
  return distinct(distinct(judgedRequests(agent).map((request) => request.effort)).map((level) => level.toLowerCase()));
}

/** Holds the effort that ran against the ladder, taking the config at its word. */
export function judgeEffort(agent: AgentLog, situation: Situation): Judgement {
  const ladder = effortLadder(situation);
  const { winner, rungs } = ladder;
  const levels = effortLevelsOf(agent);
  const [first] = levels;
  if (agent.requests.length === 0) return judgement("unknown", "no-requests", ladder);
  if (first === undefined || !levels.every(isEffortLevel)) return judgement("unknown", null, ladder);
  if (agent.type === null && !agent.isFork) return noExpectation("no-call", ladder);

  const definitionDecides = rungs.indexOf(winner) >= rungs.findIndex((rung) => rung.source === "definition");
  if (definitionDecides && winner.isNamed && winner.value !== first && lacksDefinition(agent, situation)) {
    return noExpectation("no-definition", ladder);
  }
  const misspelled = definitionDecides ? misspelledRung(situation.definition, "effort", isEffortLevel) : undefined;
  if (misspelled && misspelled.value !== first && agent.launch.effortIsKnown) {
    return judgement("mismatch", "ignored-field", ladder, { expected: misspelled });
  }
  if (!winner.isNamed) return judgement("default", null, ladder, { expected: defaultRung("parent", [first]) });

  const wrong = levels.find((level) => level !== winner.value);
  if (wrong === undefined) {
    const loser = losersOf(ladder).find((rung) => rung.value !== first);
    return loser
      ? judgement("overridden", ladder.overrideCause, ladder, { named: loser, culprit: winner })
      : judgement("match", null, ladder);
  }
  if (wrong !== first) return judgement("mismatch", "switched", ladder);
  if (definitionDecides && !agent.launch.effortIsKnown) return judgement("unknown", "unexplained", ladder);
  const isLower = EFFORT_LEVELS.indexOf(wrong) < EFFORT_LEVELS.indexOf(winner.value ?? "");
  const cap = situation.settings.effortCap(EFFORT_LEVELS);
  const culprit = isLower && cap?.value === wrong ? namedRung("env", cap, "maxEffortLevel") : undefined;
  return judgement("mismatch", isLower ? "capped" : "unexplained", ladder, { culprit });
}
