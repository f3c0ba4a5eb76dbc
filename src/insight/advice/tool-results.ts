import { sortBy } from "../../base/lists.js";
import { type Adviser, piecesOf } from "./adviser.js";

/** Built-in tools do most of the work, so it takes more for one to stand out than for a server. */
const LARGE_SHARE = { tool: 0.1, mcp: 0.03 };
const LARGE_RESULT_TOKENS = 500;
const LEAST_USD = 0.1;
const MOST_NAMED = 2;

/** For a tool or server that returns too much. What less of it would save cannot be known. */
export const toolResults: Adviser<{ part: string }, { calls: number; tokens: number }> = {
  *rowsOf(plan) {
    for (const run of plan.runs) {
      for (const [stretch, { results, parts }] of run.explanation.stretches.entries()) {
        for (const part of new Set([...results.keys(), ...Object.keys(parts)])) {
          // Subagents' answers have advice of their own.
          if (!/^(tool|mcp):/.test(part) || part === "tool:Agent") continue;
          const { calls = 0, tokens = 0 } = results.get(part) ?? {};
          yield { run, stretch, subject: { part }, sums: { usd: parts[part] ?? 0, calls, tokens: Math.round(tokens) } };
        }
      }
    }
  },

  adviceFrom(entries, { totalUsd }) {
    const large = entries.filter(({ subject, sums: { usd, calls, tokens } }) => {
      const share = LARGE_SHARE[subject.part.startsWith("mcp:") ? "mcp" : "tool"];
      return usd >= totalUsd * share && tokens / calls >= LARGE_RESULT_TOKENS;
    });
    const named = sortBy(large, ({ sums }) => [-sums.usd]).slice(0, MOST_NAMED);
    return piecesOf(named, LEAST_USD, { keyOf: ({ part }) => part }).map(({ subject, sums, common }) => ({
      kind: "tool-results",
      type: null,
      ...common,
      savingUsd: 0,
      part: subject.part,
      costUsd: sums.usd,
      calls: sums.calls,
      tokens: Math.round(sums.tokens / sums.calls),
    }));
  },
};
