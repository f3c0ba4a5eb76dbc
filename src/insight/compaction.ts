import type { Request } from "../model/request.js";
import { withTokens } from "../model/request.js";
import { NO_TOKENS, promptSize } from "../model/tokens.js";
import { LIFETIME_MS, lifetimeOf } from "../spend/prompt-cache.js";
import { reading } from "./what-if.js";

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
