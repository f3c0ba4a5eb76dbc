import { Command, Option } from "commander";
import { findLatest } from "../logs/find/targets.js";
import { reportView } from "../render/views/report.js";
import type { RankOptions } from "../results/ranking.js";
import { report } from "../results/report.js";
import { requestList } from "../results/requests.js";
import { findScope } from "../results/scope.js";
import type { OutputFlags } from "./flags.js";
import { FORMATS, RANK_FLAGS, withExamples, withFlags } from "./flags.js";
import { forLongRun } from "./long-run.js";
import { optionsFrom } from "./options.js";
import { emit, emitPage, emitRequests, formatOf, withOutputFlags } from "./output.js";
import type { CommonFlags } from "./policy-flags.js";
import { VERDICT_FLAGS } from "./policy-flags.js";
import { watchOnScreen } from "./watch.js";

type Flags = CommonFlags & OutputFlags & RankOptions & { requests?: boolean; watch?: boolean };

export function reportCommand(): Command {
  const command = new Command("report")
    .summary("what each agent of a session cost, and whether it ran on the model named")
    .description(
      "What each agent of a session cost, and whether it ran on the model named. With no target: this project's latest session.",
    )
    .argument(
      "[target...]",
      "a session folder, transcript or id, a workflow's name or id, any folder of logs or saved sessions, or what a headless run printed (- for a pipe)",
    )
    .option("--all", "list every agent, session and suggestion")
    .option("--requests", "one row per billed request, as CSV or JSON")
    .addOption(
      new Option("--watch", "follow the session while it runs").conflicts(["format", "json", "output", "requests"]),
    )
    .action(run);
  withOutputFlags(withFlags(command, [...RANK_FLAGS, ...VERDICT_FLAGS]), FORMATS);
  return withExamples(
    command,
    "subcost",
    "subcost report --top 5",
    "subcost report --watch",
    "subcost report 7c1e4a52 --output report.html",
  );
}

async function run(targets: string[], flags: Flags): Promise<void> {
  const options = { ...optionsFrom(flags), sort: flags.sort, top: flags.top };
  if (flags.watch) return watchOnScreen(targets, options);
  if (flags.requests || formatOf(flags) === "html") {
    const { found, workflows } = await findScope(targets, options, findLatest);
    if (!flags.requests) return emitPage(found, { ...options, workflows }, flags, "report");
    return emitRequests(await requestList(found, await forLongRun({ ...options, workflows }, true)), flags);
  }
  return emit(await report(targets, options), { document: reportView, csv: (formats) => formats.reportCsv }, flags);
}
