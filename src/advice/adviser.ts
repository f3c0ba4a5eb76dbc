import { distinct, entryOf, flatMap, groupBy, sortBy, sumBy } from "../base/lists.js";
import type { Advice, Fix } from "../model/advice-schema.js";
import { rankOf } from "../model/builds.js";
import type { Plan, PricedAgent } from "./plan.js";

/** Where some runs took place, and so where a change for them belongs. A field on which they differ is absent. */
export interface Site {
  project?: string;
  /** The project is on this machine. */
  isHere?: true;
  /** This user's own config folder, if the runs are this user's. */
  userFolder?: string;
  /** The newest build among them. */
  version?: string;
}

/**
 * What an adviser keeps about one subject. It adds fields of its own, which merge by their type: numbers add up,
 * lists of names unite, lists of numbers join, and a table of numbers keeps the largest of each.
 */
export interface Sums {
  /** The saving, which is negative where the change would have cost more. Where none is guessed, the cost. */
  usd: number;
}

/** One adviser's sums about one subject, from requests that no period or filter can divide. It is plain JSON. */
export interface AdviceRow {
  adviser: string;
  subject: unknown;
  /** The runs that made those requests, by their place in the session. */
  runs: number[];
  sums: Sums;
}

/** All the rows about one subject, added up: a change, in one place. */
export interface AdviceTotal<Subject, Own> {
  subject: Subject;
  sums: Sums & Own;
  runs: number;
  /** Each session's part of `sums.usd`. */
  sessions: { id: string; usd: number; source?: string }[];
  site: Site;
}

/** By adviser, then by the JSON of a subject. */
export type AdviceTotals = Map<string, Map<string, AdviceTotal<unknown, unknown>>>;

type Table = Record<string, number>;
type Fields = Record<string, number | string[] | number[] | Table | undefined>;

/** Takes the chosen rows of one session together, so that a run counts once however many of them it has. */
export function addAdviceRows(
  totals: AdviceTotals,
  rows: readonly AdviceRow[],
  { id, source, site = {} }: { id: string; source?: string; site?: Site },
): void {
  for (const [adviser, own] of groupBy(rows, (row) => row.adviser)) {
    const entries = entryOf(totals, adviser, () => new Map<string, AdviceTotal<unknown, unknown>>());
    for (const [key, alike] of groupBy(own, (row) => JSON.stringify(row.subject))) {
      const { subject } = alike[0];
      const entry = entryOf(entries, key, () => ({ subject, sums: { usd: 0 }, runs: 0, sessions: [], site }));
      for (const { sums } of alike) addSums(entry.sums, sums);
      entry.runs += alike.length === 1 ? alike[0].runs.length : new Set(flatMap(alike, (row) => row.runs)).size;
      entry.sessions.push({ id, source, usd: sumBy(alike, ({ sums }) => sums.usd) });
      entry.site = sharedSite(entry.site, site);
    }
  }
}

export function addSums(into: Sums, more: Sums): void {
  const known = into as unknown as Fields;
  for (const name in more) {
    const value = (more as unknown as Fields)[name];
    if (typeof value === "number") known[name] = ((known[name] as number | undefined) ?? 0) + value;
    else if (Array.isArray(value)) known[name] = join((known[name] ?? []) as unknown[], value) as string[];
    else if (value) known[name] = keepLargest((known[name] ?? {}) as Table, value);
  }
}

function join(list: unknown[], more: readonly unknown[]): unknown[] {
  for (const item of more) if (typeof item === "number" || !list.includes(item)) list.push(item);
  return list;
}

function keepLargest(table: Table, more: Table): Table {
  // A name from a log can be that of an inherited property.
  for (const name in more) table[name] = Math.max(Number(table[name]) || 0, more[name] ?? 0);
  return table;
}

function sharedSite(a: Site, b: Site): Site {
  const isOneProject = a.project === b.project && a.isHere === b.isHere;
  return {
    project: isOneProject ? a.project : undefined,
    isHere: isOneProject ? a.isHere : undefined,
    userFolder: a.userFolder === b.userFolder ? a.userFolder : undefined,
    version: rankOf(b.version ?? "0.0.0") > rankOf(a.version ?? "0.0.0") ? b.version : a.version,
  };
}

const MOST_SESSIONS = 10;

/** Sums lie with the stretch of requests that they come from, so advice under a filter is true of what it takes. */
export interface StretchRow<Subject, Own> {
  run: PricedAgent;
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
  rowsOf(plan: Plan): Iterable<StretchRow<Subject, Own>>;
  adviceFrom(entries: AdviceTotal<Subject, Own>[], outlay: Outlay): Advice[];
}

type Common = Pick<Advice, "runs" | "savingUsd" | "fix" | "places" | "sessions" | "sessionCount" | "sources">;

/** The entries that are one change. The subject is that of the place where it saves most. */
export interface Piece<Subject, Own> extends Pick<AdviceTotal<Subject, Own>, "subject" | "sums"> {
  common: Common;
}

interface Grouping<Subject, Own> {
  /** Without it, all entries are one change. */
  keyOf?(subject: Subject): unknown;
  /** The edit in one place. A change of habit has none. */
  fixOf?(entry: AdviceTotal<Subject, Own>): Fix;
}

export function savingOf(rows: readonly { sums: Sums }[]): number {
  return sumBy(rows, ({ sums }) => sums.usd);
}

/** Several entries as one, under a subject that they share. */
export function merged<Subject, Own>(
  entries: readonly AdviceTotal<Subject, Own>[],
  subject: Subject,
): AdviceTotal<Subject, Own> {
  const sums = { usd: 0 } as Sums & Own;
  for (const entry of entries) addSums(sums, entry.sums);
  const allSessions = flatMap(entries, (entry) => entry.sessions);
  const bySession = groupBy(allSessions, ({ id }) => id);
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
  entries: readonly AdviceTotal<Subject, Own>[],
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
