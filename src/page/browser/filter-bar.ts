import { type Digest, type Slice, typeOfAgent } from "../../audit/digest/digest.js";
import { sortBy } from "../../base/lists.js";
import { modelName } from "../../table/units.js";
import { change, currentFilters, currentPlace, type Filters, linkTo, stepTo } from "./address.js";
import { slicesOf } from "./book.js";
import { h } from "./dom.js";

interface Field {
  label: string;
  type?: "search" | "date";
  /** For a list. */
  valuesIn?(slice: Slice, session: Digest): (string | null | undefined)[];
  /** Within one session, it has nothing to choose. */
  isOfSessions?: boolean;
}

const FIELDS: Record<keyof Filters, Field> = {
  q: { label: "Search", type: "search", isOfSessions: true },
  project: { label: "Project", valuesIn: (_, { project }) => [project], isOfSessions: true },
  source: { label: "Person", valuesIn: (_, { source }) => [source], isOfSessions: true },
  type: { label: "Type", valuesIn: ({ run }) => [typeOfAgent(run)] },
  model: { label: "Model", valuesIn: ({ cells }) => cells.map(({ model }) => model) },
  workflow: { label: "Workflow", valuesIn: ({ run: { workflow } }) => [workflow?.name ?? workflow?.id] },
  skill: { label: "Skill", valuesIn: ({ cells }) => cells.map(({ skill }) => skill) },
  from: { label: "From", type: "date" },
  to: { label: "To", type: "date" },
};

/** It is made once and outlives each drawing, so that typing goes on undisturbed. */
export class FilterBar {
  readonly element: HTMLElement;
  readonly #controls = new Map<keyof Filters, HTMLInputElement | HTMLSelectElement>();
  readonly #clear = h("a", { class: "screen" }, "Clear filters");

  constructor() {
    const labels = (Object.keys(FIELDS) as (keyof Filters)[]).map((key) => {
      const { label, type } = FIELDS[key];
      const control = h(type ? "input" : "select", { type, "aria-label": label });
      this.#controls.set(key, control);
      control.addEventListener("input", () => {
        // Typing makes no steps to go Back through.
        if (type) change({ [key]: control.value });
        else stepTo({ [key]: control.value });
      });
      return h("label", {}, h("span", {}, label), control);
    });
    this.element = h("div", { id: "filters", role: "search", "data-name": "Filters" }, labels, this.#clear);
  }

  /** A list offers the values that lead somewhere under the other filters. */
  update(digests: readonly Digest[]): void {
    const filters = currentFilters();
    const taken = slicesOf(digests, filters);
    for (const [key, control] of this.#controls) {
      const { type, valuesIn, isOfSessions } = FIELDS[key];
      const asked = filters[key] ?? "";
      // An address can name what the list does not, such as a model's family.
      const values = new Set(["", asked]);
      const underOthers = asked && valuesIn ? slicesOf(digests, { ...filters, [key]: undefined }) : taken;
      for (const { session, slices } of valuesIn ? underOthers : []) {
        for (const slice of slices) for (const value of valuesIn?.(slice, session) ?? []) values.add(value ?? "");
      }
      const options = sortBy([...values], (value) => [value.toLowerCase()]).map((value) =>
        h("option", { value }, key === "model" ? modelName(value) : value),
      );
      if (!type) control.replaceChildren(new Option("All", ""), ...options.slice(1));
      const value = type === "date" ? asked.slice(0, 10) : asked;
      if (control.value !== value) control.value = value;
      const label = control.parentElement as HTMLElement;
      label.hidden = !asked && ((!!isOfSessions && digests.length === 1) || (!type && values.size === 1));
      label.classList.toggle("set", asked !== "");
    }
    this.#clear.hidden = Object.keys(filters).length === 0;
    this.#clear.href = linkTo(currentPlace(), {});
  }
}
