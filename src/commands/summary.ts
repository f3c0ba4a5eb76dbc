import { Command } from "commander";
import { SubcostError } from "../base/errors.js";
import { findAll } from "../logs/find/targets.js";
import { groupingView, summaryView } from "../render/views/summary.js";
import { GROUPINGS } from "../results/groupings.js";
import { requestList } from "../results/requests.js";
import { findScope } from "../results/scope.js";
import type { SummaryOptions } from "../results/summary.js";
import { summary } from "../results/summary.js";
import type { OutputFlags } from "./flags.js";
import { FILTER_FLAGS, FORMATS, listOf, PERIOD_FLAGS, RANK_FLAGS, withExamples, withFlags } from "./flags.js";
import { forLongRun } from "./long-run.js";
import { optionsFrom } from "./options.js";
import { emit, emitPage, emitRequests, formatOf, withOutputFlags } from "./output.js";
import type { CommonFlags } from "./policy-flags.js";
import { VERDICT_FLAGS } from "./policy-flags.js";

type Flags = CommonFlags &
  OutputFlags &
  Pick<SummaryOptions, "by" | "since" | "until" | "type" | "model" | "branch" | "source" | "sort" | "top"> & {
    requests?: boolean;
  };

export function summaryCommand(): Command {
  const command = new Command("summary")
    .summary("where the money went, across sessions")
    .description("Where the money went, across sessions. With no target: every project.")
    .argument("[target...]", "as for report")
    .option("--all", "list every row, finding and suggestion")
    .option("--requests", "one row per billed request, as CSV or JSON")
    .action(run);
  const by = {
    usage: "--by <list>",
    description: `one or two of ${GROUPINGS.join(", ")} (prints only that table)`,
    parse: listOf(GROUPINGS),
  };
  withOutputFlags(withFlags(command, [by, ...PERIOD_FLAGS, ...FILTER_FLAGS, ...RANK_FLAGS, ...VERDICT_FLAGS]), FORMATS);
  return withExamples(
    command,
    "subcost summary --since 7d --by day,model",
    "subcost summary --by agent --top 10",
    "subcost summary --output history.html",
  );
}

async function run(targets: string[], flags: Flags): Promise<void> {
  const { by, since, until, type, model, branch, source, sort, top } = flags;
  if (by && by.length > 2) throw new SubcostError("--by takes one grouping or two, such as day,model.");
  const options = await forLongRun(
    { ...optionsFrom(flags), by, since, until, type, model, branch, source, sort, top },
    flags.requests,
  );
  if (flags.requests || formatOf(flags) === "html") {
    const { found, workflows } = await findScope(targets, options, findAll);
    if (!flags.requests) return emitPage(found, { ...options, workflows }, flags, "summary");
    return emitRequests(await requestList(found, { ...options, workflows }), flags);
  }
  const document = by ? groupingView : summaryView;
  return emit(await summary(targets, options), { document, csv: (formats) => formats.summaryCsv }, flags);
}
