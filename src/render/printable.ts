import { stripVTControlCharacters } from "node:util";

/** Controls, line and paragraph separators, and the marks that reverse the direction of text. */
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** Text from logs as one harmless line. */
export function printable(text: string): string {
  return text.search(UNPRINTABLE) < 0 ? text : stripVTControlCharacters(text).replace(UNPRINTABLE, " ");
}
