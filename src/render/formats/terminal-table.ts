import CliTable from "cli-table3";
import { flatMap, groupBy, inPieces, largest, sortBy, sumBy } from "../../base/lists.js";
import type { Cell, Column, Table, Tone } from "../document.js";
import { printable } from "../printable.js";
import { cut, widthOf, wrapped } from "./wrap.js";

export type Paint = (text: string, tone?: Tone) => string;

/** cli-table3's time grows with the square of its rows. */
const ROWS_PER_BATCH = 8;
const LONGEST_CELL = 300;
const BORDERS =
  "top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid middle";
const NO_BORDERS = Object.fromEntries(BORDERS.split(" ").map((name) => [name, ""]));

interface Layout {
  columns: (Column & { width: number })[];
  gap: number;
}

export function terminalTable(table: Table, available: number, paint: Paint): string[] {
  const isShown = (_: unknown, index: number): boolean => (table.columns[index]?.fromWidth ?? 0) <= available;
  const head = table.columns.map(({ title }): Cell => ({ text: title, tone: "strong" }));
  const body = table.rows.map(({ cells, isTotal }) =>
    cells.map((cell): Cell => (isTotal ? { tone: "strong", ...cell } : cell)),
  );
  const rows = [head, ...body].map((cells) =>
    cells.filter(isShown).map((cell) => ({ ...cell, text: printable(cell.text).slice(0, LONGEST_CELL) })),
  );
  const layout = layOut(table.columns.filter(isShown), rows, available);
  return [
    ...groupLine(layout, paint),
    ...flatMap(inPieces(rows, ROWS_PER_BATCH), (batch) => draw(batch, layout, paint)),
  ];
}

function spanOf({ columns, gap }: Layout): number {
  return sumBy(columns, ({ width }) => width + gap) - gap;
}

/** Narrows the gaps, and then the widest of the columns that can shrink. */
function layOut(shown: readonly Column[], rows: readonly Cell[][], available: number): Layout {
  const columns = shown.map((column, index) => {
    const widths = rows.map((cells) => widthOf(cells[index]?.text ?? ""));
    return { ...column, width: Math.max(1, largest(widths) ?? 0) };
  });
  const layout = { columns, gap: spanOf({ columns, gap: 2 }) <= available ? 2 : 1 };
  const spare = ({ width, shrink }: Layout["columns"][number]): number => width - (shrink?.to ?? width);
  for (let excess = spanOf(layout) - available; excess > 0; excess--) {
    const [widest] = sortBy(columns, (column) => [-spare(column)]);
    if (widest && spare(widest) > 0) widest.width--;
  }
  return layout;
}

function groupLine({ columns, gap }: Layout, paint: Paint): string[] {
  const spans = groupBy(columns, (column) => column.group ?? column);
  const labels = [...spans.values()].map((span) => {
    const width = spanOf({ columns: span, gap });
    const { group } = span[0];
    if (!group) return " ".repeat(width);
    const label = width >= group.length + 4 ? ` ${group} ` : group;
    return paint(label.padStart((width + label.length) / 2, "─").padEnd(width, "─"), "dim");
  });
  return columns.some((column) => column.group) ? [labels.join(" ".repeat(gap)).trimEnd()] : [];
}

function draw(rows: readonly Cell[][], { columns, gap }: Layout, paint: Paint): string[] {
  const runsOver = ([name]: readonly Cell[]): boolean =>
    name?.staysWhole === true && widthOf(name.text) > (columns[0]?.width ?? 0);
  const linesOf = ({ text, tone }: Cell, index: number): string[] => {
    const { width = 0, shrink } = columns[index] ?? {};
    if (shrink?.by === "wrap") return wrapped(text, width, true).map((line) => paint(line, tone));
    const reversed = (letters: string): string => [...letters].reverse().join("");
    return [paint(shrink?.by === "cutStart" ? reversed(cut(reversed(text), width)) : cut(text, width), tone)];
  };
  const texts = rows.map((cells) => (runsOver(cells) ? cells.with(0, { text: "" }) : cells).map(linesOf));
  const grid = new CliTable({
    chars: NO_BORDERS,
    style: { head: [], border: [], "padding-left": 0, "padding-right": gap, compact: true },
    colWidths: columns.map(({ width }) => width + gap),
    colAligns: columns.map(({ isNumeric }) => (isNumeric ? "right" : "left")),
  });
  grid.push(...texts.map((cells) => cells.map((lines) => lines.join("\n"))));
  const drawn = grid.toString().split("\n");
  return rows.flatMap((cells, index) => {
    const height = largest(texts[index]?.map((lines) => lines.length) ?? []) ?? 1;
    const lines = drawn.splice(0, height).map((line) => line.trimEnd());
    return runsOver(cells) ? withWholeName(cells[0]?.text ?? "", lines) : lines;
  });
}

function withWholeName(name: string, [first = "", ...rest]: readonly string[]): string[] {
  const hasRoom = first.search(/\S/) > widthOf(name);
  return hasRoom ? [name + first.slice(widthOf(name)), ...rest] : [name, first, ...rest];
}
