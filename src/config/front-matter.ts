import { isMap, isScalar, LineCounter, parseDocument } from "yaml";
import type { Field } from "../store/evidence-schema.js";

const FENCED = /^---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|$)/s;
/** A top-level value that holds a sign which YAML reserves. */
const LOOSE_VALUE = /^([\w-]+):[ \t]+((?=.*(?:[{}[\]*&#!|>%@`]|:(?:[ \t]|$)))\S.*?)[ \t]*$/gm;
/** Once Claude Code has to repair a file, what looked like a comment is part of the value. */
const PLAIN_WITH_COMMENT = /^[^"'[{|>#].*\s#/;
/** Front matter behind blank lines or comments, or behind any text when it names the file itself. */
const LATE = /^((?:.*\n)*?)[ \t]*---[ \t]*\n(?:[\w-]+:.*\n){0,20}?name:[ \t]*["']?([\w-]*)/;
/** YAML's parser takes seconds over a megabyte of nesting; real front matter is a few hundred bytes. */
const LONGEST = 256 * 1024;

export type FrontMatter =
  | { fields: Field[]; body: string }
  | { fault: "no-front-matter" | "late-front-matter" | "broken-yaml"; detail: string | null; line: number | null };

/** Throws when the YAML is too costly to read, as an alias bomb is. */
export function parseFrontMatter(fileText: string, fileStem: string): FrontMatter {
  const text = fileText.replace(/\r\n?/g, "\n");
  const fenced = FENCED.exec(text);
  if (!fenced) {
    if (text.startsWith("---")) return { fault: "broken-yaml", detail: "the closing --- is missing", line: 1 };
    const [, before, name] = LATE.exec(text.slice(0, 8192)) ?? [];
    const isLate = before !== undefined && (name === fileStem || before.replace(/<!--.*?-->/gs, "").trim() === "");
    return { fault: isLate ? "late-front-matter" : "no-front-matter", detail: null, line: null };
  }
  const yaml = fenced[1] ?? "";
  if (yaml.length > LONGEST) throw new Error("its front matter is larger than the limit of 256 KB");
  const body = text.slice(fenced[0].length);
  const strict = parseYaml(yaml, body);
  if ("fields" in strict) return strict;
  // Claude Code takes a value that YAML refuses for plain text, and tabs for indentation.
  const asText = (line: string, key: string, value: string): string =>
    "fields" in parseYaml(line, "") && !PLAIN_WITH_COMMENT.test(value) ? line : `${key}: ${JSON.stringify(value)}`;
  return parseYaml(
    yaml.replace(LOOSE_VALUE, asText).replace(/^\t+/gm, (tabs) => "  ".repeat(tabs.length)),
    body,
  );
}

function parseYaml(yaml: string, body: string): FrontMatter {
  const lineCounter = new LineCounter();
  const document = parseDocument(yaml, { lineCounter, prettyErrors: false, uniqueKeys: false, logLevel: "silent" });
  // The opening fence is line 1.
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line + 1;
  const [error] = [...document.errors, ...document.warnings.filter(({ code }) => code === "TAG_RESOLVE_FAILED")];
  if (error)
    return { fault: "broken-yaml", detail: error.code.toLowerCase().replaceAll("_", " "), line: lineAt(error.pos[0]) };
  if (!isMap(document.contents)) return { fields: [], body };

  let values: Map<unknown, unknown>;
  try {
    values = document.toJS({ mapAsMap: true });
  } catch (failure) {
    if (/excessive alias/i.test(String(failure))) throw new Error("its YAML aliases expand without bound");
    return { fault: "broken-yaml", detail: "an alias has no anchor", line: null };
  }
  const fields = document.contents.items.flatMap(({ key }) =>
    isScalar(key) ? [{ key: String(key.value), value: values.get(key.value), line: lineAt(key.range?.[0] ?? 0) }] : [],
  );
  return { fields, body };
}
