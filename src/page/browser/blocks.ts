import type { Block, Column, Document, Item, Table, TableCell } from "../../table/document.js";
import { change, stateOf } from "./address.js";
import { button, type Child, firstOf, h, prose, sectionOf } from "./dom.js";

/** `text` and `value` order the rows; `shown` takes their place on the page. */
export type PageCell = TableCell & { shown?: Child };

export interface PageColumn<Subject> extends Pick<Column, "title" | "group" | "isNumeric"> {
  cell(subject: Subject): PageCell | string;
  /** In place of the title. */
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
}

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
  const title = column.legend ?? [column.group && h("small", {}, `${column.group} `), column.title];
  if (!column.title) return h("td", { class: column.class });
  if (!id || column.legend) return h("th", { scope: "col", class: classOf(column) }, title);
  const [up, down] = [keyOf(column), `-${keyOf(column)}`];
  const turns = column.isNumeric ? [down, up] : [up, down];
  const order = stateOf(`sort.${id}`) ?? "";
  const sort = (): void => change({ [`sort.${id}`]: turns[turns.indexOf(order) + 1] });
  const direction = order === up ? "ascending" : order === down && "descending";
  return h("th", { scope: "col", class: classOf(column), "aria-sort": direction }, button({}, sort, title));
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
  const { id, subjects, totals = [], most = subjects.length } = listing;
  const columns = listing.columns.filter((column) => column !== false);
  const rowOf = (subject: Subject): HTMLElement => {
    const cells = columns.map((column) => {
      const { text, shown = text, tone } = cellIn(column, subject);
      return h("td", { class: classOf(column, tone) }, shown);
    });
    return h("tr", {}, cells);
  };
  const [rows, more] = firstOf(sorted(subjects, columns, stateOf(`sort.${id}`)), most, id ?? "");
  const headers = columns.map((column) => headerOf(column, id));
  const body = h("tbody", {}, rows.map(rowOf), more && h("tr", {}, h("td", { colspan: columns.length }, more)));
  const table = h("table", {}, h("thead", {}, h("tr", {}, headers)), body, h("tfoot", {}, totals.map(rowOf)));
  return h("div", { class: id ? "table" : "table fixed" }, table);
}

const widthOf = ({ fromWidth = 0 }: Column): string => (fromWidth < 60 ? "" : fromWidth < 100 ? "medium" : "wide");

/** A table of the commands' own. */
function documentTable({ columns, rows }: Table, id?: string): HTMLElement {
  return tableOf({
    id,
    columns: columns.map((column, index) => ({
      ...column,
      class: widthOf(column),
      cell: (row: Table["rows"][number]) => row.cells[index] ?? "",
    })),
    subjects: rows.filter((row) => !row.isTotal),
    totals: rows.filter((row) => row.isTotal),
    most: id ? 15 : undefined,
  });
}

export interface Link {
  text: string;
  link: string;
  note?: string;
}

export function linkList(links: readonly Link[]): HTMLElement {
  const items = links.map(({ text, link, note }) => h("li", {}, h("a", { href: link }, text), note && ` ${note}`));
  return h("ul", { class: "links" }, items);
}

/** Selected as well, for a browser that keeps a file from the clipboard. */
function copyable(text: string): HTMLElement {
  const code = h("code", {}, text);
  const onClick = async (): Promise<void> => {
    getSelection()?.selectAllChildren(code);
    const sayCopied = (): void => copy.replaceChildren("Copied");
    await navigator.clipboard?.writeText(text).then(sayCopied, () => {});
  };
  const copy = button({ class: "more screen", "aria-live": "polite" }, onClick, "Copy");
  return h("pre", {}, code, copy);
}

export function itemOf({ title, tone, lines, code }: Item, ...more: Child[]): HTMLElement {
  const paragraphs = lines.map((line) => h("p", {}, prose(line)));
  const toCopy = code && copyable(code.join("\n"));
  return h("div", { class: `item ${tone ?? ""}` }, h("strong", {}, title), paragraphs, toCopy, more);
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
