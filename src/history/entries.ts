import { groupBy, sumBy } from "../base/lists.js";
import { peekSessionId } from "../logs/parse/peek.js";
import type { Cache, Shelf } from "../store/cache.js";
import type { Reading, Source } from "../store/sources.js";
import type { Digester, Entry, Head, Stamped } from "./digester.js";
import type { Progress } from "./options.js";
import { digestOnThreads, FILES_PER_THREAD, filesIn } from "./pool.js";

export interface Known extends Stamped, Head {
  digests: readonly string[];
  /** Its digests were made in this run, from these sources. */
  madeWith?: readonly Source[];
}

const CACHE_FILES = 64;

function knownOf({ source, isGrowing }: Stamped, entry: Entry, madeWith?: readonly Source[]): Known {
  const { stamp, ties, warnings, saved, madeFrom }: Head = JSON.parse(entry[0] ?? "");
  return { source, isGrowing, stamp, ties, warnings, saved, madeFrom, digests: entry.slice(1), madeWith };
}

/** Keeps the entries of sources up to date: from the cache, or else from their bytes. */
export class Entries {
  readonly digester: Digester;
  readonly #cache: Cache | undefined;
  readonly #shelf: Shelf;
  readonly #onProgress: Progress | undefined;
  /** Of small jobs, so that a wrong guess at a cluster does not have them read again. */
  readonly #readings = new Map<Source, Promise<Reading>>();

  constructor(digester: Digester, cache: Cache | undefined, onProgress: Progress | undefined) {
    this.#cache = cache;
    this.#shelf = { name: digester.terms.depth, files: CACHE_FILES };
    this.#onProgress = onProgress;
    this.digester = digester;
  }

  read(each: Stamped): Promise<Reading> {
    return this.#readings.get(each.source) ?? this.digester.read(each);
  }

  async #digest(clusters: readonly Stamped[][]): Promise<Known[][]> {
    let entries: Entry[][] = [];
    if (sumBy(clusters, filesIn) > FILES_PER_THREAD) {
      entries = await digestOnThreads(clusters, this.digester, this.#onProgress);
    } else {
      for (const cluster of clusters) {
        for (const each of cluster) this.#readings.set(each.source, this.read(each));
        entries.push(await this.digester.entriesOf(cluster, (each) => this.read(each)));
      }
    }
    return clusters.map((cluster, number) => {
      const sources = cluster.map(({ source }) => source);
      const made = cluster.map((each, index) => knownOf(each, entries[number]?.[index] ?? [], sources));
      this.#keep(made, entries[number] ?? []);
      return made;
    });
  }

  /** Of a cluster that nothing vouches for, the heads are kept: they show the next run what is growing. */
  #keep(cluster: readonly Known[], entries: readonly Entry[]): void {
    const isVouchedFor = cluster.every(({ stamp }) => stamp !== null);
    for (const [index, { source }] of cluster.entries()) {
      const entry = entries[index] ?? [];
      // What came through a pipe has no path to be known by.
      if (!source.files[0].parts) this.#cache?.write(source, this.#shelf, isVouchedFor ? entry : entry.slice(0, 1));
    }
  }

  /** Most clusters are the sources under one name, so what has changed is digested on that guess, in one reading. */
  async lookAt(sources: readonly Source[]): Promise<Known[]> {
    const current: Known[] = [];
    const changed: Stamped[] = [];
    for (const source of sources) {
      const stamped = { source, stamp: this.digester.stampOf(source), isGrowing: false };
      const entry = this.#cache?.read(source, this.#shelf) ?? [];
      const known = entry.length > 0 ? knownOf(stamped, entry) : undefined;
      if (stamped.stamp !== null && known?.stamp === stamped.stamp) current.push(known);
      else changed.push({ ...stamped, isGrowing: known !== undefined });
    }
    changed.sort((a, b) => (a.source.key < b.source.key ? -1 : 1));
    const guesses = groupBy(
      changed,
      ({ source }) =>
        source.files[0].sessionName ??
        (source.files[0].kind === "transcript" ? peekSessionId(source.path) : undefined) ??
        source.key,
    );
    return current.concat((await this.#digest([...guesses.values()])).flat());
  }

  #isCurrent(cluster: readonly Known[]): boolean {
    const [first] = cluster;
    if (!first) return false;
    // What was made in this run holds for it, whether or not its files have settled.
    if (first.madeWith)
      return first.madeWith.length === cluster.length && cluster.every(({ madeWith }) => madeWith === first.madeWith);
    return (
      first.digests.length > 0 &&
      cluster.every(({ stamp }) => stamp !== null) &&
      this.digester.isCurrent(first, cluster)
    );
  }

  /** The same clusters, each with digests that were made from all of it, under today's terms. */
  async renew(clusters: readonly Known[][]): Promise<Known[][]> {
    const stale = clusters.filter((cluster) => !this.#isCurrent(cluster));
    const stamped = stale.map((cluster) =>
      cluster.map(({ source, stamp, isGrowing }) => ({ source, stamp, isGrowing })),
    );
    const renewed = new Map((await this.#digest(stamped)).map((cluster, number) => [stale[number], cluster]));
    return clusters.map((cluster) => renewed.get(cluster) ?? cluster);
  }
}
