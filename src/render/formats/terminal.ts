import picocolors from "picocolors";
import type { Block, Document, Tone } from "../document.js";
import { printable } from "../printable.js";
import { type Paint, terminalTable } from "./terminal-table.js";
import { wrapped } from "./wrap.js";

export interface Terminal {
  columns: number;
  hasColour: boolean;
}

/** Longer lines of prose are hard to read, however wide the terminal. */
const WIDEST_PROSE = 110;

function painter(hasColour: boolean): Paint {
  const colours = picocolors.createColors(hasColour);
  const paints: Record<Tone, (text: string) => string> = {
    bad: colours.red,
    warn: colours.yellow,
    good: colours.green,
    dim: colours.dim,
    strong: colours.bold,
  };
  return (text, tone) => (tone && text ? paints[tone](text) : text);
}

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
  const paint = painter(hasColour);
  return document
    .map((block, index) => {
      const previous = document[index - 1];
      return `${previous && !keepsTogether(previous, block) ? "\n" : ""}${linesOf(block, columns, paint).join("\n")}\n`;
    })
    .join("");
}
