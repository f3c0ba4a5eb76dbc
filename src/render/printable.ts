import { stripVTControlCharacters } from "node:util";
import { UNPRINTABLE, withoutControls } from "./controls.js";

/** Text from logs as one harmless line. */
export function printable(text: string): string {
  return text.search(UNPRINTABLE) < 0 ? text : withoutControls(stripVTControlCharacters(text));
}
