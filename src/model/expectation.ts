import { isPresent } from "../base/lists.js";
import { isNearMiss } from "../base/near-miss.js";
import { modelOfName } from "./builds.js";
import type { Remaps } from "./model-names.js";
import {
  ALIASES,
  claudeModelOf,
  familyOf,
  INHERIT,
  idsGivenTo,
  isFloatingName,
  isOpaque,
  isSameModel,
  meets,
  nameMeant,
  plainName,
} from "./model-names.js";

/** The models that an agent may run on, the preferred one first. `!opus` rules a model out. */
export type Expectation = readonly string[];

/** What the names in an expectation stand for, for one agent. */
export interface NameContext {
  /** For `inherit`. Empty or absent when the parent's model is not known. */
  parentModels?: readonly string[];
  remaps?: Remaps;
  /** The build, which says where an alias points. */
  version?: string;
}

/** A name that was not taken as written. `meant` is null when subcost cannot tell what it means. */
export interface Doubt {
  written: string;
  meant: string | null;
  /** It is an agent's type, which is only pointed out, and not a model. */
  isType?: boolean;
}

const NOT = "!";
const ID_SHAPE = /^[a-z\d][\w.:/@+-]*(\[1m\])?$/;

const isExclusion = (entry: string): boolean => entry.startsWith(NOT);
const nameIn = (entry: string): string => (isExclusion(entry) ? entry.slice(1).trim() : entry);

export function allowedIn(expected: Expectation): string[] {
  return expected.filter((entry) => !isExclusion(entry));
}

export function excludedIn(expected: Expectation): string[] {
  return expected.filter(isExclusion).map(nameIn);
}

const NOT_IN_WORDS =
  /^((any|anything|any model|all|everything) (but|except|other than) |(not|no|non)[ -]|(never|neither|except|without) |!=)/;
const FILLER = /^(only|either|or|and) | only$/g;

function namesIn(clause: string): string[] {
  const words = clause.split(/[\s/+]+/);
  const isName = (word: string): boolean => !word.includes(":") && familyOf(nameMeant(word)) !== undefined;
  return words.every(isName) ? words : clause.split(/ (?:or|nor|and) |\|+/).map((name) => name.trim());
}

/** `haiku or sonnet`, `not opus or fable`. Text in which a "not" may or may not reach a name stays whole, and unread. */
function entriesIn(text: string): string[] {
  const entries: string[] = [];
  let isAfterNot = false;
  for (const part of text.split(/[,;]| but (?=not )/)) {
    const clause = part.trim().replace(FILLER, "");
    if (!clause) continue;
    const isNegated = NOT_IN_WORDS.test(clause);
    const names = namesIn(clause.replace(NOT_IN_WORDS, "").trim()).map((name) => name.replace(NOT_IN_WORDS, NOT));
    const isOpen = (isAfterNot || isExclusion(clause)) && !isNegated && !names.every(isExclusion);
    if (isOpen) return [text];
    isAfterNot ||= isNegated;
    entries.push(...names.map((name) => (isNegated ? NOT + nameIn(name) : name)));
  }
  return entries;
}

function entriesOf(written: string | readonly string[]): string[] {
  const entries = [written].flat().flatMap((text) => entriesIn(text.trim().toLowerCase().replace(/\s+/g, " ")));
  return entries.length > 0 ? entries : [""];
}

function slipFor(name: string): string | undefined {
  return [...ALIASES, INHERIT].find((known) => isNearMiss(plainName(name), known));
}

/** Reads a list, or names with commas between them, as people mean it: `Opus 5.6` is `claude-opus-5-6`. */
export function readExpectation(written: string | readonly string[]): string[] {
  return entriesOf(written).map((entry) => {
    const name = nameMeant(nameIn(entry));
    return `${isExclusion(entry) ? NOT : ""}${slipFor(name) ?? name}`;
  });
}

/** Whether a name could be any model's, on any provider. What `default` or `best` stands for, no log says. */
export function isReadable(entry: string): boolean {
  return ID_SHAPE.test(nameIn(entry)) && !isFloatingName(nameIn(entry));
}

export function doubtsAbout(written: string | readonly string[]): Doubt[] {
  return entriesOf(written).flatMap((entry): Doubt[] => {
    const name = nameMeant(nameIn(entry));
    const meant = slipFor(name) ?? null;
    // A gateway's own ids have a version or a prefix, and a bare word has neither.
    const isStray = /^([a-z]+$|(claude|haiku|sonnet|opus|fable)\W)/.test(name) && !familyOf(name) && name !== INHERIT;
    return meant || isStray || !isReadable(name) ? [{ written: entry, meant }] : [];
  });
}

/** Whether a model is what one name stands for. Undefined when that cannot be known. */
function isNamed(model: string, name: string, { parentModels = [], remaps }: NameContext): boolean | undefined {
  if (name === INHERIT) {
    return parentModels.length > 0 ? parentModels.some((parent) => isSameModel(model, parent)) : undefined;
  }
  if (!isReadable(name)) return undefined;
  const meant = nameMeant(model);
  // A remap can give a name an id of its own. It cannot make Opus a Haiku.
  if (meets(model, name, isOpaque(meant) ? remaps : undefined) || meets(meant, name)) return true;
  return model.startsWith("arn:") && !claudeModelOf(model) ? undefined : false;
}

function anyOf(answers: readonly (boolean | undefined)[]): boolean | undefined {
  return answers.includes(true) || (answers.includes(undefined) ? undefined : false);
}

/** The aliases that settings have pointed at an id which shows no model of its own. */
function aliasesBehind(model: string, { remaps }: NameContext): string[] {
  if (!remaps || familyOf(model)) return [];
  return ALIASES.filter((alias) => idsGivenTo(alias, remaps).some((id) => isSameModel(id, model)));
}

function isRuledOut(model: string, expected: Expectation, around: NameContext): boolean | undefined {
  const excluded = excludedIn(expected);
  if (excluded.some((name) => isSameModel(model, name))) return true;
  // A gateway often gives several aliases one id, which is then no more Opus than it is Sonnet.
  if (aliasesBehind(model, around).some((alias) => !excluded.some((name) => familyOf(name) === alias))) return false;
  return anyOf(excluded.map((name) => isNamed(model, name, around)));
}

/** Whether a model, by its id, meets an expectation. Undefined when that cannot be known, which is no breach. */
export function meetsExpectation(model: string, expected: Expectation, around: NameContext = {}): boolean | undefined {
  const allowed = allowedIn(expected);
  const isAllowed = allowed.length === 0 || anyOf(allowed.map((name) => isNamed(model, name, around)));
  const isExcluded = isRuledOut(model, expected, around);
  if (isAllowed === false || isExcluded) return false;
  return isAllowed && isExcluded === false ? true : undefined;
}

/** A model to move an agent to. */
export interface Replacement {
  /** As the expectation has it: an alias or an id. */
  name: string;
  /** The id that it comes to. */
  model: string;
}

/**
 * Where `fix` can move an agent that would run on `model`, the first choice first: the models that are named,
 * or with only exclusions the cheaper families. Empty when there is none.
 */
export function replacementsFor(model: string, expected: Expectation, around: NameContext = {}): Replacement[] {
  const allowed = allowedIn(expected).map((name) => (name === INHERIT ? around.parentModels?.[0] : name));
  const names = allowed.length > 0 ? allowed.filter(isPresent) : cheaperFamilies(model, around);
  return names
    .map((name) => ({ name, model: modelOfName(name, around.version, around.remaps) }))
    .filter((replacement) => meetsExpectation(replacement.model, expected, around) === true);
}

/** The next cheaper first. A model of no known family counts as one of the dearest. */
function cheaperFamilies(model: string, around: NameContext): string[] {
  const family = familyOf(model) ?? aliasesBehind(model, around)[0];
  const rank = (ALIASES as readonly (string | undefined)[]).indexOf(family);
  return ALIASES.slice(0, rank < 0 ? ALIASES.length - 1 : rank).reverse();
}
