import { entryOf, lazily, median, sumBy } from "../../base/lists.js";
import type { HandBackSize } from "../../model/request.js";
import { tokensIn } from "../../model/tokens.js";
import { BUILT_INS } from "../../verdict/built-ins.js";
import type { Run } from "../../verdict/session-record.js";
import { handBacksOf } from "../hand-back.js";
import type { PricedRun } from "../priced-run.js";
import type { Advice, Fix } from "../schema.js";
import { ownDefinitionOf, Site } from "./fixes.js";
import type { Choices } from "./plan.js";
import { Amount, lifetimeKeyOf, type Plan, typeKeyOf } from "./plan.js";

const LONG_TOKENS = 2000;
/** A few lines and a path. */
const SHORT_TOKENS = 200;

interface Sums {
  site: Site;
  sizes: number[];
  cost: Amount;
  saving: Amount;
}

/** For answers that the parent pays for again on every later request. */
export class HandBackAdviser {
  readonly #sums = new Map<string, Sums>();

  /** `all` has the parents too. */
  add(runs: readonly PricedRun[], plan: Plan, all: readonly Run[]): void {
    const agents = all.map((run) => run.log);
    const charsIn = (sizes: readonly HandBackSize[]): number => sumBy(sizes, ({ chars }) => chars);
    const handedBack = sumBy(
      agents,
      ({ requests, sizes }) =>
        charsIn(sizes.lateHandBacks) + sumBy(requests, (request) => charsIn(request.sizes.handBacks)),
    );
    if (tokensIn(handedBack) + 1 < LONG_TOKENS) return;
    const asRun = handBacksOf(agents, plan.prices, (agent) => plan.requestsOf(agent));
    const otherwise = lazily(() =>
      handBacksOf(agents, plan.prices, (agent) => plan.underOtherLifetime.get(agent) ?? plan.requestsOf(agent)),
    );
    const byId = lazily(() => new Map<string | null, Run>(runs.map((run) => [run.log.id, run])));
    for (const run of runs) {
      const { tokens = 0, costUsd = 0 } = asRun.get(run.log) ?? {};
      if (tokens < LONG_TOKENS || run.log.type === null || ownDefinitionOf(run)?.answersInFile) continue;
      const sums = entryOf(this.#sums, typeKeyOf(run), () => ({
        site: new Site(run),
        sizes: [],
        cost: new Amount(),
        saving: new Amount(),
      }));
      const parent = byId().get(run.log.parentId);
      const [key, otherUsd] = parent
        ? [lifetimeKeyOf(parent), otherwise().get(run.log)?.costUsd ?? costUsd]
        : ["", costUsd];
      const share = 1 - SHORT_TOKENS / tokens;
      sums.site.add(run);
      sums.sizes.push(tokens);
      sums.cost.add(key, costUsd, otherUsd);
      sums.saving.add(key, costUsd * share, otherUsd * share);
      if (!parent) plan.handBackSavingOfMain += costUsd * share;
    }
  }

  finish(choices: Choices): Advice[] {
    return [...this.#sums.values()].flatMap(({ site, sizes, cost, saving }): Advice[] => {
      const savingUsd = saving.under(choices);
      if (savingUsd < choices.smallestSaving) return [];
      const { tools, disallowedTools } = ownDefinitionOf(site.latest) ?? {};
      const needsWriteTool = tools?.includes("Write") === false || disallowedTools?.includes("Write") === true;
      const [{ type }, tokens] = [site.latest.log, Math.round(median(sizes) ?? 0)];
      return [
        {
          kind: "hand-back",
          type,
          runs: sizes.length,
          savingUsd,
          fix: fixFor(site),
          tokens,
          costUsd: cost.under(choices),
          needsWriteTool,
        },
      ];
    });
  }
}

function fixFor(site: Site): Fix {
  const { type } = site.latest.log;
  const definition = ownDefinitionOf(site.latest);
  const toFile = "write long results to a file, and answer with its path and a few lines";
  if (definition)
    return { action: "append", ...site.existing(definition.place), line: null, text: `Always ${toFile}.` };
  const isReadOnly = BUILT_INS.get(type)?.disallowedTools?.includes("Write");
  const request = isReadOnly ? "answer in a few lines, with paths in place of quotations" : toFile;
  return site.instructionFix(`Tell ${type} agents to ${request}.`);
}
