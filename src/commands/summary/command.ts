import { isUnpriced } from "../../aggregator/spend.js";
import type { Summary, SummaryOptions } from "../../audit/sums/summariser.js";
import { SubcostError } from "../../base/errors.js";
import { VERDICT_FLAGS } from "../../guard/policy-flags.js";
import { GROUPINGS } from "../../model/ranking.js";
import { groupsTable } from "../../table/agent-table.js";
import { type Document, opening, paragraph, paragraphs, type ViewOptions } from "../../table/document.js";
import { groupingTable, periodSentence, summaryAnswer } from "../../table/grouping-table.js";
import { count, sentences } from "../../table/units.js";
import { adviceSection } from "../../table/words/advice.js";
import { breakdownCaveat, breakdownTable } from "../../table/words/breakdown.js";
import { findingItems } from "../../table/words/findings.js";
import { closingNotes, endingsText } from "../../table/words/notes.js";
import type { CommandSpec, FlagsOf } from "../flags.js";
import {
  ALL_TARGETS,
  allFlag,
  FILTER_FLAGS,
  FORMATS,
  forLongRun,
  listOf,
  optionsFrom,
  PERIOD_FLAGS,
  RANK_FLAGS,
  REQUESTS_FLAG,
} from "../flags.js";
import { emit, emitRequestsOrPage, formatOf } from "../output.js";
import { summary } from "./summary.js";

export const summaryCommand: CommandSpec = {
  name: "summary",
  summary: "where the money went, across sessions",
  description: "Where the money went, across sessions. With no target: every project.",
  argument: ALL_TARGETS,
  flags: [
    allFlag("list every row, finding and suggestion"),
    REQUESTS_FLAG,
    {
      usage: "--by <list>",
      description: `one or two of ${GROUPINGS.join(", ")} (prints only that table)`,
      parse: listOf(GROUPINGS),
    },
    ...[PERIOD_FLAGS, FILTER_FLAGS, RANK_FLAGS, VERDICT_FLAGS].flat(),
  ],
  formats: FORMATS,
  examples: [
    "subcost summary --since 7d --by day,model",
    "subcost summary --by agent --top 10",
    "subcost summary --output history.html",
  ],
  async run(targets: string[], flags: FlagsOf<SummaryOptions>): Promise<void> {
    if (flags.by && flags.by.length > 2) throw new SubcostError("--by takes one grouping or two, such as day,model.");
    const options = await forLongRun(optionsFrom(flags));
    if (flags.requests || formatOf(flags) === "html") return emitRequestsOrPage(targets, options, flags, "summary");
    const document = flags.by ? groupingView : summaryView;
    return emit(await summary(targets, options), { document, csv: (formats) => formats.summaryCsv }, flags);
  },
};

const MOST_FINDINGS = 5;

/** Whoever asks for a grouping wants its table, and what qualifies the figures in it. */
function groupingView(summary: Summary, options: ViewOptions): Document {
  const rows = groupingTable(summary, options);
  return [
    ...(rows.length > 0 ? rows : [paragraph("No request was billed.")]),
    ...closingNotes(summary, options, periodSentence(summary)),
  ];
}

export function summaryView(summary: Summary, options: ViewOptions): Document {
  const { expiring, endings, total } = summary;
  const hasFailed = endings.failed.count + endings.killed.count > 0;
  const events = [
    sentences(endingsText(endings), hasFailed && "--by agent,outcome lists them."),
    expiring &&
      `Claude Code deletes logs after ${count(expiring.keptDays, "day")}, and ${count(expiring.sessions, "session")} near or past that ${expiring.sessions === 1 ? "is" : "are"} not saved. \`subcost save\` keeps them.`,
  ];
  return [
    ...opening(summaryAnswer(summary)),
    ...(summary.sort ? groupingTable(summary, options) : groupsTable(summary, options)),
    ...findingItems(summary.findings, MOST_FINDINGS, options),
    ...paragraphs(...events),
    ...breakdownTable(summary.breakdown, total, options.listsAll && breakdownCaveat(total, false)),
    ...(total.requests > 0 && !isUnpriced(total) ? adviceSection(summary.advice, "this period", options) : []),
    ...closingNotes(summary, options, periodSentence(summary)),
  ];
}
