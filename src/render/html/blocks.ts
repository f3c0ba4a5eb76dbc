import type { Block, Cell, Column, Document, Item, Row, Table } from "../document.js";
import { html, type Markup } from "./markup.js";

function cellHtml({ text, tone, value }: Cell, column: Column | undefined): Markup {
  const classes = [column?.isNumeric && "num", column?.shrink && column.dropsBelow && "prose", tone]
    .filter(Boolean)
    .join(" ");
  return html`<td${classes && html` class="${classes}"`}${value !== undefined && html` data-value="${value}"`}>${text}</td>`;
}

function tableHtml({ columns, rows }: Table): Markup {
  const rowsHtml = (chosen: Row[]): Markup[] =>
    chosen.map(({ cells }) => html`<tr>${cells.map((cell, index) => cellHtml(cell, columns[index]))}</tr>`);
  const headers = columns.map(({ title, group, isNumeric }) =>
    title
      ? html`<th scope="col"${isNumeric && html` class="num"`}><button type="button">${group && html`<small>${group} </small>`}${title}</button></th>`
      : html`<td></td>`,
  );
  const totals = rows.filter((row) => row.isTotal);
  return html`<div class="scroll" tabindex="0"><table><thead><tr>${headers}</tr></thead>
<tbody>${rowsHtml(rows.filter((row) => !row.isTotal))}</tbody>${totals.length > 0 && html`<tfoot>${rowsHtml(totals)}</tfoot>`}</table></div>`;
}

function itemHtml({ title, tone, lines, code }: Item): Markup {
  return html`<div class="item ${tone}"><strong>${title}</strong>${lines.map((line) => html`<p>${line}</p>`)}${
    code && html`<pre tabindex="0">${code.map((line) => html`${line}\n`)}</pre>`
  }</div>`;
}

function blockHtml(block: Block, isNested: boolean): Markup {
  switch (block.kind) {
    case "headline":
      return html`<h1>${block.text}</h1>`;
    case "heading":
      return isNested ? html`<h3>${block.text}</h3>` : html`<h2>${block.text}</h2>`;
    case "paragraph":
      return html`<p>${block.text}</p>`;
    case "note":
      return html`<p class="dim">${block.text}</p>`;
    case "item":
      return itemHtml(block);
    case "table":
      return tableHtml(block);
  }
}

export function documentHtml(document: Document, isNested = false): Markup {
  return html`${document.map((block) => html`${blockHtml(block, isNested)}\n`)}`;
}
