import { Command, InvalidArgumentError } from "commander";
import { definitionsView, problemsView } from "../render/views/definitions.js";
import { definitions, problemCountOf } from "../results/definitions.js";
import { EXIT } from "./exit-codes.js";
import { type OutputFlags, withExamples, withFlags } from "./flags.js";
import { optionsFrom } from "./options.js";
import { emit, withOutputFlags } from "./output.js";
import type { CommonFlags } from "./policy-flags.js";
import { CONFIG_FLAGS, EXPECT_FLAG } from "./policy-flags.js";

type Flags = CommonFlags & OutputFlags & { build?: string; mainModel?: string; check?: boolean };

export function agentsCommand(): Command {
  const command = new Command("agents")
    .summary("what each definition will run on, before anything is spent")
    .description(
      "Every agent type in reach of this project, the model and effort it will get, and what Claude Code passes over in silence.",
    )
    .option("--build <version>", "the Claude Code build to assume, in place of the latest log's", buildNumber)
    .option("--main-model <model>", "the main model to assume, in place of the latest log's")
    .option("--check", "exit 1 when there is a problem, or an expectation would not be met")
    .action(run);
  withOutputFlags(withFlags(command, [EXPECT_FLAG, ...CONFIG_FLAGS]), ["table", "json", "markdown", "csv"]);
  return withExamples(command, "subcost agents --check", "subcost agents --build 2.1.250 --main-model sonnet");
}

function buildNumber(text: string): string {
  if (!/^\d+\.\d+\.\d+$/.test(text)) throw new InvalidArgumentError("Give a version such as 2.1.358.");
  return text;
}

async function run(flags: Flags): Promise<void> {
  const value = await definitions({ ...optionsFrom(flags), version: flags.build, mainModel: flags.mainModel });
  if (flags.check && problemCountOf(value) > 0) process.exitCode = EXIT.checkFailed;
  await emit(
    value,
    { document: definitionsView, csv: (formats) => formats.definitionsCsv, besideCsv: problemsView },
    flags,
  );
}
