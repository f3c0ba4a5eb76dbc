import { basename } from "node:path";
import { entryOf, flatMap, memoize, sumBy } from "../../base/lists.js";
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
  uniteBySession(parts, clusters);
  uniteByMessage(parts, clusters);
  uniteByLaunch(parts, clusters);
  return clusters.groupsOf(holders);
}

function uniteBySession<Holder>(parts: readonly Part<Holder>[], clusters: UnionFind<Holder>): void {
  const holders = new Map<string, Holder>();
  for (const { holder, ties } of parts)
    clusters.unite(
      holder,
      entryOf(holders, ties.id, () => holder),
    );
  for (const { holder, ties } of parts)
    for (const id of ties.origins) clusters.unite(holder, holders.get(id) ?? holder);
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
  const repeated = new Set<number>();
  for (let at = 1; at < keys.length; at++) if (keys[at] === keys[at - 1]) repeated.add(keys[at] ?? 0);
  return repeated;
}

function uniteByMessage<Holder>(parts: readonly Part<Holder>[], clusters: UnionFind<Holder>): void {
  const repeated = repeatedIn(parts.map(({ ties }) => ties.messages));
  const firstHolders = new Map<number, Holder>();
  for (const { holder, ties } of repeated.size > 0 ? parts : []) {
    for (const key of ties.messages)
      if (repeated.has(key))
        clusters.unite(
          holder,
          entryOf(firstHolders, key, () => holder),
        );
  }
}

interface Offer<Holder> {
  part: Part<Holder>;
  time: number;
}

/** By key, the earliest first. */
function offersSoughtIn<Holder>(parts: readonly Part<Holder>[]): Map<number, Offer<Holder>[]> {
  const offers = new Map<number, Offer<Holder>[]>();
  for (const { ties } of parts) for (const { key } of ties.seeks) offers.set(key, []);
  for (const part of parts) for (const { key, time } of part.ties.offers) offers.get(key)?.push({ part, time });
  for (const each of offers.values()) each.sort((a, b) => a.time - b.time);
  return offers;
}

/** A copied project repeats its agents' ids, so a launch in the same log folder hides those in any other. */
function uniteByLaunch<Holder>(parts: readonly Part<Holder>[], clusters: UnionFind<Holder>): void {
  const offers = offersSoughtIn(parts);
  const nameOf = memoize((folder: string) => basename(folder));
  for (const seeker of parts) {
    for (const { key, time } of seeker.ties.seeks) {
      const earlier: Part<Holder>[] = [];
      for (const offer of offers.get(key) ?? []) {
        if (offer.time >= time) break;
        if (offer.part !== seeker) earlier.push(offer.part);
      }
      const near = earlier.filter(({ ties }) => nameOf(ties.folder) === nameOf(seeker.ties.folder));
      for (const { holder } of near.length > 0 ? near : earlier) clusters.unite(seeker.holder, holder);
    }
  }
}
