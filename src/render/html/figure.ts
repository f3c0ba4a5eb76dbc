import { axisY, type PlotOptions, plot } from "@observablehq/plot";
import { parseHTML } from "linkedom";
import { printable } from "../printable.js";
import { html, type Markup, trusted } from "./markup.js";
import { COLOUR_COUNT } from "./shell.js";

/** Text in an SVG shrinks with it, so a phone gets a drawing of its own. */
export interface Size {
  className: "wide" | "narrow";
  width: number;
  labelWidth: number;
  ticks: number;
}

const SIZES: readonly Size[] = [
  { className: "wide", width: 1000, labelWidth: 330, ticks: 8 },
  { className: "narrow", width: 360, labelWidth: 132, ticks: 3 },
];
const ROW_HEIGHT = 22;
const AXIS_HEIGHT = 26;
const CHARACTER_WIDTH = 6.4;

export type Colours = Map<string, string>;

/** Past the palette, the rest share its last colour, a grey. */
export function coloursFor(names: readonly string[], palette = "c"): Colours {
  return new Map(names.map((name, index) => [name, `var(--${palette}${Math.min(index, COLOUR_COUNT - 1)})`]));
}

export function dollarTick(amount: number): string {
  return `$${String(amount).replace(/\.\d$/, "$&0")}`;
}

export function legendOf(colours: Colours): Markup {
  return html`${[...colours].map(([name, colour]) => html`<span><i style="background:${colour}"></i>${name}</span>`)}`;
}

/** Drawn here, once: the page then needs no chart library. */
export function figure(description: string, legend: Markup, optionsFor: (size: Size) => PlotOptions): Markup {
  const { document } = parseHTML("<html></html>");
  const drawings = SIZES.map((size) => {
    const svg = plot({
      document,
      width: size.width,
      className: size.className,
      ariaLabel: description,
      ...optionsFor(size),
    });
    svg.querySelector("style")?.remove();
    svg.setAttribute("role", "img");
    // The list of agents offers the same links, without a tab stop for every bar.
    for (const link of svg.querySelectorAll("a")) link.setAttribute("tabindex", "-1");
    return trusted(svg.outerHTML);
  });
  return html`<figure><figcaption>${legend}</figcaption><div class="scroll" tabindex="0">${drawings}</div></figure>`;
}

/** The frame of a chart with one labelled bar to a row, whose `y` is the row's index. */
export function rowFrame(labels: readonly string[], { labelWidth }: Size, marginRight: number): PlotOptions {
  const room = Math.floor((labelWidth - 8) / CHARACTER_WIDTH);
  const fitted = (index: number): string => {
    const label = printable(labels[index] ?? "").replaceAll(" ", "\u00a0");
    const letters = [...label];
    // Wide scripts take two places a letter.
    const most = /[\u2e80-\uffef]/.test(label) ? Math.floor(room * 0.55) : room;
    return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : label;
  };
  return {
    height: labels.length * ROW_HEIGHT + AXIS_HEIGHT + 4,
    marginTop: AXIS_HEIGHT,
    marginBottom: 4,
    marginLeft: labelWidth,
    marginRight,
    y: { type: "band", domain: labels.map((_, index) => index), axis: null, padding: 0.25, round: false },
    marks: [
      axisY({ tickSize: 0, tickFormat: fitted, textAnchor: "start", dx: 4 - labelWidth, tickPadding: 0, label: null }),
    ],
  };
}
