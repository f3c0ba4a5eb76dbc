import { readSync } from "node:fs";
import { constants, gunzipSync } from "node:zlib";
import { MEGABYTE, withRegularFile } from "../../base/files.js";
import { parseObject } from "../../base/json.js";
import type { Line } from "./line-schema.js";
import { addedFoldersIn, lineOf, timeOf } from "./line-schema.js";

/** Each is tried when the one before held no whole line with the answer. */
const WINDOWS = [16 * 1024, MEGABYTE, 64 * MEGABYTE];
const LARGEST_UNZIPPED = 512 * MEGABYTE;

/** The first answer that a line gives, from the top of a transcript or from its end, read from few bytes. */
function peek<Value>(
  path: string,
  from: "top" | "end",
  answerIn: (line: Line) => Value | undefined,
): Value | undefined {
  const isZipped = path.endsWith(".gz");
  try {
    return withRegularFile(path, (descriptor, { size }) => {
      for (const window of WINDOWS) {
        // A zipped file can only be read from its top.
        const length = isZipped && from === "end" ? Math.min(size, LARGEST_UNZIPPED) : Math.min(size, window);
        const read = Buffer.allocUnsafe(length);
        const raw = read.subarray(0, readSync(descriptor, read, 0, length, from === "top" ? 0 : size - length));
        const bytes = isZipped
          ? gunzipSync(raw, { finishFlush: constants.Z_SYNC_FLUSH, maxOutputLength: LARGEST_UNZIPPED })
          : raw;
        const lines = (from === "top" ? bytes : bytes.subarray(-window)).toString().split("\n");
        for (const text of from === "top" ? lines : lines.reverse()) {
          const line = parseObject(text.trim());
          const answer = line && answerIn(lineOf(line));
          if (answer !== undefined) return answer;
        }
        if (length === size && (from === "top" || bytes.length <= window)) break;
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
