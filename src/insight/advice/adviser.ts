import { distinct, flatMap, groupBy, sortBy, sumBy } from "../../base/lists.js";
import type { PricedRun } from "../priced-run.js";
import type { Advice, Fix } from "../schema.js";
import type { Plan } from "./plan.js";
import type { Entry } from "./sums.js";
import { addSums, type Sums, sharedSite } from "./sums.js";

const MOST_SESSIONS = 10;

/** Sums lie with the stretch of requests that they come from, so advice under a filter is true of what it takes. */
export interface Row<Subject, Own> {
  run: PricedRun;
  stretch: number;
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

/** All that `rowsOf` decides, it decides for one session. `Subject` and `Own` are plain JSON; see `Sums` for how they merge. */
export interface Adviser<Subject, Own> {
  /** Also enters its change in the plan, so that later advisers count no saving twice. */
  rowsOf(plan: Plan): Iterable<Row<Subject, Own>>;
  adviceFrom(entries: Entry<Subject, Own>[], outlay: Outlay): Advice[];
}

type Common = Pick<Advice, "runs" | "savingUsd" | "fix" | "places" | "sessions" | "sessionCount" | "sources">;

/** The entries that are one change. The subject is that of the place where it saves most. */
export interface Piece<Subject, Own> extends Pick<Entry<Subject, Own>, "subject" | "sums"> {
  common: Common;
}

interface Grouping<Subject, Own> {
  /** Without it, all entries are one change. */
  keyOf?(subject: Subject): unknown;
  /** The edit in one place. A change of habit has none. */
  fixOf?(entry: Entry<Subject, Own>): Fix;
}

export function savingOf(rows: readonly { sums: Sums }[]): number {
  return sumBy(rows, ({ sums }) => sums.usd);
}

/** Several entries as one, under a subject that they share. */
export function merged<Subject, Own>(entries: readonly Entry<Subject, Own>[], subject: Subject): Entry<Subject, Own> {
  const sums = { usd: 0 } as Sums & Own;
  for (const entry of entries) addSums(sums, entry.sums);
  const bySession = groupBy(
    flatMap(entries, (entry) => entry.sessions),
    ({ id }) => id,
  );
  const sessions = [...bySession].map(([id, parts]) => ({
    id,
    source: parts[0].source,
    usd: sumBy(parts, ({ usd }) => usd),
  }));
  const site = entries.map((entry) => entry.site).reduce(sharedSite);
  return { subject, sums, runs: sumBy(entries, ({ runs }) => runs), sessions, site };
}

/** Makes one piece of the entries with the same key, and keeps those that are worth showing. */
export function piecesOf<Subject, Own>(
  entries: readonly Entry<Subject, Own>[],
  leastUsd: number,
  { keyOf, fixOf }: Grouping<Subject, Own> = {},
): Piece<Subject, Own>[] {
  return [...groupBy(entries, ({ subject }) => keyOf?.(subject)).values()].flatMap((group) => {
    if (savingOf(group) < leastUsd) return [];
    const inOrder = sortBy(group, (entry) => [-entry.sums.usd]);
    const { subject, sums, runs, sessions } = merged(group, (inOrder[0] ?? group[0]).subject);
    const places = fixOf ? inOrder.map((entry) => ({ ...fixOf(entry), savingUsd: entry.sums.usd })) : [];
    const { savingUsd: _, ...fix } = places[0] ?? NO_PLACE;
    const largestFirst = sortBy(sessions, ({ usd, id }) => [-usd, id]);
    const sources = distinct(largestFirst.map(({ source }) => source));
    const common = {
      runs,
      savingUsd: sums.usd,
      fix,
      places,
      sessions: largestFirst.slice(0, MOST_SESSIONS).map(({ id, usd }) => ({ id, usd })),
      sources: sources.length > 0 ? sources : undefined,
      sessionCount: sessions.length,
    };
    return [{ subject, sums, common }];
  });
}

const NO_PLACE = { action: "none", file: "", line: null, text: "", savingUsd: 0 } as const;
