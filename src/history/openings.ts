import { statOf } from "../base/files.js";
import { memoize } from "../base/lists.js";
import type { LogIndex } from "../logs/find/log-index.js";
import type { Opening } from "../logs/parse/peek.js";
import { peekOpening } from "../logs/parse/peek.js";
import type { Cache } from "../store/cache.js";
import { stampOf } from "../store/cache.js";

const SHELF = { name: "openings" };

/** By path. */
type Known = Record<string, Opening & { stamp: number | null }>;

/** How each session begins. That is enough to tell whether it is a copy, without reading the rest of it. */
export class Openings {
  readonly #index: LogIndex;
  readonly #cache: Cache | undefined;
  readonly #trustsGrowth: boolean;
  readonly #changedRoots = new Set<string>();
  readonly #knownIn = memoize((root: string): Known => {
    const [text = "{}"] = this.#cache?.read({ key: root, path: root }, SHELF) ?? [];
    return JSON.parse(text);
  });

  /** `trustsGrowth` takes for granted that a log's first request stays what it is. */
  constructor(index: LogIndex, cache: Cache | undefined, trustsGrowth: boolean) {
    this.#index = index;
    this.#cache = cache;
    this.#trustsGrowth = trustsGrowth;
  }

  /** Of a main transcript or a saved session that lies below `root`. */
  of(root: string, path: string, isSaved: boolean): Opening {
    const all = this.#knownIn(root);
    const name = path.slice(root.length);
    const known = all[name];
    if (known?.messageKey !== undefined && this.#trustsGrowth) return known;
    const stats = statOf(path);
    const stamp = stats && stampOf([stats]);
    if (known && stamp !== null && known.stamp === stamp) return known;
    const { messageKey, time, cwd } = (isSaved ? this.#index.search.saved?.peek(path) : peekOpening(path)) ?? {};
    all[name] = { stamp, messageKey, time, cwd };
    if (JSON.stringify(all[name]) !== JSON.stringify(known)) this.#changedRoots.add(root);
    return all[name];
  }

  keep(): void {
    for (const root of this.#cache ? this.#changedRoots : []) {
      const present = Object.entries(this.#knownIn(root)).filter(([name]) => statOf(root + name));
      this.#cache?.write({ key: root, path: root }, SHELF, [JSON.stringify(Object.fromEntries(present))]);
    }
    this.#changedRoots.clear();
    this.#cache?.flush();
  }
}
