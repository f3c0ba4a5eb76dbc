import { entryOf, groupBy, sumBy } from "../../base/lists.js";
import type { Request } from "../../model/request.js";
import { costWithin, spendOf } from "../../spend/charge.js";
import type { PricedRun } from "../priced-run.js";
import type { Advice } from "../schema.js";
import { Site } from "./fixes.js";
import type { Choices } from "./plan.js";
import { Amount, LOAD_KINDS, lifetimeKeyOf, type Plan, typeKeyOf } from "./plan.js";
import { loadCost } from "./startup.js";

const MANY = 5;

/** The cost of some requests, with the parts of it that a leaner first prompt would take away. */
class Reducible {
  readonly #whole = new Amount();
  readonly #loads = { tools: new Amount(), instructions: new Amount() };

  add(run: PricedRun, plan: Plan, usd: [number, number], pick: (all: readonly Request[]) => Request[]): void {
    this.#whole.add(lifetimeKeyOf(run), ...usd);
    for (const kind of LOAD_KINDS) {
      this.#loads[kind].add(
        lifetimeKeyOf(run),
        ...plan.bothWays(run.log, (all) => loadCost(run, kind, pick(all), plan)),
      );
    }
  }

  under(choices: Choices, typeKey: string): number {
    const cut = choices.startupCut.get(typeKey);
    return (
      this.#whole.under(choices) - sumBy(LOAD_KINDS, (kind) => this.#loads[kind].under(choices) * (cut?.[kind] ?? 0))
    );
  }
}

type Sums = Record<"startup" | "saving" | "work", Reducible>;

/** For many agents of a session that each cost more to start than to run. A batch still starts once for each type and model. */
export class BatchAdviser {
  readonly #byType = new Map<string, Sums>();
  #site: Site | undefined;
  #runs = 0;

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
        const sums = entryOf(this.#byType, typeKeyOf(run), () => ({
          startup: new Reducible(),
          saving: new Reducible(),
          work: new Reducible(),
        }));
        for (const each of index > 0 ? [sums.startup, sums.saving] : [sums.startup])
          each.add(run, plan, [usd, otherUsd], (all) => all.slice(0, 1));
        sums.work.add(run, plan, [workUsd, workUsd], (all) => all.slice(1));
        this.#site ??= new Site(run);
        this.#site.add(run);
        this.#runs++;
      }
    }
  }

  finish(choices: Choices): Advice[] {
    const sum = (name: keyof Sums): number => sumBy(this.#byType, ([key, sums]) => sums[name].under(choices, key));
    const [savingUsd, startupUsd, workUsd] = [sum("saving"), sum("startup"), sum("work")];
    if (!this.#site || savingUsd < choices.smallestSaving || startupUsd <= workUsd) return [];
    const fix = this.#site.instructionFix("Do small tasks yourself, or give several to one subagent.");
    return [{ kind: "batch", type: null, runs: this.#runs, savingUsd, fix, startupUsd, workUsd }];
  }
}
