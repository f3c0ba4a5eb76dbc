import { fingerprint } from "../base/ids.js";
import { memoize } from "../base/lists.js";

// What redaction puts in a text's place. Saved files hold these, so how they are made can never change.

/** An agent id that begins with one of the last three is a helper's, and its stand-in must be too. */
export const STAND_IN_KINDS = [
  "id",
  "name",
  "file",
  "model",
  "acompact",
  "aside_question",
  "aprompt_suggestion",
] as const;
const STAND_IN = new RegExp(`^(?:${STAND_IN_KINDS.join("|")})-([0-9a-f]{13})(?:/[\\w.-]+)?$`);

export function hashOfText(text: string): string {
  return fingerprint(text).toString(16).padStart(13, "0");
}

/** Undefined for a text that is no stand-in. */
export function hashInStandIn(text: string): string | undefined {
  return STAND_IN.exec(text)?.[1];
}

/** The same on every machine. Whoever can guess the text can confirm the guess. */
export function standIn(kind: (typeof STAND_IN_KINDS)[number], text: string): string {
  return hashInStandIn(text) ? text : `${kind}-${hashOfText(text)}`;
}

/** Stands for the parent's model. */
export const INHERIT = "inherit";

/** From the cheapest family to the dearest. */
export const ALIASES = ["haiku", "sonnet", "opus", "fable"] as const;
export type Alias = (typeof ALIASES)[number];

/** Names that Claude Code accepts and resolves by plan, mode or account, which no log shows. */
const FLOATING_NAMES: readonly string[] = ["default", "best", "opusplan"];
/** The version stands after the family, or in older and in gateways' spellings before it. */
const CLAUDE_ID = /claude((?:[-.]\d)*)-(haiku|sonnet|opus|fable|mythos)((?:[-.]\d{1,2}(?!\d))*)/;

export const plainName = memoize((name: string): string =>
  name
    .trim()
    .toLowerCase()
    .replace(/\[1m\]$/, ""),
);

export const aliasOf = memoize((name: string): Alias | undefined => ALIASES.find((alias) => alias === plainName(name)));

export function isFloatingName(name: string): boolean {
  return FLOATING_NAMES.includes(plainName(name));
}

/** Which Claude model an id means, whatever the provider's spelling or the date. Null for any other id. */
export const claudeModelOf = memoize((id: string): { key: string; family: string } | null => {
  const [, before, family, after] = CLAUDE_ID.exec(id.toLowerCase()) ?? [];
  return family
    ? { key: `claude-${family}${(before || after || "").replaceAll(".", "-").replace(/-0$/, "")}`, family }
    : null;
});

export function familyOf(name: string): string | undefined {
  return aliasOf(name) ?? claudeModelOf(name)?.family;
}

/** A family with or without a version, as prose and tables show it. */
const SHOWN_NAME = /^(?:claude[\s_-]*)?(haiku|sonnet|opus|fable|mythos)[\s_-]*(\d+(?:[\s._-]\d+)*)?\s*(\[1m\])?$/;
const VERSION_FIRST = /^(?:claude[\s_]+)?(\d(?:[.-]\d)?)[\s_-]+(haiku|sonnet|opus)$/;

/** The alias or id that a person means by a name: `Opus 5.6` and `opus-5-6` are `claude-opus-5-6`. */
export const nameMeant = memoize((written: string): string => {
  const name = written.trim().toLowerCase();
  const [, family, version, context = ""] = SHOWN_NAME.exec(name.replace(VERSION_FIRST, "$2 $1")) ?? [];
  if (!family || (version && name.startsWith("claude-") && !/[\s_]/.test(name))) return name;
  if (!version) return `${aliasOf(family) ?? `claude-${family}`}${context}`;
  return `claude-${family}-${version.replace(/[\s._]/g, "-")}${context}`;
});

/** Whether a word could only have been meant as a model. */
export function isModelName(name: string): boolean {
  return Boolean(aliasOf(name) || claudeModelOf(name)) || plainName(name) === INHERIT;
}

/** What redaction makes of an id. It still says which Claude model is meant, if the id did. */
export function modelStandIn(id: string): string {
  if (hashInStandIn(id)) return id;
  // All twelve-digit account ids could be tried against a hash.
  const hidden = standIn("model", plainName(id).replace(/:\d{12}:/, "::"));
  const model = claudeModelOf(id);
  return model ? `${hidden}/${model.key}` : hidden;
}

export function isSameModel(a: string, b: string): boolean {
  if (a === b || (claudeModelOf(a)?.key ?? plainName(a)) === (claudeModelOf(b)?.key ?? plainName(b))) return true;
  return (
    (a.startsWith("model-") || b.startsWith("model-")) &&
    hashInStandIn(modelStandIn(a)) === hashInStandIn(modelStandIn(b))
  );
}

/** The ids that settings have given to aliases and, through `modelOverrides`, to models. */
export type Remaps = ReadonlyMap<string, string>;

/** An alias is met by its whole family, and a full id by that model alone. Either is met by an id that it was given. */
export function meets(model: string, name: string, remaps?: Remaps): boolean {
  if (isSameModel(model, name)) return true;
  const alias = aliasOf(name);
  if (alias && claudeModelOf(model)?.family === alias) return true;
  return !!remaps?.size && idsGivenTo(name, remaps).some((id) => isSameModel(model, id));
}

/** As `meets`, for a name that a person typed. */
export function isNamedBy(model: string, typed: string, remaps?: Remaps): boolean {
  return meets(model, typed, remaps) || meets(model, nameMeant(typed), remaps);
}

export function idsGivenTo(name: string, remaps: Remaps): string[] {
  const pointedAt = remaps.get(plainName(name));
  const isMeant = (from: string): boolean => meets(from, name) || (!!pointedAt && isSameModel(from, pointedAt));
  return [...remaps].filter(([from]) => isMeant(from)).map(([, id]) => id);
}

/** An ARN, a deployment's name or a gateway's own: nothing says which model stands behind it. */
export function isOpaque(name: string): boolean {
  return !aliasOf(name) && plainName(name) !== INHERIT && !/\d/.test(claudeModelOf(name)?.key ?? "");
}

export function isNewerModel(a: string, b: string): boolean {
  const [first = "", second = ""] = [a, b].map((id) => claudeModelOf(id)?.key);
  return first.replace(/\d+/g, (n) => n.padStart(3, "0")) > second.replace(/\d+/g, (n) => n.padStart(3, "0"));
}
