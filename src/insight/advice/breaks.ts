import { median } from "../../base/lists.js";
import { explain } from "../../spend/breakdown.js";
import { type Adviser, countOf, piecesOf } from "./adviser.js";

/** For the main conversation, which writes itself again after a break. */
export const breaks: Adviser<null, { costUsd: number; breaks: number; sizes: number[] }> = {
  isHabit: true,

  *sumsOf(plan) {
    const run = plan.main;
    if (!run) return;
    const { parts, idlePrompts: sizes, breakUsd: costUsd } = run.explanation;
    const longRepliesUsd = (parts.get("miss:idle") ?? 0) - costUsd;
    if (longRepliesUsd > 0) plan.withheld.push({ run, about: "breaks", reason: "long-replies", usd: longRepliesUsd });
    if (sizes.length === 0) return;
    const compacted = plan.changed.get(run.log);
    const usd = compacted ? Math.min(costUsd, explain(compacted, plan.prices).breakUsd) : costUsd;
    plan.savedInMainUsd += usd;
    yield { run, subject: null, sums: { runs: 1, usd, costUsd, breaks: sizes.length, sizes } };
  },

  adviceFrom(entries, { leastUsd }) {
    return piecesOf(entries, leastUsd).map(({ sums, common }) => ({
      kind: "breaks",
      type: "main",
      ...common,
      costUsd: sums.costUsd,
      breaks: countOf(sums.breaks),
      tokens: Math.round(median(sums.sizes) ?? 0),
    }));
  },
};
