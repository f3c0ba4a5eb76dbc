import { stripVTControlCharacters } from "node:util";
import { asEscape } from "../base/json.js";
import { inPieces } from "../base/lists.js";
import { UNPRINTABLE, withoutControls } from "./units.js";

/** Text from logs as one harmless line. */
export function printable(text: string): string {
  return text.search(UNPRINTABLE) < 0 ? text : withoutControls(stripVTControlCharacters(text));
}

/** The controls that JSON.stringify leaves as they are, and that a terminal would act on. */
const LEFT_UNESCAPED = /[\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;

export function toJson(value: object): string {
  return `${JSON.stringify(value, null, 2).replace(LEFT_UNESCAPED, asEscape)}\n`;
}

const ROWS_PER_PIECE = 500;

/** The same text in pieces, for a value whose last field is a list too long to hold. */
export function* toJsonPieces<Value extends object>(value: Value, last: keyof Value & string): Generator<string> {
  const [head = ""] = toJson({ ...value, [last]: [] }).split(/\]\n\}\n$/);
  let separator = "";
  yield head;
  for (const rows of inPieces(value[last] as Iterable<object>, ROWS_PER_PIECE)) {
    yield separator + toJson({ rows }).slice('{\n  "rows": ['.length, -"\n  ]\n}\n".length);
    separator = ",";
  }
  yield `${separator && "\n  "}]\n}\n`;
}
