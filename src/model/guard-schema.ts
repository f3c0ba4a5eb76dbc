import * as z from "zod/mini";
import type { GuardAction } from "./guard.js";

export const guardActionSchema = z.object({
  action: z.enum(["warned", "corrected", "refused", "ended"]),
  rule: z.enum(["expect", "maxAgents", "maxCost", "maxAgentCost", "maxLimitPercent"]),
  subjectId: z.string(),
  type: z.nullable(z.string()),
  model: z.optional(z.string()),
  limit: z.union([z.string(), z.number()]),
  actual: z.optional(z.number()),
  window: z.optional(z.string()),
  location: z.optional(z.object({ file: z.string(), line: z.nullable(z.number()) })),
}) satisfies z.ZodMiniType<GuardAction>;
