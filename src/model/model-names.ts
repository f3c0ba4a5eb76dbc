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

export function aliasOf(name: string): Alias | undefined {
  const plain = plainName(name);
  return ALIASES.find((alias) => alias === plain);
}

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

/** An alias is met by its whole family, and by the id that it was pointed at. A full id is met by that model alone. */
export function meets(model: string, name: string, remaps?: ReadonlyMap<Alias, string>): boolean {
  if (isSameModel(model, name)) return true;
  const alias = aliasOf(name);
  const remap = alias && remaps?.get(alias);
  return alias !== undefined && (claudeModelOf(model)?.family === alias || (!!remap && isSameModel(model, remap)));
}
