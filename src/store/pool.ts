import { sumBy } from "../base/lists.js";
import type { LogFile } from "../logs/find/log-file.js";
import type { Reading } from "../logs/session/identify.js";
import type { FactsCache } from "./cache.js";
import { diskCache } from "./cache.js";
import type { FileGroup, RawReading } from "./read-group.js";
import { asText, readGroup, readingOf } from "./read-group.js";

/** The build fills this in: where the bundled worker lies. */
declare const SUBCOST_WORKER: string;

/** Below this, starting a thread takes longer than it saves. */
const FILES_PER_THREAD = 400;
/** Each thread has a heap and a buffer of its own. */
const MOST_THREADS = 4;
const BATCH_FILES = 48;

export interface Work {
  /** Each as JSON, which a thread takes in much faster than objects. */
  batches: string[];
  /** The number of the next batch that no thread has taken. */
  next: Int32Array;
  cacheFolder?: string;
}

export type Progress = (filesRead: number, files: number) => void;

export interface ReadOptions {
  /** subcost's cache folder, or a cache of the caller's own. */
  cache?: string | FactsCache;
  onProgress?: Progress;
}

/** Every thread takes the next batch when it is free, so that none waits for another. */
export function* batchNumbers(next: Int32Array, count: number): Generator<number> {
  for (let number = Atomics.add(next, 0, 1); number < count; number = Atomics.add(next, 0, 1)) yield number;
}

function inBatches(groups: readonly FileGroup[]): FileGroup[][] {
  const batches: FileGroup[][] = [];
  let room = 0;
  for (const group of groups) {
    if (room <= 0) {
      batches.push([]);
      room = BATCH_FILES;
    }
    batches.at(-1)?.push(group);
    room -= group.files.length;
  }
  return batches;
}

/** Gives each group's readings to `take`, in no fixed order. */
export async function readGroups(
  groups: readonly FileGroup[],
  { cache, onProgress }: ReadOptions,
  take: (readings: Reading[]) => void,
): Promise<void> {
  const files = sumBy(groups, (group) => group.files.length);
  const batches = inBatches(groups);
  let filesRead = 0;
  const collect = (group: FileGroup, raw: readonly RawReading[]): void => {
    take(raw.map((reading, index) => readingOf(group.files[index] as LogFile, reading)));
    filesRead += raw.length;
    onProgress?.(filesRead, files);
  };

  const isMany = files > FILES_PER_THREAD;
  const next = new Int32Array(new SharedArrayBuffer(4));
  const wanted =
    typeof cache === "object" ? 1 : Math.min(MOST_THREADS, batches.length, Math.ceil(files / FILES_PER_THREAD));
  const threads = wanted > 1 ? Math.min(wanted, (await import("node:os")).availableParallelism()) : 1;
  const work = threads > 1 && {
    batches: batches.map((batch) => JSON.stringify(batch)),
    next,
    cacheFolder: cache as string | undefined,
  };
  const workers = Array.from({ length: threads - 1 }, () =>
    readInWorker(work as Work, (number, raw) =>
      batches[number]?.forEach((group, index) => void collect(group, raw[index] ?? [])),
    ),
  );
  const readHere = async (): Promise<void> => {
    const own = typeof cache === "string" ? diskCache(cache) : cache;
    for (const number of batchNumbers(next, batches.length)) {
      if (threads > 1) await new Promise(setImmediate);
      for (const group of batches[number] ?? []) {
        const raw = await readGroup(group, own);
        // Text takes a fraction of the memory, and the collector has nothing to walk in it.
        collect(group, isMany ? raw.map(asText) : raw);
      }
    }
  };
  await Promise.all([...workers, readHere()]);
}

async function readInWorker(work: Work, collect: (number: number, raw: RawReading[][]) => void): Promise<void> {
  const { Worker } = await import("node:worker_threads");
  // A host program's own flags, such as --input-type, would break the worker.
  const worker = new Worker(SUBCOST_WORKER, { workerData: work, execArgv: [] });
  worker.on("message", ([number, raw]: [number, RawReading[][]]) => collect(number, raw));
  await new Promise((resolve, reject) => worker.on("error", reject).on("exit", resolve));
}
