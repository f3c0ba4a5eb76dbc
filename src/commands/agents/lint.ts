import { flatMap, groupBy, sortBy, sumBy } from "../../base/lists.js";
import { isNearMiss } from "../../base/near-miss.js";
import type { Definition, Field, Place, SettingsFile, SkippedFile } from "../../model/evidence-schema.js";
import { replacementsFor } from "../../model/expectation.js";
import {
  ALIASES,
  aliasOf,
  claudeModelOf,
  INHERIT,
  isFloatingName,
  isModelName,
  plainName,
} from "../../model/model-names.js";
import { expectationsOf, expectedOf, type Policy } from "../../model/policy.js";
import { tokensIn } from "../../model/request.js";
import type { Location } from "../../model/verdict-schema.js";
import { definitionOf, isDefinition, scalarText } from "../../verdict/config/lookup.js";
import { type Assumptions, type Forecast, forecast, type Outlook, wouldMeet } from "../../verdict/forecast.js";
import { EFFORT_LEVELS, isEffortLevel } from "../../verdict/judge-effort.js";
import { FORCE } from "../../verdict/settings-view.js";

const KNOWN_FIELDS = (
  "name description tools disallowedTools model effort permissionMode maxTurns skills mcpServers hooks memory " +
  "background isolation color initialPrompt omitClaudeMd autoCompactWindow experimental"
).split(" ");
export const DESCRIPTION_TOKEN_LIMIT = 15_000;

export type Fault =
  | { kind: "skipped"; reason: SkippedFile["reason"]; detail: string | null }
  | { kind: "misspelled-field"; field: string; suggestion: string }
  | { kind: "unknown-field"; field: string }
  | { kind: "unknown-model" | "unknown-effort"; value: string; suggestion: string | null }
  | { kind: "hidden" | "duplicate"; name: string; by: Location }
  | { kind: "defeated"; value: string; by: string; at: Location | null; runsOn: string | null }
  | { kind: "unexpected"; name: string; expected: string; runsOn: string | null; movedTo?: string }
  | { kind: "cut-short"; field: string }
  | { kind: "ignored-settings" }
  | { kind: "similar"; name: string; to: string }
  | { kind: "long-descriptions"; tokens: number };

/** Something that Claude Code passes over in silence. A remark may well be intended. */
export type Problem = Fault & { severity: "problem" | "remark"; location: Location | null };

type IsKnownModel = (id: string) => boolean;

export function lintDefinitions(outlook: Outlook, assumed: Assumptions, isKnownModel: IsKnownModel): Problem[] {
  const { agentFiles } = outlook.config;
  const inForce = agentFiles.filter(isDefinition).filter((file) => definitionOf(file.name, outlook.config) === file);
  const tokens = Math.round(tokensIn(sumBy(inForce, (definition) => definition.descriptionChars)));
  return [
    ...agentFiles.flatMap((file) => {
      if (!isDefinition(file)) return [skipped(file)];
      const winner = definitionOf(file.name, outlook.config) ?? file;
      if (winner !== file) return [hidden(file, winner)];
      const fields = file.fields.flatMap((field) => lintField(field, file));
      return [...fields, ...lintModel(file, isKnownModel), ...lintEffort(file), ...defeated(file, outlook, assumed)];
    }),
    ...similarDescriptions(inForce).map(([{ name, place }, other]) =>
      problem({ kind: "similar", name, to: other.name }, place, false),
    ),
    ...(tokens > DESCRIPTION_TOKEN_LIMIT ? [problem({ kind: "long-descriptions", tokens }, null)] : []),
  ];
}

export function lintSettings(files: readonly SettingsFile[]): Problem[] {
  return files
    .filter(({ state }) => state === "dropped")
    .map(({ place }) => problem({ kind: "ignored-settings" }, place));
}

/** Holds a type's forecast against the user's expectation. */
export function lintExpectation(name: string, { runsOn, situation }: Forecast, policy: Policy): Problem[] {
  const expectations = expectationsOf(policy);
  const expected = expectedOf(name, expectations);
  const [model = null] = runsOn.targets;
  const isInherited = runsOn.source === "parent" || runsOn.value === INHERIT;
  if (!expected || (isInherited && model === null && expected.includes(INHERIT))) return [];
  const isMet = wouldMeet(runsOn, expected, situation);
  // Claude Code's own helpers are seldom what `*` was written for, and a main model that is not known may be right.
  const isFixed = runsOn.source === "built-in" && !expectations.has(name) && name !== "Explore" && name !== "Plan";
  const { launch, settings, version } = situation;
  const around = { parentModels: launch.parentModels, remaps: settings.remaps, version };
  const replacements = policy.enforce === "fix" ? replacementsFor(model ?? "", expected, around) : [];
  const movedTo = replacements.find((each) => !settings.barrierTo(each.name, version))?.name;
  const fault: Fault = { kind: "unexpected", name, expected: expected.join(","), runsOn: model, movedTo };
  const isReal = isMet === false && !isFixed && !movedTo;
  return isMet ? [] : [problem(fault, runsOn.place ?? situation.definition?.place, isReal)];
}

function problem(fault: Fault, place: Location | null | undefined, isReal = true): Problem {
  return { ...fault, severity: isReal ? "problem" : "remark", location: place ? locationOf(place) : null };
}

function locationOf({ file, line }: Location | Place): Location {
  return { file, line };
}

function skipped({ reason, detail, place, isNotes }: SkippedFile): Problem {
  return problem({ kind: "skipped", reason, detail }, place, !isNotes);
}

/** Replacing a user's definition in a project is usual; it matters when the two name different models. */
function hidden(file: Definition, winner: Definition): Problem {
  const isDuplicate = file.folder === winner.folder;
  const differs = !!file.model && plainName(file.model.value) !== plainName(winner.model?.value ?? "");
  const by = locationOf(winner.place);
  const fault: Fault = { kind: isDuplicate ? "duplicate" : "hidden", name: file.name, by };
  return problem(fault, file.place, isDuplicate || differs);
}

function lintField({ key, value, line }: Field, { place, fields }: Definition): Problem[] {
  // Claude Code ends the front matter at the first three dashes, wherever they stand.
  const losesFields = typeof value === "string" && value.includes("---") && fields.some((field) => field.line > line);
  if (losesFields) return [problem({ kind: "cut-short", field: key }, { ...place, line })];
  if (KNOWN_FIELDS.includes(key)) return [];
  const near = KNOWN_FIELDS.find((known) => isNearMiss(key, known) && !fields.some((field) => field.key === known));
  // Other tools read these files too, and `mode: subagent` is theirs.
  const suggestion = near === "model" && key === "mode" && !isModelName(scalarText(value) ?? "") ? undefined : near;
  const fault: Fault = suggestion
    ? { kind: "misspelled-field", field: key, suggestion }
    : { kind: "unknown-field", field: key };
  return [problem(fault, { ...place, line }, suggestion !== undefined)];
}

function lintModel({ model }: Definition, isKnownModel: IsKnownModel): Problem[] {
  if (!model) return [];
  const name = plainName(model.value);
  if (aliasOf(name) || name === INHERIT || isFloatingName(name) || isKnownModel(model.value)) return [];
  const suggestion = [...ALIASES, INHERIT].find((alias) => isNearMiss(name, alias) || name.startsWith(alias)) ?? null;
  // It may be a model newer than the price table, or one in the user's own cloud account.
  const mayExist = name.startsWith("arn:") || (claudeModelOf(name) !== null && /\d/.test(name));
  return [problem({ kind: "unknown-model", value: model.value, suggestion }, model.place, !mayExist)];
}

function lintEffort({ effort }: Definition): Problem[] {
  if (!effort || isEffortLevel(effort.value) || /^\d+$/.test(effort.value)) return [];
  const suggestion = EFFORT_LEVELS.find((level) => isNearMiss(effort.value, level)) ?? null;
  return [problem({ kind: "unknown-effort", value: effort.value, suggestion }, effort.place, suggestion !== null)];
}

function defeated({ name, model: named }: Definition, outlook: Outlook, assumed: Assumptions): Problem[] {
  const { isDefeated, model, runsOn, situation } = forecast(name, outlook, assumed);
  if (!named || !isDefeated) return [];
  const barrier = model.winner.source === "definition" ? model.barrier : undefined;
  const by = barrier?.key ?? (model.overrideCause === "forced" ? FORCE : (model.winner.key ?? ""));
  const place = (barrier ?? situation.settings.variable(by))?.place;
  const at = place ? locationOf(place) : null;
  return [problem({ kind: "defeated", value: named.value, by, at, runsOn: runsOn.targets[0] ?? null }, named.place)];
}

/** The share of their words that two descriptions must have in common. */
const NEARLY_THE_SAME = 0.8;
/** Shorter ones differ by a word in any case. */
const FEWEST_WORDS = 4;

/** Each definition whose description is nearly an earlier one's, with that one. */
function similarDescriptions(definitions: readonly Definition[]): [Definition, Definition][] {
  const described = definitions
    .map((definition) => {
      const text = scalarText(definition.fields.findLast(({ key }) => key === "description")?.value) ?? "";
      return { definition, words: new Set(text.toLowerCase().match(/[\p{L}\p{N}]+/gu)) };
    })
    .filter(({ words }) => words.size >= FEWEST_WORDS);
  const allWords = flatMap(described, ({ words }) => [...words]);
  const uses = groupBy(allWords, (word) => word);
  const byRareWord = new Map<string, typeof described>();
  return described.flatMap((each): [Definition, Definition][] => {
    const words = sortBy([...each.words], (word) => [uses.get(word)?.length ?? 0, word]);
    // Two that are so alike share one of their rarest words, which spares comparing every pair.
    const rare = words.slice(0, words.length - Math.ceil(words.length * NEARLY_THE_SAME) + 1);
    const twin = flatMap(rare, (word) => byRareWord.get(word) ?? []).find((other) => {
      const shared = words.filter((word) => other.words.has(word)).length;
      return shared >= NEARLY_THE_SAME * (words.length + other.words.size - shared);
    });
    if (twin) return [[each.definition, twin.definition]];
    for (const word of rare) byRareWord.set(word, [...(byRareWord.get(word) ?? []), each]);
    return [];
  });
}
