import type { Request } from "../../model/request.js";
import type { AgentLog } from "../../model/session.js";
import { spendOf } from "../../spend/charge.js";
import type { PriceList } from "../../spend/price-list.js";
import type { PricedRun } from "../priced-run.js";
import type { Withheld } from "../schema.js";
import type { Row } from "./adviser.js";

/** A piece of the first prompt, in logged tokens, and the share of it that advice takes out. */
export interface Cut {
  offset: number;
  tokens: number;
  share: number;
}

type Stretches = PricedRun["stretches"];

/** A list with one item for each of a run's requests, divided as they are. */
export function byStretch<Item>({ stretches }: PricedRun, items: readonly Item[]): Item[][] {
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
  readonly runs: PricedRun[];
  readonly subagents: PricedRun[];
  readonly main: PricedRun | undefined;

  readonly changed = new Map<AgentLog, Stretches>();
  readonly cuts = new Map<AgentLog, Cut[]>();
  /** What the advice so far saves in each stretch of the main conversation. */
  readonly #savedInMain = new Map<number, number>();
  /** Where an adviser has no advice, and the reader should know why. */
  readonly withheld: Row<Pick<Withheld, "about" | "reason">, unknown>[] = [];

  constructor(runs: readonly PricedRun[], prices: PriceList) {
    this.prices = prices;

    this.runs = runs.filter(({ spend }) => spend.requests > 0 && spend.unpricedRequests === 0);
    this.subagents = this.runs.filter(({ log }) => log.role === "subagent");
    this.main = this.runs.find(({ log }) => log.role === "main");
    for (const { log, stretches, fixed } of this.subagents) {
      if (fixed)
        this.changed.set(
          log,
          stretches.map((stretch) => stretch.map((each) => fixed.get(each) ?? each)),
        );
    }
  }

  stretchesOf({ log, stretches }: PricedRun): Stretches {
    return this.changed.get(log) ?? stretches;
  }

  savedInMain(stretch: number): number {
    return this.#savedInMain.get(stretch) ?? 0;
  }

  saveInMain(stretch: number, usd: number): void {
    this.#savedInMain.set(stretch, this.savedInMain(stretch) + usd);
  }

  withhold(
    { run, stretch }: Omit<Row<unknown, unknown>, "subject" | "sums">,
    subject: Pick<Withheld, "about" | "reason">,
    usd = 0,
  ): void {
    if (usd !== 0) this.withheld.push({ run, stretch, subject, sums: { usd } });
  }

  costOf(requests: readonly Request[]): number {
    return spendOf(requests, this.prices).costUsd;
  }
}
