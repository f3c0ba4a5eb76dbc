import { createReadStream, readSync, type Stats } from "node:fs";
import { PassThrough } from "node:stream";
import { crc32, createGunzip } from "node:zlib";
import * as z from "zod/mini";
import { reasonOf } from "../base/errors.js";
import { MEGABYTE, readSmallFile, withRegularFile } from "../base/files.js";
import { parseObject } from "../base/json.js";
import { distinct, entryOf } from "../base/lists.js";
import { compiledWhenHot, flag, lenient, text } from "../base/schemas.js";
import { isModelName } from "../model/model-names.js";
import { warning } from "../model/warning.js";
import { type FileFacts, initialState, type ReaderState, type SessionPart } from "./facts.js";
import type { LogFile } from "./find/log-file.js";
import { type FileContents, partsOf } from "./join/identify.js";
import { lineOf } from "./line-schema.js";
import { LINE_FEED, type LineSink, LineSplitter } from "./lines.js";
import { AGENT_PROGRESS, TranscriptReader } from "./transcript-reader.js";

const CHUNK_BYTES = MEGABYTE / 2;
const TAIL_BYTES = 4096;

/** How far a file has been read: to the end of its last whole line. */
export interface Position {
  offset: number;
  /** Of all the bytes before the offset. */
  checksum: number;
  /** Of the last few of them. */
  tail: number;
}

export const START: Position = { offset: 0, checksum: 0, tail: 0 };

// One buffer serves every file: fresh memory costs more than the reading does.
const buffer = Buffer.allocUnsafeSlow(CHUNK_BYTES);

function forEachChunk(descriptor: number, from: number, to: number, use: (bytes: Buffer) => void): void {
  for (let at = from; at < to; ) {
    const read = readSync(descriptor, buffer, 0, Math.min(CHUNK_BYTES, to - at), at);
    if (read === 0) return;
    at += read;
    use(buffer.subarray(0, read));
  }
}

function checksumOf(descriptor: number, from: number, to: number): number {
  let checksum = 0;
  forEachChunk(descriptor, Math.max(0, from), to, (bytes) => {
    checksum = crc32(bytes, checksum);
  });
  return checksum;
}

/** Whether a file still begins with the bytes that were read. */
export function isUnchangedUpTo(descriptor: number, { offset, checksum }: Position): boolean {
  return checksumOf(descriptor, 0, offset) === checksum;
}

/** The same, judged by the last of those bytes. */
export function endsAsBefore(descriptor: number, { offset, tail }: Position): boolean {
  return checksumOf(descriptor, offset - TAIL_BYTES, offset) === tail;
}

/**
 * Reads on into `state`, up to the size that the file had when it was opened.
 * `atLastWholeLine` sees the state from which a later reading can resume: a last line with no line feed may still grow.
 */
export function readOn(
  descriptor: number,
  { size }: Pick<Stats, "size">,
  state: ReaderState,
  from: Position,
  atLastWholeLine?: (position: Position) => void,
): void {
  const lines = new LineSplitter(new TranscriptReader(state));
  let { offset, checksum } = from;
  let whole = { offset, checksum };
  forEachChunk(descriptor, offset, size, (bytes) => {
    lines.write(bytes);
    if (!atLastWholeLine) return;
    const end = bytes.lastIndexOf(LINE_FEED) + 1;
    checksum = crc32(bytes.subarray(0, end), checksum);
    if (end > 0) whole = { offset: offset + end, checksum };
    if (end < bytes.length) checksum = crc32(bytes.subarray(end), checksum);
    offset += bytes.length;
  });
  atLastWholeLine?.({ ...whole, tail: checksumOf(descriptor, whole.offset - TAIL_BYTES, whole.offset) });
  lines.end();
}

/** A gzipped transcript is always read whole. */
async function readWhole(path: string, sink: LineSink): Promise<void> {
  const lines = new LineSplitter(sink);
  const { pipeline } = await import("node:stream/promises");
  const unzip = path.endsWith(".gz") ? createGunzip({ chunkSize: CHUNK_BYTES }) : new PassThrough();
  await pipeline(createReadStream(path), unzip, async (chunks) => {
    for await (const chunk of chunks) lines.write(chunk);
  });
  lines.end();
}

/** Reads a transcript on from where an earlier run left it. */
export interface Resumer {
  read(path: string, descriptor: number, stats: Stats): FileFacts;
  keep(): void;
}

/** Claude Code's own files under one session's name. What could be read is kept, and the rest becomes a warning. */
export async function readLogs(files: readonly LogFile[], cursors?: Resumer): Promise<SessionPart[]> {
  const readings: FileContents[] = [];
  for (const file of files) readings.push(await readLog(file, cursors));
  cursors?.keep();
  const present = new Set(files.map(({ agentName }) => agentName));
  for (const reading of readings.filter(({ facts }) => facts.echoedIds)) {
    // If the file has gone since its first reading, the launches are reported as lost.
    readings.push(...(await echoesIn(reading, present).catch(() => [])));
  }
  return partsOf(readings);
}

/** The agents whose own file is not there, from the lines in which a transcript repeats theirs. */
async function echoesIn(
  { file, facts }: FileContents,
  present: ReadonlySet<string | undefined>,
): Promise<FileContents[]> {
  const lost = (facts.echoedIds ?? []).filter((id) => !present.has(id));
  if (lost.length === 0) return [];
  const agents = new Map<string, FileContents & { reader: TranscriptReader }>();
  const add = (value: object): void => {
    const { data, parentToolUseID, sessionId, cwd, version, gitBranch, forkedFrom } = lineOf(value);
    const { agentId, message } = data ?? {};
    if (data?.type !== AGENT_PROGRESS || forkedFrom || !agentId || !lost.includes(agentId)) return;
    const { reader } = entryOf(agents, agentId, () => {
      const state = initialState();
      const own = { file: { ...file, agentName: agentId }, facts: Object.assign(state.facts, { isEcho: true }) };
      return {
        ...own,
        meta: metaSchema.parse({ toolUseId: parentToolUseID }),
        warnings: [],
        reader: new TranscriptReader(state),
      };
    });
    reader.add({ sessionId, cwd, version, gitBranch, ...Object(message), agentId });
  };
  await readWhole(file.path, { add, skips: (kind) => kind !== "progress", addUnreadable() {} });
  return [...agents.values()].filter((agent) => agent.facts.requests.length > 0);
}

async function readLog(file: LogFile, cursors: Resumer | undefined): Promise<FileContents> {
  const state = initialState();
  const reading: FileContents = { file, facts: state.facts, meta: undefined, workflow: undefined, warnings: [] };
  try {
    if (file.kind === "transcript" && file.path.endsWith(".gz")) {
      // Refuses a pipe, which the stream would wait for.
      withRegularFile(file.path, () => {});
      await readWhole(file.path, new TranscriptReader(state));
    } else if (file.kind === "transcript") {
      withRegularFile(file.path, (descriptor, stats) => {
        if (cursors) reading.facts = cursors.read(file.path, descriptor, stats);
        else readOn(descriptor, stats, state, START);
      });
    }
  } catch (error) {
    reading.warnings.push(warning("unreadable-file", file.path, reasonOf(error)));
  }
  try {
    if (file.kind === "workflow") reading.workflow = readWorkflow(file.path);
    else if (file.metaPath) reading.meta = readMeta(file.metaPath);
  } catch (error) {
    reading.warnings.push(warning("unreadable-meta", file.metaPath ?? file.path, reasonOf(error)));
  }
  return reading;
}

/** A workflow's file holds its script and previews of every result. */
const LARGEST_FILE = 64 * MEGABYTE;

export const metaSchema = z.object({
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
  finished: flag,
});

const stepSchema = z.object({ agentId: text, label: text, phaseTitle: text, state: text, model: text });

/** Names, models and endings only: the script and the previews are prompt text. */
export const workflowSchema = z.object({
  runId: text,
  workflowName: text,
  status: text,
  workflowProgress: lenient(z.array(lenient(stepSchema))),
  /** The parent's. */
  defaultModel: text,
  /** The models that its script names. Absent where that is not known. */
  scriptModels: lenient(z.array(z.string())),
});

export type Meta = z.infer<typeof metaSchema>;
export type WorkflowRun = z.infer<typeof workflowSchema>;

const hotMetaSchema = compiledWhenHot(metaSchema);

function readObject(path: string, limit?: number): object | undefined {
  const file = readSmallFile(path, limit);
  const value = file ? parseObject(file.text) : undefined;
  if (file && !value) throw new Error("it is not a JSON object");
  return value;
}

/** Undefined when there is no such file; throws when it cannot be read. */
function readMeta(path: string): Meta | undefined {
  const value = readObject(path);
  return value && hotMetaSchema().parse(value);
}

function readWorkflow(path: string): WorkflowRun | undefined {
  const value = readObject(path, LARGEST_FILE);
  return value && workflowSchema.parse({ ...value, scriptModels: modelsIn("script" in value && value.script) });
}

function modelsIn(script: unknown): string[] | undefined {
  if (typeof script !== "string") return undefined;
  if (!/\bmodel["']?\s*[:,=}]/.test(script)) return [];
  const quoted = script.match(/(?<=["'`])(haiku|sonnet|opus|fable|claude-[a-z]+[-\d]*)(\[1m\])?(?=["'`])/g) ?? [];
  const names = distinct(quoted).filter(isModelName);
  return names.length > 0 ? names : undefined;
}
