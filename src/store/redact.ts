import { createHash } from "node:crypto";
import type { SavedSession } from "./saved-schema.js";

/** The same for a name on every machine. Whoever can guess the name can confirm the guess. */
export function opaqueName(kind: string, name: string): string {
  return `${kind}-${createHash("sha256").update(name).digest("hex").slice(0, 10)}`;
}

export const lastPartOf = (path: string): string => path.split(/[\\/]/).at(-1) ?? "";

/** Every key that can hold a title, a description, a branch or a path, with what takes the value's place. */
const REPLACEMENTS: Record<string, (value: string) => string | null | undefined> = {
  logFolder: () => undefined,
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
  const replace = (key: string, value: unknown): unknown =>
    typeof value === "string" && Object.hasOwn(REPLACEMENTS, key) ? REPLACEMENTS[key]?.(value) : value;
  const copy: SavedSession = JSON.parse(JSON.stringify(session, replace));
  for (const { facts } of copy.transcripts) {
    for (const context of facts.contexts) context[4] = null;
    for (const part of facts.promptParts) if (part[0] === "instructions") part[1] = lastPartOf(part[1]);
  }
  return copy;
}
