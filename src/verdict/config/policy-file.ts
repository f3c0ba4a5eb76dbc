import { join } from "node:path";
import type * as z from "zod/mini";
import english from "zod/v4/locales/en.js";
import { reasonOf, SubcostError } from "../../base/errors.js";
import { foldersUpwards, statOf } from "../../base/files.js";
import { mainCheckoutOf } from "../../base/git.js";
import { isPresent } from "../../base/lists.js";
import { nearestOf } from "../../base/spelling.js";
import { CONFIG_FILE_NAME, policyFoldersOf, policySearchOrder } from "../../model/policy.js";
import { priceFileSchema, type UserConfig, userConfigSchema } from "../../model/policy-schema.js";
import { readJsonFile } from "./json-file.js";

/** The nearest `subcost.config.json`, from a folder upwards. A worktree with none takes its main checkout's. */
export function userConfigPathOf(folder: string): string | undefined {
  const upwards = foldersUpwards(folder);
  const fromMainCheckout = upwards.map(mainCheckoutOf).filter(isPresent).flatMap(foldersUpwards);
  const folders = policySearchOrder(upwards, fromMainCheckout);
  return folders.map((each) => join(each, CONFIG_FILE_NAME)).find(statOf);
}

/** The one that the guard holds. */
export function guardedConfigPathOf(projectFolder: string, workingFolder?: string): string | undefined {
  return policyFoldersOf(projectFolder, workingFolder).map(userConfigPathOf).find(isPresent);
}

export function readUserConfig(path: string): UserConfig {
  return readValid(path, userConfigSchema);
}

export function readPriceFile(path: string): NonNullable<UserConfig["prices"]> {
  const { multiplier, models } = readValid(path, priceFileSchema);
  return { multiplier, models };
}

function readValid<Schema extends z.ZodMiniObject>(path: string, schema: Schema): z.infer<Schema> {
  let value: unknown;
  try {
    const file = readJsonFile(path);
    if (!file) throw new Error("there is no such file");
    if (!file.text.trim()) throw new Error("it is empty");
    value = file.value;
  } catch (error) {
    throw new SubcostError(`Cannot read ${path}: ${reasonOf(error)}.`);
  }
  const parsed = schema.safeParse(value, { error: wordIssue });
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(
    ({ path: keys, message }) => `  ${[keys.join("."), message].filter(Boolean).join(": ")}`,
  );
  throw new SubcostError([`${path} is not valid:`, ...faults].join("\n"));
}

function wordIssue(issue: z.core.$ZodRawIssue): ReturnType<z.core.$ZodErrorMap> {
  if (issue.code === "invalid_value" && issue.path?.at(-1) === "version") return "this subcost reads version 1 only";
  if (issue.code !== "unrecognized_keys") return english().localeError(issue);
  const known = Object.keys((issue.inst as z.ZodMiniObject).shape);
  const hint = (near: string | undefined): string =>
    near ? `Did you mean "${near}"?` : `The keys are ${known.join(", ")}.`;
  return issue.keys.map((key) => `unknown key "${key}". ${hint(nearestOf(key, known))}`).join(" ");
}
