import { sortBy } from "../base/lists.js";
import type { Digest } from "../digest/digest.js";
import type { Totals } from "../digest/fold.js";
import { fold, noTotals, totalOf } from "../digest/fold.js";
import { isoTime } from "../digest/local-time.js";
import type { Selection } from "../digest/select.js";
import { select } from "../digest/select.js";
import type { Spend } from "../spend/schema.js";
import { RowTable } from "./summary-rows.js";

export interface Period {
  /** Its outer end is `--since` or `--until`, or else the first or the last request. */
  from: string | null;
  to: string | null;
  sessions: number;
  total: Spend;
}

/** What one type, model or part cost on each side. */
export interface Shift {
  key: string | null;
  beforeUsd: number;
  afterUsd: number;
}

/** How all spend changed at a moment. Each list adds up to the two totals, with the largest change first. */
export interface Change {
  periods: [before: Period, after: Period];
  types: Shift[];
  models: Shift[];
  /** Estimated. */
  parts: Shift[];
}

type Costs = Map<string | null, number>;

interface Half {
  selection: Selection;
  totals: Totals;
  type: RowTable;
  model: RowTable;
}

function halfOf(selection: Selection): Half {
  return { selection, totals: noTotals(), type: new RowTable(["type"]), model: new RowTable(["model"]) };
}

/** Adds sessions up on both sides of a moment. A request goes by its own time. */
export class Periods {
  readonly #selection: Selection;
  readonly #moment: number;
  readonly #before: Half;
  readonly #after: Half;

  constructor(selection: Selection, moment: number) {
    const { since = moment, until = moment } = selection;
    this.#selection = selection;
    this.#moment = moment;
    this.#before = halfOf({ ...selection, until: Math.min(until, moment - 1) });
    this.#after = halfOf({ ...selection, since: Math.max(since, moment) });
  }

  /** They lie on neither side. */
  get undatedRequests(): number {
    return this.#before.totals.undatedRequests;
  }

  add(session: Digest): void {
    for (const { selection, totals, type, model } of [this.#before, this.#after]) {
      const selected = select(session, selection);
      fold(totals, selected);
      type.add(selected);
      model.add(selected);
    }
  }

  change(): Change {
    const [before, after] = [this.#before, this.#after];
    const { since = before.totals.firstAt, until = after.totals.lastAt } = this.#selection;
    const costsBy = (grouping: "type" | "model", half: Half): Costs =>
      new Map(half[grouping].rows(0).rows.map(({ key, costUsd }) => [key[grouping] ?? null, costUsd]));
    return {
      periods: [
        periodOf(before, since, this.#moment),
        periodOf(after, this.#moment, until === undefined ? undefined : Math.min(until, Date.now())),
      ],
      types: shiftsOf(costsBy("type", before), costsBy("type", after)),
      models: shiftsOf(costsBy("model", before), costsBy("model", after)),
      parts: shiftsOf(before.totals.parts, after.totals.parts),
    };
  }
}

function periodOf({ totals }: Half, from: number | undefined, to: number | undefined): Period {
  return { from: isoTime(from), to: isoTime(to), sessions: totals.sessions, total: totalOf(totals) };
}

function shiftsOf(before: Costs, after: Costs): Shift[] {
  const shifts = [...new Set([...before.keys(), ...after.keys()])].map((key) => ({
    key,
    beforeUsd: before.get(key) ?? 0,
    afterUsd: after.get(key) ?? 0,
  }));
  return sortBy(shifts, ({ key, beforeUsd, afterUsd }) => [-Math.abs(afterUsd - beforeUsd), key ?? ""]);
}
