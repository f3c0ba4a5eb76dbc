import { remember, stateOf } from "./address.js";

// In the address, `at=sessions` is a section's heading, and `at=sessions.7` the seventh control in it.

const CONTROLS = "a[href], button, input, select, [role=slider]";

export function rememberFocus(element: Element): void {
  const control = element.closest(CONTROLS);
  const section = control?.closest("main [id]");
  const at = control && section && `${section.id}.${[...section.querySelectorAll(CONTROLS)].indexOf(control) + 1}`;
  remember(at ? { at } : {});
}

/** Undefined if the address names nothing that is on the page. */
export function rememberedFocus(): HTMLElement | undefined {
  const [id = "", place] = stateOf("at")?.split(".") ?? [];
  const section = document.getElementById(id);
  const control = section?.querySelectorAll<HTMLElement>(CONTROLS)[Number(place) - 1];
  return (
    control ??
    [...(section?.querySelectorAll<HTMLElement>("h2, input, select") ?? [])].find((each) => each.offsetParent)
  );
}

export function goToSection(id: string): void {
  document.getElementById(id)?.scrollIntoView();
  remember({ at: id });
  rememberedFocus()?.focus({ preventScroll: true });
}
