import { Command } from "commander";
import { limitsView } from "../render/views/limits.js";
import { limits } from "../results/limits.js";
import type { PeriodOptions } from "../results/period.js";
import type { OutputFlags } from "./flags.js";
import { PERIOD_FLAGS, withExamples, withFlags } from "./flags.js";
import { forLongRun } from "./long-run.js";
import { optionsFrom } from "./options.js";
import { emit, withOutputFlags } from "./output.js";
import type { CommonFlags } from "./policy-flags.js";
import { VERDICT_FLAGS } from "./policy-flags.js";

type Flags = CommonFlags & OutputFlags & Pick<PeriodOptions, "since" | "until">;

export function limitsCommand(): Command {
  const command = new Command("limits")
    .summary("how much of my plan is used, and by what")
    .description("A subscription's five-hour and weekly windows, each recent hit of a limit, and what filled them.")
    .argument("[target...]", "what else to count, such as the output of a headless run")
    .option("--all", "list everything that ran in each window")
    .action(run);
  const readingFlags = VERDICT_FLAGS.filter(({ usage }) => /^--(config-dir|prices|no-cache)\b/.test(usage));
  withOutputFlags(withFlags(command, [...PERIOD_FLAGS, ...readingFlags]), ["table", "json", "markdown"]);
  return withExamples(command, "subcost limits", "subcost limits --since yesterday --until yesterday");
}

async function run(targets: string[], flags: Flags): Promise<void> {
  const options = await forLongRun({ ...optionsFrom(flags), since: flags.since, until: flags.until });
  await emit(await limits(targets, options), { document: limitsView }, flags);
}
