import { memoize } from "../base/lists.js";
import type { Place, SettingsFile, Written } from "../config/types.js";
import { ALIASES, type Alias, aliasOf, claudeModelOf, meets, plainName } from "../model/model-names.js";

export const SUBAGENT_MODEL = "CLAUDE_CODE_SUBAGENT_MODEL";
export const FORCE = "CLAUDE_CODE_SUBAGENT_MODEL_FORCE";
const CACHE_TTL = "CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL";

export interface Variable extends Written {
  /** Its own file and the stronger ones, any of which could have said otherwise before it was changed. */
  grounds: Place[];
}

/** Settings files merged as Claude Code merges them. */
export class SettingsView {
  readonly remaps: ReadonlyMap<Alias, string>;
  readonly allowList: Written<string[]> | undefined;
  readonly #files: readonly SettingsFile[];
  readonly #shell: Readonly<Record<string, string | undefined>>;

  /** An empty value in a stronger file unsets it. */
  readonly variable = memoize((name: string): Variable | undefined => {
    const at = this.#files.findIndex((file) => file.env.has(name));
    const written = this.#files[at]?.env.get(name) ?? { value: this.#shell[name]?.trim() ?? "", place: null };
    return written.value ? { ...written, grounds: this.#files.slice(0, at + 1).map((file) => file.place) } : undefined;
  });

  constructor(files: readonly SettingsFile[], shell: Readonly<Record<string, string | undefined>> = {}) {
    this.#files = files;
    this.#shell = shell;
    this.remaps = new Map(
      ALIASES.flatMap((alias) => {
        const target = this.variable(`ANTHROPIC_DEFAULT_${alias.toUpperCase()}_MODEL`);
        return target ? [[alias, target.value] as const] : [];
      }),
    );
    const listing = files.filter((file) => file.availableModels);
    const managed = listing.filter((file) => file.scope === "managed");
    const lists = (managed.length > 0 ? managed : listing).flatMap((file) => file.availableModels ?? []);
    this.allowList = lists[0] && { value: lists.flatMap((list) => list.value), place: lists[0].place };
  }

  isOn(name: string): boolean {
    return /^(1|true|yes|on)$/i.test(this.variable(name)?.value ?? "");
  }

  /** The setting that fixes the subagents' cache lifetime, if one does. */
  cacheTtl(): (Written & { key: string }) | undefined {
    const variable = this.variable(CACHE_TTL);
    const setting = this.#files.find((file) => file.cacheTtl)?.cacheTtl;
    return variable ? { ...variable, key: CACHE_TTL } : setting && { ...setting, key: "subagentPromptCacheTtl" };
  }

  allows(name: string): boolean {
    const key = claudeModelOf(name)?.key;
    const admits = (entry: string): boolean =>
      aliasOf(name)
        ? meets(entry, name, this.remaps)
        : meets(name, entry, this.remaps) || Boolean(key?.includes(plainName(entry)));
    return plainName(name) === "inherit" || (this.allowList?.value.some(admits) ?? true);
  }
}
