import { readSync } from "node:fs";
import { MEGABYTE, withRegularFile } from "../../base/files.js";
import { unzippedAsFarAsItGoes } from "../parse/peek.js";

/** The second is tried when the first held no sign, as behind a long reply or much other output. */
const WINDOWS = [16 * 1024, 4 * MEGABYTE];
/** The first key that only a stream has, or only a log. Inside a string, its quotes would be escaped. */
const SIGN = /"(?:(parent_tool_use_id"\s*:|total_cost_usd"\s*:|subtype"\s*:\s*"init")|(?:parentUuid|sessionId)"\s*:)/;

export function isGzipped(head: Buffer): boolean {
  return head[0] === 0x1f && head[1] === 0x8b;
}

/** As Windows PowerShell writes what is redirected to a file. */
export function isUtf16(head: Buffer): boolean {
  return head[0] === 0xff && head[1] === 0xfe;
}

/** Whether a file holds what a headless run printed, whatever its name. */
export function holdsEvents(path: string): boolean {
  try {
    return withRegularFile(path, (descriptor, { size }) => {
      for (const window of WINDOWS) {
        const buffer = Buffer.allocUnsafe(Math.min(size, window));
        const raw = buffer.subarray(0, readSync(descriptor, buffer, 0, buffer.length, 0));
        const head = isGzipped(raw) ? unzippedAsFarAsItGoes(raw) : raw;
        const sign = SIGN.exec(head.toString(isUtf16(head) ? "utf16le" : "latin1"));
        if (sign || size <= window) return sign?.[1] !== undefined;
      }
      return false;
    });
  } catch {
    // It is then read as a transcript, which reports the fault.
    return false;
  }
}
