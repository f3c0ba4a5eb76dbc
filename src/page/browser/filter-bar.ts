import { type Digest, typeOfAgent } from "../../audit/digest/digest.js";
import { distinct, flatMap, sortBy } from "../../base/lists.js";
import { modelName } from "../../table/units.js";
import { change, currentFilters, currentPlace, type Filters, linkTo } from "./address.js";
import { h } from "./dom.js";

interface Choice {
  key: keyof Filters;
  label: string;
  valuesIn(digest: Digest): (string | null | undefined)[];
}

const CHOICES: Choice[] = [
  { key: "project", label: "Project", valuesIn: ({ project }) => [project] },
  { key: "source", label: "Person", valuesIn: ({ source }) => [source] },
  { key: "type", label: "Type", valuesIn: ({ runs }) => runs.map(typeOfAgent) },
  {
    key: "model",
    label: "Model",
    valuesIn: ({ runs }) => flatMap(runs, ({ cells }) => cells.map(({ model }) => model)),
  },
  {
    key: "workflow",
    label: "Workflow",
    valuesIn: ({ runs }) => runs.map(({ workflow }) => workflow?.name ?? workflow?.id),
  },
];

/** Within one session, these have nothing to choose. */
const OF_SESSIONS = ["q", "project", "source"];

/** It is made once and outlives each drawing, so that typing goes on undisturbed. */
export class FilterBar {
  readonly element: HTMLElement;
  readonly #controls = new Map<keyof Filters, HTMLInputElement | HTMLSelectElement>();
  readonly #clear = h("a", { class: "clear" }, "Clear filters");

  constructor(digests: readonly Digest[]) {
    const fields = CHOICES.map(({ key, label, valuesIn }) => {
      const values = distinct(flatMap(digests, valuesIn));
      const options = sortBy(values.filter(Boolean), (value) => [value.toLowerCase()]).map((value) =>
        h("option", { value }, key === "model" ? modelName(value) : value),
      );
      const isChoice = options.length > (key === "workflow" || key === "source" ? 0 : 1);
      return this.#field(key, label, h("select", {}, new Option("All", ""), options), isChoice);
    });
    const isHistory = digests.length > 1;
    this.element = h(
      "div",
      { id: "filters", role: "search", "data-name": "Filters" },
      this.#field("q", "Search", h("input", { type: "search", placeholder: "Title or id" }), isHistory),
      fields,
      this.#field("from", "From", h("input", { type: "date" }), isHistory),
      this.#field("to", "To", h("input", { type: "date" }), isHistory),
      this.#clear,
    );
  }

  #field(
    key: keyof Filters,
    label: string,
    control: HTMLInputElement | HTMLSelectElement,
    isChoice: boolean,
  ): HTMLElement {
    this.#controls.set(key, control);
    control.setAttribute("aria-label", label);
    // Typing makes no steps to go Back through.
    control.addEventListener("input", () => {
      if (control instanceof HTMLSelectElement) history.pushState(null, "", location.href);
      change({ [key]: control.value });
    });
    return h(
      "label",
      { class: isChoice ? OF_SESSIONS.includes(key) && "of-sessions" : "idle" },
      h("span", {}, label),
      control,
    );
  }

  update(): void {
    const filters = currentFilters();
    for (const [key, control] of this.#controls) {
      const asked = filters[key] ?? "";
      const value = control.type === "date" ? asked.slice(0, 10) : asked;
      if (control.value !== value) control.value = value;
      // An address can name what the list does not, such as a model's family.
      if (control.value !== value && control instanceof HTMLSelectElement)
        control.add(new Option(value, value, false, true));
      control.parentElement?.classList.toggle("set", asked !== "");
    }
    this.element.classList.toggle("in-session", currentPlace().session !== undefined);
    this.#clear.hidden = Object.keys(filters).length === 0;
    this.#clear.href = linkTo(currentPlace(), {});
  }
}
