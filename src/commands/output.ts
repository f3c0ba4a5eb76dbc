import { writeFileSync } from "node:fs";
import { extname } from "node:path";
import { reasonOf, SubcostError } from "../base/errors.js";
import type { Warning } from "../base/warning-schema.js";
import { environmentOf } from "../config/environment.js";
import type { Document, ViewOptions } from "../render/document.js";
import { toJson } from "../render/formats/json.js";
import { toMarkdown } from "../render/formats/markdown.js";
import type { Terminal } from "../render/formats/terminal.js";
import { warningNotes } from "../render/words/notes.js";
import type { Format, OutputFlags } from "./flags.js";

const COLUMNS = { usual: 80, fewest: 40 };
const FORMAT_BY_EXTENSION = new Map<string, Format>([
  [".json", "json"],
  [".md", "markdown"],
  [".csv", "csv"],
  [".html", "html"],
]);

/** The views that a command has of its value. The heavy ones are loaded only when they are asked for. */
export interface Views<Value> {
  document?(value: Value, options: ViewOptions): Document;
  csv?(formats: typeof import("../render/formats/csv.js")): (value: Value) => string;
  html?(pages: typeof import("../render/html/pages.js")): (value: Value, options: ViewOptions) => string;
}

export function formatOf({ json, format, output = "" }: OutputFlags, usual: Format = "table"): Format {
  return json ? "json" : (format ?? FORMAT_BY_EXTENSION.get(extname(output).toLowerCase()) ?? usual);
}

export function viewOptions(listsAll?: boolean, workingFolder = process.cwd()): ViewOptions {
  return { workingFolder, homeFolder: environmentOf().homeFolder, listsAll };
}

export async function emit<Value extends { warnings: Warning[] }>(
  value: Value,
  views: Views<Value>,
  flags: OutputFlags,
): Promise<void> {
  const format = formatOf(flags, views.document ? "table" : "csv");
  const options = viewOptions(flags.all);
  const file = flags.output === "-" ? undefined : flags.output;
  const text = await render(value, views, format, options, terminalOf(file === undefined ? process.stdout : null));
  if (text === undefined) throw new SubcostError(`This output has no ${format} format. --help lists the formats.`);
  if (file === undefined) process.stdout.write(text);
  else writeOutput(file, text);
  // CSV has no room for notes, and a total that is low must not go unsaid.
  if (format === "csv" && value.warnings.length > 0) {
    process.stderr.write(await toTable(warningNotes(value.warnings, options), terminalOf(process.stderr)));
  }
}

async function render<Value extends object>(
  value: Value,
  views: Views<Value>,
  format: Format,
  options: ViewOptions,
  terminal: Terminal,
): Promise<string | undefined> {
  switch (format) {
    case "json":
      return toJson(value);
    case "table":
      return views.document && toTable(views.document(value, options), terminal);
    case "markdown":
      return views.document && toMarkdown(views.document(value, options));
    case "csv":
      return views.csv?.(await import("../render/formats/csv.js"))(value);
    case "html":
      return views.html?.(await import("../render/html/pages.js"))(value, options);
  }
}

async function toTable(document: Document, terminal: Terminal): Promise<string> {
  return (await import("../render/formats/terminal.js")).toTerminal(document, terminal);
}

function terminalOf(stream: NodeJS.WriteStream | null): Terminal {
  const { COLUMNS: given, NO_COLOR, TERM } = process.env;
  const columns = Number.parseInt(given ?? "", 10) || stream?.columns || COLUMNS.usual;
  return {
    columns: Math.max(columns, COLUMNS.fewest),
    hasColour: Boolean(stream?.isTTY) && !NO_COLOR && TERM !== "dumb",
  };
}

function writeOutput(path: string, text: string): void {
  if (/\.(jsonl|meta\.json)$/.test(path))
    throw new SubcostError(`${path} is named like a log, and subcost never writes to one.`);
  try {
    writeFileSync(path, text);
  } catch (error) {
    throw new SubcostError(`Cannot write ${path}: ${reasonOf(error)}.`);
  }
}
