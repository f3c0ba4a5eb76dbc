import { readSync } from "node:fs";
import { constants, gunzipSync } from "node:zlib";
import { MEGABYTE, withRegularFile } from "../base/files.js";
import { fingerprint } from "../base/ids.js";
import { parseObject } from "../base/json.js";
import type { Request } from "../model/request.js";
import { addedFoldersIn, type Line, lineOf, timeOf } from "./line-schema.js";

/** Each is tried when the one before held no whole line with the answer. */
const WINDOWS = [4 * 1024, 16 * 1024, 128 * 1024, MEGABYTE, 64 * MEGABYTE];
const LARGEST_UNZIPPED = 512 * MEGABYTE;

export function unzippedAsFarAsItGoes(raw: Buffer): Buffer {
  return gunzipSync(raw, { finishFlush: constants.Z_SYNC_FLUSH, maxOutputLength: LARGEST_UNZIPPED });
}

/** Takes bytes apart only as far as the caller reads. */
function* linesIn(bytes: Buffer, from: "top" | "end", isWhole: boolean): Generator<Buffer> {
  let rest = bytes;
  while (rest.length > 0) {
    const at = from === "top" ? rest.indexOf("\n") : rest.lastIndexOf("\n");
    // Refusing a line that the window has cut takes longer than parsing ten.
    if (at < 0 && !isWhole) return;
    const [before, after] = [rest.subarray(0, at), rest.subarray(at + 1)];
    yield at < 0 ? rest : from === "top" ? before : after;
    if (at < 0) return;
    rest = from === "top" ? after : before;
  }
}

/** The first answer that a line gives, from the top of a transcript or from its end, read from few bytes. */
function peek<Value>(
  path: string,
  from: "top" | "end",
  answerIn: (line: Line) => Value | undefined,
  mayAnswer?: (text: Buffer) => boolean,
): Value | undefined {
  const isZipped = path.endsWith(".gz");
  try {
    return withRegularFile(path, (descriptor, { size }) => {
      for (const window of WINDOWS) {
        // A zipped file can only be read from its top.
        const length = isZipped && from === "end" ? Math.min(size, LARGEST_UNZIPPED) : Math.min(size, window);
        const read = Buffer.allocUnsafe(length);
        const raw = read.subarray(0, readSync(descriptor, read, 0, length, from === "top" ? 0 : size - length));
        const bytes = isZipped ? unzippedAsFarAsItGoes(raw) : raw;
        const isWhole = length === size && (from === "top" || bytes.length <= window);
        for (const text of linesIn(from === "top" ? bytes : bytes.subarray(-window), from, isWhole)) {
          const line = mayAnswer?.(text) === false ? undefined : parseObject(text.toString().trim());
          const answer = line && answerIn(lineOf(line));
          if (answer !== undefined) return answer;
        }
        if (isWhole) break;
      }
      return undefined;
    });
  } catch {
    // A file that matters is read in full later, and its fault is reported then.
    return undefined;
  }
}

export function peekSessionId(path: string): string | undefined {
  return peek(path, "top", (line) => line.sessionId ?? undefined);
}

export function peekWorkingFolder(path: string): string | undefined {
  return peek(path, "top", (line) => line.cwd ?? undefined);
}

export function peekLastFolder(path: string): string | undefined {
  return peek(path, "end", (line) => line.relocatedCwd ?? line.cwd ?? undefined);
}

export function peekAddedFolders(path: string): string[] | undefined {
  return peek(path, "top", (line) => addedFoldersIn(line) ?? (line.type === "assistant" ? [] : undefined));
}

export function peekLastTime(path: string): number | undefined {
  return peek(path, "end", timeOf);
}

export function peekBuild(path: string): string | undefined {
  return peek(path, "end", (line) => line.version ?? undefined);
}

/** How a transcript begins. */
export interface Opening {
  cwd?: string;
  time?: number;
  /** Of its first request. */
  messageKey?: number;
}

/** A gateway can give every reply one id, so a request with no id of its own goes by its first line. */
export function messageKeyOf({ messageId, lineIds }: Pick<Request, "messageId" | "lineIds">): number {
  return fingerprint(lineIds?.[0] ?? messageId);
}

function messageKeyIn({ type, message, requestId, uuid }: Line): number | undefined {
  if (type !== "assistant" || message?.model === "<synthetic>") return undefined;
  return messageKeyOf({ messageId: message?.id || requestId || "", lineIds: requestId || !uuid ? undefined : [uuid] });
}

export function peekOpening(path: string): Opening {
  const opening: Opening = {};
  const mayAnswer = (text: Buffer): boolean => !opening.cwd || opening.time === undefined || text.includes("usage");
  const answerIn = (line: Line): number | undefined => {
    opening.cwd ??= line.cwd ?? undefined;
    opening.time ??= line.uuid ? timeOf(line) : undefined;
    opening.messageKey = line.message?.usage ? messageKeyIn(line) : undefined;
    return opening.messageKey;
  };
  peek(path, "top", answerIn, mayAnswer);
  return opening;
}
