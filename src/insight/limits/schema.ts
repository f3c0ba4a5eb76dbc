import * as z from "zod/mini";

/** Estimated: what a session took of a subscription's five-hour windows. A point is 1% of one. */
export const windowShareSchema = z.object({
  points: z.number(),
  subagentPoints: z.number(),
  /** How many windows it ran in. */
  windows: z.number(),
  /** The highest reading of the last of them. */
  usedPercent: z.number(),
});

export type WindowShare = z.infer<typeof windowShareSchema>;
