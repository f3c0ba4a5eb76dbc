import type { Request } from "../../model/request.js";
import type { AgentLog } from "../../model/session.js";
import { spendOf } from "../../spend/charge.js";
import type { PriceList } from "../../spend/price-list.js";
import type { PricedRun } from "../priced-run.js";
import type { Withheld } from "../schema.js";

/** A stretch of the first prompt, in logged tokens, and the share of it that advice takes out. */
export interface Cut {
  offset: number;
  tokens: number;
  share: number;
}

/** One session as it would have gone with the advice so far taken. */
export class Plan {
  readonly prices: PriceList;
  readonly agents: AgentLog[];
  /** Those that made requests, all with a known price. */
  readonly runs: PricedRun[];
  readonly subagents: PricedRun[];
  readonly main: PricedRun | undefined;

  readonly changed = new Map<AgentLog, readonly Request[]>();
  readonly cuts = new Map<AgentLog, Cut[]>();
  /** What the advice so far saves the main conversation. */
  savedInMainUsd = 0;
  /** Where an adviser has no advice, and the reader should know why. */
  readonly withheld: (Pick<Withheld, "about" | "reason"> & { run: PricedRun; usd: number })[] = [];

  constructor(runs: readonly PricedRun[], prices: PriceList) {
    this.prices = prices;
    this.agents = runs.map(({ log }) => log);
    this.runs = runs.filter(({ spend }) => spend.requests > 0 && spend.unpricedRequests === 0);
    this.subagents = this.runs.filter(({ log }) => log.role === "subagent");
    this.main = this.runs.find(({ log }) => log.role === "main");
  }

  requestsOf(agent: AgentLog): readonly Request[] {
    return this.changed.get(agent) ?? agent.requests;
  }

  costOfRun({ log, spend }: PricedRun): number {
    return this.changed.has(log) ? this.costOf(this.requestsOf(log)) : spend.costUsd;
  }

  costOf(requests: readonly Request[]): number {
    return spendOf(requests, this.prices).costUsd;
  }
}
