import type { Withheld } from "../schema.js";
import { type Adviser, piecesOf } from "./adviser.js";

/** Says why the others are silent where much is at stake, so that silence does not read as "nothing to save". */
export const withheld: Adviser<Pick<Withheld, "about" | "reason">, unknown> = {
  rowsOf: (plan) => plan.withheld,

  adviceFrom(entries, { leastUsd, earlier }) {
    // A change that pays over all sessions has counted those in which it would not.
    const open = entries.filter(
      ({ subject }) => subject.reason !== "costs-more" || !earlier.some(({ kind }) => kind === subject.about),
    );
    return piecesOf(open, leastUsd, { keyOf: (subject) => subject }).map(({ subject, sums, common }) => ({
      kind: "withheld",
      type: null,
      ...common,
      savingUsd: 0,
      ...subject,
      stakeUsd: sums.usd,
    }));
  },
};
