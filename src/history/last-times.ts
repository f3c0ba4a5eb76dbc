import type { Cache, Subject } from "../store/cache.js";

const SHELF = { name: "last-times" };

/** By path. */
type Known = Record<string, [changedAt: number, lastTime: number]>;

/** When each session was last at work. Its files' dates may not say: a copy or a restore gives them all today's. */
export class LastTimes {
  readonly #cache: Cache | undefined;
  readonly #subject: Subject;
  readonly #known: Known;
  #hasNews = false;

  constructor(root: string, cache: Cache | undefined) {
    this.#cache = cache;
    this.#subject = { key: root, path: root };
    this.#known = JSON.parse(cache?.read(this.#subject, SHELF)[0] ?? "{}");
  }

  of(path: string, changedAt: number, find: () => number): number {
    const known = this.#known[path];
    if (known?.[0] === changedAt) return known[1];
    const lastTime = find();
    this.#known[path] = [changedAt, lastTime];
    this.#hasNews = true;
    return lastTime;
  }

  /** Forgets the files that were last changed before `since`: their dates say enough. */
  keep(since: number): void {
    if (!this.#hasNews) return;
    const recent = Object.entries(this.#known).filter(([, [changedAt]]) => changedAt >= since);
    this.#cache?.write(this.#subject, SHELF, [JSON.stringify(Object.fromEntries(recent))]);
    this.#cache?.flush();
  }
}
