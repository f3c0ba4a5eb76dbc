import { entryOf, groupBy, sumBy } from "../../base/lists.js";
import type { Request } from "../../model/request.js";
import { costWithin, spendOf } from "../../spend/charge.js";
import type { PricedRun } from "../priced-run.js";
import type { Advice } from "../schema.js";
import { Site } from "./fixes.js";
import type { Choices } from "./plan.js";
import { Amount, lifetimeKeyOf, type Plan, typeKeyOf } from "./plan.js";

const MANY = 5;

/** For many agents of a session that each cost more to start than to run. A batch still starts once for each type and model. */
export class BatchAdviser {
  readonly #byType = new Map<string, { startup: Amount; saving: Amount }>();
  #site: Site | undefined;
  #runs = 0;
  #workUsd = 0;

  add(runs: readonly PricedRun[], plan: Plan): void {
    const called = runs.filter(
      ({ log, spend }) => log.launch.via === "call" && !log.isFork && spend.placeholderOutputs === 0,
    );
    if (called.length < MANY) return;
    const startupOf = ([first]: readonly Request[]): number =>
      first ? costWithin(first, { ...first.tokens, output: 0 }, plan.prices) : 0;
    const light = called
      .filter(({ log, whole }) => log.requests[0] === whole.requests[0])
      .map((run) => {
        const [usd, otherUsd] = plan.bothWays(run.log, startupOf);
        return { run, usd, otherUsd, workUsd: spendOf(plan.requestsOf(run.log), plan.prices).costUsd - usd };
      })
      .filter(({ usd, workUsd }) => usd > workUsd);
    const keyOf = ({ run }: (typeof light)[number]): string => `${plan.requestsOf(run.log)[0]?.model}\n${run.log.type}`;
    const batches = [...groupBy(light, keyOf).values()].filter((batch) => batch.length > 1);
    if (sumBy(batches, (batch) => batch.length) < MANY) return;

    for (const batch of batches) {
      for (const [index, { run, usd, otherUsd, workUsd }] of batch.toSorted((a, b) => b.usd - a.usd).entries()) {
        const sums = entryOf(this.#byType, typeKeyOf(run), () => ({ startup: new Amount(), saving: new Amount() }));
        sums.startup.add(lifetimeKeyOf(run), usd, otherUsd);
        if (index > 0) sums.saving.add(lifetimeKeyOf(run), usd, otherUsd);
        this.#site ??= new Site(run);
        this.#site.add(run);
        this.#runs++;
        this.#workUsd += workUsd;
      }
    }
  }

  finish(choices: Choices): Advice[] {
    const sum = (name: "startup" | "saving"): number =>
      sumBy(this.#byType, ([key, sums]) => sums[name].under(choices) * (1 - (choices.startupCut.get(key) ?? 0)));
    const [savingUsd, startupUsd] = [sum("saving"), sum("startup")];
    if (!this.#site || savingUsd < choices.smallestSaving || startupUsd <= this.#workUsd) return [];
    const fix = this.#site.instructionFix("Do small tasks yourself, or give several to one subagent.");
    return [{ kind: "batch", type: null, runs: this.#runs, savingUsd, fix, startupUsd, workUsd: this.#workUsd }];
  }
}
