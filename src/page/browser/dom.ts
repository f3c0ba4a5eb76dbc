import { withoutControls } from "../../table/units.js";

export type Child = Node | string | false | null | undefined | readonly Child[];
type Attributes = Record<string, string | number | false | undefined>;

function fill<Made extends Element>(element: Made, attributes: Attributes, children: readonly Child[]): Made {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== undefined && value !== "") element.setAttribute(name, String(value));
  }
  const append = (child: Child): void => {
    if (Array.isArray(child)) child.forEach(append);
    else if (typeof child === "string") element.append(child.split("\n").map(withoutControls).join("\n"));
    else if (child) element.append(child as Node);
  };
  append(children);
  return element;
}

/** Text only ever becomes a text node, so nothing from a log can be markup. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag: string, attributes: Attributes, ...children: Child[]): SVGElement {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** What a terminal writes between backticks, and a flag, are code. */
export function prose(text: string): Child[] {
  return text
    .split(/`([^`]+)`|(?<!\S)(--[a-z][a-z-]*)/)
    .map((part, index) => (index % 3 > 0 && part ? h("code", {}, part) : part));
}

export function button(attributes: Attributes, onClick: () => void, ...children: Child[]): HTMLElement {
  const element = h("button", { type: "button", ...attributes }, children);
  element.addEventListener("click", onClick);
  return element;
}

/** Its id, which the address and the bar of sections use, comes from its short name. */
export function sectionOf(name: string, title: string, ...children: Child[]): HTMLElement {
  const id = name.toLowerCase().replaceAll(" ", "-");
  return h("section", { id, "data-name": name }, h("h2", { tabindex: -1 }, title), children);
}
