import { distinct, flatMap, largest, shareOf, sortBy } from "../../base/lists.js";
import type { ExploredSession, History } from "../../results/explore.js";
import type { Finding } from "../../verdict/schema.js";
import type { Item, ViewOptions } from "../document.js";
import { section, table } from "../document.js";
import { periodSentence, summaryAnswer, summaryNotes, summaryTable } from "../views/summary.js";
import { adviceSection } from "../words/advice.js";
import { breakdownCaveat } from "../words/breakdown.js";
import { findingItem } from "../words/findings.js";
import { endingNotes } from "../words/notes.js";
import {
  cost,
  costCell,
  countCell,
  decimalsFor,
  moment,
  percent,
  sentences,
  shortPath,
  wrongCell,
} from "../words/units.js";
import { breakdownBars, lengthOf } from "./agent-view.js";
import type { Bar, HistoryView } from "./page-data.js";
import { linkTo } from "./page-data.js";
import { MOST_LINKS, sessionName } from "./session-view.js";

export type SessionBrief = Omit<ExploredSession, "open">;

const DAY_MS = 86_400_000;

function dayBars({ days, total }: History): Bar[] {
  const longest = largest(days.map((row) => row.costUsd)) ?? 0;
  return days.map((row) => {
    const { day } = row.key;
    const weekday = day ? "ThuFriSatSunMonTueWed".substr((Math.floor(Date.parse(day) / DAY_MS) % 7) * 3, 3) : "";
    const text = cost(row, decimalsFor(total));
    return {
      label: day ? `${day} ${weekday}` : "No date",
      text,
      length: lengthOf(row.costUsd, longest),
      link: day ? linkTo.day(day) : undefined,
    };
  });
}

export function historyViewOf(history: History, briefs: readonly SessionBrief[], options: ViewOptions): HistoryView {
  const { total, by, findings } = history;
  const sessions = sortBy(briefs, (brief) => [-brief.total.costUsd, brief.id]);
  const projectOf = ({ project }: SessionBrief): string => (project ? shortPath(project, options) : "");
  const sessionOf = new Map(flatMap(sessions, (brief) => brief.flaggedIds.map((id) => [id, brief] as const)));
  const linksTo = ({ agentIds }: Finding): Item["links"] =>
    sortBy(distinct(agentIds.map((id) => sessionOf.get(id))), (brief) => [-brief.total.costUsd])
      .slice(0, MOST_LINKS)
      .map((brief) => ({ text: sessionName(brief), link: linkTo.session(brief.id) }));
  return {
    name: "History",
    headline: summaryAnswer(history),
    facts: sentences(`${cost(total)} in all.`, periodSentence(history)),
    breakdown: breakdownBars(history.breakdown, total),
    caveat: breakdownCaveat(total, false),
    days: dayBars(history),
    advice: [...endingNotes(history.endings), ...adviceSection(history.advice, "this period", options)],
    sessions: table<SessionBrief>(
      [
        { title: "Session", cell: (brief) => ({ text: sessionName(brief), link: linkTo.session(brief.id) }) },
        { title: "Cost", isNumeric: true, cell: (brief) => costCell(brief.total, decimalsFor(total)) },
        {
          title: "Share",
          isNumeric: true,
          dropRank: 1,
          cell: (brief) => ({ text: percent(shareOf(brief.total.costUsd, total.costUsd)), value: brief.total.costUsd }),
        },
        {
          title: "Wrong model",
          isNumeric: true,
          cell: ({ tally }) => wrongCell(tally.wrongModel, tally.agents - tally.unknown),
        },
        { title: "Agents", isNumeric: true, dropRank: 1, cell: ({ tally }) => countCell(tally.agents) },
        { title: "Started", dropRank: 1, cell: ({ startedAt }) => moment(startedAt, "minute") },
        { title: "Project", dropRank: 1, cell: projectOf },
        sessions.some(({ source }) => source) && { title: "Source", dropRank: 1, cell: ({ source = "" }) => source },
      ],
      sessions,
    ),
    sessionDays: sessions.map(({ days }) => days),
    below: [
      ...section(`By ${by.join(" and ")}`, summaryTable(history, options)),
      ...section(
        "Findings",
        findings.map((finding) => ({ ...findingItem(finding, options), links: linksTo(finding) })),
      ),
      ...section("About these figures", summaryNotes(history, options)),
    ],
  };
}
