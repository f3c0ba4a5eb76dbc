import { isPresent } from "../base/lists.js";
import type { Counts, Usage } from "./line-schema.js";
import type { Billing, Tokens } from "./types.js";

/** Far above any context window, and low enough that sums stay exact. */
const LARGEST_COUNT = 1e9;

export interface UsageReading {
  tokens: Tokens;
  billing?: Billing;
  hasBadCounts: boolean;
}

function isCount(value: unknown): value is number {
  return Number.isInteger(value) && (value as number) >= 0 && (value as number) <= LARGEST_COUNT;
}

/** Null when it holds none of the counters, as when a build has renamed them. */
export function readUsage(usage: Usage | undefined): UsageReading | null {
  const anyCounter =
    usage?.input_tokens ?? usage?.output_tokens ?? usage?.cache_read_input_tokens ?? usage?.cache_creation_input_tokens;
  if (!usage || !isPresent(anyCounter)) return null;

  let hasBadCounts = false;
  const count = (value: unknown): number => {
    if (isCount(value)) return value;
    if (!isPresent(value)) return 0;
    hasBadCounts = true;
    return typeof value === "string" && isCount(Number(value)) ? Number(value) : 0;
  };
  const tokens = tokensOf(usage, count);
  const billing = billingOf(usage, count);
  return { tokens, billing, hasBadCounts };
}

function tokensOf(counts: Counts, count: (value: unknown) => number): Tokens {
  const split1h = count(counts.cache_creation?.ephemeral_1h_input_tokens);
  const split5m = count(counts.cache_creation?.ephemeral_5m_input_tokens);
  const writes = count(counts.cache_creation_input_tokens) || split5m + split1h;
  const cacheWrite1h = Math.min(split1h, writes);
  return {
    input: count(counts.input_tokens),
    cacheWrite5m: writes - cacheWrite1h,
    cacheWrite1h,
    cacheRead: count(counts.cache_read_input_tokens),
    output: count(counts.output_tokens),
  };
}

/** Undefined for the usual request, which has nothing to add to its counts. */
function billingOf(usage: Usage, count: (value: unknown) => number): Billing | undefined {
  const unless = (value: string | undefined, usual: string): string | undefined =>
    value && value !== usual ? value : undefined;
  const speed = unless(usage.speed, "standard");
  const tier = unless(usage.service_tier, "standard");
  const geo = unless(usage.inference_geo, "not_available");
  const webSearches = count(usage.server_tool_use?.web_search_requests);
  const steps = (usage.iterations ?? []).filter(isPresent);
  const iterations =
    steps.length > 1 || steps.some((step) => step.type !== "message")
      ? steps.map((step) => ({ type: step.type ?? "", model: step.model, tokens: tokensOf(step, count) }))
      : undefined;
  return speed || tier || geo || webSearches || iterations ? { speed, tier, geo, webSearches, iterations } : undefined;
}
