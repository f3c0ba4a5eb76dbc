import type { Warning } from "../base/warning-schema.js";

/** Where something is written, and when that file was last changed. */
export interface Place {
  file: string;
  line: number | null;
  modifiedAt: number;
}

export interface Written<Value = string> {
  value: Value;
  /** Null for a variable of subcost's own environment. */
  place: Place | null;
}

export type ConfigLevel = "managed" | "project" | "user" | "plugin";

export interface Field {
  key: string;
  value: unknown;
  line: number;
}

export interface Definition {
  name: string;
  scope: ConfigLevel;
  /** The `agents` folder that it was found under. */
  folder: string;
  place: Place;
  fields: Field[];
  descriptionChars: number;
  descriptionHash?: number;
  model?: Written;
  effort?: Written;
  cacheTtl?: Written;
  /** Null when it gets every tool. */
  tools: string[] | null;
  disallowedTools: string[];
  omitsClaudeMd: boolean;
  /** Its instructions already ask for a report in a file. */
  answersInFile: boolean;
}

export type SkipReason =
  "no-front-matter" | "late-front-matter" | "broken-yaml" | "no-name" | "bad-name" | "no-description";

/** A Markdown file that gives no definition: Claude Code skips it, or subcost cannot read it. */
export interface SkippedFile {
  reason: SkipReason | "unreadable";
  detail: string | null;
  scope: ConfigLevel;
  folder: string;
  place: Place;
  /** The names that it may have been meant to define. */
  names: string[];
  /** Nothing suggests that it was meant as a definition. */
  isNotes?: boolean;
}

export interface SettingsFile {
  scope: ConfigLevel;
  /** For a dropped file, its line is that of the fault. */
  place: Place;
  /** Claude Code drops a file for a comment, a stray comma or a wrong type. What it meant is read all the same. */
  state: "loaded" | "dropped" | "unreadable";
  env: Record<string, Written>;
  model?: Written;
  availableModels?: Written<string[]>;
  deniedModels?: Written<string[]>;
  modelOverrides?: Record<string, string>;
  maxEffortLevel?: Written;
  cacheTtl?: Written;
  autoCompactWindow?: Written;
  cleanupPeriodDays?: number;
  disableAllHooks?: boolean;
  /** Counts only in a managed file. */
  allowManagedHooksOnly?: boolean;
  /** As the first managed source, it keeps the others from counting. */
  standsAlone?: boolean;
  enabledPlugins?: Record<string, boolean>;
}

/** A forked skill's file, with the model that it names. */
export interface SkillFile {
  skill: string;
  model?: string;
  place: Place;
}

/** What a verdict rests on, beside the logs. Lists are strongest first. */
export interface Evidence {
  /** In the order in which they are looked at, with the files that gave no definition. */
  agentFiles: (Definition | SkippedFile)[];
  settings: SettingsFile[];
  /** Only those that launched an agent whose log does not say what they named. */
  skills?: SkillFile[];
  /** The variables that matter, from subcost's own environment when the logs are this user's. */
  shell: Record<string, string>;
  /** `dated`: files count by their dates. `trusted`: by the user's word. `launch`: a hook saw all this at the launch. */
  trust: "dated" | "trusted" | "launch";
}

/** What Claude Code would load in one working folder. */
export interface ClaudeConfig extends Omit<Evidence, "trust"> {
  workingFolder?: string;
  /** The working folder exists on this machine. */
  isHere: boolean;
  configFolder?: string;
  /** The config folder is this user's own. */
  isOwn: boolean;
  warnings: Warning[];
}
