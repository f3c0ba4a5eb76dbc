import type { Child } from "./dom.js";
import { h } from "./dom.js";

/** A label on an axis, at a percentage of its length. */
export interface Tick {
  at: number;
  label: string;
}

const STEPS = 4;

/** Round values from 0 up to the first that is not below `most`. */
export function roundSteps(most: number): number[] {
  const unit = 10 ** Math.floor(Math.log10((most || 1) / STEPS));
  const step = unit * ([1, 2, 5].find((times) => times * unit * (STEPS + 1) >= most) ?? 10);
  return Array.from({ length: Math.max(1, Math.ceil(most / step)) + 1 }, (_, index) => index * step);
}

/** A plot between its two axes. */
export function frameOf(
  plot: HTMLElement,
  steps: readonly number[],
  labelOf: (value: number) => string,
  ticks: readonly Tick[],
): Child {
  const top = steps.at(-1) ?? 1;
  const lines = steps.map((value) =>
    h("div", { class: "grid", style: `bottom:${(100 * value) / top}%` }, h("em", {}, labelOf(value))),
  );
  const labels = ticks.map(({ at, label }) => h("em", { style: `left:${at}%` }, label));
  return [h("div", { class: "frame" }, lines, plot), h("div", { class: "ticks" }, labels)];
}
