import type { Cell, Column, Row, Table } from "../../document.js";
import { h } from "./dom.js";

/** More rows are added on request: a browser is slow to lay out thousands. */
const FIRST_ROWS = 100;

/** A column's index, and whether it goes from the largest. */
export type Order = [column: number, descends: boolean];

export interface TableState {
  order?: Order;
  keeps?(index: number): boolean;
  onSort?(order: Order | undefined): void;
}

export interface LiveTable {
  element: HTMLElement;
  /** Returns how many rows are kept. */
  refresh(): number;
}

function classesOf(column: Column | undefined, more?: string): string {
  return [column?.isNumeric && "num", column?.dropRank && "extra", more].filter(Boolean).join(" ");
}

function cellOf({ text, tone, link, depth }: Cell, column: Column | undefined, isTree: boolean): HTMLElement {
  const style = isTree && !!depth && `padding-left:${depth + 0.5}em`;
  const isShort = /^\S{1,24}( \d\d:\d\d)?$/.test(text);
  return h(
    "td",
    { class: classesOf(column, [tone, isShort && "short"].filter(Boolean).join(" ")), style },
    link ? h("a", { href: link }, text) : text,
  );
}

/** A header sorts its table one way, then the other, then back. */
export function tableOf({ columns, rows }: Table, state: TableState = {}): LiveTable {
  const lines = rows.filter((row) => !row.isTotal);
  const [body, more] = [h("tbody"), h("button", { type: "button", class: "more" })];
  let limit = FIRST_ROWS;
  const rowOf = ({ cells }: Row): HTMLElement =>
    h(
      "tr",
      {},
      cells.map((cell, index) => cellOf(cell, columns[index], !state.order)),
    );
  const compare = (a: Row, b: Row): number => {
    const [column = 0, descends] = state.order ?? [];
    const [first, second] = (descends ? [b, a] : [a, b]).map((row) => row.cells[column]);
    return columns[column]?.isNumeric
      ? (first?.value ?? -1) - (second?.value ?? -1)
      : (first?.text ?? "").localeCompare(second?.text ?? "");
  };
  const headers = columns.map((column, index) => {
    const button = h("button", { type: "button" }, column.group && h("small", {}, `${column.group} `), column.title);
    button.addEventListener("click", () => {
      const first = Boolean(column.isNumeric);
      const [current, descends] = state.order ?? [];
      state.order = current !== index ? [index, first] : descends === first ? [index, !first] : undefined;
      state.onSort?.(state.order);
      refresh();
    });
    return column.title ? h("th", { scope: "col", class: classesOf(column) }, button) : h("td");
  });
  function refresh(): number {
    const kept = lines.filter((_, index) => state.keeps?.(index) ?? true);
    if (state.order) kept.sort(compare);
    body.replaceChildren(...kept.slice(0, limit).map(rowOf));
    more.hidden = kept.length <= limit;
    more.textContent = `Show all ${kept.length.toLocaleString("en")}`;
    for (const [index, header] of headers.entries()) {
      if (state.order?.[0] === index) header.setAttribute("aria-sort", state.order[1] ? "descending" : "ascending");
      else header.removeAttribute("aria-sort");
    }
    return kept.length;
  }
  more.addEventListener("click", () => {
    limit = Number.POSITIVE_INFINITY;
    refresh();
    body.rows[FIRST_ROWS]?.querySelector("a")?.focus();
  });
  refresh();
  const totals = rows.filter((row) => row.isTotal).map(rowOf);
  const table = h("table", {}, h("thead", {}, h("tr", {}, headers)), body, totals.length > 0 && h("tfoot", {}, totals));
  return { element: h("div", { class: columns.length > 10 ? "table dense" : "table" }, table, more), refresh };
}
