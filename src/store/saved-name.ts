import { fingerprint } from "../base/hash.js";
import { fileNameFor } from "../base/ids.js";
import { SAVED_SUFFIX } from "../logs/find/log-file.js";

/** The checksum in a name is counted up from the content's, past names that are taken or that look like a word. */
const MOST_STEPS = 100;
/** Letters and digits both, so that a word or a date in a name that someone chose is not taken for one. */
const CHECKSUM = /^(?=.*\d)(?=.*[a-z])([\da-z]{9,10}|1[0-8][\da-z]{9})$/;

/** The names that a saved text may take, the usual one first. */
export function* namesFor(sessionId: string, text: string): Generator<string> {
  const first = fingerprint(text);
  for (let step = 0; step < MOST_STEPS; step++) {
    const checksum = (first + step).toString(36).padStart(9, "0");
    if (CHECKSUM.test(checksum)) yield `${fileNameFor(sessionId)}.${checksum}${SAVED_SUFFIX}`;
  }
}

/** A name with no checksum in it fits any text. */
export function nameFits(name: string, text: string): boolean {
  const checksum = /\.([\da-z]+)( \(.*\))?\.subcost\b/.exec(name)?.[1] ?? "";
  if (!CHECKSUM.test(checksum)) return true;
  const steps = Number.parseInt(checksum, 36) - fingerprint(text);
  return steps >= 0 && steps < MOST_STEPS;
}
