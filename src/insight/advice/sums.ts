import { newestBuild } from "../../model/builds.js";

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
  runs: number;
  /** The saving, which is negative where the change would have cost more. Where none is guessed, the cost. */
  usd: number;
  /** Merging fills these in: `usd` by session, and the site, which a cohort states only once. */
  sessions?: Record<string, number>;
  site?: Site;
}

/** Plain JSON. By adviser, then by the JSON of a subject. */
export interface AdviceSums {
  site?: Site;
  of: Record<string, Record<string, Sums>>;
}

type Table = Record<string, number>;
type Fields = Record<string, number | string[] | number[] | Table | undefined>;

export function noAdviceSums(): AdviceSums {
  return { of: {} };
}

/** `share` is the part of the cohort's cost that is selected. `more` may be a cohort's sums, or merged ones. */
export function addAdviceSums(into: AdviceSums, more: AdviceSums, share: number, sessionId: string): void {
  if (share <= 0) return;
  for (const adviser in more.of) {
    into.of[adviser] ??= {};
    const [known, added] = [into.of[adviser], more.of[adviser]];
    for (const subject in added) {
      const sums = added[subject] as Sums;
      known[subject] ??= { runs: 0, usd: 0 };
      addSums(known[subject], sums, share);
      if (!sums.sessions) addOrigin(known[subject], sessionId, sums.usd * share, more.site);
    }
  }
}

export function addSums(into: Sums, more: Sums, share = 1): void {
  const [known, added] = [into as unknown as Fields, more as unknown as Fields];
  for (const name in added) {
    const value = added[name];
    if (typeof value === "number") known[name] = ((known[name] as number | undefined) ?? 0) + value * share;
    else if (Array.isArray(value)) known[name] = join((known[name] as unknown[] | undefined) ?? [], value) as string[];
    else if (value && name !== "sessions" && name !== "site")
      known[name] = keepLargest((known[name] ?? {}) as Table, value);
  }
  if (!more.sessions) return;
  for (const [id, usd] of Object.entries(more.sessions)) addOrigin(into, id, usd * share, more.site);
}

function addOrigin(into: Sums, sessionId: string, usd: number, site: Site | undefined): void {
  into.sessions ??= {};
  into.sessions[sessionId] = amountIn(into.sessions, sessionId) + usd;
  if (site) into.site = into.site ? commonSite(into.site, site) : site;
}

function join(list: unknown[], more: readonly unknown[]): unknown[] {
  for (const item of more) if (typeof item === "number" || !list.includes(item)) list.push(item);
  return list;
}

function keepLargest(table: Table, more: Table): Table {
  for (const name in more) table[name] = Math.max(amountIn(table, name), more[name] ?? 0);
  return table;
}

/** A name from a log can be that of an inherited property. */
function amountIn(table: Table, name: string): number {
  const amount = table[name];
  return typeof amount === "number" ? amount : 0;
}

function commonSite(a: Site, b: Site): Site {
  const isOneProject = a.project === b.project && a.isHere === b.isHere;
  return {
    project: isOneProject ? a.project : undefined,
    isHere: isOneProject ? a.isHere : undefined,
    userFolder: a.userFolder === b.userFolder ? a.userFolder : undefined,
    version: a.version === b.version ? a.version : newestBuild([a.version, b.version]),
  };
}
