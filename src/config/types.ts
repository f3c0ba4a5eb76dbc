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

export type Scope = "managed" | "project" | "user" | "plugin";

export interface Field {
  key: string;
  value: unknown;
  line: number;
}

export interface Definition {
  name: string;
  scope: Scope;
  /** The `agents` folder that it was found under. */
  folder: string;
  place: Place;
  fields: Field[];
  descriptionChars: number;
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
  scope: Scope;
  folder: string;
  place: Place;
  /** The names that it may have been meant to define. */
  names: string[];
}

export interface SettingsFile {
  scope: Scope;
  place: Place;
  isReadable: boolean;
  env: Map<string, Written>;
  availableModels?: Written<string[]>;
  cacheTtl?: Written;
  enabledPlugins: Map<string, boolean>;
}

/** What Claude Code would load in one working folder. Lists are strongest first. */
export interface ClaudeConfig {
  workingFolder?: string;
  configFolder?: string;
  /** In the order in which they are looked at, with the files that gave no definition. */
  agentFiles: (Definition | SkippedFile)[];
  settings: SettingsFile[];
  /** subcost's own environment, when the logs are this user's. */
  shell: Readonly<Record<string, string | undefined>>;
  warnings: Warning[];
}
