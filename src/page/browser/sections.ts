import { isUnpriced, sumSpend } from "../../aggregator/spend.js";
import type { Digest } from "../../audit/digest/digest.js";
import { findingsOf } from "../../audit/sums/fold.js";
import type { Summary } from "../../audit/sums/summariser.js";
import { groupBy, largest, partition, shareOf, sortBy } from "../../base/lists.js";
import type { Advice } from "../../model/advice-schema.js";
import { FindingList } from "../../model/verdicts.js";
import { type Document, type Item, paragraph, type ViewOptions } from "../../table/document.js";
import { capitalised, cost, count, decimalsFor, NOTHING, percent, sentences, usd, whole } from "../../table/units.js";
import { adviceItem, adviceSection, isUpperBound, ONE_SESSION } from "../../table/words/advice.js";
import { breakdownCaveat, partName } from "../../table/words/breakdown.js";
import { findingItem } from "../../table/words/findings.js";
import { hitSentences } from "../../table/words/limits.js";
import { goToSection, linkTo } from "./address.js";
import { agentsIn, type PlacedSlice } from "./agent-list.js";
import { blocksIn, itemOf, type Link, linkList } from "./blocks.js";
import { agentName, endingOf, type Folded, joined, sessionName } from "./book.js";
import { button, type Child, firstOf, h, sectionOf } from "./dom.js";

// The sections that the history, a session and an agent have in common.

const [FIRST_PARTS, FIRST_BARS, FIRST_LINKS, FIRST_FINDINGS, FIRST_ADVICE] = [8, 6, 3, 5, 2];

export interface Screen {
  /** The views above it, and then its own name. */
  trail: { name: string; link?: string }[];
  content: Child;
  /** The sessions that its filters apply to, if it has any. */
  filtered?: readonly Digest[];
}

interface Bar {
  label: string;
  text: string;
  /** Null where nothing has a price. */
  share: number | null;
  link?: string;
  colour?: string;
}

export function barList(bars: readonly Bar[], id: string, most = FIRST_BARS): Child {
  const longest = largest(bars.map(({ share }) => share)) ?? 0;
  const [shown, more] = firstOf(bars, most, id);
  const rows = shown.map(({ label, text, share, link, colour = "" }) => {
    const parts = [
      h("span", { class: "label" }, label),
      h("span", { class: "num" }, text),
      h("span", { class: "num dim" }, share === null ? NOTHING : percent(share)),
      share !== null && h("i", { style: `width:${100 * shareOf(share, longest)}%;${colour}` }),
    ];
    return h("li", {}, h(link ? "a" : "div", { href: link }, parts));
  });
  return [h("ul", { class: "bars" }, rows), more];
}

export function openingOf(headline: string, ...facts: Child[]): Child {
  const [, first = headline, rest] = /^((?:[^"]|"[^"]*")*?\.)( [A-Z\d].*)$/.exec(headline) ?? [];
  return [
    h("h1", { tabindex: -1 }, h("b", {}, first), rest),
    facts.map((fact) => fact && h("p", { class: "dim" }, fact)),
  ];
}

/** Each leads to the section that explains it. `trends` has a line for each of the first three. */
export function figures({ total, subagents, tally, advice }: Summary, trends: readonly string[] = []): Child {
  const figure = (label: string, value: string, id: string, trend?: string): HTMLElement => {
    const link = button({}, () => goToSection(id), value);
    const amount = h("dd", { class: id === "findings" && "bad" }, link);
    return h("div", {}, h("dt", {}, label), amount, trend && h("small", {}, trend));
  };
  const [best] = advice;
  const judged = tally.agents - tally.unknown;
  const wrong = `${whole(tally.wrongModel)} of ${whole(judged)}${tally.unknown > 0 ? " judged" : ""}`;
  return h(
    "dl",
    { class: "figures" },
    figure("Total", cost(total), "breakdown", trends[0]),
    subagents && figure("Subagents", cost(subagents), "agents", trends[1]),
    judged > 0 && figure("On a wrong model", wrong, tally.wrongModel > 0 ? "findings" : "agents", trends[2]),
    !!best?.savingUsd &&
      figure(`Best saving (${isUpperBound(best) ? "at most" : "est."})`, usd(best.savingUsd), "advice"),
  );
}

export function breakdownSection({ breakdown, total }: Summary, inheritsHistory = false): Child {
  const bars = Object.entries(breakdown).map(([part, amount]) => ({
    label: capitalised(partName(part)),
    text: usd(amount, decimalsFor(total)),
    share: shareOf(amount, total.costUsd),
  }));
  const caveat = h("p", { class: "dim" }, breakdownCaveat(total, inheritsHistory));
  return (
    bars.length > 0 &&
    sectionOf("Breakdown", "What it went on (estimated)", barList(bars, "parts", FIRST_PARTS), caveat)
  );
}

/** Only those that are shown are made, since there can be thousands. */
function firstLinks<Each>(all: readonly Each[], id: string, linkOf: (each: Each) => Link): Child {
  const [shown, more] = firstOf(all, FIRST_LINKS, id);
  return [linkList(shown.map(linkOf)), more];
}

/** Each piece leads to the sessions behind it, and so says whose files to change. */
export function adviceOf({ summary, taken }: Folded, scope: string, options: ViewOptions): Child {
  if (summary.total.requests === 0 || isUnpriced(summary.total)) return undefined;
  const sessions = new Map(taken.map(({ session }) => [session.id, session]));
  const sessionsOf = ({ sessions: behind, sessionCount }: Advice, index: number): Child => [
    h("small", {}, sessionCount > behind.length && `It saves most in these, of ${count(sessionCount, "session")}:`),
    firstLinks(behind, `advice${index}`, ({ id, usd: amount }) => {
      const { title, project, source } = sessions.get(id) ?? {};
      const note = joined(project, source, amount < 0 ? `would cost ${usd(-amount)} more` : usd(amount));
      return { text: sessionName({ id, title }), note, link: linkTo({ session: id }) };
    }),
  ];
  const { true: changes, false: withheld } = partition(summary.advice, ({ kind }) => kind !== "withheld");
  const [shown, more] = firstOf(changes, FIRST_ADVICE, "advice");
  const items = shown.map((each, index) =>
    itemOf(adviceItem(each, false, options), scope !== ONE_SESSION && sessionsOf(each, index)),
  );
  const rest = changes.length === 0 || (!more && withheld.length > 0) ? adviceSection(withheld, scope, options) : [];
  return sectionOf("Advice", `What to change (estimates for ${scope})`, items, more, blocksIn(rest));
}

export function notesSection(notes: Document): Child {
  return sectionOf("Notes", "About these figures", blocksIn(notes));
}

/** Findings, and each way in which agents did not complete. Each leads to its agents, the dearest first. */
export function findingsSection(folded: Folded, options: ViewOptions): Child {
  const agents = agentsIn(folded).filter(({ run }) => run.findings || endingOf(run));
  // An id is an agent's own only within its session, so here its place in the list stands for it.
  const list = new FindingList();
  for (const [place, agent] of agents.entries()) {
    const findings = findingsOf(agent).map((finding) => ({ ...finding, agentIds: [String(place)] }));
    list.add(findings, agent.session.source);
  }
  const found = list.merged().map((finding) => ({
    item: findingItem(finding, options),
    own: finding.agentIds.map((place) => agents[Number(place)] as PlacedSlice),
  }));
  const byEnding = [...groupBy(agents, ({ run }) => endingOf(run))].filter(([ending]) => ending);
  const endings = sortBy(byEnding, ([, own]) => [-own.length]).map(([ending, own]) => {
    const [one, many] = ending === "killed" ? ["was", "were"] : ending === "running" ? ["is still", "are still"] : [];
    const title = `${sentences(count(own.length, "agent"), own.length > 1 ? many : one, ending)}, having cost ${cost(sumSpend(own, ({ spend }) => spend))}.`;
    return { item: { kind: "item", title, lines: [] } satisfies Item, own };
  });
  const [first, more] = firstOf(found, FIRST_FINDINGS, "findings");
  const items = [...endings, ...first].map(({ item, own }, index) => {
    const dearestFirst = sortBy(own, ({ spend }) => [-spend.costUsd]);
    const links = firstLinks(dearestFirst, `finding${index}`, ({ session, run, spend }) => ({
      text: agentName(run),
      note: joined(cost(spend), folded.taken.length > 1 && sessionName(session)),
      link: linkTo({ session: session.id, agent: run.id }),
    }));
    return itemOf(item, links);
  });
  const hits = hitSentences(folded.summary.endings.limitHits).map(paragraph);
  return items.length + hits.length > 0 && sectionOf("Findings", "Findings", blocksIn(hits), items, more);
}
