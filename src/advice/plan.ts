import type { Explanation } from "../aggregator/breakdown.js";
import { spendOf } from "../aggregator/charge.js";
import type { PriceList } from "../aggregator/prices.js";
import type { Withheld } from "../model/advice-schema.js";
import type { Spend } from "../model/report-schema.js";
import type { Request } from "../model/request.js";
import type { AgentLog } from "../model/session.js";
import type { JudgedAgent } from "../verdict/session.js";
import type { StretchRow } from "./adviser.js";

/** A run with what its requests cost, and why. */
export interface PricedAgent extends JudgedAgent {
  spend: Spend;
  /** Its requests, divided wherever a period or a filter could divide them. */
  stretches: readonly (readonly Request[])[];
  explanation: Explanation;
  /** The requests that a finding's fix would make cheaper, as they would then be. */
  fixed?: ReadonlyMap<Request, Request>;
}

/** A piece of the first prompt, in logged tokens, and the share of it that advice takes out. */
export interface Cut {
  offset: number;
  tokens: number;
  share: number;
}

type Stretches = PricedAgent["stretches"];

/** A list with one item for each of a run's requests, divided as they are. */
export function byStretch<Item>({ stretches }: PricedAgent, items: readonly Item[]): Item[][] {
  let end = 0;
  return stretches.map(({ length }) => {
    end += length;
    return items.slice(end - length, end);
  });
}

/** One session as it would have gone with its findings fixed, and the advice so far taken. */
export class Plan {
  readonly prices: PriceList;

  /** Those that made requests, all with a known price. */
  readonly runs: PricedAgent[];
  readonly subagents: PricedAgent[];
  readonly main: PricedAgent | undefined;

  readonly changed = new Map<AgentLog, Stretches>();
  readonly cuts = new Map<AgentLog, Cut[]>();
  /** What the advice so far saves in each stretch of the main conversation. */
  readonly #savedInMain = new Map<number, number>();
  /** Where an adviser has no advice, and the reader should know why. */
  readonly withheld: StretchRow<Pick<Withheld, "about" | "reason">, unknown>[] = [];

  constructor(runs: readonly PricedAgent[], prices: PriceList) {
    this.prices = prices;

    this.runs = runs.filter(({ spend }) => spend.requests > 0 && spend.unpricedRequests === 0);
    this.subagents = this.runs.filter(({ log }) => log.role === "subagent");
    this.main = this.runs.find(({ log }) => log.role === "main");
    for (const { log, stretches, fixed } of this.subagents) {
      const mended = (stretch: readonly Request[]): Request[] => stretch.map((each) => fixed?.get(each) ?? each);
      if (fixed) this.changed.set(log, stretches.map(mended));
    }
  }

  stretchesOf({ log, stretches }: PricedAgent): Stretches {
    return this.changed.get(log) ?? stretches;
  }

  savedInMain(stretch: number): number {
    return this.#savedInMain.get(stretch) ?? 0;
  }

  saveInMain(stretch: number, usd: number): void {
    this.#savedInMain.set(stretch, this.savedInMain(stretch) + usd);
  }

  withhold(
    { run, stretch }: Omit<StretchRow<unknown, unknown>, "subject" | "sums">,
    subject: Pick<Withheld, "about" | "reason">,
    usd = 0,
  ): void {
    if (usd !== 0) this.withheld.push({ run, stretch, subject, sums: { usd } });
  }

  costOf(requests: readonly Request[]): number {
    return spendOf(requests, this.prices).costUsd;
  }
}
