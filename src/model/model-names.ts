import { memoize } from "../base/lists.js";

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

/** Whether a word could only have been meant as a model. */
export function isModelName(name: string): boolean {
  return Boolean(aliasOf(name) || claudeModelOf(name)) || plainName(name) === "inherit";
}

export function isSameModel(a: string, b: string): boolean {
  return a === b || (claudeModelOf(a)?.key ?? plainName(a)) === (claudeModelOf(b)?.key ?? plainName(b));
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

export function idsGivenTo(name: string, remaps: Remaps): string[] {
  const pointedAt = remaps.get(plainName(name));
  const isMeant = (from: string): boolean => meets(from, name) || (!!pointedAt && isSameModel(from, pointedAt));
  return [...remaps].filter(([from]) => isMeant(from)).map(([, id]) => id);
}

/** An ARN, a deployment's name or a gateway's own: nothing says which model stands behind it. */
export function isOpaque(name: string): boolean {
  return !aliasOf(name) && plainName(name) !== "inherit" && !/\d/.test(claudeModelOf(name)?.key ?? "");
}

export function isNewerModel(a: string, b: string): boolean {
  const [first = "", second = ""] = [a, b].map((id) => claudeModelOf(id)?.key);
  return first.replace(/\d+/g, (n) => n.padStart(3, "0")) > second.replace(/\d+/g, (n) => n.padStart(3, "0"));
}
