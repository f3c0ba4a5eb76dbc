import { isPresent, sumBy } from "../base/lists.js";
import type { Tokens } from "../model/facts-schema.js";
import type { CacheMiss, UnloggedSpend } from "../model/report-schema.js";
import { cacheWrites, NO_TOKENS, promptSize, type Request, tokensIn, withTokens } from "../model/request.js";
import type { AgentLog, Unlogged } from "../model/session.js";
import { costWithin, tokenCost } from "./charge.js";
import { type PriceList, WEB_SEARCH_USD } from "./prices.js";

export type Lifetime = "5m" | "1h";
export const LIFETIME_MS: Record<Lifetime, number> = { "5m": 5 * 60_000, "1h": 60 * 60_000 };

/** A smaller shortfall is the usual churn at the end of a prompt. */
const MISS = { tokens: 2000, share: 0.2 };

/** A request is logged only once its first block is written, so when it was sent is estimated at this pace. */
const MS_PER_OUTPUT_TOKEN = 20;

export function lifetimeOf(requests: readonly Request[]): Lifetime {
  const surplus = requests.reduce((sum, { tokens }) => sum + tokens.cacheWrite1h - tokens.cacheWrite5m, 0);
  return surplus > 0 ? "1h" : "5m";
}

export function cachedSize(tokens: Tokens): number {
  return promptSize(tokens) - tokens.input;
}

/** What a request pays for each token that it cannot read from the cache. */
export function freshTokenCost(request: Request, prices: PriceList): number {
  const { tokens } = request;
  const kind =
    cacheWrites(tokens) === 0 ? "input" : tokens.cacheWrite1h > tokens.cacheWrite5m ? "cacheWrite1h" : "cacheWrite5m";
  return tokenCost(request, kind, prices);
}

/** How much of the previous prompt a request failed to read, when that is much. */
export function missedTokens(previous: Request, request: Request): number {
  const held = Math.min(cachedSize(previous.tokens), promptSize(request.tokens));
  const missed = held - request.tokens.cacheRead;
  return missed >= MISS.tokens && missed >= held * MISS.share ? missed : 0;
}

/** One entry for each request: its miss, or null. */
export function cacheMisses(requests: readonly Request[], prices: PriceList): (CacheMiss | null)[] {
  const lifetime = lifetimeOf(requests);
  return requests.map((request, index) => {
    const previous = requests[index - 1];
    const tokens = previous ? missedTokens(previous, request) : 0;
    if (!previous || tokens === 0) return null;
    const gapMs = request.time === undefined || previous.time === undefined ? null : request.time - previous.time;
    const costUsd = tokens * (freshTokenCost(request, prices) - tokenCost(request, "cacheRead", prices));
    const cause = missCauseOf(request, previous, requests[index - 2], lifetime);
    const afterLongReply = (cause === "idle" && !followsBreak(request, previous, lifetime)) || undefined;
    return { cause, tokens, costUsd, gapMs, afterLongReply };
  });
}

export function missCauseOf(
  request: Request,
  previous: Request,
  beforeThat: Request | undefined,
  lifetime: Lifetime,
): CacheMiss["cause"] {
  if (request.afterCompaction) return "compaction";
  if (request.loggedMiss) return request.loggedMiss;
  if (request.model !== previous.model) return "model-change";
  if (outlasts(previous.time, request.time, lifetime)) return "idle";
  if (request.effort !== previous.effort) return "effort-change";
  return outlasts(sentAt(previous, beforeThat), request.time, lifetime) ? "idle" : "unknown";
}

/** Whether nothing ran for longer than the cache lasts. It also expires while one long reply is written. */
export function followsBreak(request: Request, previous: Request, lifetime: Lifetime): boolean {
  return outlasts(previous.endTime ?? previous.time, sentAt(request, previous), lifetime);
}

function outlasts(from: number | undefined, to: number | undefined, lifetime: Lifetime): boolean {
  return from !== undefined && to !== undefined && to - from > LIFETIME_MS[lifetime];
}

/** Estimated, between the end of the previous reply and its own first line. */
export function sentAt({ time, endTime, tokens, sizes }: Request, previous: Request | undefined): number | undefined {
  const earliest = previous?.endTime ?? previous?.time;
  if (time === undefined || earliest === undefined) return time;
  const writingMs = Math.max(tokens.output, tokensIn(sizes.replyChars)) * MS_PER_OUTPUT_TOKEN;
  return Math.min(time, Math.max(earliest, (endTime ?? time) - writingMs));
}

/** For each agent that began with a cache read: the agent of its type and model that likely left that cache. */
export function warmingSiblings(agents: readonly AgentLog[]): Map<AgentLog, AgentLog> {
  const siblings = new Map<AgentLog, AgentLog>();
  const latest = new Map<string, AgentLog>();
  for (const agent of agents.toSorted((a, b) => (a.requests[0]?.time ?? 0) - (b.requests[0]?.time ?? 0))) {
    const [first] = agent.requests;
    if (!first || agent.type === null) continue;
    const key = JSON.stringify([agent.type, first.model]);
    const sibling = latest.get(key);
    const gap = (first.time ?? 0) - (sibling?.endedAt ?? 0);
    if (sibling && first.tokens.cacheRead > 0 && gap <= LIFETIME_MS[lifetimeOf(sibling.requests)])
      siblings.set(agent, sibling);
    latest.set(key, agent);
  }
  return siblings;
}

/** Undefined where there was none. */
export function unloggedOf(entries: readonly Unlogged[], prices: PriceList): UnloggedSpend | undefined {
  return sumUnlogged(
    entries.map((entry) => ({
      compactions: entry.kind === "compaction" ? entry.count : 0,
      webSearches: entry.kind === "web-search" ? entry.count : 0,
      retracted: entry.kind === "retracted" ? entry.count : 0,
      estimatedUsd: unloggedUsd(entry, prices),
    })),
  );
}

export function sumUnlogged(parts: readonly (UnloggedSpend | undefined)[]): UnloggedSpend | undefined {
  const known = parts.filter(isPresent);
  if (known.length === 0) return undefined;
  return {
    compactions: sumBy(known, ({ compactions }) => compactions),
    webSearches: sumBy(known, ({ webSearches }) => webSearches),
    retracted: sumBy(known, ({ retracted }) => retracted),
    estimatedUsd: sumBy(known, ({ estimatedUsd }) => estimatedUsd),
  };
}

/**
 * An estimate, on the low side. A search is its fee alone. A compaction or a retracted attempt reads its prompt, from
 * the cache while that lasts, and a compaction puts out its summary. On a model with no price they add nothing.
 */
function unloggedUsd(entry: Unlogged, prices: PriceList): number {
  const { kind, count, request, time, summaryChars = 0 } = entry;
  if (kind === "web-search") return count * WEB_SEARCH_USD * prices.multiplier;
  if (!request) return 0;
  const size = entry.promptTokens ?? promptSize(request.tokens);
  const pause = (time ?? 0) - (request.endTime ?? request.time ?? Number.POSITIVE_INFINITY);
  const isCached = pause <= LIFETIME_MS[lifetimeOf([request])];
  const cacheRead = isCached ? Math.min(size, cachedSize(request.tokens)) : 0;
  const tokens = { ...NO_TOKENS, input: size - cacheRead, cacheRead, output: tokensIn(summaryChars) };
  return costWithin(withTokens(request, tokens), tokens, prices);
}
