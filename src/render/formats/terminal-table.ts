import CliTable from "cli-table3";
import wrapAnsi from "wrap-ansi";
import { flatMap } from "../../base/lists.js";
import type { Cell, Row, Table, Tone } from "../document.js";
import { printable } from "../printable.js";
import { cutInTwo, GAP, type Layout, layOut, type Placed, spanOf } from "./table-layout.js";
import { widthOf, wrapped } from "./wrap.js";

export type Paint = (text: string, tone?: Tone) => string;

/** cli-table3's time grows with the square of its rows. */
const ROWS_PER_BATCH = 8;
const LONGEST_CELL = 300;
const BORDERS =
  "top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid middle";
const NO_BORDERS = Object.fromEntries(BORDERS.split(" ").map((name) => [name, ""]));

export function terminalTable(raw: Table, available: number, paint: Paint): string[] {
  const clean = (text: string): string => printable(text).slice(0, LONGEST_CELL);
  const table: Table = {
    ...raw,
    columns: raw.columns.map((column) => ({ ...column, title: clean(column.title) })),
    rows: raw.rows.map((row) => ({ ...row, cells: row.cells.map((cell) => ({ ...cell, text: clean(cell.text) })) })),
  };
  const layout = layOut(table, available);
  const halves = spanOf(layout.shown) > available ? cutInTwo(raw) : undefined;
  if (halves) return [...terminalTable(halves[0], available, paint), "", ...terminalTable(halves[1], available, paint)];
  const rule = paint("─".repeat(spanOf(layout.shown)), "dim");
  const head: Row = { cells: table.columns.map(({ title }) => ({ text: title, tone: "strong" })) };
  const totals = table.rows.filter((row) => row.isTotal);
  const body = (rows: readonly Row[]): string[] => bodyLines(rows, layout, available, paint);
  return [
    ...groupLine(layout.shown, paint),
    ...draw([head], layout.shown, paint).flat(),
    rule,
    ...body(table.rows.filter((row) => !row.isTotal)),
    ...(totals.length > 0 ? [rule, ...body(totals)] : []),
  ];
}

function groupLine(columns: readonly Placed[], paint: Paint): string[] {
  const spans: Placed[][] = [];
  for (const column of columns) {
    const last = spans.at(-1);
    if (last && column.group && last[0]?.group === column.group) last.push(column);
    else spans.push([column]);
  }
  const labels = spans.map((span) => {
    const [group, width] = [span[0]?.group, spanOf(span)];
    if (!group) return " ".repeat(width);
    const label = width >= group.length + 2 ? ` ${group} ` : group;
    return paint(label.padStart((width + label.length) / 2, "─").padEnd(width, "─"), "dim");
  });
  return columns.some((column) => column.group) ? [labels.join(" ".repeat(GAP)).trimEnd()] : [];
}

function bodyLines(rows: readonly Row[], { shown, below }: Layout, available: number, paint: Paint): string[] {
  return flatMap(draw(rows, shown, paint).entries(), ([index, lines]) => {
    // What goes under a row keeps the branches of a tree unbroken.
    const stem = `${stemOf(rows[index], rows[index + 1])}${" ".repeat(GAP)}`;
    const extras = below.flatMap((column) => {
      const { text = "", tone = "dim" } = rows[index]?.cells[column.index] ?? {};
      const room = available - stem.length;
      const isCut = column.shrink && widthOf(text) > room;
      const parts = isCut ? wrapAnsi(text, room - 1, { hard: true, wordWrap: false }).split("\n") : wrapped(text, room);
      const kept = column.shrink && parts.length > 1 ? [`${parts[0]}…`] : parts;
      return text ? kept.map((part) => stem + paint(part, tone)) : [];
    });
    return [...lines, ...extras];
  });
}

function stemOf(row: Row | undefined, next: Row | undefined): string {
  const branches = (of: Row | undefined): string => /^[│├└ ]*[├└] /.exec(of?.cells[0]?.text ?? "")?.[0] ?? "";
  return branches(next).replace(/[├└]/, "│").padEnd(branches(row).length);
}

/** The lines of each row. */
function draw(rows: readonly Row[], columns: readonly Placed[], paint: Paint): string[][] {
  const linesOf = ({ text, tone }: Cell, { width, shrink }: Placed): string[] =>
    (shrink?.by === "wrap" && widthOf(text) > width ? wrapped(text, width) : [text]).map((line) => paint(line, tone));
  const drawn: string[][] = [];
  for (let first = 0; first < rows.length; first += ROWS_PER_BATCH) {
    const batch = rows
      .slice(first, first + ROWS_PER_BATCH)
      .map(({ cells }) => columns.map((column) => linesOf(cells[column.index] ?? { text: "" }, column)));
    const grid = new CliTable({
      chars: NO_BORDERS,
      style: { head: [], border: [], "padding-left": 0, "padding-right": GAP, compact: true },
      colWidths: columns.map(({ width }) => width + GAP),
      colAligns: columns.map(({ isNumeric }) => (isNumeric ? "right" : "left")),
    });
    grid.push(...batch.map((cells) => cells.map((lines) => lines.join("\n"))));
    const lines = grid
      .toString()
      .split("\n")
      .map((line) => line.trimEnd());
    for (const cells of batch) drawn.push(lines.splice(0, Math.max(...cells.map((cell) => cell.length))));
  }
  return drawn;
}
