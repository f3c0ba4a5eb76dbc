import { type Dirent, realpathSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { isMap, isScalar, LineCounter, parseDocument } from "yaml";
import { reasonOf } from "../../base/errors.js";
import { entriesOf, readSmallFile, statOf, type TextFile, walk } from "../../base/files.js";
import { distinct } from "../../base/lists.js";
import type { ConfigLevel, Definition, Field, SkippedFile, Written } from "../../model/evidence-schema.js";
import { descriptionHashOf } from "../../model/session.js";
import { scalarText } from "./lookup.js";

export interface AgentsFolder {
  folder: string;
  scope: ConfigLevel;
  plugin?: string;
  /** A plugin's manifest can list single files. */
  onlyFile?: string;
  /** When a plugin was last installed: its files can be older than that. */
  installedAt?: number;
}

export function readAgentsFolder(source: AgentsFolder): (Definition | SkippedFile)[] {
  const unlisted: SkippedFile[] = [];
  const list = (folder: string): Dirent[] =>
    entriesOf(folder, (path, error) => unlisted.push(unreadable(path, source, error))).filter(
      (entry) => !entry.name.startsWith(".") || (entry.isDirectory() && entry.name !== ".git"),
    );
  const entries = source.onlyFile
    ? [source.onlyFile]
    : walk(source.folder, { list, wants: (name) => name.endsWith(".md") }).map((path) =>
        path.slice(source.folder.length + 1).replaceAll(sep, "/"),
      );
  const seen = new Set<string>();
  const files = entries.sort(shallowFirst).flatMap((entry) => {
    const path = join(source.folder, entry);
    try {
      const file = readSmallFile(path);
      if (!file || seen.has(realpathSync(path))) return [];
      seen.add(realpathSync(path));
      return [definitionIn(file, entry, source)];
    } catch (error) {
      return [unreadable(path, source, error)];
    }
  });
  return [...files, ...unlisted];
}

function shallowFirst(a: string, b: string): number {
  return a.split("/").length - b.split("/").length || (a < b ? -1 : 1);
}

function unreadable(file: string, { scope, folder }: AgentsFolder, error: unknown): SkippedFile {
  const place = { file, line: null, modifiedAt: statOf(file)?.mtimeMs ?? 0 };
  return { reason: "unreadable", detail: reasonOf(error), scope, folder, place, names: [basename(file, ".md")] };
}

/** A YAML list, or names with commas or spaces between them. `Agent(a, b)` is one name. */
function toolList(value: unknown): string[] | null {
  const items: unknown[] | null = Array.isArray(value) ? value : typeof value === "string" ? [value] : null;
  return items?.flatMap((item) => scalarText(item)?.match(/[^\s,(]+(?:\([^)]*\))?/g) ?? []) ?? null;
}

function definitionIn(
  { text, modifiedAt: savedAt }: TextFile,
  entry: string,
  source: AgentsFolder,
): Definition | SkippedFile {
  const { folder, scope, plugin, installedAt = 0 } = source;
  const modifiedAt = Math.max(savedAt, installedAt);
  const file = join(folder, entry);
  const stem = basename(entry, ".md");
  const qualified = (name: string): string =>
    plugin
      ? [
          plugin,
          ...dirname(entry)
            .split("/")
            .filter((part) => part !== "."),
          name,
        ].join(":")
      : name;
  const skipped = (reason: SkippedFile["reason"], line: number | null, detail: string | null = null): SkippedFile => {
    const names = distinct([stem, /^name:[ \t]*["']?([^\s"']+)/m.exec(text)?.[1]]).map(qualified);
    const top = reason === "no-front-matter" ? /^\s*(?:\S+:.*\s*)*/.exec(text)?.[0] : text;
    // A page of notes can have front matter too, with a title.
    const agentKeys = /^title:/m.test(top ?? "")
      ? /^\s*(name|model|tools):/im
      : /^\s*(name|description|model|tools):/im;
    const isNotes = !agentKeys.test(top ?? "") || undefined;
    return { reason, detail, scope, folder, place: { file, line, modifiedAt }, names, isNotes };
  };

  const parsed = parseFrontMatter(text, stem);
  // A plugin's agent loads whatever its front matter is like.
  const matter = "fault" in parsed && plugin ? { fields: [], body: text } : parsed;
  if ("fault" in matter) return skipped(matter.fault, matter.line, matter.detail);
  const field = (key: string): Field | undefined => matter.fields.findLast((each) => each.key === key);
  const written = (key: string, value = scalarText(field(key)?.value)): Written | undefined =>
    value === undefined ? undefined : { value, place: { file, line: field(key)?.line ?? null, modifiedAt } };

  // A plugin's agent is named after its file unless it says otherwise.
  const name = written("name")?.value ?? (plugin && stem);
  const description = typeof field("description")?.value === "string" ? written("description")?.value : undefined;
  if (!name) return skipped("no-name", null);
  if (name.includes(":") || name.startsWith("-")) return skipped("bad-name", field("name")?.line ?? null, name);
  if (!description && !plugin) return skipped("no-description", null);

  const experimental = field("experimental")?.value;
  const cacheTtl = experimental instanceof Map ? scalarText(experimental.get("cacheTtl")) : undefined;
  const tools = toolList(field("tools")?.value);
  return {
    name: qualified(name),
    scope,
    folder,
    place: { file, line: null, modifiedAt },
    fields: matter.fields,
    descriptionChars: description?.length ?? 0,
    descriptionHash: description === undefined ? undefined : descriptionHashOf(description),
    model: written("model"),
    effort: written("effort"),
    cacheTtl: cacheTtl === undefined ? undefined : written("experimental", cacheTtl),
    tools: tools?.includes("*") ? null : tools,
    disallowedTools: toolList(field("disallowedTools")?.value) ?? [],
    omitsClaudeMd: [true, "true"].includes(field("omitClaudeMd")?.value as string | boolean),
    answersInFile: /\b(write|save)\b.{0,60}\b(to|in|into) a file\b/i.test(matter.body),
  };
}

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
function parseFrontMatter(fileText: string, fileStem: string): FrontMatter {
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
  const repaired = yaml.replace(LOOSE_VALUE, asText).replace(/^\t+/gm, (tabs) => "  ".repeat(tabs.length));
  return parseYaml(repaired, body);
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
