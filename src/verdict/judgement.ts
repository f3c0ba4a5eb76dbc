import type { Place } from "../store/evidence-schema.js";
import type { Ladder, Rung } from "./ladder.js";
import type { Cause, Verdict } from "./names.js";
import { isWrong } from "./names.js";
import type { Check } from "./schema.js";

/** A verdict with its evidence. */
export interface Judgement {
  check: Check;
  ladder: Ladder;
  /** What was asked for. For `overridden`, the rung that lost. */
  named?: Rung;
  /** What brought the verdict about, or may have. */
  culprit?: Rung;
  /** The files that an accusation rests on. */
  grounds: Place[];
  /** For an `unknown` that points to a wrong verdict: that verdict. */
  suspected?: Pick<Check, "verdict" | "cause">;
}

interface Details {
  /** The rung whose name was expected, when that is not the winner. */
  expected?: Rung;
  named?: Rung;
  culprit?: Rung;
  grounds?: Place[];
}

export function judgement(verdict: Verdict, cause: Cause | null, ladder: Ladder, details: Details = {}): Judgement {
  const { expected = ladder.winner, named = expected, culprit } = details;
  return {
    check: { verdict, expected: expected.value, source: expected.source, cause },
    ladder,
    named,
    culprit,
    grounds: details.grounds ?? [...expected.grounds, ...named.grounds],
  };
}

/** `unknown`, where not even an expectation can be given. */
export function noExpectation(cause: Cause, ladder: Ladder): Judgement {
  return { check: { verdict: "unknown", expected: null, source: null, cause }, ladder, grounds: [] };
}

export function asUnknown(judged: Judgement, cause: Cause, culprit = judged.culprit): Judgement {
  const { verdict } = judged.check;
  const suspected = isWrong(verdict) ? { verdict, cause: judged.check.cause } : judged.suspected;
  return { ...judged, check: { ...judged.check, verdict: "unknown", cause }, culprit, suspected };
}
