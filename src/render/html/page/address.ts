// All that a reader has chosen is in the address: `#/session/7c1e4a52/agent/a1b2?model=…&sort.agents=…&at=…`.

export const FILTERS = ["q", "project", "source", "type", "model", "workflow", "from", "to"] as const;
export type Filters = Partial<Record<(typeof FILTERS)[number], string>>;

export interface Place {
  session?: string;
  agent?: string;
}

function query(): URLSearchParams {
  return new URLSearchParams(location.hash.replace(/^[^?]*/, ""));
}

export function stateOf(key: string): string | undefined {
  return query().get(key) || undefined;
}

export function currentPlace(): Place {
  const path = location.hash.replace(/\?.*/s, "");
  // Unlike decodeURIComponent, URLSearchParams never throws on an address that was mistyped.
  const [, kind, session, , agent] = path.split("/").map((part) => new URLSearchParams(`p=${part}`).get("p") ?? "");
  return kind === "session" && session ? { session, agent: agent || undefined } : {};
}

export function currentFilters(): Filters {
  const all = query();
  return Object.fromEntries(FILTERS.flatMap((key) => (all.get(key) ? [[key, all.get(key)]] : [])));
}

function addressOf({ session, agent }: Place, state: Record<string, string | undefined>): string {
  const step = (kind: string, id?: string): string => (id ? `/${kind}/${encodeURIComponent(id.toWellFormed())}` : "");
  const rest = String(
    new URLSearchParams(Object.entries(state).flatMap(([key, value]) => (value ? [[key, value]] : []))),
  );
  return `#${step("session", session) + step("agent", agent) || "/"}${rest && `?${rest}`}`;
}

/** Filters go along to another view. */
export function linkTo(place: Place, filters: Filters = currentFilters()): string {
  return addressOf(place, filters);
}

/** This view, with some of its state changed. */
export function linkWith(changes: Record<string, string | undefined>): string {
  return addressOf(currentPlace(), { ...Object.fromEntries(query()), at: undefined, ...changes });
}

/** For a change that is no step of its own to go Back from. */
export function remember(changes: Record<string, string | undefined>): void {
  history.replaceState({ scrolledTo: scrollY }, "", linkWith({ at: stateOf("at"), ...changes }));
}

export function change(changes: Record<string, string | undefined>): void {
  remember(changes);
  dispatchEvent(new Event("statechange"));
}

/** The one that has this id, or else all whose id begins so. */
export function meantBy<Item extends { id: string }>(id: string, items: readonly Item[]): Item[] {
  const exact = items.find((item) => item.id === id);
  return exact ? [exact] : items.filter((item) => item.id.startsWith(id));
}
