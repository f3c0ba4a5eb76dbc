import CliTable from "cli-table3";
import wrapAnsi from "wrap-ansi";
import type { Cell, Row, Table, Tone } from "../document.js";
import { printable } from "../printable.js";
import { cutInTwo, GAP, type Layout, layOut, type Placed, spanOf, widthOf } from "./table-layout.js";

export type Paint = (text: string, tone?: Tone) => string;

/** cli-table3's time grows with the square of its rows. */
const ROWS_PER_BATCH = 20;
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
  const halves = layout.isRoomy
    ? undefined
    : (raw.halves ?? (spanOf(layout.shown) > available ? cutInTwo(raw) : undefined));
  if (halves) return [...terminalTable(halves[0], available, paint), "", ...terminalTable(halves[1], available, paint)];
  const rule = paint("─".repeat(spanOf(layout.shown)), "dim");
  const head: Row = { cells: table.columns.map(({ title }) => ({ text: title, tone: "strong" })) };
  const totals = table.rows.filter((row) => row.isTotal);
  const body = (rows: readonly Row[]): string[] => bodyLines(rows, layout, available, paint);
  return [
    ...groupLine(layout.shown, paint),
    ...draw([head], layout.shown, paint),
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
  const batchSize = below.length > 0 ? 1 : ROWS_PER_BATCH;
  return rows.flatMap((row, index) => {
    if (index % batchSize !== 0) return [];
    // What goes under a row, and what wraps within it, keeps the branches of a tree unbroken.
    const stem = stemOf(row, rows[index + 1]);
    const extras = below.flatMap((column) => {
      const { text = "", tone = "dim" } = row.cells[column.index] ?? {};
      const room = available - stem.length - GAP;
      const fitted =
        column.shrink && widthOf(text) > room
          ? `${wrapAnsi(text, room - 1, { hard: true, wordWrap: false }).split("\n")[0]}…`
          : text;
      return text ? [`${stem}${" ".repeat(GAP)}${paint(fitted, tone)}`] : [];
    });
    return [...draw(rows.slice(index, index + batchSize), shown, paint), ...extras];
  });
}

function stemOf(row: Row, next: Row | undefined): string {
  const branches = (of: Row | undefined): string => /^[│├└ ]*[├└] /.exec(of?.cells[0]?.text ?? "")?.[0] ?? "";
  return branches(next).replace(/[├└]/, "│").padEnd(branches(row).length);
}

function draw(rows: readonly Row[], columns: readonly Placed[], paint: Paint): string[] {
  const grid = new CliTable({
    chars: NO_BORDERS,
    style: { head: [], border: [], "padding-left": 0, "padding-right": GAP, compact: true },
    colWidths: columns.map(({ width }) => width + GAP),
    colAligns: columns.map(({ isNumeric }) => (isNumeric ? "right" : "left")),
  });
  const content = ({ text, tone }: Cell, { width, shrink }: Placed): string =>
    shrink?.by === "wrap" && widthOf(text) > width
      ? wrapAnsi(text, width, { hard: true })
          .split("\n")
          .map((line) => paint(line, tone))
          .join("\n")
      : paint(text, tone);
  for (const row of rows) grid.push(columns.map((column) => content(row.cells[column.index] ?? { text: "" }, column)));
  return grid
    .toString()
    .split("\n")
    .map((line) => line.trimEnd());
}
