import { Command } from "commander";
import { compareView } from "../render/views/compare.js";
import { compare } from "../results/compare.js";
import { type CommonFlags, type OutputFlags, withConfigFlags, withExamples, withOutputFlags } from "./flags.js";
import { optionsFrom } from "./options.js";
import { emit } from "./output.js";

export function compareCommand(): Command {
  const command = new Command("compare")
    .summary("whether a change made the same task cheaper")
    .description("Runs side by side: medians with their range, and each side's ratio to the first.")
    .argument("<a>", "a session, an agent id, type:<name> or model:<name>")
    .argument("<b...>", "one or more sides of the same kinds")
    .option("--in <target>", "where type: and model: select runs, in place of the latest session")
    .action(run);
  withOutputFlags(withConfigFlags(command), ["table", "json", "markdown", "csv"]);
  return withExamples(
    command,
    "subcost compare type:general-purpose type:reader",
    "subcost compare model:opus model:sonnet model:haiku --in 7c1e4a52",
  );
}

async function run(first: string, others: string[], flags: CommonFlags & OutputFlags & { in?: string }): Promise<void> {
  const value = await compare([first, ...others], { ...optionsFrom(flags, { targets: [flags.in] }), in: flags.in });
  await emit(value, { document: compareView, csv: (formats) => formats.compareCsv }, flags);
}
