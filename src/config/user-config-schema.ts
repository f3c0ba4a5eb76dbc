import * as z from "zod/mini";

const amount = z.number().check(z.gte(0));
const rateFields = { input: amount, cacheWrite5m: amount, cacheWrite1h: amount, cacheRead: amount, output: amount };
const rates = z.strictObject(rateFields);
const header = { $schema: z.optional(z.string()), version: z.optional(z.literal(1)) };

const priceFields = {
  multiplier: z.optional(z.number().check(z.gt(0), z.describe("Multiplies every price."))),
  models: z.optional(
    z
      .record(
        z.string(),
        z.strictObject({
          ...rateFields,
          fast: z.optional(rates),
          longPrompt: z.optional(z.strictObject({ over: amount, rates })),
        }),
      )
      .check(z.describe("US dollars per million tokens, by model id. Adds a model or replaces its list price.")),
  ),
};

export const priceFileSchema = z.strictObject({ ...header, ...priceFields });

export const userConfigSchema = z.strictObject({
  ...header,
  expect: z.optional(
    z
      .record(z.string(), z.string().check(z.minLength(1)))
      .check(z.describe("The model that each agent type must run on; * stands for every other type.")),
  ),
  maxCost: z.optional(amount.check(z.describe("US dollars that a session's subagents may cost together."))),
  maxAgents: z.optional(z.int().check(z.gte(0), z.describe("Subagents that a session may launch."))),
  maxStartupTokens: z.optional(z.int().check(z.gte(0), z.describe("Tokens in any one subagent's first prompt."))),
  prices: z.optional(z.strictObject(priceFields)),
});

export type UserConfig = z.infer<typeof userConfigSchema>;
