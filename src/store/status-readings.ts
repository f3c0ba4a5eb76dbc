import { appendFileSync, mkdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { statOf } from "../base/files.js";
import { fileNameFor } from "../base/ids.js";
import type { ReadingLine } from "../logs/record/schema.js";
import { OWNER_ONLY } from "./folders.js";
import { STATUS_FILE } from "./records.js";

export interface StatusReading extends Pick<ReadingLine, "limits"> {
  sessionId: string;
  transcriptPath: string;
}

const endOfLine = (limits: ReadingLine["limits"]): string => `${JSON.stringify(limits)}}\n`;

/**
 * Adds what the status line was told to the session's record. The same figures are added again only after the
 * conversation has gone on, which shows that its requests did not move them.
 */
export function keepReading(recordsFolder: string, { sessionId, transcriptPath, limits }: StatusReading): void {
  const logFolder = dirname(transcriptPath);
  const path = join(recordsFolder, basename(logFolder), fileNameFor(sessionId), STATUS_FILE);
  const time = Date.now();
  const [keptAt = 0, loggedAt = 0] = [path, transcriptPath].map((each) => statOf(each)?.mtimeMs);
  const hasGoneOn = keptAt === 0 || (loggedAt > keptAt && loggedAt < time + 1);
  if (!hasGoneOn && readFileSync(path, "utf8").endsWith(endOfLine(limits))) return;
  const line: ReadingLine = { version: 1, id: `status-${time}`, time, kind: "reading", logFolder, limits };
  mkdirSync(dirname(path), { recursive: true, mode: OWNER_ONLY.folder });
  appendFileSync(path, `${JSON.stringify(line)}\n`, { mode: OWNER_ONLY.file });
}
