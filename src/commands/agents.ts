import { SubcostError } from "../base/errors.js";
import { definitionsView, problemsView } from "../render/views/definitions.js";
import { definitions, problemCountOf } from "../results/definitions.js";
import { EXIT } from "./exit-codes.js";
import type { CommandSpec, FlagsOf } from "./flags.js";
import { optionsFrom } from "./flags.js";
import { emit } from "./output.js";
import { CONFIG_FLAGS, EXPECT_FLAG } from "./policy-flags.js";

function buildNumber(text: string): string {
  if (!/^\d+\.\d+\.\d+$/.test(text)) throw new SubcostError("Give a version such as 2.1.358.");
  return text;
}

export const agentsCommand: CommandSpec = {
  name: "agents",
  summary: "what each definition will run on, before anything is spent",
  description:
    "Every agent type in reach of this project, the model and effort it will get, and what Claude Code passes over in silence.",
  flags: [
    {
      usage: "--build <version>",
      description: "the Claude Code build to assume, in place of the latest log's",
      parse: buildNumber,
    },
    { usage: "--main-model <model>", description: "the main model to assume, in place of the latest log's" },
    { usage: "--check", description: "exit 1 when there is a problem, or an expectation would not be met" },
    EXPECT_FLAG,
    ...CONFIG_FLAGS,
  ],
  formats: ["table", "json", "markdown", "csv"],
  examples: ["subcost agents --check", "subcost agents --build 2.1.250 --main-model sonnet"],
  async run(flags: FlagsOf<{ build?: string; mainModel?: string; check?: boolean }>): Promise<void> {
    const value = await definitions({ ...optionsFrom(flags), version: flags.build });
    if (flags.check && problemCountOf(value) > 0) process.exitCode = EXIT.checkFailed;
    const views = { document: definitionsView, besideCsv: problemsView };
    await emit(value, { ...views, csv: (formats) => formats.definitionsCsv }, flags);
  },
};
