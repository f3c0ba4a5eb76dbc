// All that a reader has chosen is in the address: `#/session/7c1e4a52/agent/a1b2?model=…&sort.agents=…&at=…`.

const FILTERS = ["q", "project", "source", "type", "model", "workflow", "skill", "from", "to"] as const;
export type Filters = Partial<Record<(typeof FILTERS)[number], string>>;

export interface PagePlace {
  session?: string;
  agent?: string;
}

function query(): URLSearchParams {
  return new URLSearchParams(location.hash.replace(/^[^?]*/, ""));
}

export function stateOf(key: string): string | undefined {
  return query().get(key) || undefined;
}

export function currentPlace(): PagePlace {
  const path = location.hash.replace(/\?.*/s, "");
  // Unlike decodeURIComponent, URLSearchParams never throws on an address that was mistyped.
  const [, kind, session, , agent] = path.split("/").map((part) => new URLSearchParams(`p=${part}`).get("p") ?? "");
  return kind === "session" && session ? { session, agent: agent || undefined } : {};
}

export function currentFilters(): Filters {
  const all = query();
  return Object.fromEntries(FILTERS.flatMap((key) => (all.get(key) ? [[key, all.get(key)]] : [])));
}

function addressOf({ session, agent }: PagePlace, state: Record<string, string | undefined>): string {
  const step = (kind: string, id?: string): string => (id ? `/${kind}/${encodeURIComponent(id.toWellFormed())}` : "");
  const rest = String(
    new URLSearchParams(Object.entries(state).flatMap(([key, value]) => (value ? [[key, value]] : []))),
  );
  return `#${step("session", session) + step("agent", agent) || "/"}${rest && `?${rest}`}`;
}

/** By view: how it was sorted and unfolded when it was left. */
const leftAs = new Map<string, Record<string, string>>();

/** Filters go along to another view, which opens as it was left. */
export function linkTo(place: PagePlace, filters: Filters = currentFilters()): string {
  return addressOf(place, { ...leftAs.get(addressOf(place, {})), ...filters });
}

/** This view, with some of its state changed. */
export function linkWith(changes: Record<string, string | undefined>): string {
  return addressOf(currentPlace(), { ...Object.fromEntries(query()), at: undefined, ...changes });
}

/** For a change that is no step of its own to go Back from. */
export function remember(changes: Record<string, string | undefined>): void {
  history.replaceState({ scrolledTo: scrollY }, "", linkWith({ at: stateOf("at"), ...changes }));
  const layout = [...query()].filter(([key]) => !FILTERS.some((filter) => filter === key));
  leftAs.set(addressOf(currentPlace(), {}), Object.fromEntries(layout));
}

export function change(changes: Record<string, string | undefined>): void {
  remember(changes);
  dispatchEvent(new Event("statechange"));
}

/** A change that Back undoes. */
export function stepTo(changes: Record<string, string | undefined>): void {
  history.pushState(null, "", location.href);
  change(changes);
}

/** The one that has this id, or else all whose id begins so. */
export function meantBy<Item extends { id: string }>(id: string, items: readonly Item[]): Item[] {
  const exact = items.find((item) => item.id === id);
  return exact ? [exact] : items.filter((item) => item.id.startsWith(id));
}

// In the address, `at=sessions` is a section's heading, and `at=sessions.7` the seventh control in it.

const CONTROLS = "a[href], button, input, select, [role=slider]";

export function rememberFocus(element: Element): void {
  const control = element.closest(CONTROLS);
  const section = control?.parentElement?.closest("main [id], #filters");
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
