import { distinct, groupBy, largest, sumBy } from "../base/lists.js";
import type { AgentLog, Request } from "../logs/types.js";
import { costOf } from "../spend/charge.js";
import type { PriceList } from "../spend/price-list.js";
import { weighParts } from "./anatomy.js";
import { cachedSize, LIFETIME_MS, type Lifetime, lifetimeOf } from "./cache.js";
import type { WhatIf } from "./schema.js";

/** How far the replay of what really ran may be from the real cost, before nothing is concluded from it. */
const TOLERANCE = 0.1;

export interface Replayed {
  agent: AgentLog;
  requests: readonly Request[];
  /** Tokens by which advice has shortened the start of its prompt. */
  trimmed?: number;
}

/** The cost of one session's agents: as logged, and replayed under each lifetime and under the ones in use. */
export interface Replay extends Record<Lifetime, number> {
  real: number;
  asRun: number;
}

interface Step {
  request: Request;
  previous?: Request;
  lifetime: Lifetime;
  /** The prefix that it can share, and when an agent of its type and model last made a request. */
  sharedPrefix: number;
  sharedAt?: number;
}

export function replay(agents: readonly Replayed[], prices: PriceList): Replay {
  const costs: Replay = { real: 0, asRun: 0, "5m": 0, "1h": 0 };
  for (const step of [...groupBy(agents, ({ agent }) => agent.type).values()].flatMap(stepsOf)) {
    const under = { "5m": costUnder("5m", step, prices), "1h": costUnder("1h", step, prices) };
    costs["5m"] += under["5m"];
    costs["1h"] += under["1h"];
    costs.asRun += under[step.lifetime];
    costs.real += costOf(step.request, prices);
  }
  return costs;
}

export function isReliable({ real, asRun }: Replay): boolean {
  return real > 0 && Math.abs(asRun - real) <= real * TOLERANCE;
}

export function whatIfOf(subagents: readonly AgentLog[], prices: PriceList): WhatIf | undefined {
  const active = subagents.filter((agent) => agent.requests.length > 0);
  const [inUse, other] = distinct(active.map((agent) => lifetimeOf(agent.requests)));
  if (!inUse) return undefined;
  const costs = replay(
    active.map((agent) => ({ agent, requests: agent.requests })),
    prices,
  );
  const isWhole = active.every(({ requests }) => requests.every(({ model, time }) => time && prices.priceOf(model)));
  return {
    cache5mUsd: costs["5m"],
    cache1hUsd: costs["1h"],
    inUse: other ? "mixed" : inUse,
    isReliable: isWhole && isReliable(costs),
  };
}

/** The requests of the agents of one type, in time order. */
function stepsOf(agents: readonly Replayed[]): Step[] {
  const byModel = groupBy(agents, ({ requests }) => requests[0]?.model);
  const prefixes = new Map([...byModel].map(([model, group]) => [model, sharedPrefixOf(group)]));
  const steps = agents.flatMap(({ requests }) => {
    const lifetime = lifetimeOf(requests);
    return requests.map((request, index): Step => {
      const sharedPrefix = prefixes.get(request.model) ?? 0;
      return { request, previous: requests[index - 1], lifetime, sharedPrefix, sharedAt: undefined };
    });
  });
  const lastUse = new Map<string, number | undefined>();
  for (const step of steps.sort((a, b) => (a.request.time ?? 0) - (b.request.time ?? 0))) {
    step.sharedAt = lastUse.get(step.request.model);
    lastUse.set(step.request.model, step.request.time);
  }
  return steps;
}

function sharedPrefixOf(agents: readonly Replayed[]): number {
  const fromAnatomy = ({ agent, trimmed = 0 }: Replayed): number =>
    sumBy(weighParts(agent), ({ kind, tokens }) => (["system", "tool", "mcpTool"].includes(kind) ? tokens : 0)) -
    trimmed;
  return (
    largest(agents.map(({ requests }) => requests[0]?.tokens.cacheRead)) ||
    (largest([0, ...agents.map(fromAnatomy)]) ?? 0)
  );
}

function costUnder(lifetime: Lifetime, { request, previous, sharedPrefix, sharedAt }: Step, prices: PriceList): number {
  const isAlive = (since: number | undefined): boolean =>
    since !== undefined && (request.time ?? since) - since <= LIFETIME_MS[lifetime];
  const continues = previous?.model === request.model && !request.afterCompaction && isAlive(previous.time);
  const size = cachedSize(request.tokens);
  const cacheRead = Math.min(size, continues ? cachedSize(previous.tokens) : isAlive(sharedAt) ? sharedPrefix : 0);
  const { input, output } = request.tokens;
  const [cacheWrite5m, cacheWrite1h] = lifetime === "5m" ? [size - cacheRead, 0] : [0, size - cacheRead];
  return costOf({ ...request, tokens: { input, cacheWrite5m, cacheWrite1h, cacheRead, output } }, prices);
}
