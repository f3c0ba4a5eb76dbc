import { entryOf, flatMap, memoize, shareOf, sortBy, sumBy } from "../base/lists.js";
import type { Spend } from "../model/report-schema.js";
import { promptSize, type Request, tokensIn } from "../model/request.js";
import { UNATTRIBUTED } from "../model/session.js";
import { charge, type Ledger, tokenCost } from "./charge.js";
import type { PriceList } from "./prices.js";
import { followsBreak, lifetimeOf, missCauseOf, missedTokens } from "./prompt-cache.js";
import { addSpend, noSpend } from "./spend.js";

/** US dollars by what put the tokens there. The total is exact; the split is an estimate. */
export type Breakdown = Record<string, number>;

/** The breakdown of some requests in a row, with what advice needs to know about its parts. */
export interface StretchBreakdown {
  costUsd: number;
  parts: Breakdown;
  /** By part, for tools and servers. */
  results: Map<string, { calls: number; tokens: number }>;
  /** The size of the prompt after each break that let the cache expire. */
  idlePrompts: number[];
  /** What those breaks cost. The rest of `miss:idle` followed long replies. */
  breakUsd: number;
}

export interface Explanation {
  /** The same requests added up, which the walk prices anyway. */
  spend: Spend;
  parts: Map<string, number>;
  stretches: StretchBreakdown[];
}

const FIRST_PROMPT = "first-prompt";

const partOfTool = memoize((name: string): string => {
  const server = /^mcp__(.+?)__/.exec(name)?.[1];
  return server ? `mcp:${server}` : `tool:${name === "Task" ? "Agent" : name}`;
});

/** A part's tokens in the prompt: all that it holds, those of them that are new, and what it has cost. */
interface Holding {
  tokens: number;
  fresh: number;
  usd: number;
}

/** Walks an agent's requests in order. They come in stretches, each of which gets a breakdown of its own. */
export function explain(stretches: readonly (readonly Request[])[], prices: PriceList): Explanation {
  const explanation: Explanation = { spend: noSpend(), parts: new Map(), stretches: [] };
  const prompt = new Prompt();
  const lifetime = lifetimeOf(flatMap(stretches, (stretch) => stretch));
  let previous: Request | undefined;
  let beforeThat: Request | undefined;

  for (const stretch of stretches) {
    const found: StretchBreakdown = { costUsd: 0, parts: {}, results: new Map(), idlePrompts: [], breakUsd: 0 };
    const parts = new Map<string, number>();
    const pay = (part: string, usd: number): void => {
      if (usd > 0) parts.set(part, (parts.get(part) ?? 0) + usd);
    };
    const [own, extras, unattributed] = [noSpend(), noSpend(), noSpend()];
    const ledger: Ledger = (_, isFurtherWork) => (isFurtherWork ? extras : own);
    for (const request of stretch) {
      if (request.remainder) {
        charge(request, prices, () => unattributed);
        continue;
      }
      const size = promptSize(request.tokens);
      addResults(found.results, previous?.tools ?? [], prompt.resize(size, request, previous));
      const before = promptCostOf(own);
      charge(request, prices, ledger);
      const usd = promptCostOf(own) - before;
      const missed = prompt.charge(usd, tokenCost(request, "cacheRead", prices), size - request.tokens.cacheRead);
      if (previous && missed > 0) {
        const cause = size === request.tokens.input ? "uncached" : missCauseOf(request, previous, beforeThat, lifetime);
        pay(`miss:${cause}`, missed);
        if (cause === "idle" && missedTokens(previous, request) > 0 && followsBreak(request, previous, lifetime)) {
          found.idlePrompts.push(size);
          found.breakUsd += missed;
        }
      }
      beforeThat = previous;
      previous = request;
    }
    for (const [part, holding] of prompt.holdings) {
      pay(part, holding.usd);
      holding.usd = 0;
    }
    pay("output", own.costByKind.output);
    pay("extras", extras.costUsd + own.costByKind.webSearch);
    pay(UNATTRIBUTED, unattributed.costUsd);
    for (const spend of [own, extras, unattributed]) addSpend(explanation.spend, spend);
    addParts(explanation.parts, parts);
    found.costUsd = own.costUsd + extras.costUsd + unattributed.costUsd;
    found.parts = Object.fromEntries(parts);
    explanation.stretches.push(found);
  }
  return explanation;
}

function addResults(results: StretchBreakdown["results"], tools: readonly string[], returned: readonly number[]): void {
  tools.forEach((tool, index) => {
    const result = entryOf(results, partOfTool(tool), () => ({ calls: 0, tokens: 0 }));
    result.calls++;
    result.tokens += returned[index] ?? 0;
  });
}

function promptCostOf({ costByKind }: Spend): number {
  return costByKind.input + costByKind.cacheWrite + costByKind.cacheRead;
}

/** Shares tokens among a reply's calls by the lengths of their results. Those not measured share what is left. */
function sharesOfCalls({ tools, sizes: { resultChars } }: Request, tokens: number): number[] {
  if (!resultChars) return tools.map(() => tokens / tools.length);
  const lengths = tools.map((_, index) => resultChars[index] ?? null);
  const measured = tokensIn(sumBy(lengths, (chars) => chars ?? 0));
  const unmeasured = lengths.filter((chars) => chars === null).length;
  const eachUnmeasured = shareOf(Math.max(0, tokens - measured), unmeasured);
  const whole = measured + eachUnmeasured * unmeasured;
  if (whole === 0) return tools.map(() => tokens / tools.length);
  return lengths.map((chars) => (tokens * (chars === null ? eachUnmeasured : tokensIn(chars))) / whole);
}

/** How many tokens of an agent's prompt each part holds. */
class Prompt {
  readonly holdings = new Map<string, Holding>();
  readonly #all: Holding[] = [];
  #size = 0;
  #fresh = 0;

  #add(part: string, tokens: number): void {
    let holding = this.holdings.get(part);
    if (!holding) {
      holding = { tokens: 0, fresh: 0, usd: 0 };
      this.holdings.set(part, holding);
      this.#all.push(holding);
    }
    holding.tokens += tokens;
    holding.fresh += tokens;
    this.#fresh += tokens;
  }

  /** Returns what each tool that the previous reply called is taken to have returned. */
  resize(size: number, request: Request, previous: Request | undefined): number[] {
    const first = this.#all[0];
    const before = this.#size;
    for (const holding of this.#all) holding.fresh = 0;
    this.#fresh = 0;
    // A request with no prompt says nothing about the next one's.
    if (size === 0) return [];
    this.#size = size;
    if (!first || !previous) {
      this.#add(FIRST_PROMPT, size);
    } else if (request.afterCompaction || size < before) {
      const kept = Math.min(first.tokens, size);
      const scale = request.afterCompaction ? 0 : shareOf(size - kept, before - first.tokens);
      for (const holding of this.#all) holding.tokens *= scale;
      first.tokens = kept;
      if (request.afterCompaction) this.#add("summary", size - kept);
    } else {
      const replied = Math.min(size - before, previous.tokens.output);
      const { tools } = previous;
      const rest = size - before - replied;
      const shares = sharesOfCalls(previous, rest);
      this.#add("replies", replied);
      if (tools.length === 0) this.#add("prompts", rest);
      for (const [index, tool] of tools.entries()) this.#add(partOfTool(tool), shares[index] ?? 0);
      return shares;
    }
    return [];
  }

  /** Every token pays the price of a read, and the new ones their share of the rest. Returns what is left: a miss. */
  charge(usd: number, readUsd: number, unread: number): number {
    if (usd === 0) return 0;
    const perToken = unread > 0 ? Math.min(readUsd, usd / this.#size) : usd / this.#size;
    const premium = unread > 0 ? usd - perToken * this.#size : 0;
    const perFresh = shareOf(premium, Math.max(unread, this.#fresh));
    for (const holding of this.#all) holding.usd += holding.tokens * perToken + holding.fresh * perFresh;
    return unread > this.#fresh ? perFresh * (unread - this.#fresh) : 0;
  }
}

export function addParts(sum: Map<string, number>, parts: Iterable<readonly [string, number]>): Map<string, number> {
  for (const [part, usd] of parts) sum.set(part, (sum.get(part) ?? 0) + usd);
  return sum;
}

/** Largest first. */
export function breakdownOf(parts: ReadonlyMap<string, number>): Breakdown {
  return Object.fromEntries(sortBy([...parts], ([part, usd]) => [-usd, part]));
}
