import * as z from "zod/mini";
import { reasonOf } from "../base/errors.js";
import { readSmallFile } from "../base/files.js";
import { flag, lenient, text } from "../base/lenient.js";
import { warning } from "../base/warning.js";
import { lineOf } from "./line-schema.js";
import { type ReadSizes, readLines } from "./lines.js";
import { TranscriptBuilder } from "./transcript.js";
import type { Depth, LogFile, Meta, Transcript } from "./types.js";

export interface ReadJob {
  file: LogFile;
  sessionId: string;
  depth: Depth;
}

const metaSchema = z.object({
  agentType: text,
  description: text,
  name: text,
  toolUseId: text,
  parentAgentId: text,
  spawnDepth: lenient(z.number()),
  model: text,
  effort: text,
  modelNotNamed: flag,
  isBuiltIn: flag,
  isFork: flag,
  inWorkflowRun: flag,
});

/** Never throws: what could be read is kept, and the rest becomes a warning. */
export function readTranscript({ file, sessionId, depth }: ReadJob, sizes?: ReadSizes): Transcript {
  const builder = new TranscriptBuilder(file.path, sessionId, depth);
  let failure: string | undefined;
  try {
    readLines(file.path, builder, sizes);
  } catch (error) {
    failure = reasonOf(error);
  }
  const transcript = builder.finish();
  if (failure) transcript.warnings.push(warning("unreadable-file", file.path, failure));

  try {
    if (file.hasMeta) transcript.meta = readMeta(metaPathOf(file.path));
  } catch (error) {
    transcript.warnings.push(warning("unreadable-meta", metaPathOf(file.path), reasonOf(error)));
  }
  return transcript;
}

export function metaPathOf(transcriptPath: string): string {
  return transcriptPath.replace(/\.jsonl$/, ".meta.json");
}

function readMeta(path: string): Meta | undefined {
  const file = readSmallFile(path);
  try {
    return file ? metaSchema.parse(JSON.parse(file.text)) : undefined;
  } catch {
    // The parser's own message would quote the file.
    throw new Error("it is not a JSON object");
  }
}

/** The first value of a field in a transcript, read from as few bytes as it takes. */
export function peek(path: string, field: "cwd" | "sessionId"): string | undefined {
  let found: string | undefined;
  const sink = {
    markers: [`"${field}"`],
    wantsEveryLine: (): boolean => false,
    isDone: (): boolean => found !== undefined,
    add: (line: object): void => {
      found = lineOf(line)[field] ?? undefined;
    },
    addUnreadable: (): void => {},
  };
  try {
    readLines(path, sink, { chunk: 16 * 1024, longestHeldLine: 1024 * 1024 });
  } catch {
    // A file that matters is read in full later, and its fault is reported then.
  }
  return found;
}
