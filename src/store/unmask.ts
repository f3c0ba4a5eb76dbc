import { modelStandIn } from "../model/model-names.js";
import { hashInStandIn, hashOfText } from "../model/stand-ins.js";
import type { StoredPart } from "./saved-reader.js";

/**
 * Gives redacted parts back each id and name that another part has in plain.
 * An agent whose id was hidden is then one agent with its plain copy, and keeps its saved evidence.
 */
export function unmasked(parts: StoredPart[]): StoredPart[] {
  const redacted = parts.filter(({ notes }) => notes?.isRedacted);
  if (parts.length === 1 || redacted.length === 0) return parts;
  const standIns = [...textsIn(redacted)].filter(hashInStandIn);
  const hashes = new Set(standIns.map(hashInStandIn));
  const hidesModels = standIns.some((text) => text.startsWith("model-"));
  const originals = new Map<string | undefined, string>();
  for (const text of textsIn(parts)) {
    if (hashInStandIn(text)) continue;
    for (const hash of [hashOfText(text), hidesModels && hashInStandIn(modelStandIn(text))]) {
      if (hash && hashes.has(hash)) originals.set(hash, text);
    }
  }
  if (originals.size === 0) return parts;
  const originalOf = (text: string): string => originals.get(hashInStandIn(text)) ?? text;
  return parts.map((part) => (part.notes?.isRedacted ? (withTexts(part, originalOf) as StoredPart) : part));
}

function textsIn(value: unknown, texts = new Set<string>()): Set<string> {
  if (typeof value === "string") texts.add(value);
  else if (value instanceof Map) textsIn([...value], texts);
  else if (value && typeof value === "object") for (const field of Object.values(value)) textsIn(field, texts);
  return texts;
}

function withTexts(value: unknown, replace: (text: string) => string): unknown {
  if (typeof value === "string") return replace(value);
  if (Array.isArray(value)) return value.map((item) => withTexts(item, replace));
  if (value instanceof Map) return new Map(withTexts([...value], replace) as [unknown, unknown][]);
  if (!value || typeof value !== "object") return value;
  return Object.fromEntries(withTexts(Object.entries(value), replace) as [string, unknown][]);
}
