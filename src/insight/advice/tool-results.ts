import { entryOf, sortBy } from "../../base/lists.js";
import type { PricedRun } from "../priced-run.js";
import type { Advice } from "../schema.js";
import { NO_FIX } from "./fixes.js";

/** Built-in tools do most of the work, so it takes more for one to stand out than for a server. */
const LARGE_SHARE = { tool: 0.1, mcp: 0.03 };
const LARGE_RESULT_TOKENS = 500;
const LEAST_USD = 0.1;
const MOST_NAMED = 2;

/** For a tool or server that returns too much. What less of it would save cannot be known. */
export class ToolResultAdviser {
  readonly #sums = new Map<string, { costUsd: number; calls: number; tokens: number; runs: number }>();

  add({ explanation: { results, parts } }: PricedRun): void {
    for (const [part, { calls, tokens }] of results) {
      const sums = entryOf(this.#sums, part, () => ({ costUsd: 0, calls: 0, tokens: 0, runs: 0 }));
      sums.costUsd += parts.get(part) ?? 0;
      sums.calls += calls;
      sums.tokens += tokens;
      sums.runs++;
    }
  }

  finish(totalUsd: number): Advice[] {
    const large = [...this.#sums].filter(([part, { costUsd, calls, tokens }]) => {
      const least = Math.max(LEAST_USD, totalUsd * LARGE_SHARE[part.startsWith("mcp:") ? "mcp" : "tool"]);
      // Subagents' answers have advice of their own.
      return part !== "tool:Agent" && costUsd >= least && tokens / calls >= LARGE_RESULT_TOKENS;
    });
    return sortBy(large, ([, { costUsd }]) => [-costUsd])
      .slice(0, MOST_NAMED)
      .map(([part, { costUsd, calls, tokens, runs }]) => {
        return {
          kind: "tool-results",
          type: null,
          runs,
          savingUsd: 0,
          fix: NO_FIX,
          part,
          costUsd,
          calls,
          tokens: Math.round(tokens / calls),
        };
      });
  }
}
