import { Command } from "commander";
import { saveView } from "../render/views/save.js";
import type { SaveOptions } from "../results/save.js";
import { logsNotKept, save } from "../results/save.js";
import { EXIT } from "./exit-codes.js";
import type { OutputFlags } from "./flags.js";
import { argumentOf, withExamples, withFlags } from "./flags.js";
import { placesFrom } from "./options.js";
import { emit, withOutputFlags } from "./output.js";
import type { CommonFlags } from "./policy-flags.js";
import { CONFIG_FLAGS, pathOf, TRUST_FLAG } from "./policy-flags.js";

type Flags = CommonFlags & OutputFlags & Pick<SaveOptions, "to" | "source" | "redact">;

export function saveCommand(): Command {
  const command = new Command("save")
    .summary("keep sessions after Claude Code deletes them, or hand them to a team")
    .description(
      "Writes one small file for each session, with no prompt or reply in it. With no target: every session that is new or has changed.",
    )
    .argument("[target...]", "as for report")
    .option("--to <dir>", "where to write, in place of subcost's data folder", argumentOf(pathOf))
    .option("--source <name>", "whose sessions they are, for summary --by source")
    .option("--redact", "leave out titles, descriptions, names, branches and paths")
    .action(async (targets: string[], flags: Flags) => {
      const { to, source, redact } = flags;
      const result = await save(targets, { ...placesFrom(flags), to, source, redact });
      if (logsNotKept(result).length > 0) process.exitCode = EXIT.couldNotRun;
      await emit(result, { document: saveView, warnsApart: true }, flags);
    });
  const readsLogs = CONFIG_FLAGS.filter(({ usage }) => !usage.startsWith("--prices"));
  withOutputFlags(withFlags(command, [...readsLogs, TRUST_FLAG]), ["table", "json"]);
  return withExamples(command, "subcost save", "subcost save --to /mnt/team/laptop --source laptop --redact");
}
