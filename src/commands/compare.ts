import { SubcostError } from "../base/errors.js";
import { compareView } from "../render/views/compare.js";
import type { CompareOptions } from "../results/compare.js";
import { compare, compareAround } from "../results/compare.js";
import type { CommandSpec, FlagsOf } from "./flags.js";
import { FILTER_FLAGS, inFlag, optionsFrom, PERIOD_FLAGS } from "./flags.js";
import { emit } from "./output.js";
import { CONFIG_FLAGS } from "./policy-flags.js";

export const compareCommand: CommandSpec = {
  name: "compare",
  summary: "whether a change made the same task cheaper",
  description: "Runs side by side: medians with their range, and each side's ratio to the first.",
  argument: [
    "[sides...]",
    "two or more of: a session, an agent id, a workflow, type:<name>, model:<name>. With --split: targets",
  ],
  flags: [
    {
      usage: "--split <when>",
      description:
        "the spend and the runs before a date or time against those after it; with no target, in every project",
    },
    inFlag("where type: and model: select runs, in place of the latest session"),
    ...[FILTER_FLAGS, PERIOD_FLAGS, CONFIG_FLAGS].flat(),
  ],
  formats: ["table", "json", "markdown", "csv"],
  examples: [
    "subcost compare --split 2026-12-01 --type reviewer   before and after a change",
    "subcost compare a551c08 a73029c                      one task on two models",
  ],
  async run(sides: string[], flags: FlagsOf<CompareOptions & { split?: string }>): Promise<void> {
    const { split, since, until, type, model, branch, source, in: within = [] } = flags;
    const options = optionsFrom(flags);
    if (split === undefined && sides.length < 2)
      throw new SubcostError("compare takes two sides or more, or --split <date>.");
    if (split === undefined && (since ?? until ?? type ?? model ?? branch ?? source))
      throw new SubcostError("A period and filters go with --split.");
    const value = split === undefined ? compare(sides, options) : compareAround(split, [...sides, ...within], options);
    await emit(await value, { document: compareView, csv: (formats) => formats.compareCsv }, flags);
  },
};
