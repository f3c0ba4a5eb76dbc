import { crc32 } from "node:zlib";
import type { CachedSource } from "./digests.js";
import type { Cache } from "./store.js";

const SHELF = { name: "savings", files: 4 };

/** What a cluster's saved files hold. */
export interface SavedCluster {
  sessions: number;
  bytes: number;
}

/** Remembers the clusters in which `save` found nothing to do, for as long as their digests would be believed. */
export class Savings {
  readonly #cache: Cache;
  readonly #terms: unknown;

  /** `terms`: all else that decides what is saved, and where. */
  constructor(cache: Cache, terms: unknown) {
    this.#cache = cache;
    this.#terms = terms;
  }

  #stampOf(cluster: readonly CachedSource[]): number | null {
    const { madeFrom } = cluster[0] ?? {};
    const isSure =
      cluster.every(({ stamp }) => stamp !== null) && madeFrom?.dependencies.every(([, , stamp]) => stamp !== null);
    return isSure ? crc32(JSON.stringify([madeFrom, this.#terms])) : null;
  }

  of(cluster: readonly CachedSource[]): SavedCluster | undefined {
    const [text] = cluster[0] ? this.#cache.read(cluster[0].source, SHELF) : [];
    const known = text && JSON.parse(text);
    return known && known.stamp === this.#stampOf(cluster) ? known : undefined;
  }

  keep(unchanged: ReadonlyMap<readonly CachedSource[], SavedCluster>): void {
    for (const [cluster, saved] of unchanged) {
      const stamp = this.#stampOf(cluster);
      if (cluster[0] && stamp !== null)
        this.#cache.write(cluster[0].source, SHELF, [JSON.stringify({ ...saved, stamp })]);
    }
    this.#cache.flush();
  }
}
