import * as z from "zod/mini";
import { longPromptSchema, ratesSchema } from "./policy-schema.js";

// What a verdict rests on, beside the logs. It is part of two stored formats: launch records and saved sessions.

/** Where something is written, and when that file was last changed. */
const place = z.object({ file: z.string(), line: z.nullable(z.number()), modifiedAt: z.number() });
const written = z.object({ value: z.string(), place: z.nullable(place) });
const writtenList = z.object({ value: z.array(z.string()), place: z.nullable(place) });
const scope = z.enum(["managed", "project", "user", "plugin"]);
const strings = z.record(z.string(), z.string());

const definition = z.object({
  name: z.string(),
  scope,
  /** The `agents` folder that it was found under. */
  folder: z.string(),
  place,
  fields: z.array(z.object({ key: z.string(), value: z.nullable(z.string()), line: z.number() })),
  descriptionChars: z.number(),
  descriptionHash: z.optional(z.number()),
  model: z.optional(written),
  effort: z.optional(written),
  cacheTtl: z.optional(written),
  /** Null when it gets every tool. */
  tools: z.nullable(z.array(z.string())),
  disallowedTools: z.array(z.string()),
  omitsClaudeMd: z.boolean(),
  /** Its instructions already ask for a report in a file. */
  answersInFile: z.boolean(),
});

const SKIP_REASONS = [
  "no-front-matter",
  "late-front-matter",
  "broken-yaml",
  "no-name",
  "bad-name",
  "no-description",
] as const;

/** A Markdown file that gives no definition: Claude Code skips it, or subcost cannot read it. */
const skippedFile = z.object({
  reason: z.enum([...SKIP_REASONS, "unreadable"]),
  detail: z.nullable(z.string()),
  scope,
  folder: z.string(),
  place,
  /** The names that it may have been meant to define. */
  names: z.array(z.string()),
  /** Nothing suggests that it was meant as a definition. */
  isNotes: z.optional(z.boolean()),
});

const settingsFile = z.object({
  scope,
  /** For a dropped file, its line is that of the fault. */
  place,
  /** Claude Code drops a file for a comment, a stray comma or a wrong type. What it meant is read all the same. */
  state: z.enum(["loaded", "dropped", "unreadable"]),
  env: z.record(z.string(), written),
  model: z.optional(written),
  availableModels: z.optional(writtenList),
  deniedModels: z.optional(writtenList),
  modelOverrides: z.optional(strings),
  maxEffortLevel: z.optional(written),
  cacheTtl: z.optional(written),
  autoCompactWindow: z.optional(written),
});

/** A forked skill's file, with the model that it names. */
const skillFile = z.object({ skill: z.string(), model: z.optional(z.string()), place });

/** Lists are strongest first. */
export const evidenceSchema = z.object({
  /** With the files that gave no definition. */
  agentFiles: z.array(z.union([definition, skippedFile])),
  settings: z.array(settingsFile),
  /** Only those that launched an agent whose log does not say what they named. */
  skills: z.optional(z.array(skillFile)),
  /** The variables that matter, from subcost's own environment when the logs are this user's. */
  shell: strings,
  /** `dated`: files count by their dates. `trusted`: by the user's word. `launch`: a hook saw all this at the launch. */
  trust: z.enum(["dated", "trusted", "launch"]),
});

export type Place = z.infer<typeof place>;
export type ConfigLevel = z.infer<typeof scope>;
export type SkippedFile = z.infer<typeof skippedFile>;
export type SkillFile = z.infer<typeof skillFile>;
/** The place is null for a variable of subcost's own environment. */
export type Written<Value = string> = { value: Value; place: Place | null };
export type Field = { key: string; value: unknown; line: number };
export type Definition = Omit<z.infer<typeof definition>, "fields"> & { fields: Field[] };

/** An organisation's `modelPricing`. A saved session keeps it too. */
export const managedPricesSchema = z.object({
  multiplier: z.optional(z.number().check(z.gt(0))),
  overrides: z.optional(z.record(z.string(), z.object({ rates: ratesSchema, longPrompt: longPromptSchema }))),
});
export type ManagedPrices = z.infer<typeof managedPricesSchema>;

/** With what bears on no verdict, and so is not stored. */
export interface SettingsFile extends z.infer<typeof settingsFile> {
  cleanupPeriodDays?: number;
  /** Only of a managed file. */
  modelPricing?: ManagedPrices;
  disableAllHooks?: boolean;
  /** Counts only in a managed file. */
  allowManagedHooksOnly?: boolean;
  /** As the first managed source, it keeps the others from counting. */
  standsAlone?: boolean;
  enabledPlugins?: Record<string, boolean>;
}

export interface Evidence extends Omit<z.infer<typeof evidenceSchema>, "agentFiles" | "settings"> {
  agentFiles: (Definition | SkippedFile)[];
  settings: SettingsFile[];
}
