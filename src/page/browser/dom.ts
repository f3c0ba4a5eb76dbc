import { whole, withoutControls } from "../../table/units.js";
import { change, stateOf } from "./address.js";

export type Child = Node | string | false | null | undefined | readonly Child[];
export type Attributes = Record<string, string | number | false | undefined>;

/** A browser is slow to lay out more. */
const MOST_AT_ONCE = 3000;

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

/** The first so many, and a button for the rest. `id` is the list's name in the address. */
export function firstOf<Each>(all: readonly Each[], most: number, id: string): [shown: readonly Each[], more: Child] {
  const asked = Number(stateOf(`rows.${id}`)) || most;
  if (all.length <= asked + 1) return [all, undefined];
  const next = Math.min(all.length, asked + MOST_AT_ONCE);
  const showMore = (): void => change({ [`rows.${id}`]: String(next) });
  const label = [
    h("span", { class: "screen" }, `Show ${next < all.length ? `${whole(next - asked)} of ` : ""}`),
    `${whole(all.length - asked)} more`,
  ];
  return [all.slice(0, asked), button({ class: "more" }, showMore, label)];
}
