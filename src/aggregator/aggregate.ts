import type { Spend } from "../model/report-schema.js";
import type { AgentLog } from "../model/session.js";
import { charge } from "./charge.js";
import type { PriceList } from "./prices.js";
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
export function aggregate(
  { requests, missingLogs }: Pick<AgentLog, "requests" | "missingLogs">,
  prices: PriceList,
): AgentSpend {
  const byModel = new Map<string, Split>();
  const splitOf = (model: string): Split => {
    const split = byModel.get(model) ?? { startup: noSpend(), work: noSpend() };
    byModel.set(model, split);
    return split;
  };
  const [first] = requests;
  if (first && !first.remainder) {
    const opening = splitOf(first.model);
    charge(first, prices, (model, isFurtherWork) => (isFurtherWork ? splitOf(model).work : opening.startup));
    moveReplyToWork(opening);
  }
  const later = first?.remainder ? requests : requests.slice(1);
  for (const request of later) charge(request, prices, (model) => splitOf(model).work);

  const models = [...byModel].map(([id, split]) => ({ id, ...totalOf(split), ...split }));
  const split = { startup: sumSpend(models, (each) => each.startup), work: sumSpend(models, (each) => each.work) };
  split.work.missingLogs = missingLogs;
  return { models, total: totalOf(split), ...split };
}

function totalOf({ startup, work }: Split): Spend {
  return addSpend(addSpend(noSpend(), startup), work);
}

function moveReplyToWork({ startup, work }: Split): void {
  const { input, cacheWrite, cacheRead, output, webSearch } = startup.costByKind;
  work.output += startup.output;
  for (const field of ["placeholderOutputs", "missingOutputTokens", "missingOutputUsd"] as const) {
    work[field] += startup[field];
    startup[field] = 0;
  }
  work.costUsd += output + webSearch;
  work.costByKind.output += output;
  work.costByKind.webSearch += webSearch;
  Object.assign(startup, { output: 0, costUsd: input + cacheWrite + cacheRead });
  Object.assign(startup.costByKind, { output: 0, webSearch: 0 });
}
