import { createHash } from "node:crypto";
import type { SavedSession } from "./saved-schema.js";

/** The same for a name on every machine. Whoever can guess the name can confirm the guess. */
export function opaqueName(kind: string, name: string): string {
  return `${kind}-${createHash("sha256").update(name).digest("hex").slice(0, 10)}`;
}

export const lastPartOf = (path: string): string => path.split(/[\\/]/).at(-1) ?? "";

/** An entry such as `Edit(/srv/shop/**)` holds a path. */
export const withoutArguments = (tools: string): string => tools.replace(/\([^)]*\)?/g, "");

/** Of a file of instructions, only the usual names say nothing about a project. */
export const instructionsName = (path: string): string =>
  /^(CLAUDE(\.local)?|MEMORY)\.md$/.test(lastPartOf(path)) ? lastPartOf(path) : "rules.md";

/** Every key that can hold a title, a description, a branch or a path, with what takes the value's place. */
const REPLACEMENTS: Record<string, (value: string) => string | null | undefined> = {
  logFolder: () => undefined,
  addedFolders: () => "",
  tools: withoutArguments,
  disallowedTools: withoutArguments,
  customTitle: () => undefined,
  generatedTitle: () => undefined,
  description: () => undefined,
  label: () => undefined,
  phaseTitle: () => undefined,
  workflowName: () => undefined,
  cwd: (value) => (/^project-[\da-f]{10}$/.test(value) ? value : opaqueName("project", value)),
  folder: (value) => (/^folder-[\da-f]{10}$/.test(value) ? value : opaqueName("folder", value)),
  path: lastPartOf,
  file: lastPartOf,
  // A system's message can name the path that it failed on.
  detail: (value) => (/[\\/]/.test(value) ? null : value),
};

export function redacted(session: SavedSession): SavedSession {
  const replace = (key: string, value: unknown): unknown => {
    if (!Object.hasOwn(REPLACEMENTS, key)) return value;
    if (Array.isArray(value)) return value.map((item) => replace(key, item));
    return typeof value === "string" ? REPLACEMENTS[key]?.(value) : value;
  };
  const copy: SavedSession = JSON.parse(JSON.stringify(session, replace));
  for (const { facts } of copy.transcripts) {
    for (const context of facts.contexts) context[4] = null;
    for (const part of facts.promptParts) if (part[0] === "instructions") part[1] = instructionsName(part[1]);
  }
  return copy;
}
