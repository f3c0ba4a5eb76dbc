import { entryOf, sumBy } from "../base/lists.js";
import type { Request } from "../model/request.js";
import type { Breakdown } from "../spend/breakdown.js";
import { charge } from "../spend/charge.js";
import type { PriceList } from "../spend/price-list.js";
import { noSpend } from "../spend/spend.js";
import type { Cell } from "./digest.js";

/** Where time is divided: every so many milliseconds, and at some moments besides. */
export interface Grid {
  lengthMs: number;
  cuts: readonly number[];
}

const USD_STEPS = 1e12;

export type Stretch = [Request, ...Request[]];

/** Two times with the same slot lie on the same side of every period's ends. */
export function slotOf(time: number | undefined, { lengthMs, cuts }: Grid): number | undefined {
  return time === undefined ? undefined : Math.floor(time / lengthMs) + sumBy(cuts, (cut) => Number(time >= cut));
}

/** An agent's requests in order, divided wherever a period, a filter or a grouping could divide them. */
export function stretchesOf(requests: readonly Request[], grid: Grid): Stretch[] {
  const stretches: Stretch[] = [];
  let current: Stretch | undefined;
  for (const request of requests) {
    const first = current?.[0];
    const isAlike =
      first?.model === request.model && first.gitBranch === request.gitBranch && first.effort === request.effort;
    if (current && isAlike && slotOf(first.time, grid) === slotOf(request.time, grid)) current.push(request);
    else {
      current = [request];
      stretches.push(current);
    }
  }
  return stretches;
}

/** A stretch's own cell, then one for each other model that did further work in it. */
export function cellsOf(stretch: Stretch, parts: Breakdown | undefined, prices: PriceList): [Cell, ...Cell[]] {
  const [first] = stretch;
  let [from, to] = [first.time, first.time];
  for (const { time = 0 } of from === undefined ? [] : stretch) {
    from = Math.min(from ?? time, time);
    to = Math.max(to ?? time, time);
  }
  const cellOn = (model: string): Cell => ({
    model,
    branch: first.gitBranch || undefined,
    effort: first.effort?.toLowerCase(),
    from,
    to,
    spend: noSpend(),
    parts: undefined,
    startup: undefined,
    extraUsd: undefined,
    advice: undefined,
  });
  const own = cellOn(first.model);
  const others = new Map<string, Cell>();
  const ledger = (model: string): Cell["spend"] =>
    (model === own.model ? own : entryOf(others, model, () => cellOn(model))).spend;
  for (const request of stretch) charge(request, prices, ledger);

  own.parts = parts;
  if (parts?.extras) {
    for (const cell of others.values()) cell.parts = { extras: cell.spend.costUsd };
    own.parts = { ...parts, extras: Math.max(0, parts.extras - sumBy(others.values(), ({ spend }) => spend.costUsd)) };
  }
  for (const cell of [own, ...others.values()]) shorten(cell);
  return [own, ...others.values()];
}

const roundedUsd = (usd: number): number => Math.round(usd * USD_STEPS) / USD_STEPS;

/** The last digits of a sum are noise, and parsing them would take a third of a digest's time. */
function shorten({ spend, parts }: Cell): void {
  spend.costUsd = roundedUsd(spend.costUsd);
  for (const amounts of [spend.costByKind, parts ?? {}] as Record<string, number>[]) {
    for (const name in amounts) amounts[name] = roundedUsd(amounts[name] ?? 0);
  }
}
