import * as z from "zod/mini";
import { reasonOf } from "../base/errors.js";
import { statOf } from "../base/files.js";
import { lenient, text } from "../base/lenient.js";
import { warning } from "../base/warning.js";
import type { Warning } from "../base/warning-schema.js";
import { lineOfKey, readJsonFile } from "./json-file.js";
import type { Scope, SettingsFile, Written } from "./types.js";

/** Only these are kept: the rest of `env` is none of subcost's business. */
const VARIABLES_OF_INTEREST = /^(CLAUDE_CODE_\w*(SUBAGENT|EFFORT)\w*|ANTHROPIC_DEFAULT_[A-Z]+_MODEL)$/;

const settingsSchema = z.object({
  env: lenient(z.record(z.string(), lenient(z.union([z.string(), z.number(), z.boolean()])))),
  availableModels: lenient(z.array(z.string())),
  subagentPromptCacheTtl: text,
  enabledPlugins: lenient(z.record(z.string(), z.unknown())),
});

export function readSettings(path: string, scope: Scope, warnings: Warning[]): SettingsFile | null {
  try {
    const file = readJsonFile(path);
    if (!file) return null;
    const parsed = settingsSchema.safeParse(file.value);
    if (!parsed.success) throw new Error("it is not a JSON object");
    const { env = {}, availableModels, subagentPromptCacheTtl, enabledPlugins = {} } = parsed.data;
    const place = { file: path, line: null, modifiedAt: file.modifiedAt };
    const written = <Value>(key: string, value: Value): Written<Value> => ({
      value,
      place: { ...place, line: lineOfKey(file, key) },
    });
    const variables = Object.entries(env).filter(
      ([key, value]) => VARIABLES_OF_INTEREST.test(key) && value !== undefined,
    );
    return {
      scope,
      place,
      isReadable: true,
      env: new Map(variables.map(([key, value]) => [key, written(key, String(value).trim())])),
      availableModels: availableModels && written("availableModels", availableModels),
      cacheTtl: subagentPromptCacheTtl ? written("subagentPromptCacheTtl", subagentPromptCacheTtl) : undefined,
      enabledPlugins: new Map(Object.entries(enabledPlugins).map(([plugin, state]) => [plugin, state !== false])),
    };
  } catch (error) {
    warnings.push(warning("unreadable-config", path, reasonOf(error)));
    const place = { file: path, line: null, modifiedAt: statOf(path)?.mtimeMs ?? 0 };
    return { scope, place, isReadable: false, env: new Map(), enabledPlugins: new Map() };
  }
}
