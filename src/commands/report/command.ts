import { VERDICT_FLAGS } from "../../guard/policy-flags.js";
import { allFlag, type CommandSpec, type FlagsOf, FORMATS, optionsFrom, RANK_FLAGS, REQUESTS_FLAG } from "../flags.js";
import { emit, emitRequestsOrPage, formatOf } from "../output.js";
import { type ReportOptions, report } from "./report.js";
import { reportView } from "./view.js";
import { watchOnScreen } from "./watch.js";

export const reportCommand: CommandSpec = {
  name: "report",
  summary: "what each agent of a session cost, and whether it ran on the model named",
  description:
    "What each agent of a session cost, and whether it ran on the model named. With no target: this project's latest session.",
  argument: [
    "[target...]",
    "a session folder, transcript or id, a workflow's name or id, any folder of logs or saved sessions, or what a headless run printed (- for a pipe)",
  ],
  flags: [
    allFlag("list every agent, session and suggestion"),
    REQUESTS_FLAG,
    {
      usage: "--watch",
      description: "follow the session while it runs",
      conflicts: ["format", "json", "output", "requests"],
    },
    ...RANK_FLAGS,
    ...VERDICT_FLAGS,
  ],
  formats: FORMATS,
  examples: [
    "subcost",
    "subcost report --top 5",
    "subcost report --watch",
    "subcost report 7c1e4a52 --output report.html",
  ],
  async run(targets: string[], flags: FlagsOf<ReportOptions & { watch?: boolean }>): Promise<void> {
    const options = optionsFrom(flags);
    if (flags.watch) return watchOnScreen(targets, options);
    if (flags.requests || formatOf(flags) === "html") return emitRequestsOrPage(targets, options, flags, "report");
    return emit(await report(targets, options), { document: reportView, csv: (formats) => formats.reportCsv }, flags);
  },
};
