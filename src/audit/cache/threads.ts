import { sumBy } from "../../base/lists.js";
import type { Progress } from "../options.js";
import type { Source } from "../sources.js";
import type { CacheEntry, DigestTerms } from "./digests.js";

/** The build fills this in: where the bundled worker lies. */
declare const SUBCOST_WORKER: string;

/** Below this, starting a thread takes longer than it saves. */
const FILES_PER_THREAD = 400;
/** Each thread has a heap and a buffer of its own. */
const MOST_THREADS = 4;

export interface Work {
  terms: DigestTerms;
  /** Each as JSON, which a thread takes in much faster than objects. */
  clusters: string[];
  /** The number of the next cluster that no thread has taken. */
  next: Int32Array;
}

/** Every thread takes the next cluster when it is free, so that none waits for another. */
export function* numbersTaken(next: Int32Array, count: number): Generator<number> {
  for (let number = Atomics.add(next, 0, 1); number < count; number = Atomics.add(next, 0, 1)) yield number;
}

const filesIn = (cluster: readonly Source[]): number => sumBy(cluster, ({ files }) => files.length);

export function isWorthThreads(clusters: readonly (readonly Source[])[]): boolean {
  return sumBy(clusters, filesIn) > FILES_PER_THREAD;
}

/** The entries of each cluster. This thread makes them with `entriesOf`, and `worker.ts` does the same on the others. */
export async function onThreads(
  clusters: readonly (readonly Source[])[],
  entriesOf: (cluster: readonly Source[]) => Promise<CacheEntry[]>,
  terms: DigestTerms,
  onProgress?: Progress,
): Promise<CacheEntry[][]> {
  const files = sumBy(clusters, filesIn);
  const results: CacheEntry[][] = [];
  let filesRead = 0;
  const collect = (number: number, entries: CacheEntry[]): void => {
    results[number] = entries;
    filesRead += filesIn(clusters[number] ?? []);
    onProgress?.(filesRead, files);
  };
  onProgress?.(0, files);
  const { availableParallelism } = await import("node:os");
  const threads = Math.min(MOST_THREADS, clusters.length, Math.ceil(files / FILES_PER_THREAD), availableParallelism());
  const next = new Int32Array(new SharedArrayBuffer(4));
  const texts = threads > 1 ? clusters.map((cluster) => JSON.stringify(cluster)) : [];
  const workers = Array.from({ length: threads - 1 }, () => inWorker({ terms, clusters: texts, next }, collect));
  const here = async (): Promise<void> => {
    for (const number of numbersTaken(next, clusters.length)) {
      await new Promise(setImmediate);
      collect(number, await entriesOf(clusters[number] ?? []));
    }
  };
  await Promise.all([...workers, here()]);
  return results;
}

async function inWorker(work: Work, collect: (number: number, entries: CacheEntry[]) => void): Promise<void> {
  const { Worker } = await import("node:worker_threads");
  // A host program's own flags, such as --input-type, would break the worker.
  const worker = new Worker(SUBCOST_WORKER, { workerData: work, execArgv: [] });
  worker.on("message", ([number, entries]: [number, CacheEntry[]]) => collect(number, entries));
  await new Promise((resolve, reject) => worker.on("error", reject).on("exit", resolve));
}
