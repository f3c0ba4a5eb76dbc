import stripJsonComments from "strip-json-comments";
import { readSmallFile, type TextFile } from "../base/files.js";

export interface JsonFile extends TextFile {
  value: unknown;
  /** The line of its first comment or trailing comma, which strict JSON does not allow. */
  looseAt?: number;
}

/** JSON as people save it, with comments and trailing commas. Null when there is no such file. */
export function readJsonFile(path: string): JsonFile | null {
  const file = readSmallFile(path);
  if (!file) return null;
  const text = stripJsonComments(file.text, { trailingCommas: true });
  try {
    // What is stripped becomes blanks, so that every offset stays.
    const loose = text === file.text ? -1 : text.split("").findIndex((sign, at) => sign !== file.text[at]);
    return {
      ...file,
      text,
      looseAt: loose < 0 ? undefined : lineAt(text, loose),
      value: text.trim() ? JSON.parse(text) : {},
    };
  } catch (error) {
    // The parser's own message quotes the file, and settings can hold keys.
    const position = /position (\d+)/.exec(String(error))?.[1];
    throw new Error(`it is not valid JSON${position ? ` (line ${lineAt(text, Number(position))})` : ""}`);
  }
}

export function lineOfKey({ text }: JsonFile, key: string): number | null {
  const at = text.lastIndexOf(JSON.stringify(key));
  return at < 0 ? null : lineAt(text, at);
}

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}
