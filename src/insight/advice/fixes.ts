import { basename, join } from "node:path";
import { isFolder } from "../../base/files.js";
import { memoize } from "../../base/lists.js";
import { definitionOf } from "../../config/lookup.js";
import type { ClaudeConfig, Definition, Place, Written } from "../../config/types.js";
import { buildHas } from "../../model/builds.js";
import type { Run } from "../../verdict/session-record.js";
import type { Fix } from "../schema.js";

const isHere = memoize((config: ClaudeConfig) => config.workingFolder !== undefined && isFolder(config.workingFolder));

/** The type's definition as it is today. Of someone else's session, only what was saved with it is known. */
export function currentDefinitionOf({ log, session, judged }: Run): Definition | undefined {
  return session.log.saved?.isForeign ? judged?.situation.definition : definitionOf(log.type, session.config);
}

export function ownDefinitionOf(run: Run): Definition | undefined {
  const definition = currentDefinitionOf(run);
  return definition?.scope === "project" || definition?.scope === "user" ? definition : undefined;
}

/** Where some runs took place, and so where a change for them belongs. It holds on to the latest run alone. */
export class Site {
  /** Its config stands for that of all. */
  latest: Run;
  #projects = new Set<string | undefined>();
  #userFolder: string | undefined;
  #hasOthers = false;

  constructor(run: Run) {
    this.latest = run;
  }

  add(run: Run): void {
    const { config, log } = run.session;
    if ((run.whole.startedAt ?? 0) >= (this.latest.whole.startedAt ?? 0)) this.latest = run;
    if (this.#projects.size < 2) this.#projects.add(isHere(config) ? config.workingFolder : `elsewhere ${log.cwd}`);
    if (config.isOwn) this.#userFolder = config.configFolder;
    else this.#hasOthers = true;
  }

  /** Whether the build that the user runs has a feature. */
  has(feature: Parameters<typeof buildHas>[1]): boolean {
    return buildHas(this.latest.log.version, feature);
  }

  /** In the project when the runs share one, else in the user's own config. A project that is not here gets no path. */
  #fileOf(inProject: string, inUserFolder: string): Pick<Fix, "file" | "isElsewhere"> {
    const { config } = this.latest.session;
    if (this.#projects.size > 1 && this.#userFolder && !this.#hasOthers)
      return { file: join(this.#userFolder, inUserFolder) };
    return this.#projects.size === 1 && isHere(config)
      ? { file: join(config.workingFolder ?? "", inProject) }
      : { file: inProject, isElsewhere: true };
  }

  /** A file of the latest run's config. */
  existing({ file }: Place): Pick<Fix, "file" | "isElsewhere"> {
    if (!this.latest.session.log.saved?.isForeign) return { file };
    return { file: /\.claude[\\/].*/.exec(file)?.[0] ?? basename(file), isElsewhere: true };
  }

  fieldFix({ place, fields }: Definition, key: string, value: string): Fix {
    const line = fields.findLast((field) => field.key === key)?.line ?? null;
    return { action: line === null ? "add-field" : "replace", ...this.existing(place), line, text: `${key}: ${value}` };
  }

  settingsFix(action: "add-setting" | "add-variable", key: string, value: string | number): Fix {
    return {
      action,
      ...this.#fileOf(".claude/settings.json", "settings.json"),
      line: null,
      text: `"${key}": ${JSON.stringify(value)}`,
    };
  }

  /** Changes a setting where it is written. A variable of the shell is overruled from the settings. */
  changeFix({ place }: Written, key: string, value: string | number): Fix {
    if (!place) return this.settingsFix("add-variable", key, value);
    return { action: "replace", ...this.existing(place), line: place.line, text: `"${key}": ${JSON.stringify(value)}` };
  }

  /** A standing instruction for the main conversation, for what no setting can do. */
  instructionFix(text: string): Fix {
    return { action: "append", ...this.#fileOf("CLAUDE.md", "CLAUDE.md"), line: null, text };
  }

  definitionFix(fields: Record<string, string> & { name: string }, body: string): Fix {
    const lines = Object.entries(fields).map(([key, value]) => `${key}: ${value}`);
    const file = this.#fileOf(`.claude/agents/${fields.name}.md`, `agents/${fields.name}.md`);
    return { action: "create", ...file, line: null, text: ["---", ...lines, "---", body].join("\n") };
  }
}

/** For a change of habit, which no file holds. */
export const NO_FIX: Fix = { action: "none", file: "", line: null, text: "" };
