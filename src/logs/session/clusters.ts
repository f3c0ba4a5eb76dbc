import { fingerprint } from "../../base/hash.js";
import { distinct, flatMap, groupBy, sortBy, sumBy } from "../../base/lists.js";
import { mayContinue } from "./merge.js";
import type { SessionPart } from "./transcript.js";

/** What ties a part of a session to others. Small, so that it can be kept while the part itself is let go. */
export interface Ties {
  id: string;
  /** Of its message ids. Two that collide by chance only make a cluster larger. */
  messages: Uint32Array;
  /** The other sessions that its requests say they were made in. */
  origins: string[];
  /** Keys of its agents, and those that an agent's earlier transcript would have. */
  offers: Uint32Array;
  seeks: number[];
}

const keyOf = (text: string): number => Math.floor(fingerprint(text) / 2 ** 20);
/** Leaves room for a part's number beside a key, in one exact float. */
const PARTS = 2 ** 21;

export function tiesOf({ id, transcripts }: SessionPart): Ties {
  const messages = new Uint32Array(sumBy(transcripts, ({ facts }) => facts.requests.length));
  const origins = new Set<string | undefined>();
  let at = 0;
  for (const transcript of transcripts) {
    for (const request of transcript.facts.requests) {
      messages[at++] = keyOf(request.messageId);
      if (request.madeIn !== id) origins.add(request.madeIn);
    }
  }
  const agents = transcripts.filter(({ agentId }) => agentId !== "main");
  return {
    id,
    messages,
    origins: distinct(origins),
    offers: Uint32Array.from(
      flatMap(agents, ({ agentId, meta }) => (meta ? [agentId, `${agentId} meta`] : [agentId])),
      keyOf,
    ),
    seeks: agents
      .filter(mayContinue)
      .map(({ agentId, facts }) => keyOf(facts.opensMidway ? agentId : `${agentId} meta`)),
  };
}

/** The smallest groups that can each be counted alone: no request, agent or session lies in two of them. */
export function clustersOf<Part extends { ties: Ties }>(parts: readonly Part[]): Part[][] {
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
  const keyed = new Float64Array(sumBy(parts, ({ ties }) => ties.messages.length));
  let filled = 0;
  for (const [index, { ties }] of parts.entries()) {
    for (const id of [ties.id, ...ties.origins]) unite(index, byId.get(id));
    for (const key of ties.offers) {
      if (seekers.has(key)) offered.add(key);
      unite(index, seekers.get(key));
    }
    for (const key of ties.messages) keyed[filled++] = key * PARTS + index;
  }
  for (const [index, { ties }] of parts.entries())
    for (const key of ties.seeks) if (offered.has(key)) unite(index, seekers.get(key));
  keyed.sort();
  for (let at = 1; at < keyed.length; at++) {
    const before = keyed[at - 1] ?? 0;
    const here = keyed[at] ?? 0;
    if (Math.floor(before / PARTS) === Math.floor(here / PARTS)) unite(before % PARTS, here % PARTS);
  }
  const inOrder = sortBy([...parts.entries()], ([, { ties }]) => [ties.id]);
  return [...groupBy(inOrder, ([index]) => leaderOf(index)).values()].map((group) => group.map(([, part]) => part));
}
