import * as z from "zod/mini";
import { ENFORCE_MODES } from "./policy.js";

const amount = z.number().check(z.gte(0));
const rateFields = { input: amount, cacheWrite5m: amount, cacheWrite1h: amount, cacheRead: amount, output: amount };
export const ratesSchema = z.strictObject(rateFields);
export const longPromptSchema = z.optional(z.strictObject({ over: amount, rates: ratesSchema }));
const price = z.strictObject({ ...rateFields, fast: z.optional(ratesSchema), longPrompt: longPromptSchema });
const header = { $schema: z.optional(z.string()), version: z.optional(z.literal(1)) };

const priceFields = {
  multiplier: z.optional(z.number().check(z.gt(0), z.describe("Multiplies every price."))),
  models: z.optional(
    z
      .record(z.string(), price)
      .check(z.describe("US dollars per million tokens, by model id. Adds a model or replaces its list price.")),
  ),
};

export const priceFileSchema = z.strictObject({ ...header, ...priceFields });

export const userConfigSchema = z.strictObject({
  ...header,
  expect: z.optional(
    z
      .record(z.string(), z.union([z.string().check(z.minLength(1)), z.array(z.string()).check(z.minLength(1))]))
      .check(
        z.describe(
          "The model, or the models, that each agent type may run on, or !opus for any but that; * is every other type.",
        ),
      ),
  ),
  maxCost: z.optional(amount.check(z.describe("US dollars that a session's subagents may cost together."))),
  maxAgentCost: z.optional(amount.check(z.describe("US dollars that any one subagent may cost."))),
  maxAgents: z.optional(z.int().check(z.gte(0), z.describe("Subagents that a session may launch."))),
  maxStartupTokens: z.optional(z.int().check(z.gte(0), z.describe("Tokens in any one subagent's first prompt."))),
  maxLimitPercent: z.optional(
    amount.check(z.lte(100), z.describe("Once a window of your subscription is this full, subagents stop.")),
  ),
  enforce: z.optional(
    z.enum(ENFORCE_MODES).check(z.describe("What the guard does about a launch or an agent that breaks the policy.")),
  ),
  prices: z.optional(z.strictObject(priceFields)),
});

export type UserConfig = z.infer<typeof userConfigSchema>;
