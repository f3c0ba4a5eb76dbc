import { createReadStream } from "node:fs";
import { reasonOf } from "../../base/errors.js";
import { warning } from "../../base/warning.js";
import type { Warning } from "../../base/warning-schema.js";
import type { LogFile } from "../find/log-file.js";
import type { SessionPart } from "../session/transcript.js";
import { splitEvents } from "./events.js";
import { StreamReader } from "./reader.js";

export async function partsIn(bytes: AsyncIterable<Buffer>, file: LogFile): Promise<SessionPart[]> {
  const reader = new StreamReader(file);
  await splitEvents(bytes, reader);
  return reader.finish();
}

export async function readStream(file: LogFile): Promise<{ parts: SessionPart[]; warnings: Warning[] }> {
  try {
    const parts = file.parts ?? (await partsIn(createReadStream(file.path), file));
    if (parts.length === 0) throw new Error("it holds no whole event of a headless run");
    return { parts, warnings: [] };
  } catch (error) {
    return { parts: [], warnings: [warning("unreadable-file", file.path, reasonOf(error))] };
  }
}
