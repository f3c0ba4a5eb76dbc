import { once } from "node:events";
import { closeSync, openSync, writeFileSync } from "node:fs";
import { basename, dirname, extname } from "node:path";
import { findScope } from "../audit/find/scope.js";
import { findAll, findLatest } from "../audit/find/targets.js";
import type { SummaryOptions } from "../audit/sums/summariser.js";
import { environmentOf } from "../base/environment.js";
import { reasonOf, SubcostError } from "../base/errors.js";
import { isFolder } from "../base/files.js";
import type { Warning } from "../model/verdict-schema.js";
import { explore } from "../page/explore.js";
import { holdsEvents, isLogName } from "../reader/find/log-file.js";
import type { Document, ViewOptions } from "../table/document.js";
import { toMarkdown } from "../table/markdown.js";
import { toJson, toJsonPieces } from "../table/safe-text.js";
import { type Terminal, toTerminal } from "../table/terminal.js";
import { warningNotes } from "../table/words/notes.js";
import { type Format, forLongRun, type OutputFlags } from "./flags.js";
import type { RequestList } from "./requests.js";
import { requestList } from "./requests.js";

const COLUMNS = { usual: 80, fewest: 40 };
const FORMAT_BY_EXTENSION = new Map<string, Format>([
  [".json", "json"],
  [".md", "markdown"],
  [".csv", "csv"],
  [".html", "html"],
]);

/** The views that a command has of its value. */
export interface Views<Value> {
  document?(value: Value, options: ViewOptions): Document;
  /** In place of the document as Markdown. */
  markdown?(value: Value, options: ViewOptions): string;
  json?(value: Value): Iterable<string>;
  /** What CSV has no room for. It goes to stderr, and is the warnings unless this says more. */
  besideCsv?(value: Value, options: ViewOptions): Document;
  /** Its warnings go to stderr in every format, since a job that runs it throws stdout away. */
  warnsApart?: boolean;
  csv?(formats: typeof import("./csv.js")): (value: Value) => Iterable<string>;
}

export function formatOf({ json, format, output = "" }: OutputFlags, usual: Format = "table"): Format {
  return json ? "json" : (format ?? FORMAT_BY_EXTENSION.get(extname(output).toLowerCase()) ?? usual);
}

/** Whatever is wrong with these flags is refused before any work is done, or any file written. */
export function checkOutputFlags(flags: OutputFlags, formats: readonly Format[]): void {
  const format = formatOf(flags);
  if (!formats.includes(format)) throw noSuchFormat(format);
  if (formats.includes("html") && flags.redact && (format !== "html" || flags.requests))
    throw new SubcostError("--redact goes with the HTML page, or with `subcost save`.");
  const path = fileOf(flags);
  if (path !== undefined) refuseUnlessWritable(path);
}

const noSuchFormat = (format: Format): SubcostError =>
  new SubcostError(`This output has no ${format} format. --help lists the formats.`);

function viewOptions(listsAll?: boolean): ViewOptions {
  return { workingFolder: process.cwd(), homeFolder: environmentOf().homeFolder, listsAll };
}

const fileOf = ({ output }: OutputFlags): string | undefined => (output === "-" ? undefined : output);

export async function emit<Value extends { warnings: Warning[] }>(
  value: Value,
  views: Views<Value>,
  flags: OutputFlags,
): Promise<void> {
  const format = formatOf(flags, views.document ? "table" : "csv");
  const options = viewOptions(flags.all);

  const pieces = await render(value, views, format, options, fileOf(flags) === undefined);
  if (!pieces) throw noSuchFormat(format);
  await write(pieces, fileOf(flags));
  // CSV has no room for notes, and a total that is low must not go unsaid.
  if (format !== "csv" && !views.warnsApart) return;
  const notes = views.besideCsv?.(value, options) ?? warningNotes(value.warnings, options);
  process.stderr.write(toTerminal(notes, terminalOf(process.stderr)));
}

/** `--requests` and the page, which `report` and `summary` share. A report on one session opens on that session. */
export async function emitRequestsOrPage(
  targets: string[],
  given: SummaryOptions,
  flags: OutputFlags,
  command: "report" | "summary",
): Promise<void> {
  const { found, workflows } = await findScope(targets, given, command === "report" ? findLatest : findAll);
  const options = { ...given, workflows };
  if (flags.requests) {
    const list = await requestList(found, await forLongRun(options));
    const json = (value: RequestList): Iterable<string> => toJsonPieces(value, "requests");
    return emit(list, { json, csv: (formats) => formats.requestsCsv }, flags);
  }
  const { pageOf } = await import("../page/build.js");
  const exploration = await explore(found, { ...options, redact: flags.redact });
  const { by, sort, top } = options;
  const layout = command === "summary" && (by ?? sort ?? top) !== undefined ? { by, sort, top } : undefined;
  const isOneSession = command === "report" && exploration.digests.length === 1;
  await write([await pageOf(exploration, { layout, isOneSession }, viewOptions(flags.all))], fileOf(flags));
}

async function render<Value extends object>(
  value: Value,
  views: Views<Value>,
  format: Format,
  options: ViewOptions,
  isStdout: boolean,
): Promise<Iterable<string> | undefined> {
  switch (format) {
    case "json":
      return views.json?.(value) ?? [toJson(value)];
    case "table":
      return (
        views.document && [toTerminal(views.document(value, options), terminalOf(isStdout ? process.stdout : null))]
      );
    case "markdown":
      if (views.markdown) return [views.markdown(value, options)];
      return views.document && [toMarkdown(views.document(value, options))];
    case "csv":
      return views.csv?.(await import("./csv.js"))(value);
    case "html":
      return undefined;
  }
}

export function terminalOf(stream: NodeJS.WriteStream | null): Terminal {
  const { COLUMNS: given, NO_COLOR, TERM } = process.env;
  const columns = Number.parseInt(given ?? "", 10) || stream?.columns || COLUMNS.usual;
  return {
    columns: Math.max(columns, COLUMNS.fewest),
    hasColour: Boolean(stream?.isTTY) && !NO_COLOR && TERM !== "dumb",
  };
}

async function write(pieces: Iterable<string>, path: string | undefined): Promise<void> {
  if (path !== undefined) return writeFile(pieces, path);
  // A reader that has seen enough is an error on the stream, which the entry point hears too.
  try {
    for (const piece of pieces) if (!process.stdout.write(piece)) await once(process.stdout, "drain");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EPIPE") throw error;
  }
}

function refuseUnlessWritable(path: string): void {
  if (isLogName(basename(path)) || /\.(jsonl|meta\.json)$/.test(path)) {
    throw new SubcostError(`${path} is named like a log, and subcost never writes to one.`);
  }
  if (holdsEvents(path)) throw new SubcostError(`${path} holds what a run printed, and subcost never writes to a log.`);
  if (!isFolder(dirname(path))) throw new SubcostError(`Cannot write ${path}: there is no folder ${dirname(path)}.`);
  if (isFolder(path)) throw new SubcostError(`Cannot write ${path}: it is a folder.`);
}

function writeFile(pieces: Iterable<string>, path: string): void {
  try {
    const descriptor = openSync(path, "w");
    for (const piece of pieces) writeFileSync(descriptor, piece);
    closeSync(descriptor);
  } catch (error) {
    throw new SubcostError(`Cannot write ${path}: ${reasonOf(error)}.`);
  }
}
