import CliTable from "cli-table3";
import picocolors from "picocolors";
import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import { flatMap, groupBy, inPieces, largest, sortBy, sumBy } from "../base/lists.js";
import type { Block, Column, Document, Table, TableCell, Tone } from "./document.js";
import { printable } from "./safe-text.js";

export interface Terminal {
  columns: number;
  hasColour: boolean;
}

/** Longer lines of prose are hard to read, however wide the terminal. */
const WIDEST_PROSE = 110;

const COLOURS = { bad: "red", warn: "yellow", good: "green", dim: "dim", strong: "bold" } as const;

function linesOf(block: Block, columns: number, paint: Paint): string[] {
  const wrap = (text: string, tone?: Tone, indent = ""): string[] =>
    wrapped(printable(text), Math.min(columns, WIDEST_PROSE) - indent.length)
      .filter(Boolean)
      .map((line) => indent + paint(line, tone));
  switch (block.kind) {
    case "headline":
    case "heading":
      return wrap(block.text, "strong");
    case "paragraph":
      return wrap(block.text);
    case "note":
      return wrap(block.text, "dim");
    case "item":
      return [
        ...wrap(block.title, block.tone ?? "strong", "  ").map((line, index) =>
          index > 0 ? line : line.replace("  ", block.mark ? `${paint(block.mark, block.tone)} ` : ""),
        ),
        ...block.lines.flatMap((line) => wrap(line, undefined, "  ")),
        ...(block.code ?? []).map((line) => `    ${paint(printable(line), "good")}`),
      ];
    case "table":
      return terminalTable(block, columns, paint);
  }
}

function keepsTogether(previous: Block, block: Block): boolean {
  if (previous.kind === "heading") return true;
  if (previous.kind === "headline") return block.kind === "note" || block.kind === "paragraph";
  if (previous.kind === "item" && block.kind === "item") return !previous.mark === !block.mark;
  return block.kind === previous.kind && block.kind !== "table";
}

export function toTerminal(document: Document, { columns, hasColour }: Terminal): string {
  const colours = picocolors.createColors(hasColour);
  const paint: Paint = (text, tone) => (tone && text ? colours[COLOURS[tone]](text) : text);
  return document
    .map((block, index) => {
      const previous = document[index - 1];
      return `${previous && !keepsTogether(previous, block) ? "\n" : ""}${linesOf(block, columns, paint).join("\n")}\n`;
    })
    .join("");
}

export function widthOf(text: string): number {
  return /^[ -~─-╿≥×·█]*$/.test(text) ? text.length : stringWidth(text);
}

export function cut(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  return `${wrapAnsi(text, Math.max(1, width - 1), { hard: true, wordWrap: false, trim: false }).split("\n")[0]}…`;
}

/** In prose a path is never broken, so that it can be copied: one that is too long runs over. */
function wrapped(text: string, width: number, breaksPaths = false): string[] {
  if (widthOf(text) <= width) return [text];
  const isKept = (line: string): boolean => widthOf(line) <= width || (!breaksPaths && /^(?!arn:).*[\\/]/.test(line));
  return wrapAnsi(text, width)
    .split("\n")
    .flatMap((line) => (isKept(line) ? [line] : wrapAnsi(line, width, { hard: true }).split("\n")));
}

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

function terminalTable(table: Table, available: number, paint: Paint): string[] {
  const isShown = (_: unknown, index: number): boolean => (table.columns[index]?.fromWidth ?? 0) <= available;
  const head = table.columns.map(({ title }): TableCell => ({ text: title, tone: "strong" }));
  const body = table.rows.map(({ cells, isTotal }) =>
    cells.map((cell): TableCell => (isTotal ? { tone: "strong", ...cell } : cell)),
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
function layOut(shown: readonly Column[], rows: readonly TableCell[][], available: number): Layout {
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

function draw(rows: readonly TableCell[][], { columns, gap }: Layout, paint: Paint): string[] {
  const runsOver = ([name]: readonly TableCell[]): boolean =>
    name?.staysWhole === true && widthOf(name.text) > (columns[0]?.width ?? 0);
  const linesOf = ({ text, tone }: TableCell, index: number): string[] => {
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
