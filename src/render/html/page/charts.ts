import type { Bar, ContextChart, Timeline } from "../page-data.js";
import { h, svg } from "./dom.js";

/** Each bar has its value beside it, so that nothing needs a mouse. */
export function barChart(bars: readonly Bar[], kind: "parts" | "days"): HTMLElement {
  const rows = bars.map(({ label, text, length, link }) =>
    h(
      "li",
      {},
      link ? h("a", { href: link }, label) : h("span", {}, label),
      h("span", { class: "track" }, h("i", { style: `width:${length}%` })),
      h("span", { class: "num" }, text),
    ),
  );
  return h("ul", { class: `bars ${kind}` }, rows);
}

const COLOURS = 7;
/** Beyond this, folds are drawn without their lengths. */
const MOST_LABELLED_FOLDS = 6;

export function timelineChart({ ticks, folds, rows, legend }: Timeline): HTMLElement {
  const colourOf = (index: number): string => `background:var(--c${Math.min(index, COLOURS - 1)})`;
  const marks = (): HTMLElement[] => folds.map(({ at }) => h("s", { style: `left:${at}%` }));
  const idle =
    folds.length > MOST_LABELLED_FOLDS ? `${folds.length} breaks` : folds.map(({ label }) => label).join(", ");
  const lines = rows.map(({ label, link, from, to, text, colour, isWrong }) =>
    h(
      "li",
      {},
      h("a", { href: link, class: isWrong && "bad" }, isWrong && "✕ ", label),
      h(
        "span",
        { class: "track" },
        h("i", { style: `left:${Math.min(from, 99.5)}%;width:${to - from}%;${colourOf(colour)}` }),
      ),
      h("span", { class: "num" }, text),
    ),
  );
  const axis = h(
    "span",
    { class: "track" },
    ticks.map(({ at, label }) => h("em", { style: `left:${at}%` }, label)),
  );
  return h(
    "figure",
    { class: "timeline" },
    h(
      "figcaption",
      {},
      legend.map((model, index) => h("span", {}, h("i", { style: colourOf(index) }), model)),
      rows.some((row) => row.isWrong) && h("span", {}, "✕ has a finding"),
      folds.length > 0 && h("span", {}, `┊ idle time, folded: ${idle}`),
    ),
    h("div", { class: "axis" }, h("span"), axis, h("span")),
    h(
      "div",
      { class: "lanes" },
      h("div", { class: "folds" }, h("span"), h("span", { class: "track" }, marks()), h("span")),
      h("ul", {}, lines),
    ),
  );
}

/** The slider reads the values out, for a finger or a keyboard as for a mouse. */
export function contextChart({ points, top, note }: ContextChart): HTMLElement {
  const last = points.at(-1)?.[0] ?? 1;
  const xOf = (number: number): number => (last > 1 ? ((number - 1) / (last - 1)) * 100 : 50);
  const outline = points.map(([number, height]) => `${xOf(number)},${100 - height}`).join(" ");
  const drawing = svg(
    "svg",
    {
      viewBox: "0 0 100 100",
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": `The prompt's size at each request, up to ${top}`,
    },
    svg("polygon", { points: `${xOf(1)},100 ${outline} ${xOf(last)},100` }),
    svg("polyline", { points: outline }),
  );
  const at = (number: number, height: number): string => `left:${xOf(number)}%;bottom:${height}%`;
  const marks = points.map(
    ([number, height, , mark]) =>
      mark && h("b", { class: mark, style: at(number, height) }, mark === "miss" ? "▲" : "◆"),
  );
  const [cursor, readout] = [h("b", { class: "cursor" }, "○"), h("output")];
  const slider = h("input", { type: "range", max: points.length - 1, "aria-label": "Request" });
  const select = (index: number): void => {
    const [number = 1, height = 0, text = ""] = points[index] ?? [];
    slider.value = String(index);
    readout.textContent = `Request ${number} · ${text}`;
    slider.setAttribute("aria-valuetext", readout.textContent);
    cursor.style.cssText = at(number, height);
  };
  const plot = h("div", { class: "plot" }, drawing, marks, cursor, h("em", {}, top));
  slider.addEventListener("input", () => select(slider.valueAsNumber));
  plot.addEventListener("pointermove", ({ clientX }) => {
    const { left, width } = plot.getBoundingClientRect();
    const gaps = points.map(([number]) => Math.abs(xOf(number) - ((clientX - left) / width) * 100));
    select(gaps.indexOf(Math.min(...gaps)));
  });
  select(points.length - 1);
  const legend = h(
    "figcaption",
    {},
    h("span", { class: "miss" }, "▲ cache miss"),
    h("span", { class: "compaction" }, "◆ compaction"),
    note && h("span", {}, note),
  );
  return h("figure", { class: "context" }, legend, plot, slider, readout);
}
