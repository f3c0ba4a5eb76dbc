import { limitsView } from "../render/views/limits.js";
import { limits } from "../results/limits.js";
import type { PeriodOptions } from "../results/period.js";
import type { CommandSpec, FlagsOf } from "./flags.js";
import { allFlag, optionsFrom, PERIOD_FLAGS } from "./flags.js";
import { forLongRun } from "./long-run.js";
import { emit } from "./output.js";
import { CONFIG_FLAGS } from "./policy-flags.js";

export const limitsCommand: CommandSpec = {
  name: "limits",
  summary: "how much of my plan is used, and by what",
  description: "A subscription's five-hour and weekly windows, each recent hit of a limit, and what filled them.",
  argument: ["[target...]", "what else to count, such as the output of a headless run"],
  flags: [
    allFlag("list everything that ran in each window"),
    ...PERIOD_FLAGS,
    ...CONFIG_FLAGS.filter(({ usage }) => !usage.startsWith("--project")),
  ],
  formats: ["table", "json", "markdown"],
  examples: ["subcost limits", "subcost limits --since yesterday --until yesterday"],
  async run(targets: string[], flags: FlagsOf<PeriodOptions>): Promise<void> {
    await emit(await limits(targets, await forLongRun(optionsFrom(flags))), { document: limitsView }, flags);
  },
};
