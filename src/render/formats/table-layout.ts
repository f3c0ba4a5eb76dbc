import { distinct, flatMap, largest, smallest, sumBy } from "../../base/lists.js";
import type { Column, Table } from "../document.js";
import { pathsIn, widthOf } from "./wrap.js";

export const GAP = 2;

export interface Placed extends Column {
  /** Its position among a row's cells. */
  index: number;
  width: number;
}

export interface Layout {
  shown: Placed[];
  /** Columns that go on a line under each row. */
  below: Placed[];
  gap: number;
}

export function spanOf(columns: readonly { width: number }[], gap = GAP): number {
  return sumBy(columns, ({ width }) => width + gap) - gap;
}

/** Drops columns by rank until the rest can fit, then narrows those that can shrink, and last the gaps. */
export function layOut({ columns, rows }: Table, available: number): Layout {
  const all = columns.map((column, index) => {
    const widths = [column.title, ...rows.map((row) => row.cells[index]?.text ?? "")].map(widthOf);
    const paths = column.shrink?.by === "wrap" ? flatMap(rows, (row) => pathsIn(row.cells[index]?.text ?? "")) : [];
    const shrink = column.shrink && { ...column.shrink, to: largest([column.shrink.to, ...paths.map(widthOf)]) ?? 0 };
    return { ...column, shrink, index, width: Math.max(1, largest(widths) ?? 0) };
  });
  const leastOf = ({ width, shrink }: Placed): number => Math.min(width, shrink?.to ?? width);
  // A column that is only nice to have is not worth cutting or wrapping the others for.
  const neededBy = (rank: number, column: Placed): number => {
    const least = column.dropRank === rank || rank > 1 ? leastOf(column) : leastOf(column) * 2;
    return Math.min(column.width, Math.max(least, column.wants ?? 0));
  };

  let shown: Placed[] = all;
  for (;;) {
    const rank = smallest(shown.map((column) => column.dropRank));
    if (rank === null || spanOf(shown.map((column) => ({ width: neededBy(rank, column) }))) <= available) break;
    shown = shown.filter((column) => column.dropRank !== rank);
  }
  // A wide column that gave way can leave room for narrow ones that went before it, those only nice to have aside.
  const droppedRanks = distinct(all.filter((column) => !shown.includes(column)).map(({ dropRank }) => dropRank));
  for (const rank of droppedRanks.filter((each) => each > 1).sort((a, b) => b - a)) {
    const more = all.filter((column) => shown.includes(column) || column.dropRank === rank);
    if (spanOf(more) <= available) shown = more;
  }
  const gap = spanOf(shown.map((column) => ({ width: leastOf(column) }))) > available ? 1 : GAP;
  for (const column of shown)
    if (column.shrink) column.width = Math.min(column.width, Math.max(available, column.shrink.to));
  for (let excess = spanOf(shown, gap) - available; excess > 0; excess--) {
    const yielding = shown.filter((column) => column.width > leastOf(column));
    const [widest] = yielding.sort((a, b) => (b.dropRank ? 1 : 0) - (a.dropRank ? 1 : 0) || b.width - a.width);
    if (widest) widest.width--;
  }
  return { shown, below: all.filter((column) => column.dropsBelow && !shown.includes(column)), gap };
}

/** The last resort for a table that is still too wide: two tables that share its first column. */
export function cutInTwo({ columns, rows }: Table): [Table, Table] | undefined {
  let cut = Math.ceil((columns.length + 1) / 2);
  while (columns[cut]?.group && columns[cut]?.group === columns[cut - 1]?.group) cut++;
  if (cut >= columns.length) cut = columns.findIndex(({ group }) => group === columns.at(-1)?.group);
  if (columns.length < 3 || cut < 2) return undefined;
  const half = (keeps: (index: number) => boolean): Table => ({
    kind: "table",
    columns: columns.filter((_, index) => keeps(index)),
    rows: rows.map((row) => ({ ...row, cells: row.cells.filter((_, index) => keeps(index)) })),
  });
  return [half((index) => index < cut), half((index) => index === 0 || index >= cut)];
}
