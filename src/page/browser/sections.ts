import type { Digest, Slice } from "../../audit/digest/digest.js";
import { findingsOf } from "../../audit/sums/fold.js";
import type { Summary } from "../../audit/sums/summariser.js";
import { flatMap, largest, shareOf, sortBy } from "../../base/lists.js";
import type { Advice } from "../../model/advice-schema.js";
import type { Finding } from "../../model/verdict-schema.js";
import { FindingList } from "../../model/verdicts.js";
import type { Document, Item, Link, ViewOptions } from "../../table/document.js";
import { cost, count, decimalsFor, percent, usd, whole } from "../../table/units.js";
import { adviceSection, isUpperBound, ONE_SESSION } from "../../table/words/advice.js";
import { breakdownCaveat, partLines } from "../../table/words/breakdown.js";
import { findingItem } from "../../table/words/findings.js";
import { endingsText } from "../../table/words/notes.js";
import { change, goToSection, linkTo, stateOf } from "./address.js";
import { blocksIn } from "./blocks.js";
import { agentName, endingOf, type Folded, joined, sessionName } from "./book.js";
import { button, type Child, h, sectionOf } from "./dom.js";

// The sections that the history, a session and an agent have in common.

const MOST_PARTS = 8;
const MOST_BARS = 6;
const MOST_LINKS = 6;
const MOST_SESSIONS = 3;
const MOST_FINDINGS = 5;

export interface Screen {
  /** The views above it, and then its own name. */
  trail: { name: string; link?: string }[];
  content: Child;
  hasFilters?: boolean;
}

export interface Bar {
  label: string;
  usd: number;
  text: string;
  share: number;
  link?: string;
  colour?: string;
}

/** The first so many, and a button for the rest. */
function firstOf<Each>(all: readonly Each[], most: number, id: string): [shown: readonly Each[], more: Child] {
  if (all.length <= most + 1 || stateOf(`rows.${id}`)) return [all, undefined];
  const showAll = (): void => change({ [`rows.${id}`]: "all" });
  return [all.slice(0, most), button({ class: "more" }, showAll, `Show all ${whole(all.length)}`)];
}

export function barList(bars: readonly Bar[], id: string, most = MOST_BARS): Child {
  const longest = largest(bars.map((bar) => bar.usd)) ?? 0;
  const [shown, more] = firstOf(bars, most, id);
  const rows = shown.map(({ label, usd: amount, text, share, link, colour = "" }) =>
    h(
      "li",
      {},
      h(
        link ? "a" : "div",
        { href: link },
        h("span", { class: "label" }, label),
        h("span", { class: "num" }, text),
        h("span", { class: "num dim" }, percent(share)),
        h("i", { style: `width:${100 * shareOf(amount, longest)}%;${colour}` }),
      ),
    ),
  );
  return [h("ul", { class: "bars" }, rows), more];
}

export function openingOf(headline: string, ...facts: Child[]): Child {
  const [, first = headline, rest] = /^((?:[^"]|"[^"]*")*?\.)( [A-Z\d].*)$/.exec(headline) ?? [];
  return [
    h("h1", { tabindex: -1 }, h("b", {}, first), rest),
    facts.map((fact) => fact && h("p", { class: "dim" }, fact)),
  ];
}

/** Each leads to the section that explains it. */
export function figures({ total, subagents, tally, advice }: Summary): Child {
  const figure = (label: string, value: string, id: string, tone?: string): HTMLElement =>
    h(
      "div",
      {},
      h("dt", {}, label),
      h(
        "dd",
        { class: tone },
        button({}, () => goToSection(id), value),
      ),
    );
  const [best] = sortBy(advice, ({ savingUsd }) => [-savingUsd]);
  const judged = tally.agents - tally.unknown;
  const wrong = `${whole(tally.wrongModel)} of ${whole(judged)}${tally.unknown > 0 ? " judged" : ""}`;
  return h(
    "dl",
    { class: "figures" },
    figure("Total", cost(total), "breakdown"),
    subagents && figure("Subagents", cost(subagents), "agents"),
    judged > 0 &&
      (tally.wrongModel > 0
        ? figure("On a wrong model", wrong, "findings", "bad")
        : figure("On a wrong model", wrong, "agents")),
    !!best?.savingUsd &&
      figure(`Best saving (${isUpperBound(best) ? "at most" : "est."})`, usd(best.savingUsd), "advice"),
  );
}

export function breakdownSection({ breakdown, total }: Summary, inheritsHistory = false): Child {
  const bars = partLines(breakdown, MOST_PARTS).map((line) => ({
    ...line,
    label: line.name,
    text: usd(line.usd, decimalsFor(total)),
  }));
  const caveat = breakdownCaveat(total, inheritsHistory);
  return (
    bars.length > 0 &&
    sectionOf(
      "Breakdown",
      "What it went on (estimated)",
      barList(bars, "parts", bars.length),
      caveat && h("p", { class: "dim" }, caveat),
    )
  );
}

/** Each piece leads to the sessions behind it. */
export function adviceOf({ summary, taken }: Folded, scope: string, options: ViewOptions): Child {
  if (summary.total.requests === 0) return undefined;
  const sessions = new Map(taken.map(({ session }) => [session.id, session]));
  const linksOf = ({ sessions: behind, sessionCount }: Advice): Link[] => {
    const links = behind.slice(0, MOST_SESSIONS).map(({ id, usd: amount }) => ({
      text: sessionName(sessions.get(id) ?? { id }),
      note: amount < 0 ? `would cost ${usd(-amount)} more` : usd(amount),
      link: linkTo({ session: id }),
    }));
    const rest = sessionCount - links.length;
    return rest > 0 ? [...links, { text: `and ${count(rest, "more session")}` }] : links;
  };
  // Each of these is an item, in this order.
  const changes = summary.advice.filter(({ kind }) => kind !== "withheld");
  const blocks = adviceSection(summary.advice, scope, options).map((block) => {
    const advice = block.kind === "item" && scope !== ONE_SESSION && changes.shift();
    return advice ? { ...block, links: linksOf(advice) } : block;
  });
  const [first, ...rest] = blocks;
  return first?.kind === "heading"
    ? sectionOf("Advice", first.text, blocksIn(rest))
    : sectionOf("Advice", "What to change", blocksIn(blocks));
}

export function notesSection(notes: Document): Child {
  return sectionOf("Notes", "About these figures", blocksIn(notes));
}

interface Placed extends Slice {
  session: Digest;
}

function linksTo(agents: readonly Placed[], { taken }: Folded): Link[] {
  const links = sortBy(agents, ({ spend }) => [-spend.costUsd])
    .slice(0, MOST_LINKS)
    .map(({ session, run, spend }) => ({
      text: agentName(run),
      note: joined(cost(spend), endingOf(run), taken.length > 1 && sessionName(session)),
      link: linkTo({ session: session.id, agent: run.id }),
    }));
  const rest = agents.length - links.length;
  return rest > 0 ? [...links, { text: `and ${whole(rest)} cheaper ones` }] : links;
}

/** Findings, and agents that did not complete. Each leads to its dearest agents. */
export function findingsSection(folded: Folded, options: ViewOptions): Child {
  const agents = flatMap(folded.taken, ({ session, slices }) =>
    slices.filter(({ run }) => run.findings || endingOf(run)).map((slice) => ({ ...slice, session })),
  );
  // An id is an agent's own only within its session, so here its place in the list stands for it.
  const list = new FindingList();
  for (const [place, agent] of agents.entries())
    list.add(
      findingsOf(agent).map((finding) => ({ ...finding, agentIds: [String(place)] })),
      agent.session.source,
    );
  const itemOf = (finding: Finding): Item => ({
    ...findingItem(finding, options),
    links: linksTo(
      finding.agentIds.map((place) => agents[Number(place)] as Placed),
      folded,
    ),
  });
  const [findings, more] = firstOf(list.merged(), MOST_FINDINGS, "findings");
  const unfinished = agents.filter(({ run }) => endingOf(run));
  const endings = [endingsText({ ...folded.summary.endings, failures: undefined })].filter(Boolean);
  const ending: Item = {
    kind: "item",
    title: "Not completed",
    tone: "warn",
    lines: endings,
    links: linksTo(unfinished, folded),
  };
  const items = [...(endings.length > 0 ? [ending] : []), ...findings.map(itemOf)];
  return items.length > 0 && sectionOf("Findings", "Findings", blocksIn(items), more);
}
