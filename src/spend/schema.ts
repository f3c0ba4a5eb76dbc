import * as z from "zod/mini";

export const spendSchema = z.object({
  requests: z.number(),
  input: z.number(),
  cacheWrite5m: z.number(),
  cacheWrite1h: z.number(),
  cacheRead: z.number(),
  output: z.number(),
  /** The list price of what could be priced, unrounded. */
  costUsd: z.number(),
  costByKind: z.object({
    input: z.number(),
    cacheWrite: z.number(),
    cacheRead: z.number(),
    output: z.number(),
    webSearch: z.number(),
  }),
  /** Requests whose output count is only a floor. */
  placeholderOutputs: z.number(),
  /** Placeholders whose true output is in this sum all the same, as unattributed spend. */
  settledOutputs: z.number(),
  /** Estimated from the length of the replies: the output that the placeholders leave out, and its price. */
  missingOutputTokens: z.number(),
  missingOutputUsd: z.number(),
  /** Requests on a model with no known price. */
  unpricedRequests: z.number(),
  /** Lines, transcripts or folders that are missing or unreadable, and may hold more. */
  missingLogs: z.number(),
  /** Requests of which only a proxy's guess at the prompt was logged: their cost may be too high or too low. */
  estimatedPrompts: z.number(),
});

export type Spend = z.infer<typeof spendSchema>;

/** Billed, but in no usage, and so not in the total. */
export const unloggedSchema = z.object({ compactions: z.number(), webSearches: z.number(), estimatedUsd: z.number() });

export type UnloggedSpend = z.infer<typeof unloggedSchema>;

export const cacheMissSchema = z.object({
  cause: z.enum(["compaction", "model-change", "effort-change", "idle", "unknown"]),
  /** Written again, where they could have been read. */
  tokens: z.number(),
  /** Estimated. */
  costUsd: z.number(),
  gapMs: z.nullable(z.number()),
  /** For `idle`: the cache expired while a reply was being written, and not in a break. */
  afterLongReply: z.optional(z.boolean()),
});

export type CacheMiss = z.infer<typeof cacheMissSchema>;
