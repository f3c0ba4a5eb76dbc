import { Command } from "commander";
import { reportView } from "../render/views/report.js";
import { audit } from "../results/load.js";
import { findOrLatest, report } from "../results/report.js";
import { requestList } from "../results/requests.js";
import {
  type CommonFlags,
  FORMATS,
  type OutputFlags,
  withExamples,
  withOutputFlags,
  withVerdictFlags,
} from "./flags.js";
import { optionsFrom } from "./options.js";
import { emit, formatOf } from "./output.js";

type Flags = CommonFlags & OutputFlags & { requests?: boolean };

export function reportCommand(): Command {
  const command = new Command("report")
    .summary("what each agent of a session cost, and whether it ran on the model named")
    .description(
      "What each agent of a session cost, and whether it ran on the model named. With no target: this project's latest session.",
    )
    .argument("[target...]", "a session folder, transcript or id, a project's log folder, or a projects folder")
    .option("--all", "list every agent and every session")
    .option("--requests", "one row per billed request, as CSV or JSON")
    .action(run);
  withOutputFlags(withVerdictFlags(command), FORMATS);
  return withExamples(command, "subcost", "subcost report 7c1e4a52 --format html --output report.html");
}

async function run(targets: string[], flags: Flags): Promise<void> {
  const options = optionsFrom(flags, { targets });
  if (flags.requests) {
    const audited = await audit(findOrLatest(targets, options), "counts", options);
    return emit(requestList(audited), { csv: (formats) => formats.requestsCsv }, flags);
  }
  const value = await report(targets, { ...options, detail: formatOf(flags) === "html" });
  return emit(
    value,
    { document: reportView, csv: (formats) => formats.reportCsv, html: (pages) => pages.reportPage },
    flags,
  );
}
