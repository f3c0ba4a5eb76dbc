import stripJsonComments from "strip-json-comments";
import { readSmallFile, type TextFile } from "../../base/files.js";
import { lineAt } from "../../base/json.js";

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

const TOKEN = /"(?:\\.|[^"\\])*"|[{}[\]:,]|[^\s{}[\]:,"]+/g;

interface Member {
  key: string;
  keyAt: number;
  start: number;
  end: number;
}

/** The members of the object that opens at an offset, in valid JSON with blanks for comments. */
function objectAt(blanked: string, openAt: number): { members: Member[]; closeAt: number } {
  const members: Member[] = [];
  let depth = 0;
  let previous = "";
  for (const { 0: token, index } of blanked.slice(openAt).matchAll(TOKEN)) {
    const at = openAt + index;
    const isOwn = depth === 1;
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") depth--;
    if (depth === 0) return { members, closeAt: at };
    const member = members.at(-1);
    if (isOwn && (previous === "{" || previous === ","))
      members.push({ key: JSON.parse(token), keyAt: at, start: at, end: at });
    else if (member && isOwn && previous === ":") Object.assign(member, { start: at, end: at + token.length });
    else if (member && !isOwn) member.end = at + token.length;
    previous = token;
  }
  return { members, closeAt: blanked.length };
}

/** Sets one value in a JSON object as a person saved it, and leaves its comments and layout as they are. */
export function withValueAt(
  text: string,
  [key, ...below]: [string, ...string[]],
  value: unknown,
  openAt?: number,
): string {
  const blanked = stripJsonComments(text);
  const { members, closeAt } = objectAt(blanked, openAt ?? blanked.indexOf("{"));
  const member = members.findLast((each) => each.key === key);
  const [next, ...rest] = below;
  if (member && next !== undefined) return withValueAt(text, [next, ...rest], value, member.start);
  const written = below.reduceRight((inner, name) => `{ ${JSON.stringify(name)}: ${inner} }`, JSON.stringify(value));
  if (member) return text.slice(0, member.start) + written + text.slice(member.end);

  const last = members.at(-1);
  const endAt = text.slice(0, closeAt).trimEnd().length;
  const lineBreak = /\r?\n/.exec(text.slice(endAt, closeAt))?.[0];
  const indent = (last && /\n([ \t]*)$/.exec(blanked.slice(0, last.keyAt))?.[1]) ?? "  ";
  const added = `${lineBreak ? lineBreak + indent : " "}${JSON.stringify(key)}: ${written}`;
  const commaAt = last && !blanked.slice(last.end, closeAt).includes(",") ? last.end : undefined;
  const before =
    commaAt === undefined ? text.slice(0, endAt) : `${text.slice(0, commaAt)},${text.slice(commaAt, endAt)}`;
  return before + added + text.slice(endAt);
}
