import { printable } from "../printable.js";

/** HTML that is safe to put in a page. Only `html` and `trusted` make it. */
export interface Markup {
  readonly html: string;
}

type Content = Markup | string | number | false | null | undefined | readonly Content[];

function serialize(content: Content): string {
  if (content === false || content === null || content === undefined) return "";
  if (Array.isArray(content)) return content.map(serialize).join("");
  if (typeof content === "object") return (content as Markup).html;
  return printable(String(content)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** A template in which every value is text, unless it is markup already. */
export function html(literals: TemplateStringsArray, ...values: Content[]): Markup {
  return { html: literals.map((literal, index) => literal + serialize(values[index])).join("") };
}

/** For the page's own style and script, and for a chart that a DOM has serialised. */
export function trusted(markup: string): Markup {
  return { html: markup };
}
