import * as z from "zod/mini";
import { lenient } from "../../base/lenient.js";
import { sumBy } from "../../base/lists.js";
import type { ClientTotal } from "../../model/facts-schema.js";

const amount = lenient(z.number().check(z.gte(0), z.lte(Number.MAX_SAFE_INTEGER)));

const costStateLine = z.object({
  totalCostUSD: amount,
  modelUsage: lenient(
    z.record(
      z.string(),
      z.object({ inputTokens: amount, cacheReadInputTokens: amount, cacheCreationInputTokens: amount }),
    ),
  ),
});

export function readClientTotal(line: unknown): ClientTotal | undefined {
  const { totalCostUSD, modelUsage } = costStateLine.parse(line);
  if (totalCostUSD === undefined) return undefined;
  const promptTokens = sumBy(Object.values(modelUsage ?? {}), (usage) => sumBy(Object.values(usage), (n) => n ?? 0));
  return { costUsd: totalCostUSD, promptTokens, isStale: false };
}
