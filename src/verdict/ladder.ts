import { isNearMiss } from "../base/near-miss.js";
import type { Definition, Place, Written } from "../model/evidence-schema.js";
import type { Launch } from "../model/session.js";
import type { Check, LadderView, NamedBy, RungView } from "../model/verdict-schema.js";
import { type Cause, isWrong, type Verdict } from "../model/verdicts.js";
import { scalarText } from "./config/lookup.js";
import type { SettingsView } from "./settings-view.js";

/** The key of a hook's rung when the hook is subcost's own. */
export const GUARD = "subcost";

/** All that decides an agent's model and effort, for a run in the logs or for one that is yet to come. */
export interface Situation {
  type: string | null;
  version?: string;
  isFork: boolean;
  launch: Pick<
    Launch,
    "via" | "model" | "effort" | "parentModels" | "mainModels" | "file" | "namedAt" | "rewrite" | "movedTo"
  >;
  definition?: Definition;
  settings: SettingsView;
}

export interface Rung {
  source: NamedBy;
  /** What it says, as written, or the default that it gives. Null when it is silent. */
  value: string | null;
  /** False for Claude Code's own defaults. */
  isNamed: boolean;
  /** The names that meet it, the likeliest first. Empty when that depends on a parent that is not known. */
  targets: string[];
  key: string | null;
  place: Place | null;
  /** The files that have to be as they were at the run for it to hold. */
  grounds: Place[];
}

export interface Ladder {
  /** Strongest first. */
  rungs: Rung[];
  winner: Rung;
  /** What it is called when the winner beats a name in the call or the definition. */
  overrideCause: Cause;
}

export function silentRung(source: NamedBy, key: string | null = null): Rung {
  return { source, value: null, isNamed: false, targets: [], key, place: null, grounds: [] };
}

export function defaultRung(source: NamedBy, targets: string[], value = targets[0] ?? null): Rung {
  return { source, value, isNamed: false, targets, key: null, place: null, grounds: [] };
}

export function namedRung(
  source: NamedBy,
  written: Written | undefined,
  key: string | null = null,
  grounds?: Place[],
): Rung {
  if (!written) return silentRung(source, key);
  const value = written.value.trim().toLowerCase();
  const { place } = written;
  return { source, value, isNamed: true, targets: [value], key, place, grounds: grounds ?? (place ? [place] : []) };
}

/** The call's rung, under a hook's if one changed the value. A hook that took the value out leaves the call silent. */
export function launchRungs(field: "model" | "effort", situation: Situation): Rung[] {
  const { rewrite, [field]: written } = situation.launch;
  const call = callRung(rewrite && !rewrite[field] ? undefined : written, situation);
  const changed = rewrite?.[field];
  if (!changed || changed.toLowerCase() === call.value) return [call];
  return [namedRung("hook", { value: changed, place: null }, rewrite.byGuard ? GUARD : null), call];
}

export function overrideCauseOf({ source }: Rung): Cause {
  return source === "call" || source === "hook" ? source : "env-first";
}

function callRung(value: string | undefined, { launch }: Situation): Rung {
  const place = launch.file ? { file: launch.file, line: null, modifiedAt: 0 } : null;
  const key = launch.via === "skill" || launch.via === "workflow" ? launch.via : null;
  if (value && value === launch.model && launch.namedAt)
    return namedRung("call", { value, place: launch.namedAt }, key);
  return namedRung("call", value ? { value, place } : undefined, key, []);
}

export function envRung(name: string, { settings }: Situation): Rung {
  const variable = settings.variable(name);
  return namedRung("env", variable, name, variable?.grounds);
}

/** A value that the definition gives under a near miss of a field's name, where Claude Code does not look. */
export function misspelledRung(
  definition: Definition | undefined,
  key: string,
  isPlausible: (value: string) => boolean,
): Rung | undefined {
  if (!definition || definition.fields.some((field) => field.key === key)) return undefined;
  for (const field of definition.fields) {
    const value = scalarText(field.value);
    if (value && isNearMiss(field.key, key) && isPlausible(value)) {
      return namedRung("definition", { value, place: { ...definition.place, line: field.line } }, field.key);
    }
  }
  return undefined;
}

/** The call and the definition, where they named something and lost. */
export function losersOf({ rungs, winner }: Ladder): Rung[] {
  return rungs.filter((rung) => rung !== winner && rung.isNamed && rung.source !== "env");
}

export function viewOfRung({ source, value, key, place }: Rung): RungView {
  return { source, value, key, location: place && { file: place.file, line: place.line } };
}

export function viewOfLadder({ rungs, winner }: Ladder): LadderView {
  return rungs.map((rung) => ({ ...viewOfRung(rung), won: rung === winner }));
}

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
