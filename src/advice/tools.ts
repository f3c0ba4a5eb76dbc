import { toolsGiven, toolsUsed } from "../aggregator/anatomy.js";
import { distinct, flatMap, groupBy, shareOf, sortBy, sumBy } from "../base/lists.js";
import type { Fix } from "../model/advice-schema.js";
import type { Definition } from "../model/evidence-schema.js";
import { type AdviceTotal, type Adviser, piecesOf } from "./adviser.js";
import { fieldOf, ownDefinitionOf, type Spot } from "./fixes.js";
import { isConfigurable, startupFix, takeCut } from "./startup.js";

/** An empty list would be no restriction. */
const FEWEST_TOOLS = ["Read"];

interface ToolList {
  type: string | null;
  field?: Spot;
  /** Entries of today's list such as `Agent(reader)`, which say more than the bare name does. */
  narrowed?: string[];
}

interface ToolSums {
  /** The tools that were used, with their tokens. */
  used: Record<string, number>;
  /** These are absent where the build does not log an agent's tools. */
  most?: { given: number };
  weighedRequests?: number;
  /** In all of those requests together. */
  unusedTokens?: number;
  /** What one token among the tools cost, and what the used ones did. */
  tokenUsd?: number;
  usedUsd?: number;
}

/** For tools that no run of a type used in a session, and that are in every request all the same. */
export const tools: Adviser<ToolList, ToolSums> = {
  *rowsOf(plan) {
    for (const group of groupBy(plan.subagents.filter(isConfigurable), ({ log }) => log.type).values()) {
      const [first] = group;
      const definition = ownDefinitionOf(first);
      const narrowed = definition?.tools?.filter((entry) => entry.includes("("));
      const subject = { type: first.log.type, field: fieldOf(first, "tools"), ...(narrowed?.length && { narrowed }) };
      const names = distinct(flatMap(group, ({ log }) => toolsUsed(log)));
      const kept = new Set(keptOf(names));
      for (const run of group) {
        const given = toolsGiven(run.log);
        const tokensOf = (isMeant: (name: string) => boolean): number =>
          sumBy(given, (tool) => (isMeant(tool.name) ? tool.tokens : 0));
        const used = Object.fromEntries(names.map((name) => [name, Math.round(tokensOf((each) => each === name))]));
        const tokens = tokensOf(() => true);
        if (tokens === 0) {
          for (const stretch of run.stretches.keys()) yield { run, stretch, subject, sums: { usd: 0, used } };
          continue;
        }
        const unusedTokens = tokensOf((name) => !kept.has(name) && isGivenBy(definition, name));
        const costs = takeCut(plan, run, { offset: 0, tokens, share: unusedTokens / tokens });
        for (const [stretch, { usd, requests }] of costs.entries()) {
          const tokenUsd = usd / tokens;
          const sums = {
            usd: tokenUsd * unusedTokens,
            used,
            most: { given: given.length },
            weighedRequests: requests,
            unusedTokens: Math.round(unusedTokens) * requests,
            tokenUsd,
            usedUsd: tokenUsd * sumBy(Object.values(used), Number),
          };
          yield { run, stretch, subject, sums };
        }
      }
    }
  },

  adviceFrom(entries, { leastUsd }) {
    const gaining = entries.filter(({ sums }) => sums.usd > 0);
    const pieces = piecesOf(gaining, leastUsd, { keyOf: ({ type }) => type, fixOf });
    return pieces.flatMap(({ subject: { type }, sums, common }) => {
      const lostUsd = sumBy(entries, (entry) => (entry.subject.type === type ? keptForOthersUsd(entry.sums) : 0));
      const sharedListUsd = sums.usd - lostUsd;
      if (sharedListUsd < leastUsd) return [];
      return {
        kind: "tools",
        type,
        ...common,
        given: sums.most?.given ?? 0,
        used: Object.keys(sums.used).sort(),
        tokens: Math.round(shareOf(sums.unusedTokens ?? 0, sums.weighedRequests ?? 0)),
        ...(lostUsd > sums.usd / 100 && { sharedListUsd }),
      };
    });
  },
};

function fixOf({ subject: { field, narrowed }, sums, site }: AdviceTotal<ToolList, ToolSums>): Fix {
  const kept = keptOf(Object.keys(sums.used).sort());
  const list = kept.map((name) => narrowed?.find((entry) => entry.startsWith(`${name}(`)) ?? name);
  return startupFix(site, field, "tools", list.join(", "));
}

function keptOf(used: string[]): string[] {
  return used.length > 0 ? used : FEWEST_TOOLS;
}

/** One list for several sessions keeps in each the tools that only the others used. */
function keptForOthersUsd({ usd, used, tokenUsd = 0, usedUsd = 0 }: ToolSums & { usd: number }): number {
  return Math.min(usd, tokenUsd * sumBy(Object.values(used), Number) - usedUsd);
}

/** The definition may have been cut down since the run. */
function isGivenBy(definition: Definition | undefined, tool: string): boolean {
  const grants = (entry: string): boolean => {
    const name = entry.replace(/\(.*|(__)?\*$/g, "");
    return tool === name || tool.startsWith(`${name}__`);
  };
  return !definition?.disallowedTools.includes(tool) && (definition?.tools?.some(grants) ?? true);
}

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
