import { distinct, flatMap, groupBy, shareOf, sumBy } from "../../base/lists.js";
import type { Definition } from "../../store/evidence-schema.js";
import { toolsGiven, toolsUsed } from "../anatomy.js";
import type { Fix } from "../schema.js";
import { type Adviser, piecesOf } from "./adviser.js";
import { fieldOf, ownDefinitionOf, type Spot } from "./fixes.js";
import { isConfigurable, startupFix, takeCut } from "./startup.js";
import type { Entry } from "./sums.js";

/** An empty list would be no restriction. */
const FEWEST_TOOLS = ["Read"];

interface Subject {
  type: string | null;
  field?: Spot;
  /** Entries of today's list such as `Agent(reader)`, which say more than the bare name does. */
  narrowed?: string[];
}

interface Own {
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
export const tools: Adviser<Subject, Own> = {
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

function fixOf({ subject: { field, narrowed }, sums, site }: Entry<Subject, Own>): Fix {
  const kept = keptOf(Object.keys(sums.used).sort());
  const list = kept.map((name) => narrowed?.find((entry) => entry.startsWith(`${name}(`)) ?? name);
  return startupFix(site, field, "tools", list.join(", "));
}

function keptOf(used: string[]): string[] {
  return used.length > 0 ? used : FEWEST_TOOLS;
}

/** One list for several sessions keeps in each the tools that only the others used. */
function keptForOthersUsd({ usd, used, tokenUsd = 0, usedUsd = 0 }: Own & { usd: number }): number {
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
