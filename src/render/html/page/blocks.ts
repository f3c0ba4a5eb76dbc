import type { Block, Document, Item, Link } from "../../document.js";
import type { Child } from "./dom.js";
import { h, prose, sectionOf } from "./dom.js";
import { documentTable } from "./tables.js";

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
