import * as z from "zod/mini";
import { isPresent, sumBy } from "../base/lists.js";
import { lenient } from "../base/schemas.js";
import type { Billing, ClientTotal, Tokens } from "../model/facts-schema.js";
import type { Counts, Usage } from "./line-schema.js";

/** Far above any context window, and low enough that sums stay exact. */
const LARGEST_COUNT = 1e9;

/** Reads a count, and may note that it was a bad one. */
export type Counter = (value: unknown) => number;

export function isCount(value: unknown): value is number {
  return Number.isInteger(value) && (value as number) >= 0 && (value as number) <= LARGEST_COUNT;
}

/** A count in quotes is still that count. Any other bad one is 0. */
export function countOf(value: unknown): number {
  if (isCount(value)) return value;
  return typeof value === "string" && isCount(Number(value)) ? Number(value) : 0;
}

/** False when it holds none of the counters, as when a build has renamed them. */
export function hasCounts(usage: Usage | null | undefined): usage is Usage {
  return isPresent(
    usage?.input_tokens ?? usage?.output_tokens ?? usage?.cache_read_input_tokens ?? usage?.cache_creation_input_tokens,
  );
}

/** Whether a counter is absent while an unknown field with a name like its own holds something. */
export function hasRenamedCounts(usage: Usage, line: object): boolean {
  // A copy that the schema made lacks the fields that it does not know.
  const hasField = (like: RegExp): boolean =>
    Object.entries((line as { message: { usage: object } }).message.usage).some(
      ([key, value]) => like.test(key) && !!value,
    );
  const anyCache = usage.cache_read_input_tokens ?? usage.cache_creation_input_tokens ?? usage.cache_creation;
  return (
    (!isPresent(usage.input_tokens) && hasField(/^(input|prompt)/i)) ||
    (!isPresent(usage.output_tokens) && hasField(/^(output|completion)/i)) ||
    (!isPresent(usage.cache_read_input_tokens) && hasField(isPresent(anyCache) ? /cache.?read|cached/i : /cach/i))
  );
}

export function tokensOf(usage: Counts, count: Counter): Tokens {
  const split1h = count(usage.cache_creation?.ephemeral_1h_input_tokens);
  const split5m = count(usage.cache_creation?.ephemeral_5m_input_tokens);
  const writes = count(usage.cache_creation_input_tokens) || split5m + split1h;
  const cacheWrite1h = Math.min(split1h, writes);
  return {
    input: count(usage.input_tokens),
    cacheWrite5m: writes - cacheWrite1h,
    cacheWrite1h,
    cacheRead: count(usage.cache_read_input_tokens),
    output: count(usage.output_tokens),
  };
}

/** For a reply that one model declined and another served. */
export function fallbackOf(
  usage: Usage | undefined,
): { declinedBy?: string | null; servedBy?: string | null } | undefined {
  const served = usage?.iterations?.find((step) => step?.type === "fallback_message");
  return served
    ? { declinedBy: usage?.iterations?.find((step) => step?.type === "message")?.model, servedBy: served.model }
    : undefined;
}

const USUAL_TERMS = ["standard", "global", "not_available"];

function unusual(term: string | null | undefined): string | undefined {
  return !term || USUAL_TERMS.includes(term) ? undefined : term;
}

/** Undefined for the usual request, which has nothing to add to its counts. */
export function billingOf(usage: Usage, count: Counter): Billing | undefined {
  const speed = unusual(usage.speed);
  const tier = unusual(usage.service_tier);
  const geo = unusual(usage.inference_geo);
  const webSearches = count(usage.server_tool_use?.web_search_requests);
  const steps = usage.iterations;
  const iterations =
    steps && steps.length > (steps[0]?.type === "message" ? 1 : 0)
      ? steps
          .filter(isPresent)
          .map((step) => ({ type: step.type ?? "", model: step.model ?? undefined, tokens: tokensOf(step, count) }))
      : undefined;
  return speed || tier || geo || webSearches || iterations ? { speed, tier, geo, webSearches, iterations } : undefined;
}

const amount = lenient(z.number().check(z.gte(0), z.lte(Number.MAX_SAFE_INTEGER)));

const promptCounts = z.object({ inputTokens: amount, cacheReadInputTokens: amount, cacheCreationInputTokens: amount });
const costStateLine = z.object({ totalCostUSD: amount, modelUsage: lenient(z.record(z.string(), promptCounts)) });

export function readClientTotal(line: unknown): ClientTotal | undefined {
  const { totalCostUSD, modelUsage } = costStateLine.parse(line);
  if (totalCostUSD === undefined) return undefined;
  const promptTokens = sumBy(Object.values(modelUsage ?? {}), (usage) => sumBy(Object.values(usage), (n) => n ?? 0));
  return { costUsd: totalCostUSD, promptTokens, isStale: false };
}
