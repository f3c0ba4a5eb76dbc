import * as z from "zod/mini";
import type { Evidence } from "../config/types.js";

const place = z.object({ file: z.string(), line: z.nullable(z.number()), modifiedAt: z.number() });
const written = z.object({ value: z.string(), place: z.nullable(place) });
const writtenList = z.object({ value: z.array(z.string()), place: z.nullable(place) });
const scope = z.enum(["managed", "project", "user", "plugin"]);
const strings = z.record(z.string(), z.string());

const definition = z.object({
  name: z.string(),
  scope,
  folder: z.string(),
  place,
  fields: z.array(z.object({ key: z.string(), value: z.nullable(z.string()), line: z.number() })),
  descriptionChars: z.number(),
  descriptionHash: z.optional(z.number()),
  model: z.optional(written),
  effort: z.optional(written),
  cacheTtl: z.optional(written),
  tools: z.nullable(z.array(z.string())),
  disallowedTools: z.array(z.string()),
  omitsClaudeMd: z.boolean(),
  answersInFile: z.boolean(),
});

const skippedFile = z.object({
  reason: z.enum([
    "no-front-matter",
    "late-front-matter",
    "broken-yaml",
    "no-name",
    "bad-name",
    "no-description",
    "unreadable",
  ]),
  detail: z.nullable(z.string()),
  scope,
  folder: z.string(),
  place,
  names: z.array(z.string()),
  isNotes: z.optional(z.boolean()),
});

const settingsFile = z.object({
  scope,
  place,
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

/** Part of two stored formats: launch records and saved sessions. */
export const evidenceSchema = z.object({
  agentFiles: z.array(z.union([definition, skippedFile])),
  settings: z.array(settingsFile),
  skills: z.optional(z.array(z.object({ skill: z.string(), model: z.optional(z.string()), place }))),
  shell: strings,
  trust: z.enum(["dated", "trusted", "launch"]),
}) satisfies z.ZodMiniType<Evidence>;
