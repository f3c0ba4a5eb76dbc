import { Command } from "commander";
import { SubcostError } from "../base/errors.js";
import { summaryView } from "../render/views/summary.js";
import { GROUPINGS } from "../results/groupings.js";
import { auditPeriod } from "../results/period.js";
import { requestList } from "../results/requests.js";
import { type SummaryOptions, summary } from "../results/summary.js";
import {
  type CommonFlags,
  FORMATS,
  listOf,
  type OutputFlags,
  withExamples,
  withOutputFlags,
  withVerdictFlags,
} from "./flags.js";
import { optionsFrom } from "./options.js";
import { emit, formatOf } from "./output.js";

type Flags = CommonFlags & OutputFlags & Pick<SummaryOptions, "by" | "since" | "until"> & { requests?: boolean };

export function summaryCommand(): Command {
  const command = new Command("summary")
    .summary("where the money went, across sessions")
    .description("Where the money went, across sessions. With no target: every project.")
    .argument("[target...]", "as for report")
    .option("--by <list>", `one or two of ${GROUPINGS.join(", ")} (default: type)`, listOf(GROUPINGS))
    .option("--since <when>", "a local date (2026-12-01, 20261201) or a span (7d, 12h)")
    .option("--until <when>", "the same; both ends are included")
    .option("--all", "list every finding")
    .option("--requests", "one row per billed request, as CSV or JSON")
    .action(run);
  withOutputFlags(withVerdictFlags(command), FORMATS);
  return withExamples(
    command,
    "subcost summary --since 7d --by day,model",
    "subcost summary --requests --output requests.csv",
  );
}

async function run(targets: string[], flags: Flags): Promise<void> {
  // In a run of a second or two, V8 spends more on inlining than it wins, and on the cores that are reading.
  (await import("node:v8")).setFlagsFromString("--no-turbo-inlining");
  const { by, since, until } = flags;
  if (by && by.length > 2) throw new SubcostError("--by takes one grouping or two, such as day,model.");
  const options = { ...optionsFrom(flags), since, until };
  if (flags.requests) {
    return emit(requestList(await auditPeriod(targets, options)), { csv: (formats) => formats.requestsCsv }, flags);
  }
  const value = await summary(targets, { ...options, by, detail: formatOf(flags) === "html" });
  return emit(
    value,
    { document: summaryView, csv: (formats) => formats.summaryCsv, html: (pages) => pages.summaryPage },
    flags,
  );
}
