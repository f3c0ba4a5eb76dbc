import { sep } from "node:path";
import { statOf } from "../base/files.js";
import { memoize } from "../base/lists.js";
import type { LogIndex } from "../logs/find/log-index.js";
import type { Opening } from "../logs/parse/peek.js";
import { peekOpening } from "../logs/parse/peek.js";
import type { Cache } from "../store/cache.js";
import { stampOf } from "../store/cache.js";

const SHELF = { name: "openings", files: 8 };

/** By the name of the file. */
type Catalog = Record<string, Opening & { stamp: number | null }>;

/** How each session begins. That is enough to tell whether it is a copy, without reading the rest of it. */
export class Openings {
  readonly #index: LogIndex;
  readonly #cache: Cache | undefined;
  readonly #trustsGrowth: boolean;
  readonly #changedFolders = new Set<string>();
  /** Checked against their files in this run. */
  readonly #checked = new Set<Opening>();
  readonly #catalogOf = memoize((folder: string): Catalog => {
    const [text = "{}"] = this.#cache?.read({ key: folder, path: folder }, SHELF) ?? [];
    return JSON.parse(text);
  });

  /** `trustsGrowth` takes for granted that a log's first request stays what it is. */
  constructor(index: LogIndex, cache: Cache | undefined, trustsGrowth: boolean) {
    this.#index = index;
    this.#cache = cache;
    this.#trustsGrowth = trustsGrowth;
  }

  /** Of a main transcript or a saved session. One that was last changed before `since` is not read for it. */
  of(path: string, isSaved: boolean, since = 0): Opening | undefined {
    const cut = path.lastIndexOf(sep);
    const [folder, name] = [path.slice(0, cut), path.slice(cut + 1)];
    const catalog = this.#catalogOf(folder);
    const known = catalog[name];
    if (known && (this.#checked.has(known) || (this.#trustsGrowth && known.messageKey !== undefined))) return known;
    const stats = statOf(path);
    if (!stats || stats.ctimeMs < since) return undefined;
    const stamp = stampOf([stats]);
    if (!known || stamp === null || known.stamp !== stamp) {
      const { messageKey, time, cwd } = (isSaved ? this.#index.search.saved?.peek(path) : peekOpening(path)) ?? {};
      catalog[name] = { stamp, messageKey, time, cwd };
      if (JSON.stringify(catalog[name]) !== JSON.stringify(known)) this.#changedFolders.add(folder);
    }
    this.#checked.add(catalog[name] ?? {});
    return catalog[name];
  }

  keep(): void {
    if (!this.#cache || this.#changedFolders.size === 0) return;
    for (const folder of this.#changedFolders) {
      const present = Object.entries(this.#catalogOf(folder)).filter(([name]) => statOf(folder + sep + name));
      this.#cache.write({ key: folder, path: folder }, SHELF, [JSON.stringify(Object.fromEntries(present))]);
    }
    this.#changedFolders.clear();
    this.#cache.flush();
  }
}
