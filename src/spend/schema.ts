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
  /** Requests on a model with no known price. */
  unpricedRequests: z.number(),
});

export type Spend = z.infer<typeof spendSchema>;
