import { buildHas } from "../model/builds.js";
import {
  envRung,
  type Ladder,
  launchRungs,
  namedRung,
  overrideCauseOf,
  type Rung,
  type Situation,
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
