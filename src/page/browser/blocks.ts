import type { Block, Column, Document, Item, Link, Table, TableCell } from "../../table/document.js";
import { whole } from "../../table/units.js";
import { change, stateOf } from "./address.js";
import { button, type Child, h, prose, sectionOf } from "./dom.js";

/** `text` and `value` order the rows; `shown` takes their place on the page. */
export type PageCell = TableCell & { shown?: Child };

export interface PageColumn<Subject> extends Pick<Column, "title" | "group" | "isNumeric"> {
  cell(subject: Subject): PageCell | string;
  /** Below the title. */
  legend?: Child;
  /** `wide` shows it on a laptop only, and `medium` on a tablet too. */
  class?: string;
}

export interface Listing<Subject> {
  /** Its name in the address. Without one it stays as it is, since its order may mean precedence. */
  id?: string;
  columns: readonly (PageColumn<Subject> | false)[];
  subjects: readonly Subject[];
  totals?: readonly Subject[];
  /** How many rows are shown until more are asked for. */
  most?: number;
  /** The rows that are unfolded below this one. */
  unfolded?(subject: Subject): { id: string; subjects: readonly Subject[] } | undefined;
}

/** A browser is slow to lay out more. */
const MOST_AT_ONCE = 3000;

function cellIn<Subject>(column: PageColumn<Subject>, subject: Subject): PageCell {
  const cell = column.cell(subject);
  return typeof cell === "string" ? { text: cell } : cell;
}

function classOf<Subject>({ isNumeric, class: own }: PageColumn<Subject>, more?: string): string {
  return [isNumeric && "num", own, more].filter(Boolean).join(" ");
}

const keyOf = ({ group, title }: Pick<Column, "group" | "title">): string =>
  [group, title].filter(Boolean).join(" ").toLowerCase();

/** A header sorts its table one way, then the other, then back. In the address, `-cost` is from the largest. */
function headerOf<Subject>(column: PageColumn<Subject>, id: string | undefined): HTMLElement {
  const title = [column.group && h("small", {}, `${column.group} `), column.title];
  if (!column.title) return h("td", { class: column.class });
  if (!id) return h("th", { scope: "col", class: classOf(column) }, title);
  const [up, down] = [keyOf(column), `-${keyOf(column)}`];
  const turns = column.isNumeric ? [down, up] : [up, down];
  const order = stateOf(`sort.${id}`) ?? "";
  const sort = (): void => change({ [`sort.${id}`]: turns[turns.indexOf(order) + 1] });
  const direction = order === up ? "ascending" : order === down && "descending";
  return h(
    "th",
    { scope: "col", class: classOf(column), "aria-sort": direction },
    button({}, sort, title),
    column.legend,
  );
}

function sorted<Subject>(subjects: readonly Subject[], columns: PageColumn<Subject>[], order = ""): readonly Subject[] {
  const column = columns.find((each) => order && keyOf(each) === order.replace(/^-/, ""));
  if (!column) return subjects;
  const { compare } = new Intl.Collator("en", { numeric: true });
  const sign = order.startsWith("-") ? -1 : 1;
  return subjects
    .map((subject) => ({ subject, ...cellIn(column, subject) }))
    .sort((a, b) => sign * ((a.value ?? -1) - (b.value ?? -1) || compare(a.text, b.text)))
    .map(({ subject }) => subject);
}

export function tableOf<Subject>(listing: Listing<Subject>): HTMLElement {
  const { id, subjects, totals = [], most = Number.POSITIVE_INFINITY, unfolded } = listing;
  const columns = listing.columns.filter((column) => column !== false);
  const rowOf = (subject: Subject, isInner = false): HTMLElement =>
    h(
      "tr",
      { class: isInner && "inner" },
      columns.map((column) => {
        const { text, shown = text, tone } = cellIn(column, subject);
        return h("td", { class: classOf(column, tone) }, shown);
      }),
    );
  const rowsOf = (all: readonly Subject[], listId = "", isInner = false): Child => {
    const asked = Number(stateOf(`rows.${listId}`)) || most;
    const shown = all.length <= asked + 1 ? all.length : asked;
    const next = Math.min(all.length, shown + MOST_AT_ONCE);
    const label = next === all.length ? `Show all ${whole(next)}` : `Show ${whole(next)} of ${whole(all.length)}`;
    const more = button({ class: "more" }, () => change({ [`rows.${listId}`]: String(next) }), label);
    return [
      sorted(all, columns, stateOf(`sort.${id}`))
        .slice(0, shown)
        .map((subject) => {
          const inner = unfolded?.(subject);
          return [rowOf(subject, isInner), inner && rowsOf(inner.subjects, inner.id, true)];
        }),
      shown < all.length && h("tr", { class: isInner && "inner" }, h("td", { colspan: columns.length }, more)),
    ];
  };
  const headers = columns.map((column) => headerOf(column, id));
  const sums = totals.map((subject) => rowOf(subject));
  return h(
    "div",
    { class: id ? "table" : "table fixed" },
    h("table", {}, h("thead", {}, h("tr", {}, headers)), h("tbody", {}, rowsOf(subjects, id)), h("tfoot", {}, sums)),
  );
}

const widthOf = ({ fromWidth = 0 }: Column): string => (fromWidth < 60 ? "" : fromWidth < 100 ? "medium" : "wide");

/** A table of the commands' own. */
function documentTable({ columns, rows }: Table, id?: string): HTMLElement {
  return tableOf({
    id,
    columns: columns.map((column, index) => ({
      ...column,
      class: id ? widthOf(column) : column.fromWidth || !column.title ? "below" : undefined,
      cell: (row: Table["rows"][number]) => row.cells[index] ?? "",
    })),
    subjects: rows.filter((row) => !row.isTotal),
    totals: rows.filter((row) => row.isTotal),
    most: id ? 15 : undefined,
  });
}

export function linkList(links: readonly Link[]): HTMLElement {
  return h(
    "ul",
    { class: "links" },
    links.map(({ text, link, note }) => h("li", {}, link ? h("a", { href: link }, text) : text, note && ` ${note}`)),
  );
}

function itemOf({ title, tone, lines, code, links }: Item): HTMLElement {
  return h(
    "div",
    { class: `item ${tone ?? ""}` },
    h("strong", {}, title),
    lines.map((line) => h("p", {}, prose(line))),
    code && h("pre", {}, code.join("\n")),
    links && linkList(links),
  );
}

function blockOf(block: Block, tableId?: string): HTMLElement {
  if (block.kind === "item") return itemOf(block);
  if (block.kind === "table") return documentTable(block, tableId);
  return h("p", { class: block.kind === "note" && "dim" }, prose(block.text));
}

/** A heading opens a section, which holds all up to the next. Only with `tableId` can a table be sorted. */
export function blocksIn(document: Document, tableId?: string): Child {
  const top: HTMLElement[] = [];
  let section: HTMLElement | undefined;
  for (const block of document) {
    if (block.kind === "heading") {
      section = sectionOf(block.text.replace(/ \(.*/, ""), block.text);
      top.push(section);
    } else if (section) section.append(blockOf(block, tableId));
    else top.push(blockOf(block, tableId));
  }
  return top;
}
