import { sortBy } from "../../base/lists.js";
import { type Adviser, countOf, piecesOf } from "./adviser.js";

/** Built-in tools do most of the work, so it takes more for one to stand out than for a server. */
const LARGE_SHARE = { tool: 0.1, mcp: 0.03 };
const LARGE_RESULT_TOKENS = 500;
const LEAST_USD = 0.1;
const MOST_NAMED = 2;

/** For a tool or server that returns too much. What less of it would save cannot be known. */
export const toolResults: Adviser<string, { calls: number; tokens: number }> = {
  isHabit: true,

  *sumsOf(plan) {
    for (const run of plan.runs) {
      const { results, parts } = run.explanation;
      for (const [part, { calls, tokens }] of results) {
        // Subagents' answers have advice of their own.
        if (part === "tool:Agent") continue;
        yield { run, subject: part, sums: { runs: 1, usd: parts.get(part) ?? 0, calls, tokens: Math.round(tokens) } };
      }
    }
  },

  adviceFrom(entries, { totalUsd }) {
    const large = entries.filter(({ subject, sums: { usd, calls, tokens } }) => {
      const share = LARGE_SHARE[subject.startsWith("mcp:") ? "mcp" : "tool"];
      return usd >= totalUsd * share && tokens / calls >= LARGE_RESULT_TOKENS;
    });
    const named = sortBy(large, ({ sums }) => [-sums.usd]).slice(0, MOST_NAMED);
    return piecesOf(named, LEAST_USD, { keyOf: (part) => part }).map(({ subject, sums, common }) => ({
      kind: "tool-results",
      type: null,
      ...common,
      savingUsd: 0,
      part: subject,
      costUsd: sums.usd,
      calls: countOf(sums.calls),
      tokens: Math.round(sums.tokens / sums.calls),
    }));
  },
};
