import { groupBy, sumBy } from "../base/lists.js";
import { peekSessionId } from "../logs/parse/peek.js";
import type { Reading, Source } from "../store/sources.js";
import { stampOfSource } from "../store/sources.js";
import type { Entry, Stamped, Terms } from "./digester.js";
import { Digester } from "./digester.js";
import type { Progress } from "./options.js";
import { digestOnThreads, FILES_PER_THREAD, filesIn } from "./pool.js";

export type Known = Stamped & Entry;

/** Keeps the entries of sources up to date: from the cache, or else from their bytes. */
export class Entries {
  digester: Digester;
  #terms: Terms;
  readonly #onProgress: Progress | undefined;
  /** Of small jobs, so that a wrong guess at a cluster does not have them read again. */
  readonly #readings = new Map<Source, Promise<Reading>>();

  constructor(terms: Terms, onProgress: Progress | undefined) {
    this.#terms = terms;
    this.#onProgress = onProgress;
    this.digester = new Digester(terms);
  }

  read(each: Stamped): Promise<Reading> {
    return this.#readings.get(each.source) ?? this.digester.read(each);
  }

  async #digest(clusters: readonly Stamped[][]): Promise<Known[][]> {
    let entries: Entry[][] = [];
    if (sumBy(clusters, filesIn) > FILES_PER_THREAD) {
      entries = await digestOnThreads(clusters, this.digester, this.#terms, this.#onProgress);
    } else {
      for (const cluster of clusters) {
        for (const each of cluster) this.#readings.set(each.source, this.read(each));
        entries.push(await this.digester.entriesOf(cluster, (each) => this.read(each)));
      }
    }
    return clusters.map((cluster, number) =>
      cluster.map((each, index) => ({ ...each, ...(entries[number]?.[index] as Entry) })),
    );
  }

  /** Most clusters are the sources under one name, so what has changed is digested on that guess, in one reading. */
  async lookAt(sources: readonly Source[]): Promise<Known[]> {
    const current: Known[] = [];
    const changed: Stamped[] = [];
    for (const source of sources) {
      const stamp = this.#terms.cache ? stampOfSource(source) : null;
      const entry = this.digester.cachedEntryOf(source);
      if (stamp !== null && entry?.stamp === stamp) current.push(Object.assign(entry, { source, isGrowing: false }));
      else changed.push({ source, stamp, isGrowing: entry !== undefined });
    }
    changed.sort((a, b) => (a.source.key < b.source.key ? -1 : 1));
    const guesses = groupBy(changed, ({ source }) => source.files[0].sessionName ?? peekSessionId(source.path) ?? source.key);
    return current.concat((await this.#digest([...guesses.values()])).flat());
  }

  /** Which prices hold is known only when the sessions are. */
  usePricesOf(workingFolders: readonly string[]): void {
    const prices = this.digester.surroundings.rules.pricesFor(workingFolders);
    if (prices === this.#terms.prices) return;
    this.#terms = { ...this.#terms, prices };
    this.digester = new Digester(this.#terms);
  }

  /** The same clusters, each with digests that were made from all of it, under today's terms. */
  async renew(clusters: readonly Known[][]): Promise<Known[][]> {
    const stale = clusters.filter((cluster) => !this.digester.isCurrent(cluster[0] as Known, cluster));
    const stamped = stale.map((cluster) =>
      cluster.map(({ source, stamp, isGrowing }) => ({ source, stamp, isGrowing })),
    );
    const renewed = new Map((await this.#digest(stamped)).map((cluster, number) => [stale[number], cluster]));
    return clusters.map((cluster) => renewed.get(cluster) ?? cluster);
  }
}
