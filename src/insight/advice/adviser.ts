import { groupBy, sortBy, sumBy } from "../../base/lists.js";
import type { PricedRun } from "../priced-run.js";
import type { Advice, Fix } from "../schema.js";
import type { Plan } from "./plan.js";
import { addSums, type Site, type Sums } from "./sums.js";

const MOST_SESSIONS = 10;

/** Sums about one subject: a change, in one place. */
export interface Entry<Subject, Own> {
  subject: Subject;
  sums: Sums & Own;
}

export interface Outlay {
  totalUsd: number;
  /** A smaller saving is not shown. */
  leastUsd: number;
  /** What the advisers before this one have to show. */
  earlier: readonly Advice[];
}

/** All that `sumsOf` decides, it decides for one session. `Subject` and `Own` are plain JSON; see `Sums` for how they merge. */
export interface Adviser<Subject, Own> {
  /** Its advice changes no file, so its sums need no site. */
  isHabit?: true;
  /** Also enters its change in the plan, so that later advisers count no saving twice. */
  sumsOf(plan: Plan): Iterable<Entry<Subject, Own> & { run: PricedRun }>;
  adviceFrom(entries: Entry<Subject, Own>[], outlay: Outlay): Advice[];
}

type Common = Pick<Advice, "runs" | "savingUsd" | "fix" | "places" | "sessions" | "sessionCount">;

/** The entries that are one change. The subject is that of the place where it saves most. */
export interface Piece<Subject, Own> extends Entry<Subject, Own> {
  common: Common;
}

interface Grouping<Subject, Own> {
  /** Without it, all entries are one change. */
  keyOf?(subject: Subject): unknown;
  /** The edit in one place. A change of habit has none. */
  fixOf?(entry: Entry<Subject, Own>, site: Site): Fix;
}

export function savingOf(entries: readonly Entry<unknown, unknown>[]): number {
  return sumBy(entries, ({ sums }) => sums.usd);
}

export function totalOf<Own>(entries: readonly Entry<unknown, Own>[]): Sums & Own {
  const total: Sums = { runs: 0, usd: 0 };
  for (const { sums } of entries) addSums(total, sums);
  return total as Sums & Own;
}

/** Makes one piece of the entries with the same key, and keeps those that are worth showing. */
export function piecesOf<Subject, Own>(
  entries: readonly Entry<Subject, Own>[],
  leastUsd: number,
  { keyOf, fixOf }: Grouping<Subject, Own> = {},
): Piece<Subject, Own>[] {
  return [...groupBy(entries, ({ subject }) => keyOf?.(subject)).values()].flatMap((group) => {
    if (savingOf(group) < leastUsd) return [];
    const sums = totalOf(group);
    const inOrder = sortBy(group, (entry) => [-entry.sums.usd]);
    const places = fixOf
      ? inOrder.map((entry) => ({ ...fixOf(entry, entry.sums.site ?? {}), savingUsd: entry.sums.usd }))
      : [];
    const { savingUsd: _, ...fix } = places[0] ?? NO_PLACE;
    const sessions = [...groupBy(sums.origins ?? [], ({ id }) => id)].map(([id, parts]) => ({
      id,
      usd: sumBy(parts, ({ usd }) => usd),
    }));
    const common = {
      runs: countOf(sums.runs),
      savingUsd: sums.usd,
      fix,
      places,
      sessions: sessions.sort((a, b) => b.usd - a.usd || (a.id < b.id ? -1 : 1)).slice(0, MOST_SESSIONS),
      sessionCount: sessions.length,
    };
    return [{ subject: (inOrder[0] ?? group[0]).subject, sums, common }];
  });
}

const NO_PLACE = { action: "none", file: "", line: null, text: "", savingUsd: 0 } as const;

/** A filter can select a part of a run. */
export function countOf(amount: number): number {
  return amount > 0 ? Math.max(1, Math.round(amount)) : 0;
}
