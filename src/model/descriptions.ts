import { fingerprint } from "../base/hash.js";

/**
 * Stands in for a definition's description, to tell whether a log lists that very definition. Only letters and digits
 * count, and none after three dashes, since Claude Code unescapes and cuts the text on its way there.
 */
export function descriptionHashOf(description: string): number {
  const [kept = ""] = description.split("---");
  return fingerprint(kept.replace(/\\n|[^\p{L}\p{N}]/gu, "")) % 2 ** 30;
}
