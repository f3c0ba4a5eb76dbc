import { groupBy, sortBy, sumBy } from "../../base/lists.js";
import { costWithin } from "../../spend/charge.js";
import type { PricedRun } from "../priced-run.js";
import { type Adviser, piecesOf } from "./adviser.js";
import { instructionFix } from "./fixes.js";
import type { Plan } from "./plan.js";
import { savedByCuts } from "./startup.js";

const MANY = 5;
const INSTRUCTION = "Do small tasks yourself, or give several to one subagent.";

interface Own {
  startupUsd: number;
  workUsd: number;
}

/** For many agents of a session that each cost more to start than to run. A batch still starts once for each type and model. */
export const batch: Adviser<null, Own> = {
  *sumsOf(plan) {
    const called = plan.subagents.filter(
      ({ log, spend }) => log.launch.via === "call" && !log.isFork && spend.placeholderOutputs === 0,
    );
    if (called.length < MANY) return;
    const light = called
      .map((run) => ({ run, ...costsOf(run, plan) }))
      .filter((each) => each.startupUsd > each.workUsd);
    const byKind = groupBy(light, ({ run: { log } }) => `${plan.requestsOf(log)[0]?.model} ${log.type}`);
    const batches = [...byKind.values()].filter((members) => members.length > 1);
    if (sumBy(batches, (members) => members.length) < MANY) return;
    for (const members of batches) {
      for (const [index, { run, ...costs }] of sortBy(members, ({ startupUsd }) => [-startupUsd]).entries()) {
        yield { run, subject: null, sums: { runs: 1, usd: index > 0 ? costs.startupUsd : 0, ...costs } };
      }
    }
  },

  adviceFrom(entries, { leastUsd }) {
    return piecesOf(entries, leastUsd, { fixOf: (_, site) => instructionFix(site, INSTRUCTION) }).map(
      ({ sums: { startupUsd, workUsd }, common }) => ({ kind: "batch", type: null, ...common, startupUsd, workUsd }),
    );
  },
};

function costsOf(run: PricedRun, plan: Plan): Own {
  const { log } = run;
  const requests = plan.requestsOf(log);
  const first = requests.slice(0, 1);
  const startupUsd = sumBy(first, (request) => costWithin(request, { ...request.tokens, output: 0 }, plan.prices));
  return {
    startupUsd: startupUsd - savedByCuts(plan, log, first),
    workUsd: plan.costOfRun(run) - startupUsd - savedByCuts(plan, log, requests.slice(1)),
  };
}
