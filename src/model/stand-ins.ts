import { fingerprint } from "../base/hash.js";

// What redaction puts in a text's place. Saved files hold these, so how they are made can never change.

/** An agent id that begins with one of the last three is a helper's, and its stand-in must be too. */
export const STAND_IN_KINDS = [
  "id",
  "name",
  "file",
  "model",
  "acompact",
  "aside_question",
  "aprompt_suggestion",
] as const;
const STAND_IN = new RegExp(`^(?:${STAND_IN_KINDS.join("|")})-([0-9a-f]{13})(?:/claude-[a-z]+[-\\d]*)?$`);

export function hashOfText(text: string): string {
  return fingerprint(text).toString(16).padStart(13, "0");
}

/** Undefined for a text that is no stand-in. */
export function hashInStandIn(text: string): string | undefined {
  return STAND_IN.exec(text)?.[1];
}

/** The same on every machine. Whoever can guess the text can confirm the guess. */
export function standIn(kind: (typeof STAND_IN_KINDS)[number], text: string): string {
  return hashInStandIn(text) ? text : `${kind}-${hashOfText(text)}`;
}
