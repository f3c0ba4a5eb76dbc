import { crc32, deflateRawSync, inflateRawSync } from "node:zlib";
import { groupBy, largest, sortBy } from "../../base/lists.js";
import type { Transcript } from "../../reader/facts.js";
import { peekSessionId } from "../../reader/peek.js";
import { type Auditor, audit } from "../audit.js";
import { type Digest, lastMomentOf } from "../digest/digest.js";
import type { DigestOptions } from "../digest/make.js";
import { type Outline, outlineOf, type Surveyed } from "../find/survey.js";
import { cacheOf, givenFolder, type LoadOptions, type Progress, savedFolderOf } from "../options.js";
import type { Dependency } from "../set-up.js";
import { type Source, type SourceContents, stampOfSource } from "../sources.js";
import type { Cache, Shelf } from "./store.js";
import { isWorthThreads, onThreads } from "./threads.js";

const CACHE_FILES = 64;
/** From here on, digests are zipped. That takes a seventh more time, and a quarter of the memory. */
const MANY_SOURCES = 10_000;

/** A source, with its cluster's digests if it is the first of them. */
export interface CachedSource extends Surveyed, Partial<Pick<EntryHead, "stamp" | "madeFrom" | "lastMoment">> {
  digests?: readonly string[];
  /** Its digests were made in this run, from these sources. */
  madeWith?: readonly Source[];
}

function cachedSourceOf(
  source: Source,
  [head = "", ...digests]: CacheEntry,
  madeWith?: readonly Source[],
): CachedSource {
  return { ...(JSON.parse(head) as EntryHead), source, digests, madeWith };
}

/** Keeps the digests of sources up to date: from the cache, or else from their bytes. */
export class DigestCache {
  readonly #auditor: Auditor;
  readonly #terms: DigestTerms;
  readonly #cache: Cache | undefined;
  readonly #shelf: Shelf;
  readonly #onProgress: Progress | undefined;

  constructor(auditor: Auditor, { onProgress, env = process.env, ...options }: LoadOptions, digests: DigestOptions) {
    const { prices, project, configDir, trustConfig } = options;
    const folders = [givenFolder(project, "project"), givenFolder(configDir, "config folder")];
    const stamp = crc32(JSON.stringify([digests.grid.lengthMs, prices, folders, trustConfig]));
    this.#auditor = auditor;
    this.#terms = { options: { ...options, env: { ...env } }, digests, stamp };
    this.#cache = cacheOf(this.#terms.options);
    this.#shelf = { name: digests.depth, files: CACHE_FILES };
    this.#onProgress = onProgress;
  }

  has(source: Source): boolean {
    return (this.#cache?.read(source, this.#shelf).length ?? 0) > 0;
  }

  /** Most clusters are the sources under one name, so what has changed is audited on that guess, in one reading. */
  async lookAt(sources: readonly Source[]): Promise<CachedSource[]> {
    const savedFolder = savedFolderOf(this.#terms.options);
    this.#terms.zips ||= sources.length >= MANY_SOURCES;
    const current: CachedSource[] = [];
    const changed: Source[] = [];
    for (const source of sources) {
      const stamp = this.#cache ? stampOfSource(source, savedFolder) : null;
      const entry = this.#cache?.read(source, this.#shelf) ?? [];
      const known = entry.length > 0 ? cachedSourceOf({ ...source, stamp }, entry) : undefined;
      if (stamp !== null && known?.stamp === stamp) current.push(known);
      else changed.push({ ...source, stamp, isGrowing: known !== undefined });
    }
    const guessOf = ({ files: [{ sessionName, kind }], path, key }: Source): string =>
      sessionName ?? (kind === "transcript" ? peekSessionId(path) : undefined) ?? key;
    const inOrder = sortBy(changed, ({ key }) => [key]);
    const guesses = groupBy(inOrder, guessOf);
    return current.concat((await this.#audit([...guesses.values()])).flat());
  }

  /** The same clusters, each with digests that were made from all of it, under today's terms. */
  async renew(clusters: readonly CachedSource[][]): Promise<CachedSource[][]> {
    const stale = clusters.filter((cluster) => !this.#isCurrent(cluster));
    const made = await this.#audit(stale.map((cluster) => cluster.map(({ source }) => source)));
    const renewed = new Map(made.map((cluster, number) => [stale[number], cluster]));
    this.#cache?.sweep();
    // The ties have done their work, and take half of the memory.
    return clusters.map((cluster) => (renewed.get(cluster) ?? cluster).map((each) => ({ ...each, ties: [] })));
  }

  #isCurrent(cluster: readonly CachedSource[]): boolean {
    const { madeWith, madeFrom, digests = [] } = cluster[0] ?? {};
    // What was made in this run holds for it, whether or not its files have settled.
    if (madeWith) return madeWith.length === cluster.length && cluster.every((each) => each.madeWith === madeWith);
    const sources = cluster.map(({ source }) => source);
    return (
      digests.length > 0 &&
      cluster.every(({ stamp }) => stamp !== null) &&
      madeFrom?.sourcesAndTerms === stampOfCluster(sources, this.#terms) &&
      this.#auditor.setUp.stillHolds(madeFrom.dependencies)
    );
  }

  async #entriesOf(clusters: readonly Source[][]): Promise<CacheEntry[][]> {
    const entriesOf = (cluster: readonly Source[]) => entriesOfCluster(cluster, this.#auditor, this.#terms);
    if (isWorthThreads(clusters)) return onThreads(clusters, entriesOf, this.#terms, this.#onProgress);
    // A wrong guess at a cluster then has nothing read again.
    for (const source of clusters.flat()) await this.#auditor.hold(source);
    const entries: CacheEntry[][] = [];
    for (const cluster of clusters) entries.push(await entriesOf(cluster));
    return entries;
  }

  async #audit(clusters: readonly Source[][]): Promise<CachedSource[][]> {
    const entries = await this.#entriesOf(clusters);
    return clusters.map((sources, number) => {
      const own = entries[number] ?? [];
      const made = sources.map((source, index) => cachedSourceOf(source, own[index] ?? [], sources));
      // Of a cluster that nothing vouches for, the heads are kept: they show the next run what is growing.
      const length = made.every(({ stamp }) => stamp !== null) ? undefined : 1;
      for (const [index, source] of sources.entries()) {
        // What came through a pipe has no path to be known by.
        if (!source.files[0].parts) this.#cache?.write(source, this.#shelf, own[index]?.slice(0, length) ?? []);
      }
      return made;
    });
  }
}

/** How digests are to be made. Plain data, so that a thread can be given it. */
export interface DigestTerms {
  options: LoadOptions;
  digests: DigestOptions;
  stamp: number;
  zips?: boolean;
}

/** What the cache knows of a source. */
export interface EntryHead extends Outline {
  /** Null when it must be read again the next time. */
  stamp: number | null;
  /** On the first source of a cluster: what its digests were made from. */
  madeFrom?: { sourcesAndTerms: number; dependencies: Dependency[] };
  /** On the same: the latest of its digests'. */
  lastMoment?: number;
}

/**
 * A head, and then the digests, each as JSON. It is what the cache holds and what a thread hands back: text takes a
 * fraction of the memory, and a digest is only parsed when its turn comes.
 */
export type CacheEntry = readonly string[];

function packed(digest: Digest, { zips }: DigestTerms): string {
  const json = JSON.stringify(digest);
  return zips ? JSON.stringify(deflateRawSync(json, { level: 1 }).toString("base64")) : json;
}

export function unpacked(text: string): Digest {
  const value = JSON.parse(text);
  return typeof value === "string" ? JSON.parse(inflateRawSync(Buffer.from(value, "base64")).toString()) : value;
}

function stampOfCluster(cluster: readonly Source[], terms: DigestTerms): number {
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
    dependencies: auditor.setUp.takeDependencies(),
  };
  return contents.map((each, index) => {
    const head: EntryHead = {
      ...outlineOf(each),
      stamp: hasPassingFault(each) ? null : (cluster[index]?.stamp ?? null),
    };
    if (index > 0) return [JSON.stringify(head)];
    const lastMoment = largest(digests.map(lastMomentOf)) ?? undefined;
    return [JSON.stringify({ ...head, madeFrom, lastMoment }), ...digests.map((digest) => packed(digest, terms))];
  });
}

/** A file that could not be opened may be readable the next time, with the same stamp. */
function hasPassingFault({ parts, warnings }: SourceContents): boolean {
  const isUnread = (each: Transcript): boolean =>
    !each.isSaved && each.warnings.some(({ kind }) => kind === "unreadable-file");
  return warnings.length > 0 || parts.some(({ transcripts }) => transcripts.some(isUnread));
}
