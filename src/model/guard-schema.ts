import * as z from "zod/mini";
import { locationSchema } from "../verdict/schema.js";

/** What the guard did about a launch or an agent that broke the policy. */
export const guardActionSchema = z.object({
  action: z.enum(["warned", "corrected", "refused", "ended"]),
  rule: z.enum(["expect", "maxAgents", "maxCost", "maxAgentCost", "maxLimitPercent"]),
  /** The call for a launch, or the agent. */
  subjectId: z.string(),
  type: z.nullable(z.string()),
  /** For `expect`: the model that it would have run on, or ran on. */
  model: z.optional(z.string()),
  /** The policy's value: models with commas between them, or a number. */
  limit: z.union([z.string(), z.number()]),
  /** What was held against that number. For `expect`, 0 says that no request went to the model. */
  actual: z.optional(z.number()),
  /** For `maxLimitPercent`: the kind of the window. */
  window: z.optional(z.string()),
  /** Where the rule is written. Absent for a flag. */
  location: z.optional(locationSchema),
});
export type GuardAction = z.infer<typeof guardActionSchema>;
