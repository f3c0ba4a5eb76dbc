import { largest } from "../base/lists.js";
import type { Block, Document, Table, TableCell } from "./document.js";
import { printable } from "./safe-text.js";

/** Beside markup, GitHub acts on `$` (maths), `@` and `#` (mentions), `:` (emoji) and bare addresses. */
function escaped(text: string): string {
  return printable(text)
    .replace(/[\\`*_[\]<>|~&$]|^[-+=]|(?<=^\d+)[.)](?= )/g, "\\$&")
    .replace(/[@#]|:(?=\S)(?!\d)|(?<=www)\./gi, "$&&#8203;")
    .replace(/^#/, "\\#");
}

function tableLines({ columns, rows }: Table): string[] {
  const line = (cells: string[]): string => `| ${cells.join(" | ")} |`;
  const cellText = ({ text, tone }: TableCell, isTotal = false): string => {
    const kept = escaped(text).replace(/^[│ ]+(?=[├└])/, (indent) => indent.replaceAll(" ", "&nbsp;&nbsp;"));
    return text && (isTotal || tone === "bad" || tone === "warn") ? `**${kept.trim()}**` : kept;
  };
  return [
    line(columns.map(({ title, group }) => escaped(group ? `${group} ${title}` : title))),
    line(columns.map(({ isNumeric }) => (isNumeric ? "--:" : "---"))),
    ...rows.map(({ cells, isTotal }) => line(cells.map((cell) => cellText(cell, isTotal)))),
  ];
}

function codeLines(code: readonly string[]): string[] {
  const fence = "`".repeat(largest([3, ...(code.join("\n").match(/`+/g) ?? []).map((run) => run.length + 1)]) ?? 3);
  return [fence, ...code.map(printable), fence];
}

function linesOf(block: Block): string[] {
  switch (block.kind) {
    case "headline":
      return [`**${escaped(block.text)}**`];
    case "heading":
      return [`### ${escaped(block.text)}`];
    case "paragraph":
      return [escaped(block.text)];
    case "note":
      return [`_${escaped(block.text)}_`];
    case "item":
      return [
        [`- **${escaped(block.title)}**`, ...block.lines.map((line) => `  ${escaped(line)}`)].join("\\\n"),
        ...(block.code ? codeLines(block.code).map((line) => `  ${line}`) : []),
      ];
    case "table":
      return tableLines(block);
  }
}

/** Shut until it is clicked. */
export function folded(summary: string, document: Document): string {
  return `<details>\n<summary>${escaped(summary)}</summary>\n\n${toMarkdown(document)}\n</details>\n`;
}

export function toMarkdown(document: Document): string {
  return `${document.map((block) => linesOf(block).join("\n")).join("\n\n")}\n`;
}
