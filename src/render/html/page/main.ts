import type { AgentView, HistoryView, PageData, SessionView } from "../page-data.js";
import { linkTo } from "../page-data.js";
import { blocksIn } from "./blocks.js";
import { barChart, contextChart, timelineChart } from "./charts.js";
import type { Child } from "./dom.js";
import { h } from "./dom.js";
import { tableOf } from "./tables.js";

const data: PageData = JSON.parse(document.getElementById("data")?.textContent ?? "");
const sessions = new Map(data.sessions);

interface Screen {
  /** From the top down to this screen. */
  trail: { name: string; link: string }[];
  content: Child;
}

function opening({ headline, facts, breakdown, caveat }: AgentView | SessionView | HistoryView): Child {
  return [
    h("h1", { tabindex: -1 }, headline),
    h("p", { class: "dim" }, facts),
    breakdown.length > 0 && [
      h("h2", {}, "What it went on (estimated)"),
      barChart(breakdown, "parts"),
      caveat && h("p", { class: "dim" }, caveat),
    ],
  ];
}

/** The filter and the order live in the address, so that they survive a reload and Back. */
function sessionList({ sessions: table, sessionDays }: HistoryView, query: URLSearchParams, day?: string): Child {
  const input = h("input", {
    type: "search",
    placeholder: "Filter by title, id, project or date",
    "aria-label": "Filter sessions",
    value: query.get("q") ?? "",
  });
  const texts = table.rows.map(({ cells }) =>
    cells
      .map(({ text, link = "" }) => `${text} ${link.split("/").at(-1)}`)
      .join(" ")
      .toLowerCase(),
  );
  const remember = (key: string, value: string): void => {
    if (value) query.set(key, value);
    else query.delete(key);
    history.replaceState(
      history.state,
      "",
      `${location.hash.split("?")[0] || linkTo.history}${query.size > 0 ? `?${query}` : ""}`,
    );
  };
  const [column, direction] = query.get("sort")?.split("-") ?? [];
  const list = tableOf(table, {
    order: column ? [Number(column), direction === "down"] : undefined,
    keeps: (index) =>
      (!day || !!sessionDays[index]?.includes(day)) &&
      input.value
        .toLowerCase()
        .split(/\s+/)
        .every((word) => texts[index]?.includes(word)),
    onSort: (order) => remember("sort", order ? `${order[0]}-${order[1] ? "down" : "up"}` : ""),
  });
  const counter = h("output", { class: "dim" });
  const recount = (): void => {
    counter.textContent = `${list.refresh().toLocaleString("en")} of ${table.rows.length.toLocaleString("en")}`;
  };
  input.addEventListener("input", () => {
    remember("q", input.value);
    recount();
  });
  recount();
  return [h("p", { class: "filter" }, input, counter), list.element];
}

function leftOut(what: string): Child {
  return [
    h("h1", { tabindex: -1 }, `This ${what} has no view of its own here.`),
    h("p", {}, data.omission ?? "It is not among those that this page holds."),
  ];
}

function historyScreen(view: HistoryView, query: URLSearchParams, day: string | undefined): Screen {
  const top = { name: view.name, link: linkTo.history };
  const bar = view.days.find(({ link }) => day && link === linkTo.day(day));
  if (day && bar) {
    const content = [
      h("h1", { tabindex: -1 }, `${bar.label}: ${bar.text}`),
      h(
        "p",
        { class: "dim" },
        "The sessions that spent something on this day, each with its cost over the whole period.",
      ),
      sessionList(view, query, day),
    ];
    return { trail: [top, { name: day, link: linkTo.day(day) }], content };
  }
  const content = [
    opening(view),
    view.days.length > 0 && [h("h2", {}, "Cost per day"), barChart(view.days, "days")],
    blocksIn(view.advice),
    h("h2", {}, "Sessions"),
    data.omission && h("p", { class: "dim" }, data.omission),
    sessionList(view, query),
    blocksIn(view.below),
  ];
  return { trail: [top], content };
}

function sessionScreen(id: string, agentId: string | undefined): Screen {
  const view = sessions.get(id);
  const trail = [
    ...(data.history ? [{ name: data.history.name, link: linkTo.history }] : []),
    { name: view?.name ?? "Session", link: linkTo.session(id) },
  ];
  if (!view) return { trail, content: leftOut("session") };
  if (agentId === undefined) {
    const timeline = view.timeline && [h("h2", {}, "Timeline"), timelineChart(view.timeline)];
    const omission = !data.history && data.omission && h("p", { class: "dim" }, data.omission);
    return { trail, content: [opening(view), blocksIn(view.above), timeline, blocksIn(view.below), omission] };
  }
  const agent = new Map(view.agents).get(agentId);
  const context = agent &&
    agent.context.points.length > 0 && [h("h2", {}, "Its context, request by request"), contextChart(agent.context)];
  return {
    trail: [...trail, { name: agent?.name ?? "Agent", link: linkTo.agent(id, agentId) }],
    content: agent ? [opening(agent), context, blocksIn(agent.details)] : leftOut("agent"),
  };
}

function screenAt(hash: string): Screen {
  const [path = "", query] = hash.split("?");
  // URLSearchParams never throws on an address that was mistyped.
  const [, kind, id, , agentId] = path.split("/").map((part) => new URLSearchParams(`p=${part}`).get("p") ?? "");
  if (kind === "session" && id) return sessionScreen(id, agentId);
  if (data.history) return historyScreen(data.history, new URLSearchParams(query), kind === "day" ? id : undefined);
  return sessionScreen(data.sessions[0]?.[0] ?? "", undefined);
}

function draw(): void {
  const { trail, content } = screenAt(location.hash);
  const steps = trail.map(({ name, link }, index) =>
    index < trail.length - 1 ? h("a", { href: link }, name) : h("span", { "aria-current": "page" }, name),
  );
  document.querySelector("nav")?.replaceChildren(...steps);
  document.querySelector("main")?.replaceChildren(h("div", {}, content));
  document.title = `${trail
    .map(({ name }) => name)
    .reverse()
    .join(" · ")} · subcost`;
  scrollTo(0, history.state?.scrolledTo ?? 0);
}

history.scrollRestoration = "manual";
addEventListener("click", () => history.replaceState({ scrolledTo: scrollY }, ""));
addEventListener("hashchange", () => {
  draw();
  document.querySelector("h1")?.focus({ preventScroll: true });
});
addEventListener("beforeprint", () => {
  for (const button of document.querySelectorAll<HTMLElement>(".more:not([hidden])")) button.click();
});
draw();
