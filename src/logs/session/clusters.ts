import { flatMap, groupBy, sortBy, sumBy } from "../../base/lists.js";
import { shortKeyOf } from "../parse/outline.js";
import type { OutlinedPart } from "./identify.js";
import { mayContinue } from "./merge.js";

/** What ties a part of a session to others. Small, so that it can be kept while the part itself is let go. */
export interface Ties {
  id: string;
  /** Of its message ids. Two that collide by chance only make a cluster larger. */
  messages: number[][];
  /** The other sessions that its requests say they were made in. */
  origins: string[];
  /** Keys of its agents, and those that an agent's earlier transcript would have. */
  offers: number[];
  seeks: number[];
}

/** Leaves room for a part's number beside a key, in one exact float. */
const PARTS = 2 ** 22;

export function tiesOf({ id, transcripts }: Pick<OutlinedPart, "id" | "transcripts">): Ties {
  const ties: Ties = { id, messages: [], origins: [], offers: [], seeks: [] };
  for (const transcript of transcripts) {
    const { agentId, meta, outline } = transcript;
    ties.messages.push(outline.messages);
    for (const origin of outline.madeIn) if (origin !== id && !ties.origins.includes(origin)) ties.origins.push(origin);
    if (agentId === "main") continue;
    // The key of an agent with a meta file is one higher.
    const key = shortKeyOf(agentId);
    ties.offers.push(key);
    if (meta) ties.offers.push(key + 1);
    if (mayContinue(transcript, outline.isPlain)) ties.seeks.push(outline.opensMidway ? key : key + 1);
  }
  return ties;
}

export interface Cluster<Part> {
  parts: Part[];
  /** False when no message id stands twice in it. */
  mayRepeat: boolean;
}

/** The smallest groups that can each be counted alone: no request, agent or session lies in two of them. */
export function clustersOf<Part extends { ties: Ties }>(parts: readonly Part[]): Cluster<Part>[] {
  const leaders = Int32Array.from(parts.keys());
  const leaderOf = (index: number): number => {
    let at = index;
    while (leaders[at] !== at) at = leaders[at] = leaders[leaders[at] ?? 0] ?? 0;
    return at;
  };
  const unite = (a: number, b: number | undefined): void => {
    if (b !== undefined) leaders[leaderOf(a)] = leaderOf(b);
  };

  const byId = new Map(parts.map(({ ties }, index) => [ties.id, index]));
  const seekers = new Map(
    flatMap(parts.entries(), ([index, { ties }]) => ties.seeks.map((key) => [key, index] as const)),
  );
  const offered = new Set<number>();
  const keyed = new Float64Array(sumBy(parts, ({ ties }) => sumBy(ties.messages, (keys) => keys.length)));
  let filled = 0;
  for (const [index, { ties }] of parts.entries()) {
    for (const id of [ties.id, ...ties.origins]) unite(index, byId.get(id));
    for (const key of ties.offers) {
      if (seekers.has(key)) offered.add(key);
      unite(index, seekers.get(key));
    }
    for (const keys of ties.messages) for (const key of keys) keyed[filled++] = key * PARTS + index;
  }
  for (const [index, { ties }] of parts.entries())
    for (const key of ties.seeks) if (offered.has(key)) unite(index, seekers.get(key));
  keyed.sort();
  const repeating = new Set<number>();
  for (let at = 1; at < keyed.length; at++) {
    const before = keyed[at - 1] ?? 0;
    const here = keyed[at] ?? 0;
    if (Math.floor(before / PARTS) !== Math.floor(here / PARTS)) continue;
    unite(before % PARTS, here % PARTS);
    repeating.add(here % PARTS);
  }
  const inOrder = sortBy([...parts.entries()], ([, { ties }]) => [ties.id]);
  return [...groupBy(inOrder, ([index]) => leaderOf(index)).values()].map((group) => ({
    parts: group.map(([, part]) => part),
    mayRepeat: group.some(([index]) => repeating.has(index)),
  }));
}
