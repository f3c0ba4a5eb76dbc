import { groupBy } from "./lists.js";

/** Sorts items into the smallest groups that keep every united pair together. */
export class UnionFind<Item> {
  readonly #leaders = new Map<Item, Item>();

  #leaderOf(item: Item): Item {
    let leader = item;
    for (let next = this.#leaders.get(leader); next !== undefined; next = this.#leaders.get(leader)) leader = next;
    // Shortens the way for the next search.
    for (let at = item; at !== leader; ) {
      const next = this.#leaders.get(at) as Item;
      this.#leaders.set(at, leader);
      at = next;
    }
    return leader;
  }

  unite(a: Item, b: Item): void {
    const [leaderOfA, leaderOfB] = [this.#leaderOf(a), this.#leaderOf(b)];
    if (leaderOfA !== leaderOfB) this.#leaders.set(leaderOfA, leaderOfB);
  }

  groupsOf(items: Iterable<Item>): Item[][] {
    return [...groupBy(items, (item) => this.#leaderOf(item)).values()];
  }
}
