import { crc32 } from "node:zlib";
import { sumBy } from "../../base/lists.js";
import type { Transcript } from "../../reader/facts.js";
import { type Auditor, audit } from "../audit.js";
import type { DigestOptions } from "../digest/make.js";
import { type Outline, outlineOf } from "../find/survey.js";
import type { LoadOptions, Progress } from "../options.js";
import type { Dependency } from "../set-up.js";
import type { Source, SourceContents } from "../sources.js";

/** The build fills this in: where the bundled worker lies. */
declare const SUBCOST_WORKER: string;

/** Below this, starting a thread takes longer than it saves. */
const FILES_PER_THREAD = 400;
/** Each thread has a heap and a buffer of its own. */
const MOST_THREADS = 4;

/** How digests are to be made. Plain data, so that a thread can be given it. */
export interface DigestTerms {
  options: LoadOptions;
  digests: DigestOptions;
  stamp: number;
}

/** What the cache knows of a source. */
export interface EntryHead extends Outline {
  /** Null when it must be read again the next time. */
  stamp: number | null;
  /** On the first source of a cluster: what its digests were made from. */
  madeFrom?: { sourcesAndTerms: number; dependencies: Dependency[] };
}

/**
 * A head, and then the digests, each as JSON. It is what the cache holds and what a thread hands back: text takes a
 * fraction of the memory, and a digest is only parsed when its turn comes.
 */
export type CacheEntry = readonly string[];

export interface Work {
  terms: DigestTerms;
  /** Each as JSON, which a thread takes in much faster than objects. */
  clusters: string[];
  /** The number of the next cluster that no thread has taken. */
  next: Int32Array;
}

export function stampOfCluster(cluster: readonly Source[], terms: DigestTerms): number {
  return cluster.reduce((sum, { stamp }) => crc32(String(stamp), sum), terms.stamp);
}

/** One entry for each source. */
export async function entriesOfCluster(
  cluster: readonly Source[],
  auditor: Auditor,
  terms: DigestTerms,
): Promise<CacheEntry[]> {
  const { contents, digests } = await audit(cluster, auditor, terms.digests);
  const madeFrom = {
    sourcesAndTerms: stampOfCluster(cluster, terms),
    dependencies: auditor.surroundings.takeDependencies(),
  };
  return contents.map((each, index) => {
    const head: EntryHead = {
      ...outlineOf(each),
      stamp: hasPassingFault(each) ? null : (cluster[index]?.stamp ?? null),
    };
    return (index === 0 ? [{ ...head, madeFrom }, ...digests] : [head]).map((value) => JSON.stringify(value));
  });
}

/** A file that could not be opened may be readable the next time, with the same stamp. */
function hasPassingFault({ parts, warnings }: SourceContents): boolean {
  const isUnread = (each: Transcript): boolean =>
    !each.isSaved && each.warnings.some(({ kind }) => kind === "unreadable-file");
  return warnings.length > 0 || parts.some(({ transcripts }) => transcripts.some(isUnread));
}

/** Every thread takes the next cluster when it is free, so that none waits for another. */
export function* numbersTaken(next: Int32Array, count: number): Generator<number> {
  for (let number = Atomics.add(next, 0, 1); number < count; number = Atomics.add(next, 0, 1)) yield number;
}

const filesIn = (cluster: readonly Source[]): number => sumBy(cluster, ({ files }) => files.length);

/** The entries of each cluster, made on this thread and on as many others as are worth starting. */
export async function entriesOfClusters(
  clusters: readonly (readonly Source[])[],
  auditor: Auditor,
  terms: DigestTerms,
  onProgress?: Progress,
): Promise<CacheEntry[][]> {
  const files = sumBy(clusters, filesIn);
  const results: CacheEntry[][] = [];
  if (files <= FILES_PER_THREAD) {
    // A wrong guess at a cluster then has nothing read again.
    for (const source of clusters.flat()) await auditor.hold(source);
    for (const cluster of clusters) results.push(await entriesOfCluster(cluster, auditor, terms));
    return results;
  }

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
      collect(number, await entriesOfCluster(clusters[number] ?? [], auditor, terms));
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
