import { memoize } from "../base/lists.js";
import { buildHas, modelOfName } from "../model/builds.js";
import type { Evidence, Place, SettingsFile, Written } from "../model/evidence-schema.js";
import type { Remaps } from "../model/model-names.js";
import {
  ALIASES,
  aliasOf,
  claudeModelOf,
  INHERIT,
  isFloatingName,
  isSameModel,
  meets,
  nameMeant,
  plainName,
} from "../model/model-names.js";

export const SUBAGENT_MODEL = "CLAUDE_CODE_SUBAGENT_MODEL";
export const FORCE = "CLAUDE_CODE_SUBAGENT_MODEL_FORCE";
export const WORKFLOW_MODEL = "CLAUDE_CODE_WORKFLOW_SUBAGENT_MODEL";
const CACHE_TTL = "CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL";

export interface Variable extends Written {
  /** Its own file and the stronger ones, any of which could have said otherwise before it was changed. */
  grounds: Place[];
}

/** Settings files merged as Claude Code merges them. */
export class SettingsView {
  readonly remaps: Remaps;
  readonly allowList: Written<string[]> | undefined;
  readonly #files: readonly SettingsFile[];
  readonly #shell: Evidence["shell"];
  readonly #isInside: boolean;

  /** An empty value in a stronger file unsets it. */
  readonly variable = memoize((name: string): Variable | undefined => {
    const inShell = this.#shell[name];
    const counts = (written: Written | undefined): boolean =>
      written !== undefined && (!this.#isInside || (inShell ?? "") === written.value);
    const at = this.#files.findIndex((file) => counts(file.env[name]));
    const written = this.#files[at]?.env[name] ?? { value: inShell ?? "", place: null };
    return written.value ? { ...written, grounds: this.#files.slice(0, at + 1).map((file) => file.place) } : undefined;
  });

  /** `isInside`: the variables are those of Claude Code's own process, so a file's counts only if it arrived there. */
  constructor(files: readonly SettingsFile[], shell: Evidence["shell"] = {}, isInside = false) {
    this.#files = files.filter((file) => file.state !== "dropped");
    this.#shell = shell;
    this.#isInside = isInside;
    this.remaps = new Map([
      ...this.#files.toReversed().flatMap((file) => Object.entries(file.modelOverrides ?? {})),
      ...ALIASES.flatMap((alias) => {
        const target = this.variable(`ANTHROPIC_DEFAULT_${alias.toUpperCase()}_MODEL`);
        return target ? [[alias, target.value] as const] : [];
      }),
    ]);
    const listing = this.#files.filter((file) => file.availableModels);
    const managed = listing.filter((file) => file.scope === "managed");
    const lists = (managed.length > 0 ? managed : listing).flatMap((file) => file.availableModels ?? []);
    this.allowList = lists[0] && { value: lists.flatMap((list) => list.value), place: lists[0].place };
  }

  isOn(name: string): boolean {
    return /^(1|true|yes|on)$/i.test(this.variable(name)?.value ?? "");
  }

  /** The strongest file's value. */
  setting<Key extends keyof SettingsFile>(key: Key): SettingsFile[Key] | undefined {
    return this.#files.find((file) => file[key] !== undefined)?.[key];
  }

  /** The lowest of all files wins. */
  effortCap(levels: readonly string[]): Written | undefined {
    const caps = this.#files.flatMap((file) => file.maxEffortLevel ?? []);
    return levels.flatMap((level) => caps.filter(({ value }) => value === level))[0];
  }

  /** The setting that fixes the subagents' cache lifetime, if one does. */
  cacheTtl(): (Written & { key: string }) | undefined {
    const [variable, setting] = [this.variable(CACHE_TTL), this.setting("cacheTtl")];
    return variable ? { ...variable, key: CACHE_TTL } : setting && { ...setting, key: "subagentPromptCacheTtl" };
  }

  /** The list that keeps a name from running in a build, if one does. */
  barrierTo(name: string, version: string | undefined): (Written<string[]> & { key: string }) | undefined {
    const denied = this.setting("deniedModels");
    if (plainName(name) === INHERIT || isFloatingName(name) || (!denied && !this.allowList)) return undefined;
    const alias = aliasOf(name);
    const model = modelOfName(name, version, this.remaps);
    const stepsDown = alias !== undefined && buildHas(version, "aliasStepsDown");
    if (denied?.value.some((entry) => (aliasOf(entry) ? meets(model, entry) : !stepsDown && admits(entry, model)))) {
      return { ...denied, key: "deniedModels" };
    }
    const entries = this.allowList?.value ?? [];
    const isNarrowed = (family: string): boolean => entries.some((entry) => modelOfEntry(entry)?.family === family);
    const isAllowed = entries.some((entry) => {
      const family = aliasOf(entry);
      if (family) return meets(model, family, this.remaps) && !isNarrowed(family);
      // A newer build moves an alias to the newest of its family that is listed.
      return admits(entry, model) || (stepsDown && modelOfEntry(entry)?.family === alias);
    });
    return this.allowList && !isAllowed ? { ...this.allowList, key: "availableModels" } : undefined;
  }
}

/** An entry may leave out the `claude-`. */
function modelOfEntry(entry: string): ReturnType<typeof claudeModelOf> {
  return claudeModelOf(nameMeant(entry));
}

/** `sonnet-5` admits `claude-sonnet-5-6` too. */
function admits(entry: string, model: string): boolean {
  const [listed, own] = [modelOfEntry(entry)?.key, claudeModelOf(model)?.key];
  return listed && own ? `${own}-`.startsWith(`${listed}-`) : isSameModel(entry, model);
}
