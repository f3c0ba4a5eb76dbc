import { groupBy, sumBy } from "../../base/lists.js";
import { aggregate } from "../../spend/aggregate.js";
import type { Run } from "../../verdict/session-record.js";
import type { Advice } from "../schema.js";
import { instructionFix } from "./fixes.js";
import type { Plan } from "./plan.js";

const MANY = 5;

/** For many agents that each cost more to start than to run. A batch still starts once for each type and model. */
export function batchAdvice(runs: readonly Run[], plan: Plan): Advice[] {
  const light = runs
    .filter((run) => run.log.launch.via === "call" && !run.log.isFork)
    .map((run) => ({ run, ...aggregate(plan.requestsOf(run.log), plan.prices) }))
    .filter(({ startup, work }) => startup.costUsd > work.costUsd && work.placeholderOutputs === 0);
  const batches = [...groupBy(light, ({ run, models }) => `${models[0]?.id}\n${run.log.type}`).values()].filter(
    (batch) => batch.length > 1,
  );
  const batched = batches.flat();
  const savingUsd = sumBy(batches, (batch) => {
    const startups = batch.map(({ startup }) => startup.costUsd).sort((a, b) => b - a);
    return sumBy(startups.slice(1), (usd) => usd);
  });
  if (batched.length < MANY || !plan.isWorthwhile(savingUsd)) return [];
  return [
    {
      kind: "batch",
      type: null,
      runs: batched.length,
      savingUsd,
      fix: instructionFix(runs, "Do small tasks yourself, or give several to one subagent."),
      startupUsd: sumBy(batched, ({ startup }) => startup.costUsd),
      workUsd: sumBy(batched, ({ work }) => work.costUsd),
    },
  ];
}
