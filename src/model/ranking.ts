import { shareOf, sortBy } from "../base/lists.js";
import type { Spend } from "./report-schema.js";

export const GROUPINGS = [
  "type",
  "model",
  "session",
  "agent",
  "workflow",
  "phase",
  "project",
  "branch",
  "source",
  "hour",
  "day",
  "week",
  "month",
  "verdict",
  "effort",
  "outcome",
  "skill",
] as const;

export type Grouping = (typeof GROUPINGS)[number];

export const TIME_GROUPINGS: readonly Grouping[] = ["hour", "day", "week", "month"];
/** Their rows are things, with a name and an id. The narrowest comes first. */
export const THING_GROUPINGS = ["agent", "workflow", "session"] as const;

export const SORT_KEYS = ["cost", "per-run", "runs", "requests", "duration", "start", "name"] as const;
export type SortKey = (typeof SORT_KEYS)[number];

export interface RankOptions {
  /** Amounts go from the largest, `start` from the latest, and `name` from A. With `top`, the default is `cost`. */
  sort?: SortKey;
  /** Keeps so many, and adds the rest up. */
  top?: number;
}

/** What a row can be sorted by. */
export interface Rankable {
  spend: Spend;
  runs: number;
  durationMs: number | null;
  startedAt: string | null;
  name: string;
}

const RANKS: Record<SortKey, (row: Rankable) => number | string> = {
  cost: ({ spend }) => -spend.costUsd,
  "per-run": ({ spend, runs }) => -shareOf(spend.costUsd, runs),
  runs: ({ runs }) => -runs,
  requests: ({ spend }) => -spend.requests,
  duration: ({ durationMs }) => -(durationMs ?? 0),
  start: ({ startedAt }) => -(Date.parse(startedAt ?? "") || 0),
  name: ({ name }) => name.toLowerCase(),
};

function rankOf(row: Rankable, key: SortKey): (number | string)[] {
  return [RANKS[key](row), RANKS.cost(row)];
}

export function sortKeyOf({ sort, top }: RankOptions): SortKey | undefined {
  return sort ?? (top === undefined ? undefined : "cost");
}

export function ranked<Row>(
  rows: readonly Row[],
  { sort, top }: RankOptions,
  describe: (row: Row) => Rankable,
): { kept: Row[]; rest: Row[] } {
  const key = sortKeyOf({ sort, top });
  const all = key ? sortBy(rows, (row) => rankOf(describe(row), key)) : [...rows];
  return { kept: all.slice(0, top), rest: top === undefined ? [] : all.slice(top) };
}

/** The dearest so many, in the order that they had. */
export function dearest<Row>(
  rows: readonly Row[],
  most: number,
  costOf: (row: Row) => number,
): { kept: Row[]; rest: Row[] } {
  // Folding one row into a line of its own would save nothing.
  const chosen = new Set(sortBy(rows, (row) => [-costOf(row)]).slice(0, rows.length === most + 1 ? rows.length : most));
  return { kept: rows.filter((row) => chosen.has(row)), rest: rows.filter((row) => !chosen.has(row)) };
}
