import { basename } from "node:path";
import { fingerprint } from "../../base/ids.js";
import { distinct, entryOf, flatMap, groupBy, memoize, sumBy } from "../../base/lists.js";
import { DAY_MS } from "../../base/time.js";
import type { Call } from "../../model/facts-schema.js";
import { eventsOf, type SessionPart, type Transcript } from "../facts.js";
import { messageKeyOf } from "../peek.js";
import { helperTypeById } from "./ownership.js";

/** A call's line can be written after its agent's first. */
export const CALL_LAG_MS = 60_000;
/** A workflow can start an agent long after its call. No call is looked for further back than this. */
export const LONGEST_WAIT_MS = 7 * DAY_MS;
/** Shorter ids recur by chance. */
const SHORTEST_UNIQUE_ID = 12;

/** The key of an agent, a call or a workflow run, and when it was first seen. */
export interface Mention {
  key: number;
  time: number;
  /** An offer serves a seeker whose reach is at least its own. */
  reach: number;
}

/** An agent looks for its call, for earlier lines that have a meta file, or, if it opens midway, for any. */
const REACH = { call: 0, linesWithMeta: 1, anyLines: 2 };

/** What ties a part of a session to others. Small, so that it can be kept while the part itself is let go. */
export interface Ties {
  id: string;
  folder: string;
  cwd?: string;
  startedAt?: number;
  /** Its main conversation may be a copy of another's later part. */
  opensMidway?: boolean;
  /** The other sessions that its requests say they were made in. */
  origins: string[];
  messages: number[];
  /** What it launched or holds, and what it holds with no call. */
  offers: Mention[];
  seeks: Mention[];
}

/** What a call launched, or the call itself while no result says so. */
export function nameOfCall({ id, agentId, workflowRunId }: Call): string {
  return workflowRunId ?? agentId ?? id;
}

/** It has no meta file of its own, and so may go on from a transcript under another session. */
export function mayContinue({ agentId, meta, path, facts }: Transcript): boolean {
  const isPlain = !facts.isFork && !facts.teammateTurn && !helperTypeById(agentId);
  return agentId !== "main" && !meta && isPlain && path.includes("subagents");
}

/** The names under which the call that launched an agent would know it. */
export function namesOfAgent({ agentId, workflowRunId, meta, facts }: Transcript): string[] {
  if (agentId === "main" || helperTypeById(agentId)) return [];
  const isTelling = agentId.length >= SHORTEST_UNIQUE_ID || facts.opensMidway;
  return workflowRunId ? [workflowRunId] : distinct([meta?.toolUseId, isTelling ? agentId : undefined]);
}

function messageKeysOf({ facts }: Transcript): number[] {
  const { requests } = facts;
  const keys = requests.map(messageKeyOf).concat(eventsOf(facts).map(({ id }) => id));
  // A copy can have lost its request id, or gained one.
  const withoutId = requests.filter(({ lineIds }) => lineIds).map(({ messageId }) => messageId);
  return new Set(withoutId).size === withoutId.length ? keys.concat(withoutId.map(fingerprint)) : keys;
}

export function tiesOf({ id, folder, transcripts, workflows }: SessionPart): Ties {
  const main = transcripts.find(({ agentId }) => agentId === "main");
  const { cwd, startedAt } = (main ?? transcripts[0])?.facts ?? {};
  const requests = flatMap(transcripts, ({ facts }) => facts.requests);
  const calls = flatMap(requests, ({ calls = [], time = 0 }) => calls.map((call) => ({ call, time })));
  const launched = new Set(flatMap(calls, ({ call }) => [call.id, nameOfCall(call)]));
  const offers = new Map<string, Mention>();
  const seeks = new Map<string, Mention>();
  const note = (mentions: Map<string, Mention>, name: string, time: number, reach = REACH.call): void =>
    void mentions.set(name, { key: fingerprint(name), time, reach });
  for (const { call, time } of calls) note(offers, nameOfCall(call), time - CALL_LAG_MS);

  for (const transcript of transcripts) {
    const { agentId, workflowRunId, meta, facts } = transcript;
    const time = facts.startedAt ?? 0;
    const names = namesOfAgent(transcript);
    if (agentId !== "main" && !offers.has(agentId))
      note(offers, agentId, time, meta ? REACH.linesWithMeta : REACH.anyLines);
    if (launched.has(agentId) || names.some((name) => launched.has(name))) continue;
    // A skill's or a teammate's call names no agent until it is answered, so a plain start says nothing.
    const isOlder = time < (main?.facts.requests[0]?.time ?? Number.POSITIVE_INFINITY);
    if (workflowRunId || meta?.toolUseId || facts.opensMidway || isOlder)
      for (const name of names) note(seeks, name, time);
    if (mayContinue(transcript)) note(seeks, agentId, time, facts.opensMidway ? REACH.anyLines : REACH.linesWithMeta);
  }
  for (const { runId } of workflows) {
    if (runId && !launched.has(runId) && !seeks.has(runId)) note(seeks, runId, Number.MAX_SAFE_INTEGER);
  }
  return {
    id,
    folder,
    cwd,
    startedAt,
    opensMidway: (main && opensMidway(main)) || undefined,
    origins: distinct(requests.map(({ madeIn }) => madeIn)).filter((origin) => origin !== id),
    messages: distinct(flatMap(transcripts, messageKeysOf)),
    offers: [...offers.values()],
    seeks: [...seeks.values()],
  };
}

function opensMidway({ facts }: Transcript): boolean {
  const [firstEvent] = facts.unlogged ?? [];
  const opensCompacted = firstEvent?.kind === "compaction" && firstEvent.requestsBefore === 0;
  return Boolean(facts.opensMidway || facts.isBackground) || opensCompacted;
}

/** Sorts items into the smallest groups that keep every united pair together. */
class UnionFind<Item> {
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

  /** With the first item that came under the same key. */
  uniteUnder<Key>(firsts: Map<Key, Item>, key: Key, item: Item): void {
    const first = entryOf(firsts, key, () => item);
    this.unite(item, first);
  }

  groupsOf(items: Iterable<Item>): Item[][] {
    return [...groupBy(items, (item) => this.#leaderOf(item)).values()];
  }
}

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
  for (const { holder, ties } of parts) clusters.uniteUnder(holders, ties.id, holder);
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
    for (const key of ties.messages) if (repeated.has(key)) clusters.uniteUnder(firstHolders, key, holder);
  }
}

interface Offer<Holder> extends Mention {
  part: Part<Holder>;
}

/** By key, the earliest first. */
function offersSoughtIn<Holder>(parts: readonly Part<Holder>[]): Map<number, Offer<Holder>[]> {
  const offers = new Map<number, Offer<Holder>[]>();
  for (const { ties } of parts) for (const { key } of ties.seeks) offers.set(key, []);
  for (const part of parts) for (const offer of part.ties.offers) offers.get(offer.key)?.push({ ...offer, part });
  for (const each of offers.values()) each.sort((a, b) => a.time - b.time);
  return offers;
}

/** A copied project repeats its agents' ids, so a launch in the same log folder hides those in any other. */
function uniteByLaunch<Holder>(parts: readonly Part<Holder>[], clusters: UnionFind<Holder>): void {
  const offers = offersSoughtIn(parts);
  const nameOf = memoize((folder: string) => basename(folder));
  const within = memoize((key: number) =>
    memoize((reach: number) => {
      const all = offers.get(key)?.filter((offer) => offer.reach <= reach) ?? [];
      return { all, byFolder: groupBy(all, ({ part }) => nameOf(part.ties.folder)) };
    }),
  );
  // How many of a list are united already, so that many seekers of one key do not cost their square.
  const united = new Map<readonly Offer<Holder>[], number>();
  const uniteWithEarlier = (seeker: Part<Holder>, time: number, list: readonly Offer<Holder>[] = []): boolean => {
    const first = list.find(({ part }) => part !== seeker);
    if (!first || first.time >= time) return false;
    let count = united.get(list) ?? 0;
    for (let offer = list[count]; offer && offer.time < time; offer = list[++count]) {
      clusters.unite(offer.part.holder, first.part.holder);
    }
    united.set(list, count);
    clusters.unite(seeker.holder, first.part.holder);
    return true;
  };
  for (const seeker of parts) {
    for (const { key, time, reach } of seeker.ties.seeks) {
      const { all, byFolder } = within(key)(reach);
      if (!uniteWithEarlier(seeker, time, byFolder.get(nameOf(seeker.ties.folder))))
        uniteWithEarlier(seeker, time, all);
    }
  }
}
