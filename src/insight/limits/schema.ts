import * as z from "zod/mini";

/** Estimated: what was taken of a subscription's five-hour windows. A point is 1% of one. */
export const takenSchema = z.object({
  points: z.number(),
  /** Over a tenth of the cost came before a window's first reading or after its last, and so has no points. */
  isFloor: z.boolean(),
});

export const windowShareSchema = z.extend(takenSchema, {
  subagentPoints: z.number(),
  /** How many windows it ran in. */
  windows: z.number(),
  /** The highest reading of the last of them. */
  usedPercent: z.number(),
});

export type WindowShare = z.infer<typeof windowShareSchema>;
export type Taken = z.infer<typeof takenSchema>;
