import { cellLengthMs, HOUR_MS } from "../../base/time.js";
import type { PageData } from "../details.js";
import {
  change,
  currentFilters,
  currentPlace,
  goToSection,
  remember,
  rememberedFocus,
  rememberFocus,
} from "./address.js";
import { Book } from "./book.js";
import { button, h } from "./dom.js";
import { FilterBar } from "./filter-bar.js";
import { historyScreen } from "./history-screen.js";
import { sessionScreen } from "./session-screen.js";

const SCROLL_PAUSE_MS = 200;

async function readData(): Promise<PageData> {
  const { type, text } = document.getElementById("data") as HTMLScriptElement;
  if (type === "application/json") return JSON.parse(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const sections = (): HTMLElement[] => [...document.querySelectorAll<HTMLElement>("[data-name]:not([hidden])")];

function draw(book: Book, filterBar: FilterBar, view: HTMLElement): void {
  const place = currentPlace();
  const { trail, content, filtered } =
    place.session || book.data.isOneSession
      ? sessionScreen(book, place, currentFilters())
      : historyScreen(book, currentFilters());
  filterBar.update(filtered ?? []);
  filterBar.element.hidden = !filtered;
  view.replaceChildren(h("div", {}, content));
  const steps = trail.map(({ name, link }, index) =>
    index < trail.length - 1 ? h("a", { href: link }, name) : h("span", { "aria-current": "page" }, name),
  );
  const jumps = sections().map((section, index) => {
    const keys = index < 9 && { title: `Press ${index + 1}`, "aria-keyshortcuts": index + 1 };
    return button({ ...keys }, () => goToSection(section.id), section.dataset.name);
  });
  document.getElementById("trail")?.replaceChildren(...steps);
  document.getElementById("sections")?.replaceChildren(...jumps);
  document.title = [...trail.map(({ name }) => name).reverse(), "subcost"].join(" · ");
}

/** After a link, Back or a reload. */
function arrive(): void {
  const focused = rememberedFocus();
  if (focused && !history.state) focused.scrollIntoView({ block: focused.matches("h2") ? "start" : "center" });
  else scrollTo(0, history.state?.scrolledTo ?? 0);
  focused?.focus({ preventScroll: true });
}

function start(data: PageData): void {
  const book = new Book(data);
  const filterBar = new FilterBar();
  const view = h("div");
  const hint = h(
    "footer",
    { class: "dim" },
    "Times are in your own time zone. ",
    cellLengthMs() < HOUR_MS && "If the page was made in another, up to an hour's cost can count for the day before. ",
    "The keys 1 to 9 go to the sections.",
  );
  document.querySelector("header")?.append(filterBar.element);
  document.querySelector("main")?.append(view, hint);

  let pause: ReturnType<typeof setTimeout> | undefined;
  addEventListener("hashchange", () => {
    clearTimeout(pause);
    draw(book, filterBar, view);
    document.querySelector("h1")?.focus({ preventScroll: true });
    arrive();
  });
  addEventListener("statechange", () => {
    const isInView = view.contains(document.activeElement);
    const scrolledTo = scrollY;
    draw(book, filterBar, view);
    scrollTo(0, scrolledTo);
    if (isInView) rememberedFocus()?.focus({ preventScroll: true });
  });
  addEventListener("click", ({ target }) => rememberFocus(target as Element), { capture: true });
  addEventListener("keydown", (event) => {
    const section = sections()[Number(event.key) - 1];
    const isTyping = (event.target as Element).matches("input, select");
    if (!section || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    goToSection(section.id);
  });
  // On paper, a link within this page leads nowhere.
  addEventListener("beforeprint", () => {
    for (const link of document.querySelectorAll("a")) link.removeAttribute("href");
  });
  addEventListener("afterprint", () => change({}));
  addEventListener("scroll", () => {
    clearTimeout(pause);
    pause = setTimeout(() => remember({}), SCROLL_PAUSE_MS);
  });
  history.scrollRestoration = "manual";
  draw(book, filterBar, view);
  arrive();
}

readData().then(start);
