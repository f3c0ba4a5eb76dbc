import { createReadStream } from "node:fs";
import { isatty } from "node:tty";
import { reasonOf, SubcostError } from "../../base/errors.js";
import type { StreamReader } from "../stream/reader.js";
import type { LogFile } from "./log-file.js";
import type { LogIndex } from "./log-index.js";

/** Names and paths, or the events of a headless run: what the Agent SDK's `query` yields, or a list of it. */
export type Targets = Iterable<string | object> | AsyncIterable<string | object>;

const STANDARD_INPUT = ["-", "/dev/stdin"];
const HOW_TO_PRINT = "`claude -p --output-format stream-json --verbose` prints them.";

/** Standard input, or a shell's `<(command)`. */
export function isPipe(target: string): boolean {
  return STANDARD_INPUT.includes(target) || /^\/(dev|proc\/self)\/fd\/\d+$/.test(target);
}

/** What cannot be read twice is read at once. */
export async function pipedFile(target: string, index: LogIndex): Promise<LogFile> {
  const isInput = STANDARD_INPUT.includes(target);
  if (isInput && isatty(0)) throw new SubcostError(`"-" reads a headless run's events from a pipe.\n${HOW_TO_PRINT}`);
  const file = index.streamAt(isInput ? "stdin" : target);
  const { partsIn } = await import("../stream/read.js");
  const parts = await partsIn(isInput ? process.stdin : createReadStream(target), file).catch((error) => {
    throw new SubcostError(`Cannot read ${file.path}: ${reasonOf(error)}.`);
  });
  if (parts.length === 0) throw new SubcostError(`Found no events of a headless run in ${file.path}.\n${HOW_TO_PRINT}`);
  return { ...file, parts };
}

const isIterable = (item: object): item is Targets => Symbol.iterator in item || Symbol.asyncIterator in item;

/** Sets the names apart, and reads the events as they come. */
export async function sortTargets(targets: Targets, index: LogIndex): Promise<{ names: string[]; files: LogFile[] }> {
  const names: string[] = [];
  const file = index.streamAt("SDK stream");
  let reader: StreamReader | undefined;
  const take = async (items: Targets): Promise<void> => {
    for await (const item of items) {
      if (typeof item === "string") names.push(item);
      else if (isIterable(Object(item))) await take(item as Targets);
      else {
        reader ??= new (await import("../stream/reader.js")).StreamReader(file);
        reader.add(Object(item));
      }
    }
  };
  await take(typeof targets === "string" ? [targets] : targets);
  const parts = reader?.finish() ?? [];
  // Only an empty list means "no target": a run that yielded nothing must not stand for the latest session.
  const isNoTarget = Array.isArray(targets) && targets.length === 0;
  if (parts.length === 0 && (reader || (names.length === 0 && !isNoTarget))) {
    throw new SubcostError("Found no events of a headless run in what was given.");
  }
  return { names, files: parts.length > 0 ? [{ ...file, parts }] : [] };
}
