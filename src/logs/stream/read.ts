import { createReadStream } from "node:fs";
import { reasonOf, SubcostError } from "../../base/errors.js";
import { warning } from "../../base/warning.js";
import type { Warning } from "../../base/warning-schema.js";
import type { LogFile } from "../find/log-file.js";
import type { SessionPart } from "../session/transcript.js";
import { splitEvents } from "./events.js";
import { StreamReader } from "./reader.js";

/** What the Agent SDK's `query` yields, or a list of it. */
export type Events = Iterable<object> | AsyncIterable<object>;

const HOW_TO_PRINT = "`claude -p --output-format stream-json --verbose` prints them.";

async function partsIn(bytes: AsyncIterable<Buffer>, name: string): Promise<SessionPart[]> {
  const reader = new StreamReader(name);
  await splitEvents(bytes, reader);
  return reader.finish();
}

export async function readStreams(files: readonly LogFile[]): Promise<{ parts: SessionPart[]; warnings: Warning[] }> {
  const parts: SessionPart[] = [];
  const warnings: Warning[] = [];
  for (const { path } of files) {
    try {
      const own = await partsIn(createReadStream(path), path);
      if (own.length === 0) throw new Error("it holds no whole event of a headless run");
      for (const part of own) parts.push(part);
    } catch (error) {
      warnings.push(warning("unreadable-file", path, reasonOf(error)));
    }
  }
  return { parts, warnings };
}

export async function readPipe(bytes: AsyncIterable<Buffer>, name: string): Promise<SessionPart[]> {
  const parts = await partsIn(bytes, name).catch((error) => {
    throw new SubcostError(`Cannot read ${name}: ${reasonOf(error)}.`);
  });
  if (parts.length === 0) throw new SubcostError(`Found no events of a headless run in ${name}.\n${HOW_TO_PRINT}`);
  return parts;
}

export async function readEvents(events: Events): Promise<SessionPart[]> {
  const reader = new StreamReader("events");
  for await (const event of events) {
    if (typeof event === "object" && event !== null) reader.add(event);
    else reader.addUnreadable(String(event));
  }
  const parts = reader.finish();
  if (parts.length === 0) throw new SubcostError("None of the events is from a headless run of Claude Code.");
  return parts;
}
