import { groupBy, sortBy, sumBy } from "../../base/lists.js";
import type { Request } from "../../model/request.js";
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
  *rowsOf(plan) {
    const called = plan.subagents.filter(
      ({ log, spend }) => log.launch.via === "call" && !log.isFork && spend.placeholderOutputs === 0,
    );
    if (called.length < MANY) return;
    const light = called
      .map((run) => startupsOf(run, plan))
      .filter(({ run, billedUsd }) => billedUsd > run.spend.costUsd / 2);
    const byKind = groupBy(light, ({ run }) => `${plan.stretchesOf(run)[0]?.[0]?.model} ${run.log.type}`);
    const batches = [...byKind.values()].filter((members) => members.length > 1);
    if (batches.flat().length < MANY) return;
    for (const members of batches) {
      for (const [rank, { run, billedUsd, plannedUsd }] of sortBy(members, (each) => [-each.plannedUsd]).entries()) {
        for (const [stretch, { costUsd }] of run.explanation.stretches.entries()) {
          const startupUsd = stretch === 0 ? billedUsd : 0;
          const usd = stretch === 0 && rank > 0 ? plannedUsd : 0;
          yield { run, stretch, subject: null, sums: { usd, startupUsd, workUsd: costUsd - startupUsd } };
        }
      }
    }
  },

  adviceFrom(entries, { leastUsd }) {
    const many = entries.filter(({ runs, sums }) => runs >= MANY && sums.startupUsd > sums.workUsd);
    return piecesOf(many, leastUsd, { fixOf: ({ site }) => instructionFix(site, INSTRUCTION) }).map(
      ({ sums: { startupUsd, workUsd }, common }) => ({ kind: "batch", type: null, ...common, startupUsd, workUsd }),
    );
  },
};

/** As it was billed, and as the changes before this one would leave it. */
function startupsOf(run: PricedRun, plan: Plan): { run: PricedRun; billedUsd: number; plannedUsd: number } {
  const promptUsd = (request: Request): number => costWithin(request, { ...request.tokens, output: 0 }, plan.prices);
  const planned = plan.stretchesOf(run)[0]?.slice(0, 1) ?? [];
  return {
    run,
    billedUsd: sumBy(run.log.requests.slice(0, 1), promptUsd),
    plannedUsd: sumBy(planned, promptUsd) - savedByCuts(plan, run, planned),
  };
}
