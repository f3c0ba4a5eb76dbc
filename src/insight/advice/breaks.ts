import { median } from "../../base/lists.js";
import { explain } from "../../spend/breakdown.js";
import { type Adviser, piecesOf } from "./adviser.js";

/** For the main conversation, which writes itself again after a break. */
export const breaks: Adviser<null, { costUsd: number; sizes: number[] }> = {
  *rowsOf(plan) {
    const run = plan.main;
    if (!run) return;
    const compacted = plan.changed.has(run.log) ? explain(plan.stretchesOf(run), plan.prices).stretches : undefined;
    for (const [stretch, { parts, idlePrompts: sizes, breakUsd: costUsd }] of run.explanation.stretches.entries()) {
      plan.withhold({ run, stretch }, { about: "breaks", reason: "long-replies" }, (parts["miss:idle"] ?? 0) - costUsd);
      if (sizes.length === 0) continue;
      const usd = Math.min(costUsd, compacted?.[stretch]?.breakUsd ?? costUsd);
      plan.saveInMain(stretch, usd);
      yield { run, stretch, subject: null, sums: { usd, costUsd, sizes } };
    }
  },

  adviceFrom(entries, { leastUsd }) {
    return piecesOf(entries, leastUsd).map(({ sums, common }) => ({
      kind: "breaks",
      type: "main",
      ...common,
      costUsd: sums.costUsd,
      breaks: sums.sizes.length,
      tokens: Math.round(median(sums.sizes) ?? 0),
    }));
  },
};
