import { groupBy, sumBy } from "../../base/lists.js";
import type { AgentLog, Request } from "../../logs/types.js";
import { cacheWrites } from "../../model/tokens.js";
import { spendOf } from "../../spend/charge.js";
import type { PriceList } from "../../spend/price-list.js";
import { tokenRatio } from "../../spend/reprice.js";
import { definitionOf } from "../../verdict/judge.js";
import type { Run } from "../../verdict/session-record.js";

export type Runs = [Run, ...Run[]];
export type Change = (request: Request, run: Run) => Request;

/**
 * The requests as they would have been with the advice so far taken.
 * Each piece of advice is priced on top of the last, so that no saving is counted twice.
 */
export class Plan {
  readonly prices: PriceList;
  readonly #smallestSaving: number;
  readonly #requests = new Map<AgentLog, readonly Request[]>();

  constructor(prices: PriceList, smallestSaving: number) {
    this.prices = prices;
    this.#smallestSaving = smallestSaving;
  }

  requestsOf(agent: AgentLog): readonly Request[] {
    return this.#requests.get(agent) ?? agent.requests;
  }

  #changed(run: Run, change: Change | undefined): readonly Request[] {
    const requests = this.requestsOf(run.log);
    return change ? requests.map((request) => change(request, run)) : requests;
  }

  cost(runs: readonly Run[], change?: Change): number {
    return sumBy(runs, (run) => spendOf(this.#changed(run, change), this.prices).costUsd);
  }

  isWorthwhile(savingUsd: number): boolean {
    return savingUsd >= this.#smallestSaving;
  }

  replace(agent: AgentLog, requests: readonly Request[]): void {
    this.#requests.set(agent, requests);
  }

  apply(runs: readonly Run[], change: Change): void {
    for (const run of runs) this.replace(run.log, this.#changed(run, change));
  }

  /** Takes the change and returns what it saves, or leaves it and returns null when that is too little. */
  tryChange(runs: readonly Run[], change: Change): number | null {
    const saving = this.cost(runs) - this.cost(runs, change);
    if (!this.isWorthwhile(saving)) return null;
    this.apply(runs, change);
    return saving;
  }

  /** A count of logged tokens, on the model that the plan has given the agent. */
  inPlannedTokens(agent: AgentLog, tokens: number): number {
    return tokens * tokenRatio(agent.requests[0]?.model ?? "", this.requestsOf(agent)[0]?.model ?? "", this.prices);
  }
}

/** A prompt is read from the cache up to some point, and written from there: the cut falls on what lies at `offset`. */
export function withoutSpan(request: Request, offset: number, length: number): Request {
  const { tokens } = request;
  const overlap = (from: number, size: number): number =>
    Math.max(0, Math.min(offset + length, from + size) - Math.max(offset, from));
  const writes = cacheWrites(tokens);
  const keptWrites = writes > 0 ? 1 - overlap(tokens.cacheRead, writes) / writes : 0;
  return {
    ...request,
    tokens: {
      input: tokens.input - overlap(tokens.cacheRead + writes, tokens.input),
      cacheWrite5m: tokens.cacheWrite5m * keptWrites,
      cacheWrite1h: tokens.cacheWrite1h * keptWrites,
      cacheRead: tokens.cacheRead - overlap(0, tokens.cacheRead),
      output: tokens.output,
    },
  };
}

/** One name can mean different definitions in different projects. */
export function byType(runs: readonly Run[]): Runs[] {
  const key = ({ log, session }: Run): string =>
    `${definitionOf(log.type, session.judge.config)?.place.file}\n${log.type}`;
  return [...groupBy(runs, key).values()];
}
