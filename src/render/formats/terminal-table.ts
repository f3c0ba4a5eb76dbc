import CliTable from "cli-table3";
import { flatMap, isPresent, largest } from "../../base/lists.js";
import type { Cell, Row, Table, Tone } from "../document.js";
import { printable } from "../printable.js";
import { branchesOf, cutApart } from "./cut.js";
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
  const span = spanOf(layout.shown, layout.gap);
  const halves = span > available ? cutInTwo(raw) : undefined;
  if (halves) return [...terminalTable(halves[0], available, paint), "", ...terminalTable(halves[1], available, paint)];
  cutNames(table, layout, available);
  const rule = paint("─".repeat(span), "dim");
  const head: Row = { cells: table.columns.map(({ title }) => ({ text: title, tone: "strong" })) };
  const totals = table.rows.filter((row) => row.isTotal);
  const body = (rows: readonly Row[]): string[] => bodyLines(rows, layout, available, paint);
  return [
    ...groupLine(layout, paint),
    ...draw([head], layout, paint).flat(),
    rule,
    ...body(table.rows.filter((row) => !row.isTotal)),
    ...(totals.length > 0 ? [rule, ...body(totals)] : []),
  ];
}

/** Changes the table's cells in place. */
function cutNames({ rows }: Table, { shown, below }: Layout, available: number): void {
  const indent = (largest(rows.map(({ cells }) => branchesOf(cells[0]?.text ?? "").length)) ?? 0) + GAP;
  for (const column of [...shown, ...below].filter(({ shrink }) => shrink?.by === "cut")) {
    const cells = rows.map((row) => row.cells[column.index]).filter(isPresent);
    const texts = cutApart(
      cells.map(({ text }) => text),
      shown.includes(column) ? column.width : available - indent,
    );
    for (const [index, cell] of cells.entries()) cell.text = texts[index] ?? "";
  }
}

function groupLine({ shown: columns, gap }: Layout, paint: Paint): string[] {
  const spans: Placed[][] = [];
  for (const column of columns) {
    const last = spans.at(-1);
    if (last && column.group && last[0]?.group === column.group) last.push(column);
    else spans.push([column]);
  }
  const labels = spans.map((span) => {
    const [group, width] = [span[0]?.group, spanOf(span, gap)];
    if (!group) return " ".repeat(width);
    const label = width >= group.length + 4 ? ` ${group} ` : group;
    return paint(label.padStart((width + label.length) / 2, "─").padEnd(width, "─"), "dim");
  });
  return columns.some((column) => column.group) ? [labels.join(" ".repeat(gap)).trimEnd()] : [];
}

function bodyLines(rows: readonly Row[], layout: Layout, available: number, paint: Paint): string[] {
  return flatMap(draw(rows, layout, paint).entries(), ([index, lines]) => {
    // What goes under a row keeps the branches of a tree unbroken.
    const stem = `${stemOf(rows[index], rows[index + 1])}${" ".repeat(GAP)}`;
    const extras = layout.below.flatMap((column) => {
      const { text = "", tone = "dim" } = rows[index]?.cells[column.index] ?? {};
      return text ? wrapped(text, available - stem.length).map((part) => stem + paint(part, tone)) : [];
    });
    return [...lines, ...extras];
  });
}

function stemOf(row: Row | undefined, next: Row | undefined): string {
  const branches = (of: Row | undefined): string => branchesOf(of?.cells[0]?.text ?? "");
  return branches(next).replace(/[├└]/, "│").padEnd(branches(row).length);
}

/** The lines of each row. */
function draw(rows: readonly Row[], { shown: columns, gap }: Layout, paint: Paint): string[][] {
  const linesOf = ({ text, tone }: Cell, { width, shrink }: Placed): string[] =>
    (shrink?.by === "wrap" && widthOf(text) > width ? wrapped(text, width) : [text]).map((line) => paint(line, tone));
  const drawn: string[][] = [];
  for (let first = 0; first < rows.length; first += ROWS_PER_BATCH) {
    const batch = rows
      .slice(first, first + ROWS_PER_BATCH)
      .map(({ cells }) => columns.map((column) => linesOf(cells[column.index] ?? { text: "" }, column)));
    const grid = new CliTable({
      chars: NO_BORDERS,
      style: { head: [], border: [], "padding-left": 0, "padding-right": gap, compact: true },
      colWidths: columns.map(({ width }) => width + gap),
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
