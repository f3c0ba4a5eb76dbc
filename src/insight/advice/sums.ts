import { entryOf, flatMap, groupBy, sumBy } from "../../base/lists.js";
import { rankOf } from "../../model/builds.js";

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
export interface Entry<Subject, Own> {
  subject: Subject;
  sums: Sums & Own;
  runs: number;
  /** Each session's part of `sums.usd`. */
  sessions: { id: string; usd: number; source?: string }[];
  site: Site;
}

/** By adviser, then by the JSON of a subject. */
export type AdviceTotals = Map<string, Map<string, Entry<unknown, unknown>>>;

type Table = Record<string, number>;
type Fields = Record<string, number | string[] | number[] | Table | undefined>;

/** Takes the chosen rows of one session together, so that a run counts once however many of them it has. */
export function addAdviceRows(
  totals: AdviceTotals,
  rows: readonly AdviceRow[],
  { id, source, site = {} }: { id: string; source?: string; site?: Site },
): void {
  for (const [adviser, own] of groupBy(rows, (row) => row.adviser)) {
    const entries = entryOf(totals, adviser, () => new Map<string, Entry<unknown, unknown>>());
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

export function sharedSite(a: Site, b: Site): Site {
  const isOneProject = a.project === b.project && a.isHere === b.isHere;
  return {
    project: isOneProject ? a.project : undefined,
    isHere: isOneProject ? a.isHere : undefined,
    userFolder: a.userFolder === b.userFolder ? a.userFolder : undefined,
    version: rankOf(b.version ?? "0.0.0") > rankOf(a.version ?? "0.0.0") ? b.version : a.version,
  };
}
