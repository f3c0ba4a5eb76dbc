import { isBilled, isUnpriced, sumSpend } from "../../aggregator/spend.js";
import { hasFinding, isBounded, isFiltered, type Selection } from "../../audit/digest/digest.js";
import type { SummaryRow } from "../../audit/sums/summariser.js";
import { flatMap, shareOf } from "../../base/lists.js";
import { DAY_MS } from "../../base/time.js";
import type { TableCell } from "../../table/document.js";
import { section } from "../../table/document.js";
import {
  groupingTable,
  lackingSkillsSentence,
  periodSentence,
  shareCell,
  summaryAnswer,
} from "../../table/grouping-table.js";
import {
  cost,
  costCell,
  count,
  countCell,
  decimalsFor,
  duration,
  modelName,
  moment,
  NO_TYPE,
  percent,
  sentences,
  whole,
  wrongCell,
} from "../../table/units.js";
import { pointsCell } from "../../table/words/limits.js";
import { closingNotes } from "../../table/words/notes.js";
import { type Filters, linkTo, linkWith } from "./address.js";
import { agentList, agentsIn, FIRST_ROWS } from "./agent-list.js";
import { blocksIn, tableOf } from "./blocks.js";
import type { Book, Folded } from "./book.js";
import { joined, OPTIONS, selectionOfFilters, sessionName, slicesOf, startOf } from "./book.js";
import { timeChart } from "./charts.js";
import { type Child, h, sectionOf } from "./dom.js";
import type { Screen } from "./sections.js";
import { adviceOf, barList, breakdownSection, figures, findingsSection, notesSection, openingOf } from "./sections.js";

const SHARES = { project: "Projects", source: "People", type: "Types", model: "Models", skill: "Skills" } as const;

/** Each row sets its filter. */
function shares(folded: Folded, book: Book): Child {
  const lists = (Object.keys(SHARES) as (keyof typeof SHARES)[]).map((grouping) => {
    if (book.whole().rowsBy(grouping).length < 2) return undefined;
    const bars = folded
      .rowsBy(grouping)
      .filter(isBilled)
      .map((row) => {
        const value = row.key[grouping];
        return {
          label: value ? (grouping === "model" ? modelName(value) : value) : grouping === "type" ? NO_TYPE : "(none)",
          text: cost(row, decimalsFor(folded.summary.total)),
          share: isUnpriced(row) ? null : row.share,
          link: value ? linkWith({ [grouping]: value }) : undefined,
          colour: grouping === "model" ? book.colourOf(value ?? "") : undefined,
        };
      });
    const lacking = grouping === "skill" ? folded.taken.filter(({ session }) => session.lacksSkills).length : 0;
    const caveat = h("small", {}, lacking > 0 && lackingSkillsSentence(lacking));
    return h("div", { id: `by-${grouping}` }, h("h3", {}, SHARES[grouping]), barList(bars, grouping), caveat);
  });
  return lists.some(Boolean) && sectionOf("Shares", "Who and what spent it", h("div", { class: "shares" }, lists));
}

function sessionList({ summary, taken, rowsBy }: Folded, book: Book): Child {
  // Points are known for whole sessions only.
  const hasPoints =
    !book.data.isCut &&
    taken.some(({ session, selection }) => session.windowShare && !isBounded(selection) && !isFiltered(selection));
  const digests = new Map(taken.map(({ session }) => [session.id, session]));

  const nameCell = (row: SummaryRow): { text: string; shown?: Child } => {
    const session = digests.get(row.id ?? "");
    if (!session) return { text: "Total" };
    const text = sessionName(session);
    const date = h("span", { class: "narrow" }, ` · ${startOf(session)}`);
    const facts = h("small", {}, joined(session.project, session.source), date);
    return { text, shown: [h("a", { href: linkTo({ session: session.id }) }, text), facts] };
  };
  const pointsOf = ({ id = "" }: SummaryRow): TableCell | string => {
    const share = digests.get(id)?.windowShare;
    return id && pointsCell(share?.points, share?.isFloor);
  };
  const { total, subagents } = summary;
  const all = { runs: 0, judged: 0, wrongModel: 0, ...subagents, ...total, key: {}, share: 1 } as SummaryRow;
  const table = tableOf<SummaryRow>({
    id: "sessions",
    columns: [
      { title: "Session", class: "name", cell: nameCell },
      { title: "Started", class: "when medium", cell: ({ id = "" }) => startOf(digests.get(id) ?? {}) },
      { title: "Agents", isNumeric: true, class: "medium", cell: ({ runs }) => countCell(runs) },
      { title: "Wrong model", isNumeric: true, cell: ({ wrongModel, judged }) => wrongCell(wrongModel, judged) },
      summary.tally.unmetPolicy > 0 && {
        title: "Not as expected",
        isNumeric: true,
        class: "medium",
        cell: ({ unmetPolicy, runs }) => wrongCell(unmetPolicy, runs),
      },
      hasPoints && { title: "Window points", isNumeric: true, class: "medium", cell: pointsOf },
      { title: "Cost", isNumeric: true, cell: (row) => costCell(row, total) },
      { title: "Share", isNumeric: true, class: "medium", cell: (row) => shareCell(row, total) },
    ],
    subjects: rowsBy("session"),
    totals: [all],
    most: FIRST_ROWS,
  });
  return taken.length > 0 && sectionOf("Sessions", "Sessions", table);
}

const daysBefore = (time: number, days: number): number => new Date(time).setDate(new Date(time).getDate() - days);

/** The chosen period against the one before it, or else the last week. Nothing where the page does not hold both. */
function trendsOf(book: Book, filters: Filters): string[] {
  const { firstAt, lastAt } = book.whole().summary.period;
  const { from, to = moment(lastAt, "day") } = filters;
  const { until = 0, since = daysBefore(until + 1, 7) } = selectionOfFilters({ from, to });
  const days = from?.includes("T") ? 0 : Math.round((until - since) / DAY_MS);
  const before = { since: days > 0 ? daysBefore(since, days) : 2 * since - until - 1, until: since - 1 };
  const firstDay = new Date(firstAt ?? "").setHours(0, 0, 0, 0);
  if (!(before.since >= Math.max(firstDay, Date.parse(book.data.since ?? "") || 0))) return [];
  const figuresIn = (span: Selection): string[] => {
    const slices = flatMap(slicesOf(book.data.digests, filters, span), (selected) => selected.slices);
    const subagents = slices.filter(({ run }) => run.role === "subagent");
    const costs = [slices, subagents].map((some) => cost(sumSpend(some, ({ spend }) => spend)));
    return [...costs, whole(subagents.filter(({ run }) => hasFinding(run, "model")).length)];
  };
  const length = days > 0 ? count(days, "day") : duration(until + 1 - since);
  if (from) return figuresIn(before).map((figure) => `${figure} in the ${length} before`);
  const lately = figuresIn({ since, until });
  return figuresIn(before).map((figure, index) => `Week to ${to}: ${lately[index]}, after ${figure} the week before`);
}

export function historyScreen(book: Book, filters: Filters): Screen {
  const folded = book.folded(filters);
  const { summary } = folded;
  const { scope, layout, digests: filtered } = book.data;
  const all = book.whole().summary;
  const trail = [{ name: "History" }];
  if (summary.sessions === 0 && all.sessions > 0) {
    const { since = 0, until = since } = selectionOfFilters(filters);
    const headline =
      since > until ? "From is after To, so the period holds nothing." : "No session matches these filters.";
    return { trail, content: openingOf(headline, h("a", { href: linkTo({}, {}) }, "Show every session")), filtered };
  }
  const part =
    summary !== all &&
    summary.total.costUsd > 0 &&
    ` The filters take ${percent(shareOf(summary.total.costUsd, all.total.costUsd))} of ${cost(all.total)}.`;
  const isHour = filters.from?.includes("T");
  const period = isHour ? summary.period : { ...summary.period, since: null, until: null, logsBeginAt: null };
  const subagents = agentsIn(folded).filter(({ run }) => run.role === "subagent");
  const content = [
    openingOf(
      sentences(...summaryAnswer(summary)),
      [periodSentence({ ...summary, period, filters: {} }), part],
      scope && `This page holds only ${scope}`,
    ),
    figures(summary, trendsOf(book, filters)),
    adviceOf(folded, summary === all ? "this period" : "what the filters take", OPTIONS),
    timeChart(folded, book),
    shares(folded, book),
    layout &&
      blocksIn(section(`By ${summary.by.join(" and ")}`, groupingTable(summary, { ...OPTIONS, listsAll: true })), "by"),
    sessionList(folded, book),
    agentList(subagents, summary.total, book, false),
    findingsSection(folded, OPTIONS),
    breakdownSection(summary),
    notesSection(closingNotes(summary, OPTIONS)),
  ];
  return { trail, content, filtered };
}
