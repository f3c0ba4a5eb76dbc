import { basename } from "node:path";
import { entryOf, flatMap, groupBy, sumBy } from "../../base/lists.js";
import { UnionFind } from "../../base/union-find.js";
import type { Ties } from "./ties.js";

interface Tied {
  ties: readonly Ties[];
}

interface Part<Holder> {
  holder: Holder;
  ties: Ties;
}

/** The smallest groups that can each be counted alone: no session, request, agent or workflow run lies in two of them. */
export function clustersOf<Holder extends Tied>(holders: readonly Holder[]): Holder[][] {
  if (holders.length === 1) return [[...holders]];
  const parts = flatMap(holders, (holder) => holder.ties.map((ties) => ({ holder, ties })));
  const clusters = new UnionFind<Holder>();
  for (const [a, b] of [...bySession(parts), ...byMessage(parts), ...byLaunch(parts)]) clusters.unite(a, b);
  return clusters.groupsOf(holders);
}

function* bySession<Holder>(parts: readonly Part<Holder>[]): Generator<[Holder, Holder]> {
  const holders = new Map(parts.map(({ holder, ties }) => [ties.id, holder]));
  for (const { holder, ties } of parts) {
    for (const id of [ties.id, ...ties.origins]) {
      const other = holders.get(id);
      if (other && other !== holder) yield [holder, other];
    }
  }
}

/** Sorting finds the few keys that repeat much sooner than a map of them all would. */
function repeatedIn(lists: readonly (readonly number[])[]): Set<number> {
  const keys = new Float64Array(sumBy(lists, (list) => list.length));
  let filled = 0;
  for (const list of lists) {
    keys.set(list, filled);
    filled += list.length;
  }
  keys.sort();
  return new Set(keys.filter((key, index) => key === keys[index + 1]));
}

function* byMessage<Holder>(parts: readonly Part<Holder>[]): Generator<[Holder, Holder]> {
  const repeated = repeatedIn(parts.map(({ ties }) => ties.messages));
  const firstHolders = new Map<number, Holder>();
  for (const { holder, ties } of parts) {
    const shared = ties.messages.filter((key) => repeated.has(key));
    for (const other of new Set(shared.map((key) => entryOf(firstHolders, key, () => holder)))) yield [holder, other];
  }
}

/** A copied project repeats its agents' ids, so a launch in the same log folder hides those in any other. */
function* byLaunch<Holder>(parts: readonly Part<Holder>[]): Generator<[Holder, Holder]> {
  const sought = new Set(flatMap(parts, ({ ties }) => ties.seeks.map(([key]) => key)));
  const offered = flatMap(parts, (part) =>
    part.ties.offers
      .filter((offer) => sought.has(offer[0]))
      .map(([key, time]) => ({ part, key, time, folder: basename(part.ties.folder) })),
  );
  const byKey = groupBy(offered, ({ key }) => key);
  const byFolderAndKey = groupBy(offered, ({ key, folder }) => `${key} ${folder}`);
  for (const seeker of parts) {
    for (const [key, time] of seeker.ties.seeks) {
      const fits = (offer: (typeof offered)[number]): boolean => offer.part !== seeker && offer.time < time;
      const near = byFolderAndKey.get(`${key} ${basename(seeker.ties.folder)}`)?.filter(fits) ?? [];
      for (const { part } of near.length > 0 ? near : (byKey.get(key)?.filter(fits) ?? [])) {
        yield [seeker.holder, part.holder];
      }
    }
  }
}
