import { availableParallelism } from "node:os";
import { setImmediate } from "node:timers/promises";
import { type ReadJob, readTranscript } from "./read-file.js";
import { unpackTranscripts } from "./shapes.js";
import type { Transcript } from "./types.js";

/** Below this, starting a thread takes longer than it saves. */
const FILES_PER_THREAD = 400;
/** Each thread has a heap and a buffer of its own. */
const MOST_THREADS = 4;
const BATCH_SIZE = 32;

export interface Work {
  jobs: ReadJob[];
  /** The number of the next batch that no thread has taken. */
  nextBatch: Int32Array;
}

export interface Batch {
  first: number;
  transcripts: Transcript[];
}

export type Progress = (filesRead: number, files: number) => void;

/** Every thread takes the next batch when it is free, so that none waits for another. */
export function* readBatches({ jobs, nextBatch }: Work): Generator<Batch> {
  for (;;) {
    const first = Atomics.add(nextBatch, 0, 1) * BATCH_SIZE;
    if (first >= jobs.length) return;
    yield { first, transcripts: jobs.slice(first, first + BATCH_SIZE).map((job) => readTranscript(job)) };
  }
}

/** The transcripts in the order of the jobs. */
export async function readTranscripts(jobs: ReadJob[], onProgress?: Progress): Promise<Transcript[]> {
  const work: Work = { jobs, nextBatch: new Int32Array(new SharedArrayBuffer(4)) };
  const batches: Batch[] = [];
  let filesRead = 0;
  const collect = (batch: Batch): void => {
    batches.push(batch);
    filesRead += batch.transcripts.length;
    onProgress?.(filesRead, jobs.length);
  };
  const readHere = async (): Promise<void> => {
    for (const batch of readBatches(work)) {
      collect(batch);
      await setImmediate();
    }
  };
  const threads = Math.min(availableParallelism(), MOST_THREADS, Math.ceil(jobs.length / FILES_PER_THREAD));
  await Promise.all([...Array.from({ length: threads - 1 }, () => readInWorker(work, collect)), readHere()]);
  return batches.sort((a, b) => a.first - b.first).flatMap((batch) => batch.transcripts);
}

async function readInWorker(work: Work, collect: (batch: Batch) => void): Promise<void> {
  const { Worker } = await import("node:worker_threads");
  // A host program's own flags, such as --input-type, would break the worker.
  const worker = new Worker(new URL("./worker.js", import.meta.url), { workerData: work, execArgv: [] });
  worker.on("message", ([first, packed]: [number, string]) =>
    collect({ first, transcripts: unpackTranscripts(packed) }),
  );
  await new Promise((resolve, reject) => worker.on("error", reject).on("exit", resolve));
}
