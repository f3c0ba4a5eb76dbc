import { appendFileSync, existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod/mini";
import { OWNER_ONLY } from "../../base/environment.js";
import { MEGABYTE, readSmallFile } from "../../base/files.js";
import { fileNameFor } from "../../base/ids.js";
import { parseObject } from "../../base/json.js";
import { distinct, groupBy, isPresent } from "../../base/lists.js";
import { compiledWhenHot } from "../../base/schemas.js";
import { type Evidence, evidenceSchema } from "../../model/evidence-schema.js";
import { type GuardAction, guardActionSchema } from "../../model/verdict-schema.js";

export const LARGEST_RECORD = 256 * MEGABYTE;
const header = { version: z.literal(1), time: z.number() };

export const launchRecordSchema = z.discriminatedUnion("kind", [
  /** What decided an agent's model when it started. */
  z.object({ ...header, kind: z.literal("launch"), agentId: z.string(), type: z.string(), evidence: evidenceSchema }),
  /** A call asks for one of the places that `maxAgents` allows. */
  z.object({ ...header, kind: z.literal("claim"), callId: z.string() }),
  z.object({ ...header, kind: z.literal("action"), ...guardActionSchema.shape }),
  /** Something has been said, and is not to be said again. */
  z.object({ ...header, kind: z.literal("told"), key: z.string(), by: z.string() }),
]);

export type LaunchRecord = z.infer<typeof launchRecordSchema>;
type Unstamped<Record> = Record extends unknown ? Omit<Record, "version" | "time"> : never;

const hotSchema = compiledWhenHot(launchRecordSchema);

export function launchFolderOf(dataFolder: string): string {
  return join(dataFolder, "launches");
}

/**
 * One session's file of records, which hooks that run at once share without a lock:
 * each appends a whole line, and the order of the lines decides between them.
 */
export class LaunchLog {
  readonly path: string;

  constructor(dataFolder: string, sessionId: string) {
    this.path = join(launchFolderOf(dataFolder), `${fileNameFor(sessionId)}.jsonl`);
  }

  /** A line that is torn, or of a later version, is passed over: today's files then decide, as without a hook. */
  read(onPassedOver?: (lines: number) => void): LaunchRecord[] {
    const lines = existsSync(this.path) ? (readSmallFile(this.path, LARGEST_RECORD)?.text.split("\n") ?? []) : [];
    const written = lines.filter((line) => line.trim());
    const records = written.map((line) => hotSchema().safeParse(parseObject(line)).data).filter(isPresent);
    if (records.length < written.length) onPassedOver?.(written.length - records.length);
    return records;
  }

  append(record: Unstamped<LaunchRecord>): void {
    mkdirSync(dirname(this.path), { recursive: true, mode: OWNER_ONLY.folder });
    // The line feed before it ends a line that a kill has left torn.
    appendFileSync(this.path, `\n${JSON.stringify({ version: 1, time: Date.now(), ...record })}\n`, {
      mode: OWNER_ONLY.file,
    });
  }

  /** For the guard, which has to decide on a full or read-only disk too. False when nothing was written. */
  tryAppend(record: Unstamped<LaunchRecord>): boolean {
    try {
      this.append(record);
      return true;
    } catch {
      return false;
    }
  }

  /** The keys that nobody had taken before. With nowhere to note them, too often is better than never. */
  takeOnce(keys: readonly string[]): string[] {
    const takers = (): Map<string, string> => {
      const told = this.read().filter((record) => record.kind === "told");
      return new Map(told.reverse().map(({ key, by }) => [key, by]));
    };
    const taken = keys.length > 0 ? takers() : new Map();
    const free = distinct(keys).filter((key) => !taken.has(key));
    const by = Math.random().toString(36).slice(2);
    if (!free.every((key) => this.tryAppend({ kind: "told", key, by }))) return free;
    const first = free.length > 0 ? takers() : taken;
    return free.filter((key) => first.get(key) === by);
  }
}

/** By agent. A resumed agent keeps the model that it began with, so its first record counts. */
export function launchEvidenceIn(records: readonly LaunchRecord[]): Map<string, { type: string; evidence: Evidence }> {
  return new Map(
    records.flatMap((record) => (record.kind === "launch" ? [[record.agentId, record] as const] : [])).reverse(),
  );
}

export function guardActionsIn(records: readonly LaunchRecord[], saved: readonly GuardAction[] = []): GuardAction[] {
  const recorded = records.flatMap((record) => (record.kind === "action" ? [guardActionSchema.parse(record)] : []));
  const once = groupBy([...saved, ...recorded], ({ action, subjectId }) => `${action} ${subjectId}`);
  return [...once.values()].map(([first]) => first);
}
