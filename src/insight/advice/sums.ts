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
  runs: number;
  /** The saving, which is negative where the change would have cost more. Where none is guessed, the cost. */
  usd: number;
  /** Merging fills these in: each cohort's session and `usd`, and the site, which a cohort states only once. */
  origins?: { id: string; usd: number }[];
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
    const known = into.of[adviser];
    const added = more.of[adviser];
    for (const subject in added) {
      const sums = added[subject] as Sums;
      known[subject] ??= { runs: 0, usd: 0, origins: [] };
      const total = known[subject];
      addSums(total, sums, share);
      if (sums.origins) continue;
      total.origins?.push({ id: sessionId, usd: sums.usd * share });
      addSite(total, more.site);
    }
  }
}

export function addSums(into: Sums, more: Sums, share = 1): void {
  const known = into as unknown as Fields;
  for (const name in more) {
    const value = (more as unknown as Fields)[name];
    if (typeof value === "number") known[name] = ((known[name] as number | undefined) ?? 0) + value * share;
    else if (name === "site") addSite(into, more.site);
    else if (name === "origins") addOrigins(into, more, share);
    else if (Array.isArray(value)) known[name] = join((known[name] ?? []) as unknown[], value) as string[];
    else if (value) known[name] = keepLargest((known[name] ?? {}) as Table, value);
  }
}

function addOrigins(into: Sums, { origins = [] }: Sums, share: number): void {
  into.origins ??= [];
  for (const { id, usd } of origins) into.origins.push({ id, usd: usd * share });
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

function addSite(into: Sums, more: Site | undefined): void {
  if (!more) return;
  into.site ??= { ...more };
  const { site } = into;
  if (site.project !== more.project || site.isHere !== more.isHere) {
    site.project = undefined;
    site.isHere = undefined;
  }
  if (site.userFolder !== more.userFolder) site.userFolder = undefined;
  if (rankOf(more.version ?? "0.0.0") > rankOf(site.version ?? "0.0.0")) site.version = more.version;
}
