import { sortBy } from "../../base/lists.js";
import type { PriceList } from "../../spend/price-list.js";
import { subagentRuns } from "../../verdict/session-record.js";
import type { PricedRun } from "../priced-run.js";
import type { Advice } from "../schema.js";
import { BatchAdviser } from "./batch.js";
import { LifetimeAdviser } from "./cache-lifetime.js";
import { ConversationAdviser } from "./conversation.js";
import { HandBackAdviser } from "./hand-back.js";
import { ModelAdviser } from "./model.js";
import type { Choices } from "./plan.js";
import { Plan } from "./plan.js";
import { StartupAdviser } from "./startup.js";
import { ToolResultAdviser } from "./tool-results.js";

/** A saving under a cent, or under this share of all that was spent, is not worth anyone's time. */
const TRIVIAL = { usd: 0.01, share: 0.02 };

/**
 * Takes in sessions one by one, and keeps only sums. A period's saving is therefore the sum of its sessions' savings.
 * Each kind is priced with the kinds before it taken, so that no saving is counted twice.
 */
export class Adviser {
  readonly #prices: PriceList;
  readonly #model = new ModelAdviser();
  readonly #lifetime = new LifetimeAdviser();
  readonly #startup = new StartupAdviser();
  readonly #handBack = new HandBackAdviser();
  readonly #batch = new BatchAdviser();
  readonly #conversation = new ConversationAdviser();
  readonly #results = new ToolResultAdviser();

  constructor(prices: PriceList) {
    this.#prices = prices;
  }

  /** The runs of one session. */
  add(all: readonly PricedRun[]): void {
    const priced = all.filter(({ spend }) => spend.requests > 0 && spend.unpricedRequests === 0);
    const runs = subagentRuns(priced);
    const plan = new Plan(this.#prices);
    if (runs.length > 0) {
      for (const adviser of [this.#model, this.#lifetime, this.#startup, this.#batch]) adviser.add(runs, plan);
      this.#handBack.add(runs, plan, all);
    }
    for (const run of priced) {
      if (run.log.role === "main") this.#conversation.add(run, this.#prices, plan.handBackSavingOfMain);
      this.#results.add(run);
    }
  }

  /** The largest saving first. */
  finish(totalUsd: number): Advice[] {
    const choices: Choices = {
      smallestSaving: Math.max(TRIVIAL.usd, totalUsd * TRIVIAL.share),
      otherLifetime: new Set(),
      startupCut: new Map(),
    };
    const advisers = [this.#model, this.#lifetime, this.#startup, this.#handBack, this.#batch, this.#conversation];
    const advice = [...advisers.flatMap((adviser) => adviser.finish(choices)), ...this.#results.finish(totalUsd)];
    return sortBy(advice, ({ savingUsd }) => [-savingUsd]);
  }
}
