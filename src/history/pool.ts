import { sumBy } from "../base/lists.js";
import type { Digester, Entry, Stamped, Terms } from "./digester.js";
import type { Progress } from "./options.js";

/** The build fills this in: where the bundled worker lies. */
declare const SUBCOST_WORKER: string;

/** Below this, starting a thread takes longer than it saves. */
export const FILES_PER_THREAD = 400;
/** Each thread has a heap and a buffer of its own. */
const MOST_THREADS = 4;

export interface Work {
  terms: Terms;
  /** Each as JSON, which a thread takes in much faster than objects. */
  clusters: string[];
  /** The number of the next cluster that no thread has taken. */
  next: Int32Array;
}

/** Every thread takes the next cluster when it is free, so that none waits for another. */
export function* numbersTaken(next: Int32Array, count: number): Generator<number> {
  for (let number = Atomics.add(next, 0, 1); number < count; number = Atomics.add(next, 0, 1)) yield number;
}

export const filesIn = (cluster: readonly Stamped[]): number => sumBy(cluster, ({ source }) => source.files.length);

/** The entries of each cluster, made on this thread and on as many others as are worth starting. */
export async function digestOnThreads(
  clusters: readonly (readonly Stamped[])[],
  digester: Digester,
  onProgress?: Progress,
): Promise<Entry[][]> {
  const files = sumBy(clusters, filesIn);
  const results: Entry[][] = [];
  let filesRead = 0;
  const collect = (number: number, entries: Entry[]): void => {
    results[number] = entries;
    filesRead += filesIn(clusters[number] ?? []);
    onProgress?.(filesRead, files);
  };

  onProgress?.(0, files);
  const { availableParallelism } = await import("node:os");
  const threads = Math.min(MOST_THREADS, clusters.length, Math.ceil(files / FILES_PER_THREAD), availableParallelism());
  const next = new Int32Array(new SharedArrayBuffer(4));
  const texts = threads > 1 ? clusters.map((cluster) => JSON.stringify(cluster)) : [];
  const workers = Array.from({ length: threads - 1 }, () =>
    inWorker({ terms: digester.terms, clusters: texts, next }, collect),
  );
  const here = async (): Promise<void> => {
    for (const number of numbersTaken(next, clusters.length)) {
      await new Promise(setImmediate);
      collect(number, await digester.entriesOf(clusters[number] ?? []));
    }
  };
  await Promise.all([...workers, here()]);
  return results;
}

async function inWorker(work: Work, collect: (number: number, entries: Entry[]) => void): Promise<void> {
  const { Worker } = await import("node:worker_threads");
  // A host program's own flags, such as --input-type, would break the worker.
  const worker = new Worker(SUBCOST_WORKER, { workerData: work, execArgv: [] });
  worker.on("message", ([number, entries]: [number, Entry[]]) => collect(number, entries));
  await new Promise((resolve, reject) => worker.on("error", reject).on("exit", resolve));
}
