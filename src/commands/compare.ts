import { Command } from "commander";
import { SubcostError } from "../base/errors.js";
import { compareView } from "../render/views/compare.js";
import type { CompareOptions } from "../results/compare.js";
import { compare, compareAround } from "../results/compare.js";
import type { OutputFlags } from "./flags.js";
import { FILTER_FLAGS, inFlag, PERIOD_FLAGS, withExamples, withFlags } from "./flags.js";
import { optionsFrom } from "./options.js";
import { emit, withOutputFlags } from "./output.js";
import type { CommonFlags } from "./policy-flags.js";
import { CONFIG_FLAGS } from "./policy-flags.js";

type Flags = CommonFlags &
  OutputFlags &
  Pick<CompareOptions, "in" | "since" | "until" | "type" | "model" | "branch" | "source"> & { split?: string };

export function compareCommand(): Command {
  const command = new Command("compare")
    .summary("whether a change made the same task cheaper")
    .description("Runs side by side: medians with their range, and each side's ratio to the first.")
    .argument(
      "[sides...]",
      "two or more of: a session, an agent id, type:<name>, model:<name>, workflow:<name>. With --split: targets",
    )

    .option(
      "--split <when>",
      "the spend and the runs before a date or time against those after it; with no target, in every project",
    )
    .action(run);
  const where = inFlag("where type: and model: select runs, in place of the latest session");
  withOutputFlags(withFlags(command, [where, ...FILTER_FLAGS, ...PERIOD_FLAGS, ...CONFIG_FLAGS]), [
    "table",
    "json",
    "markdown",
    "csv",
  ]);
  return withExamples(
    command,
    "subcost compare --split 2026-12-01 --type reviewer   before and after a change",
    "subcost compare a551c08 a73029c                      one task on two models",
  );
}

async function run(sides: string[], flags: Flags): Promise<void> {
  const { split, since, until, type, model, branch, source } = flags;
  const options = { ...optionsFrom(flags), in: flags.in, since, until, type, model, branch, source };
  if (split === undefined && sides.length < 2)
    throw new SubcostError("compare takes two sides or more, or --split <date>.");
  if (split === undefined && (since ?? until ?? type ?? model ?? branch ?? source))
    throw new SubcostError("A period and filters go with --split.");
  const value = await (split === undefined
    ? compare(sides, options)
    : compareAround(split, [...sides, ...(flags.in ?? [])], options));
  await emit(value, { document: compareView, csv: (formats) => formats.compareCsv }, flags);
}
