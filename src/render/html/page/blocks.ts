import type { Block, Document, Item } from "../../document.js";
import { h, prose } from "./dom.js";
import { tableOf } from "./tables.js";

function itemOf({ title, tone, lines, code, links }: Item): HTMLElement {
  return h(
    "div",
    { class: `item ${tone ?? ""}` },
    h("strong", {}, title),
    lines.map((line) => h("p", {}, prose(line))),
    code && h("pre", {}, code.join("\n")),
    links &&
      h(
        "ul",
        {},
        links.map(({ text, link }) => h("li", {}, h("a", { href: link }, text))),
      ),
  );
}

function blockOf(block: Block): HTMLElement {
  switch (block.kind) {
    case "headline":
    case "heading":
      return h("h2", {}, block.text);
    case "paragraph":
      return h("p", {}, prose(block.text));
    case "note":
      return h("p", { class: "dim" }, prose(block.text));
    case "item":
      return itemOf(block);
    case "table":
      return tableOf(block).element;
  }
}

export function blocksIn(document: Document): HTMLElement[] {
  return document.map(blockOf);
}
