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
    const light = called.map((run) => costsOf(run, plan)).filter(({ isLight }) => isLight);
    const byKind = groupBy(light, ({ run: { log } }) => `${plan.requestsOf(log)[0]?.model} ${log.type}`);
    const batches = [...byKind.values()].filter((members) => members.length > 1);
    const all = batches.flat();
    if (all.length < MANY || sumBy(all, ({ startupUsd, workUsd }) => startupUsd - workUsd) <= 0) return;
    for (const members of batches) {
      const dearestFirst = sortBy(members, ({ startupUsd }) => [-startupUsd]);
      for (const [index, { run, startupUsd, workUsd }] of dearestFirst.entries()) {
        yield { run, subject: null, sums: { runs: 1, usd: index > 0 ? startupUsd : 0, startupUsd, workUsd } };
      }
    }
  },

  adviceFrom(entries, { leastUsd }) {
    return piecesOf(entries, leastUsd, { fixOf: (_, site) => instructionFix(site, INSTRUCTION) }).map(
      ({ sums: { startupUsd, workUsd }, common }) => ({ kind: "batch", type: null, ...common, startupUsd, workUsd }),
    );
  },
};

/** An agent is light as it ran. Its costs are those that a leaner first prompt would leave. */
function costsOf(run: PricedRun, plan: Plan): Own & { run: PricedRun; isLight: boolean } {
  const { log } = run;
  const requests = plan.requestsOf(log);
  const first = requests.slice(0, 1);
  const startupUsd = sumBy(first, (request) => costWithin(request, { ...request.tokens, output: 0 }, plan.prices));
  const workUsd = plan.costOfRun(run) - startupUsd;
  return {
    run,
    isLight: startupUsd > workUsd,
    startupUsd: startupUsd - savedByCuts(plan, log, first),
    workUsd: workUsd - savedByCuts(plan, log, requests.slice(1)),
  };
}
