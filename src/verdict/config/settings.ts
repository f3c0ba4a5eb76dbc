import * as z from "zod/mini";
import type { Rates } from "../../aggregator/prices.js";
import { reasonOf } from "../../base/errors.js";
import { statOf } from "../../base/files.js";
import { lineOfKey } from "../../base/json.js";
import { lenient, text } from "../../base/schemas.js";
import { buildHas } from "../../model/builds.js";
import type { ConfigLevel, ManagedPrices, SettingsFile, Written } from "../../model/evidence-schema.js";
import { ratesSchema } from "../../model/policy-schema.js";
import type { Warning } from "../../model/verdict-schema.js";
import { warning } from "../../model/warning.js";
import { isCount } from "../../reader/usage.js";
import { type JsonFile, notJson, readMaybeBroken } from "./json-file.js";

/** Only these are kept: the rest of an environment is none of subcost's business. */
const VARIABLES_OF_INTEREST =
  /^(CLAUDE_CODE_((WORKFLOW_)?SUBAGENT_MODEL(_FORCE)?|EFFORT_LEVEL|SUBAGENT_EFFORT|SUBAGENT_PROMPT_CACHE_TTL|AUTO_COMPACT_WINDOW)|ANTHROPIC_DEFAULT_(HAIKU|SONNET|OPUS|FABLE)_MODEL)$/;

const names = lenient(z.array(z.string()));
const multiplier = lenient(z.number().check(z.gt(0), z.lte(10)));
const settingsSchema = z.object({
  env: lenient(z.record(z.string(), lenient(z.union([z.string(), z.number(), z.boolean()])))),
  model: text,
  availableModels: names,
  deniedModels: names,
  modelOverrides: lenient(z.record(z.string(), z.string())),
  maxEffortLevel: text,
  subagentPromptCacheTtl: text,
  autoCompactWindow: lenient(z.union([z.string(), z.number()])),
  cleanupPeriodDays: lenient(z.number()),
  disableAllHooks: lenient(z.boolean()),
  allowManagedHooksOnly: lenient(z.boolean()),
  managedSourcesBehavior: text,
  modelPricing: lenient(z.object({ multiplier, overrides: lenient(z.record(z.string(), z.unknown())) })),
  enabledPlugins: lenient(z.record(z.string(), z.unknown())),
});

const each = <Schema extends z.ZodMiniType>(schema: Schema, keys: string): Record<string, z.ZodMiniOptional<Schema>> =>
  Object.fromEntries(keys.split(" ").map((key) => [key, z.optional(schema)]));
const anyObject = z.record(z.string(), z.unknown());
const oneOf = (values: string): z.ZodMiniType => z.enum(values.split(" "));
const strings = z.array(z.string());
const MODES = "default manual acceptEdits plan auto dontAsk bypassPermissions";

/** Only values that were seen to cost the whole file. Claude Code passes over many others, such as a wrong `hooks`. */
const fatalSchema = z.object({
  ...each(z.string(), "model apiKeyHelper outputStyle language agent awsAuthRefresh"),
  ...each(
    z.boolean(),
    "includeCoAuthoredBy alwaysThinkingEnabled disableAllHooks enableAllProjectMcpServers respectGitignore spinnerTipsEnabled allowManagedHooksOnly promptSuggestionEnabled skipWebFetchPreflight syntaxHighlightingDisabled",
  ),
  ...each(z.object({ type: z.literal("command"), command: z.string() }), "fileSuggestion"),
  ...each(z.object({ type: z.literal("command"), command: z.string(), ...each(z.number(), "padding") }), "statusLine"),
  ...each(z.object({ ...each(z.boolean(), "enabled"), ...each(strings, "excludedCommands") }), "sandbox"),
  ...each(z.union([z.boolean(), z.object(each(z.string(), "commit pr"))]), "attribution"),
  ...each(z.array(z.unknown()), "availableModels companyAnnouncements"),
  ...each(oneOf("latest stable rc"), "autoUpdatesChannel"),
  cleanupPeriodDays: z.optional(z.int().check(z.gte(0))),
  modelOverrides: z.optional(z.record(z.string(), z.string())),
  enabledPlugins: z.optional(z.record(z.string(), z.union([z.boolean(), z.array(z.unknown()), anyObject]))),
  permissions: z.optional(
    z.object({
      ...each(z.array(z.unknown()), "allow deny ask"),
      ...each(strings, "additionalDirectories"),
      ...each(oneOf(`${MODES} delegate`), "defaultMode"),
      ...each(z.string(), "disableBypassPermissionsMode"),
    }),
  ),
});

/** Older builds took these values, or did not know their keys. */
const laterFatalSchema = z.object({
  ...each(z.string(), "plansDirectory advisorModel disableAutoMode"),
  ...each(
    z.boolean(),
    "includeGitInstructions fastMode autoMemoryEnabled showThinkingSummaries skipDangerousModePermissionPrompt prefersReducedMotion verbose autoCompactEnabled showTurnDuration enforceAvailableModels disableWorkflows voiceEnabled todoFeatureEnabled fileCheckpointingEnabled",
  ),
  ...each(strings, "availableModels fallbackModel claudeMdExcludes"),
  ...each(anyObject, "worktree spinnerVerbs"),
  ...each(z.number(), "feedbackSurveyRate"),
  ...each(z.int().check(z.gte(1)), "cleanupPeriodDays"),
  ...each(oneOf("bash powershell"), "defaultShell"),
  ...each(oneOf("default fullscreen"), "tui"),
  ...each(z.object(each(oneOf(MODES), "defaultMode")), "permissions"),
});

/** The line for which Claude Code drops the file, if there is one. Of managed settings it drops only the wrong entry. */
function faultLineOf(file: JsonFile, scope: ConfigLevel, version: string | undefined): number | null {
  if (file.looseAt || scope === "managed") return file.looseAt ?? null;
  const schemas = buildHas(version, "stricterSettings") ? [fatalSchema, laterFatalSchema] : [fatalSchema];
  const [issue] = schemas.flatMap((schema) => schema.safeParse(file.value).error?.issues ?? []);
  // A key that other objects have too would lead to one of their lines.
  const key = issue?.path.findLast((part) => !/^(\d+|type|command|enabled)$/.test(String(part)));
  return key === undefined ? null : (lineOfKey(file, String(key)) ?? 1);
}

export function variablesOfInterest(all: Readonly<Record<string, unknown>>): Record<string, string> {
  const keys = Object.keys(all).filter((key) => VARIABLES_OF_INTEREST.test(key) && all[key] !== undefined);
  return Object.fromEntries(keys.sort().map((key) => [key, String(all[key]).trim()]));
}

/** Of a file that no parser takes, as with a missing comma. */
function variablesMeantIn(file: JsonFile): Record<string, string> {
  const pairs = [...file.text.matchAll(/"(\w+)"\s*:\s*"([^"\n]*)"/g)].map((match) => match.slice(1));
  const variables = variablesOfInterest(Object.fromEntries(pairs));
  if (!file.looseAt || Object.keys(variables).length === 0) throw notJson(file);
  return variables;
}

/** An older `cacheWrite` stands for either lifetime. A bad row is passed over alone, as Claude Code does. */
function overridesIn(rows: Record<string, unknown> = {}): ManagedPrices["overrides"] {
  const ratesIn = (row: { cacheWrite?: unknown } | undefined): Rates | undefined =>
    z.object(ratesSchema.shape).safeParse({ cacheWrite5m: row?.cacheWrite, cacheWrite1h: row?.cacheWrite, ...row })
      .data;
  const overrides = Object.entries(rows).flatMap(([id, row]) => {
    const { longPrompt: long, ...usual } = Object(row);
    const [rates, longRates, over] = [ratesIn(usual), ratesIn(long), long?.abovePromptTokens];
    if (!rates || (long && !(longRates && isCount(over)))) return [];
    return [[id, { rates, longPrompt: longRates && { over, rates: longRates } }] as const];
  });
  return Object.fromEntries(overrides);
}

export function readSettings(
  path: string,
  scope: ConfigLevel,
  version: string | undefined,
  warnings: Warning[],
): SettingsFile | null {
  try {
    const file = readMaybeBroken(path);
    if (!file) return null;
    const { data } = settingsSchema.safeParse(file.value === undefined ? { env: variablesMeantIn(file) } : file.value);
    if (!data) throw new Error("it is not a JSON object");
    const faultLine = faultLineOf(file, scope, version);
    const place = { file: path, line: faultLine, modifiedAt: file.modifiedAt };
    if (faultLine) warnings.push(warning("ignored-settings", path, `line ${faultLine}`));
    const written = <Value>(key: string, value: Value): Written<Value> => ({
      value,
      place: { ...place, line: lineOfKey(file, key) },
    });
    const scalar = (
      key: "model" | "maxEffortLevel" | "subagentPromptCacheTtl" | "autoCompactWindow",
    ): Written | undefined => (data[key] ? written(key, String(data[key])) : undefined);
    const variables = Object.entries(variablesOfInterest(data.env ?? {}));
    return {
      scope,
      place,
      state: faultLine ? "dropped" : "loaded",
      env: Object.fromEntries(variables.map(([key, value]) => [key, written(key, value)])),
      model: scalar("model"),
      availableModels: data.availableModels && written("availableModels", data.availableModels),
      deniedModels: scope === "managed" && data.deniedModels ? written("deniedModels", data.deniedModels) : undefined,
      modelOverrides: data.modelOverrides,
      maxEffortLevel: scalar("maxEffortLevel"),
      cacheTtl: scalar("subagentPromptCacheTtl"),
      autoCompactWindow: scalar("autoCompactWindow"),
      cleanupPeriodDays: data.cleanupPeriodDays,
      modelPricing:
        scope === "managed" && data.modelPricing
          ? { ...data.modelPricing, overrides: overridesIn(data.modelPricing.overrides) }
          : undefined,
      disableAllHooks: data.disableAllHooks,
      allowManagedHooksOnly: scope === "managed" ? data.allowManagedHooksOnly : undefined,
      standsAlone: Object.keys(file.value ?? {}).length > 0 && data.managedSourcesBehavior !== "merge",
      enabledPlugins: Object.fromEntries(
        Object.entries(data.enabledPlugins ?? {}).map(([name, state]) => [name, state !== false]),
      ),
    };
  } catch (error) {
    warnings.push(warning("unreadable-config", path, reasonOf(error)));
    const place = { file: path, line: null, modifiedAt: statOf(path)?.mtimeMs ?? 0 };
    return { scope, place, state: "unreadable", env: {} };
  }
}
