import * as z from "zod/mini";
import { descriptionHashOf } from "../../model/descriptions.js";
import type { Stage } from "../../model/facts-schema.js";
import type { Line } from "./line-schema.js";
import { timeOf } from "./line-schema.js";

const listingSchema = z.object({ addedTypes: z.array(z.string()), addedLines: z.array(z.string()) });

/** Each line reads `- <type>: <description> (Tools: …)`. One that does not says nothing. */
export function listingIn(line: Line): Stage | undefined {
  const listing = listingSchema.safeParse(line.attachment).data;
  if (!listing) return undefined;
  const [types, hashes]: [string[], number[]] = [[], []];
  for (const [index, type] of listing.addedTypes.entries()) {
    const [text = "", start] = [listing.addedLines[index], `- ${type}: `];
    const end = text.lastIndexOf(" (Tools: ");
    if (!text.startsWith(start) || end < 0) continue;
    types.push(type);
    hashes.push(descriptionHashOf(text.slice(start.length, end)));
  }
  return types.length > 0 ? { time: timeOf(line), types, hashes } : undefined;
}

/** The name of the skill whose text a forked agent was given as its task. */
export function skillIn(task: string): string | undefined {
  const [, parent = "", name] =
    /^Base directory for this skill: (.*)[\\/]([\w-]+)\r?\n/.exec(task.slice(0, 1000)) ?? [];
  return name && (/[\\/]plugins[\\/]/.test(parent) ? `plugin:${name}` : name);
}
