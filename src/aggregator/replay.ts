import { distinct, flatMap, groupBy, largest, sumBy } from "../base/lists.js";
import type { WhatIf } from "../model/advice-schema.js";
import { NO_TOKENS, promptSize, type Request, withTokens } from "../model/request.js";
import type { AgentLog } from "../model/session.js";
import { sharedPrefixTokens } from "./anatomy.js";
import { spendOf } from "./charge.js";
import type { PriceList } from "./prices.js";
import { cachedSize, LIFETIME_MS, type Lifetime, lifetimeOf } from "./prompt-cache.js";

/** How far the replay of what really ran may be from the real cost, before nothing is concluded from it. */
const TOLERANCE = 0.1;

/** An agent, with its requests as logged or as advice has changed them. */
export interface Replayed {
  agent: AgentLog;
  requests: readonly Request[];
}

/** One session's agents as they would have run under a cache lifetime; with none given, each under its own. */
export function replay(agents: readonly Replayed[], lifetime?: Lifetime): Replayed[] {
  return flatMap(groupBy(agents, ({ agent }) => agent.type).values(), (ofType) => {
    const prefixes = new Map(
      [...groupBy(ofType, ({ requests }) => requests[0]?.model)].map(([model, group]) => [model, prefixOf(group)]),
    );
    const sharedAt = lastUsesOf(ofType);
    return ofType.map(({ agent, requests }) => {
      const under = lifetime ?? lifetimeOf(requests);
      const replayed = requests.map((request, index) => {
        const isAlive = (since: number | undefined): boolean =>
          since !== undefined && (request.time ?? since) - since <= LIFETIME_MS[under];
        const previous = requests[index - 1];
        if (previous?.model === request.model && !request.afterCompaction && isAlive(previous.time)) {
          return reading(request, cachedSize(previous.tokens), under);
        }
        return reading(request, isAlive(sharedAt.get(request)) ? (prefixes.get(request.model) ?? 0) : 0, under);
      });
      return { agent, requests: replayed };
    });
  });
}

export function costOfAll(agents: readonly Replayed[], prices: PriceList): number {
  return sumBy(agents, ({ requests }) => spendOf(requests, prices).costUsd);
}

export function isFaithful(replayedUsd: number, realUsd: number, tolerance = TOLERANCE): boolean {
  return realUsd > 0 && Math.abs(replayedUsd - realUsd) <= realUsd * tolerance;
}

export function whatIfOf(subagents: readonly AgentLog[], prices: PriceList): WhatIf | undefined {
  const agents = subagents
    .filter(({ requests }) => requests.length > 0)
    .map((agent) => ({ agent, requests: agent.requests }));
  const [inUse, other] = distinct(agents.map(({ requests }) => lifetimeOf(requests)));
  if (!inUse) return undefined;
  const isWhole = agents.every(({ requests }) =>
    requests.every(({ model, time, isStandIn }) => time && !isStandIn && prices.tariffOf(model)),
  );
  return {
    cache5mUsd: costOfAll(replay(agents, "5m"), prices),
    cache1hUsd: costOfAll(replay(agents, "1h"), prices),
    inUse: other ? "mixed" : inUse,
    isReliable: isWhole && isFaithful(costOfAll(replay(agents), prices), costOfAll(agents, prices)),
  };
}

/** For each request of the agents of one type: when one of them last made a request on that model. */
function lastUsesOf(agents: readonly Replayed[]): Map<Request, number | undefined> {
  const [before, latest] = [new Map<Request, number | undefined>(), new Map<string, number | undefined>()];
  for (const request of flatMap(agents, ({ requests }) => requests).sort((a, b) => (a.time ?? 0) - (b.time ?? 0))) {
    before.set(request, latest.get(request.model));
    latest.set(request.model, request.time);
  }
  return before;
}

/** The start of the prompt that agents of one type and model share. */
function prefixOf(agents: readonly Replayed[]): number {
  const measured = largest(agents.map(({ requests }) => requests[0]?.tokens.cacheRead));
  return measured || (largest(agents.map(({ agent }) => sharedPrefixTokens(agent))) ?? 0);
}

/** The request reading up to so many tokens from the cache, and writing the rest. */
export function reading(request: Request, available: number, lifetime: Lifetime): Request {
  const { input, output } = request.tokens;
  const cacheRead = Math.min(cachedSize(request.tokens), available);
  const written = cachedSize(request.tokens) - cacheRead;
  const [cacheWrite5m, cacheWrite1h] = lifetime === "5m" ? [written, 0] : [0, written];
  return withTokens(request, { input, cacheWrite5m, cacheWrite1h, cacheRead, output });
}

/** Claude Code compacts about this far below its window. */
const HEADROOM = 33_000;
const SUMMARY_TOKENS = 10_000;
/** A first prompt that is larger holds inherited history, which a compaction would not keep. */
const LARGEST_BASE = 60_000;

export interface Compacted {
  requests: Request[];
  compactions: number;
}

export function wouldCompact(promptTokens: number, window: number): boolean {
  return promptTokens > window - HEADROOM;
}

/**
 * A conversation as it would have gone under a window: what each of its requests becomes.
 * With no window, it shows how well the replay fits what happened.
 */
export function replayUnderWindow(real: readonly Request[], window = Number.POSITIVE_INFINITY): Compacted[] {
  const lifetime = lifetimeOf(real);
  const base = Math.min(real[0] ? promptSize(real[0].tokens) : 0, LARGEST_BASE);
  const resized = (request: Request, size: number, available: number, output: number): Request => {
    const input = Math.min(request.tokens.input, size);
    const tokens = { ...NO_TOKENS, input, cacheRead: size - input, output };
    return reading(withTokens(request, tokens), available, lifetime);
  };

  let [size, cached] = [0, 0];
  return real.map((request, index) => {
    const previous = real[index - 1];
    const growth = promptSize(request.tokens) - (previous ? promptSize(previous.tokens) : 0);
    size = growth < 0 || request.afterCompaction ? Math.min(size, promptSize(request.tokens)) : size + growth;
    const isAlive =
      previous?.model === request.model &&
      !request.afterCompaction &&
      (request.time ?? 0) - (previous.time ?? 0) <= LIFETIME_MS[lifetime];
    // After a miss, what was read all the same is the start that other sessions keep warm.
    const available = isAlive ? cached : Math.min(request.tokens.cacheRead, size);
    const requests: Request[] = [];
    if (previous && wouldCompact(size, window)) {
      requests.push({ ...resized(request, size, available, SUMMARY_TOKENS), billing: undefined });
      size = base + SUMMARY_TOKENS;
      requests.push({ ...resized(request, size, 0, request.tokens.output), afterCompaction: true });
    } else {
      requests.push(resized(request, size, available, request.tokens.output));
    }
    cached = size - Math.min(request.tokens.input, size);
    return { requests, compactions: requests.length - 1 };
  });
}
