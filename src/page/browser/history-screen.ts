import { isBounded, isFiltered, typeOfAgent } from "../../audit/digest/digest.js";
import type { SummaryRow } from "../../audit/sums/summariser.js";
import { flatMap, shareOf } from "../../base/lists.js";
import { isoTime } from "../../base/time.js";
import { section } from "../../table/document.js";
import { groupingTable, periodSentence, summaryAnswer } from "../../table/grouping-table.js";
import {
  cost,
  costCell,
  countCell,
  decimalsFor,
  modelName,
  moment,
  NO_TYPE,
  percent,
  sentences,
  wrongCell,
} from "../../table/units.js";
import { pointsCell } from "../../table/words/limits.js";
import { closingNotes } from "../../table/words/notes.js";
import { type Filters, linkTo, linkWith } from "./address.js";
import { blocksIn, tableOf } from "./blocks.js";
import { agentName, type Book, endingOf, type Folded, joined, OPTIONS, sessionName } from "./book.js";
import { timeChart } from "./charts.js";
import { type Child, h, sectionOf } from "./dom.js";
import type { Screen } from "./sections.js";
import { adviceOf, barList, breakdownSection, figures, findingsSection, notesSection, openingOf } from "./sections.js";

const FIRST_ROWS = 10;
const FIRST_AGENTS = 5;
const SHARES = { project: "Projects", source: "People", type: "Types", model: "Models" } as const;

/** Each row sets its filter. */
function shares(folded: Folded, book: Book): Child {
  const lists = (Object.keys(SHARES) as (keyof typeof SHARES)[]).map((grouping) => {
    if (book.whole().rowsBy(grouping).length < 2) return undefined;
    const bars = folded.rowsBy(grouping).map((row) => {
      const value = row.key[grouping];
      return {
        label: value ? (grouping === "model" ? modelName(value) : value) : grouping === "type" ? NO_TYPE : "(none)",
        usd: row.costUsd,
        text: cost(row, decimalsFor(folded.summary.total)),
        share: row.share,
        link: value ? linkWith({ [grouping]: value }) : undefined,
        colour: grouping === "model" ? book.colourOf(value ?? "") : undefined,
      };
    });
    return h("div", { id: `by-${grouping}` }, h("h3", {}, SHARES[grouping]), barList(bars, grouping));
  });
  return lists.some(Boolean) && sectionOf("Shares", "Who and what spent it", h("div", { class: "shares" }, lists));
}

function sessionList({ summary, taken, rowsBy }: Folded, book: Book): Child {
  // Points are known for whole sessions only.
  const hasPoints =
    !book.data.isCut &&
    taken.some(({ session, selection }) => session.windowShare && !isBounded(selection) && !isFiltered(selection));
  const digests = new Map(taken.map(({ session }) => [session.id, session]));
  const startOf = ({ session }: SummaryRow): string => (session ? moment(session.startedAt, "minute") : "");
  const nameCell = (row: SummaryRow): { text: string; shown?: Child } => {
    const session = digests.get(row.id ?? "");
    if (!session) return { text: "Total" };
    const text = sessionName(session);
    const facts = h(
      "small",
      {},
      joined(session.project, session.source),
      h("span", { class: "narrow" }, ` · ${moment(isoTime(session.startedAt), "day")}`),
    );
    return { text, shown: [h("a", { href: linkTo({ session: session.id }) }, text), facts] };
  };
  const { total, subagents } = summary;
  const all = { runs: 0, judged: 0, wrongModel: 0, ...subagents, ...total, key: {}, share: 1 } as SummaryRow;
  const table = tableOf<SummaryRow>({
    id: "sessions",
    columns: [
      { title: "Session", class: "name", cell: nameCell },
      { title: "Started", class: "when medium", cell: startOf },
      { title: "Agents", isNumeric: true, class: "medium", cell: ({ runs }) => countCell(runs) },
      { title: "Wrong model", isNumeric: true, cell: ({ wrongModel, judged }) => wrongCell(wrongModel, judged) },
      summary.tally.unmetPolicy > 0 && {
        title: "Not as expected",
        isNumeric: true,
        class: "medium",
        cell: ({ unmetPolicy, runs }) => wrongCell(unmetPolicy, runs),
      },
      hasPoints && {
        title: "Window points",
        isNumeric: true,
        class: "medium",
        cell: ({ id = "" }) => {
          const share = digests.get(id)?.windowShare;
          return id && pointsCell(share?.points, share?.isFloor);
        },
      },
      { title: "Cost", isNumeric: true, cell: (row) => costCell(row, total) },
      {
        title: "Share",
        isNumeric: true,
        class: "medium",
        cell: ({ share }) => ({ text: percent(share), value: share }),
      },
    ],
    subjects: rowsBy("session"),
    totals: [all],
    most: FIRST_ROWS,
  });
  return taken.length > 0 && sectionOf("Sessions", "Sessions", table);
}

function dearestAgents({ summary: { total }, taken }: Folded): Child {
  const agents = flatMap(taken, ({ session, slices }) =>
    slices.filter(({ run }) => run.role === "subagent").map(({ run, spend }) => ({ session, run, spend })),
  ).sort((a, b) => b.spend.costUsd - a.spend.costUsd);
  const table = tableOf<(typeof agents)[number]>({
    id: "agents",
    columns: [
      {
        title: "Agent",
        class: "name",
        cell: ({ session, run }) => ({
          text: agentName(run),
          shown: [
            h("a", { href: linkTo({ session: session.id, agent: run.id }) }, agentName(run)),
            h("small", {}, joined(typeOfAgent(run), run.workflow?.name, sessionName(session), endingOf(run))),
          ],
        }),
      },
      { title: "Started", class: "when medium", cell: ({ run }) => moment(isoTime(run.startedAt), "minute") },
      { title: "Requests", isNumeric: true, class: "medium", cell: ({ spend }) => countCell(spend.requests) },
      { title: "Cost", isNumeric: true, cell: ({ spend }) => costCell(spend, total) },
    ],
    subjects: agents,
    most: FIRST_AGENTS,
  });
  return agents.length > 0 && sectionOf("Agents", "Subagents", table);
}

export function historyScreen(book: Book, filters: Filters): Screen {
  const folded = book.folded(filters);
  const { summary } = folded;
  const { scope, layout } = book.data;
  const all = book.whole().summary;
  const trail = [{ name: "History" }];
  if (summary.sessions === 0 && all.sessions > 0) {
    const content = openingOf(
      "No session matches these filters.",
      h("a", { href: linkTo({}, {}) }, "Show every session"),
    );
    return { trail, content, hasFilters: true };
  }
  const part =
    summary !== all &&
    ` The filters take ${percent(shareOf(summary.total.costUsd, all.total.costUsd))} of ${cost(all.total)}.`;
  const isHour = filters.from?.includes("T");
  const period = isHour ? summary.period : { ...summary.period, since: null, until: null, logsBeginAt: null };
  const content = [
    openingOf(
      sentences(...summaryAnswer(summary)),
      [periodSentence({ ...summary, period, filters: {} }), part],
      scope && `This page holds only ${scope}`,
    ),
    figures(summary),
    timeChart(folded, book),
    shares(folded, book),
    layout &&
      blocksIn(section(`By ${summary.by.join(" and ")}`, groupingTable(summary, { ...OPTIONS, listsAll: true })), "by"),
    sessionList(folded, book),
    dearestAgents(folded),
    breakdownSection(summary),
    adviceOf(folded, summary === all ? "this period" : "what the filters take", OPTIONS),
    findingsSection(folded, OPTIONS),
    notesSection(closingNotes(summary, OPTIONS)),
  ];
  return { trail, content, hasFilters: true };
}
