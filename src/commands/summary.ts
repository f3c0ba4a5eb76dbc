import { SubcostError } from "../base/errors.js";
import { groupingView, summaryView } from "../render/views/summary.js";
import { GROUPINGS } from "../results/groupings.js";
import type { SummaryOptions } from "../results/summary.js";
import { summary } from "../results/summary.js";
import type { CommandSpec, FlagsOf } from "./flags.js";
import {
  ALL_TARGETS,
  allFlag,
  FILTER_FLAGS,
  FORMATS,
  listOf,
  optionsFrom,
  PERIOD_FLAGS,
  RANK_FLAGS,
  REQUESTS_FLAG,
} from "./flags.js";
import { forLongRun } from "./long-run.js";
import { emit, emitRequestsOrPage, formatOf } from "./output.js";
import { VERDICT_FLAGS } from "./policy-flags.js";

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
