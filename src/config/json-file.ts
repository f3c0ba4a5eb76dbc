import stripJsonComments from "strip-json-comments";
import { readSmallFile, type TextFile } from "../base/files.js";
import { lineAt } from "../base/json.js";

export interface JsonFile extends TextFile {
  /** Undefined when it is broken. */
  value: unknown;
  /** The line of its first comment, trailing comma or other fault, which strict JSON does not allow. */
  looseAt?: number;
}

/** JSON as people save it, with comments and trailing commas. Null when there is no such file. */
export function readJsonFile(path: string): JsonFile | null {
  const file = readMaybeBroken(path);
  if (file && file.value === undefined) throw notJson(file);
  return file;
}

/** The parser's own message quotes the file, and settings can hold keys. */
export function notJson({ looseAt }: JsonFile): Error {
  return new Error(`it is not valid JSON${looseAt ? ` (line ${looseAt})` : ""}`);
}

export function readMaybeBroken(path: string): JsonFile | null {
  const file = readSmallFile(path);
  if (!file) return null;
  const text = stripJsonComments(file.text, { trailingCommas: true });
  const withFaultAt = (offset: number, value: unknown): JsonFile => {
    return { ...file, text, value, looseAt: offset >= 0 ? lineAt(text, offset) : undefined };
  };
  try {
    // What is stripped becomes blanks, so that every offset stays.
    const loose = text === file.text ? -1 : text.split("").findIndex((sign, at) => sign !== file.text[at]);
    return withFaultAt(loose, text.trim() ? JSON.parse(text) : {});
  } catch (error) {
    return withFaultAt(Number(/position (\d+)/.exec(String(error))?.[1] ?? -1), undefined);
  }
}
