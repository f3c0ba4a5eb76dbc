import { largest } from "../../../base/lists.js";
import { isoTime } from "../../../digest/local-time.js";
import { count, moment, tokens, whole } from "../../words/units.js";
import type { AgentDetails } from "../page-data.js";
import { remember, stateOf } from "./address.js";
import { frameOf, roundSteps } from "./chart-frame.js";
import type { Child } from "./dom.js";
import { h, sectionOf, svg } from "./dom.js";
import { joined } from "./names.js";

const MARKS = { miss: "▲", compaction: "◆" };

/** It answers a mouse, a finger and the arrow keys. */
export function contextChart({ points, requests }: AgentDetails): Child {
  if (points.length < 2) return undefined;
  const steps = roundSteps(largest(points.map(([, , size]) => size)) ?? 0);
  const xOf = (number: number): number => (100 * (number - 1)) / (requests - 1);
  const yOf = (size: number): number => (100 * size) / (steps.at(-1) ?? 1);
  const at = (number: number, size: number): string => `left:${xOf(number)}%;bottom:${yOf(size)}%`;
  const outline = points.map(([number, , size]) => `${xOf(number)},${100 - yOf(size)}`).join(" ");
  const [cursor, readout] = [h("b", { class: "cursor" }), h("output")];
  const plot = h(
    "div",
    {
      class: "plot",
      role: "slider",
      tabindex: 0,
      "aria-label": "Request",
      "aria-valuemin": 1,
      "aria-valuemax": requests,
    },
    svg(
      "svg",
      { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
      svg("polygon", { points: `0,100 ${outline} 100,100` }),
      svg("polyline", { points: outline }),
    ),
    points.map(([number, , size, , mark]) => mark && h("b", { class: mark, style: at(number, size) }, MARKS[mark])),
    cursor,
  );

  let chosen = 0;
  const choose = (index: number): void => {
    const point = points[index];
    if (!point) return;
    const [number, time, size, cost, , event] = point;
    chosen = index;
    const when = time !== null && moment(isoTime(time), "dayAndClock");
    readout.textContent = joined(`Request ${whole(number)}`, when, `${tokens(size)} tokens`, cost, event);
    plot.setAttribute("aria-valuenow", String(number));
    plot.setAttribute("aria-valuetext", readout.textContent);
    cursor.style.cssText = at(number, size);
  };
  const chooseNearest = (number: number): void => {
    const gaps = points.map(([each]) => Math.abs(each - number));
    choose(gaps.indexOf(Math.min(...gaps)));
  };
  const point = ({ clientX }: MouseEvent): void => {
    const { left, width } = plot.getBoundingClientRect();
    chooseNearest(1 + ((clientX - left) / width) * (requests - 1));
  };
  const keep = (): void => remember({ request: String(points[chosen]?.[0]) });
  plot.addEventListener("pointermove", point);
  plot.addEventListener("pointerdown", point);
  plot.addEventListener("keydown", ({ key }) =>
    choose(chosen + Number(key === "ArrowRight") - Number(key === "ArrowLeft")),
  );
  for (const event of ["pointerup", "keyup"]) plot.addEventListener(event, keep);
  chooseNearest(Number(stateOf("request")) || requests);

  const numbers = roundSteps(requests).filter((number) => Number.isInteger(number) && number > 1 && number <= requests);
  const ticks = [1, ...numbers].map((number) => ({ at: xOf(number), label: `#${whole(number)}` }));
  const legend = h(
    "figcaption",
    {},
    h("span", { class: "miss" }, `${MARKS.miss} cache miss`),
    h("span", { class: "compaction" }, `${MARKS.compaction} compaction`),
    points.length < requests &&
      h("span", { class: "dim" }, `Drawn from ${whole(points.length)} of ${count(requests, "request")}`),
  );
  const sizeOf = (size: number): string => tokens(size).replace(".0", "");
  return sectionOf(
    "Context",
    "Tokens in its context, request by request",
    h("figure", {}, legend, frameOf(plot, steps, sizeOf, ticks), readout),
  );
}
