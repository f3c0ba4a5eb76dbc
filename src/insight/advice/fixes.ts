import { dirname, join } from "node:path";
import { distinct } from "../../base/lists.js";
import type { Definition } from "../../config/types.js";
import { definitionOf } from "../../verdict/judge.js";
import type { Run } from "../../verdict/session-record.js";
import type { Fix } from "../schema.js";

/** Where a change for these runs belongs: in their project when they share one, else in the user's own config. */
function claudeFolderFor(runs: readonly Run[]): { folder: string; memoryFile: string } {
  const configs = distinct(runs.map((run) => run.session.judge.config));
  const [project, another] = distinct(configs.map((config) => config.workingFolder));
  const user = configs.find((config) => config.configFolder)?.configFolder;
  if (another && user) return { folder: user, memoryFile: join(user, "CLAUDE.md") };
  const folder = join(another ? "" : (project ?? ""), ".claude");
  return { folder, memoryFile: join(dirname(folder), "CLAUDE.md") };
}

/** The type's definition as it is today, if it is the user's to edit. */
export function ownDefinitionOf({ log, session }: Run): Definition | undefined {
  const definition = definitionOf(log.type, session.judge.config);
  return definition?.scope === "project" || definition?.scope === "user" ? definition : undefined;
}

export function fieldFix({ place, fields }: Definition, key: string, value: string): Fix {
  const line = fields.findLast((field) => field.key === key)?.line ?? null;
  return { action: line === null ? "add-field" : "replace", file: place.file, line, text: `${key}: ${value}` };
}

export function settingsFix(
  runs: readonly Run[],
  action: "add-setting" | "add-variable",
  key: string,
  value: string,
): Fix {
  return {
    action,
    file: join(claudeFolderFor(runs).folder, "settings.json"),
    line: null,
    text: `"${key}": "${value}"`,
  };
}

/** A standing instruction for the main conversation, for what no setting can do. */
export function instructionFix(runs: readonly Run[], text: string): Fix {
  return { action: "append", file: claudeFolderFor(runs).memoryFile, line: null, text };
}

export function definitionFix(
  runs: readonly Run[],
  fields: Record<string, string> & { name: string },
  body: string,
): Fix {
  const lines = Object.entries(fields).map(([key, value]) => `${key}: ${value}`);
  const file = join(claudeFolderFor(runs).folder, "agents", `${fields.name}.md`);
  return { action: "create", file, line: null, text: ["---", ...lines, "---", body].join("\n") };
}
