import { Command } from "commander";
import { showView } from "../render/views/show.js";
import { show } from "../results/show.js";
import { inFlag, type OutputFlags, withExamples, withFlags } from "./flags.js";
import { optionsFrom } from "./options.js";
import { emit, withOutputFlags } from "./output.js";
import type { CommonFlags } from "./policy-flags.js";
import { VERDICT_FLAGS } from "./policy-flags.js";

export function showCommand(): Command {
  const command = new Command("show")
    .summary("why one agent cost what it did")
    .description("One agent's launch, startup, tools, requests and hand-back.")
    .argument("<agent-id>", "an agent's id or the start of it, or main")

    .option("--all", "list every request")
    .action(run);
  withOutputFlags(
    withFlags(command, [inFlag("where to look, in place of this project and then all others"), ...VERDICT_FLAGS]),
    ["table", "json", "markdown", "csv"],
  );
  return withExamples(command, "subcost show a3f9c21", "subcost show main --in 7c1e4a52");
}

async function run(id: string, flags: CommonFlags & OutputFlags & { in?: string[] }): Promise<void> {
  const value = await show(id, { ...optionsFrom(flags), in: flags.in });
  await emit(value, { document: showView, csv: (formats) => formats.showCsv }, flags);
}
