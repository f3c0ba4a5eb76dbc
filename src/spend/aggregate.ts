import type { Request } from "../logs/types.js";
import { chargesOf } from "./charge.js";
import type { PriceList } from "./price-list.js";
import type { Spend } from "./schema.js";
import { addSpend, noSpend, sumSpend } from "./spend.js";

export interface Split {
  /** The prompt side of the agent's own first request. */
  startup: Spend;
  /** All the rest. */
  work: Spend;
}

export interface AgentSpend extends Split {
  total: Spend;
  models: (Spend & Split & { id: string })[];
}

/** An agent's requests by the model that answered, with startup apart from work. */
export function aggregate(requests: readonly Request[], prices: PriceList): AgentSpend {
  const byModel = new Map<string, Split>();
  for (const request of requests) {
    for (const { model, spend } of chargesOf(request, prices)) {
      const split = byModel.get(model);
      if (split) addSpend(split.work, spend);
      else byModel.set(model, byModel.size === 0 ? splitFirst(spend) : { startup: noSpend(), work: spend });
    }
  }
  const models = [...byModel].map(([id, split]) => ({ id, ...totalOf(split), ...split }));
  const split = { startup: sumSpend(models, (each) => each.startup), work: sumSpend(models, (each) => each.work) };
  return { models, total: totalOf(split), ...split };
}

function totalOf({ startup, work }: Split): Spend {
  return addSpend(addSpend(noSpend(), startup), work);
}

export function splitFirst(spend: Spend): Split {
  const { input, cacheWrite, cacheRead, output, webSearch } = spend.costByKind;
  const empty = noSpend();
  return {
    startup: {
      ...spend,
      output: 0,
      placeholderOutputs: 0,
      costUsd: input + cacheWrite + cacheRead,
      costByKind: { ...spend.costByKind, output: 0, webSearch: 0 },
    },
    work: {
      ...empty,
      output: spend.output,
      placeholderOutputs: spend.placeholderOutputs,
      costUsd: output + webSearch,
      costByKind: { ...empty.costByKind, output, webSearch },
    },
  };
}
