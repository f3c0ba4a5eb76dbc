import { saveView } from "../render/views/save.js";
import type { SaveOptions } from "../results/save.js";
import { logsNotKept, save } from "../results/save.js";
import { EXIT } from "./exit-codes.js";
import type { CommandSpec, FlagsOf } from "./flags.js";
import { ALL_TARGETS } from "./flags.js";
import { placesFrom } from "./options.js";
import { emit } from "./output.js";
import { CONFIG_FLAGS, pathOf, TRUST_FLAG } from "./policy-flags.js";

export const saveCommand: CommandSpec = {
  name: "save",
  summary: "keep sessions after Claude Code deletes them, or hand them to a team",
  description:
    "Writes one small file for each session, with no prompt or reply in it. With no target: every session that is new or has changed.",
  argument: ALL_TARGETS,
  flags: [
    { usage: "--to <dir>", description: "where to write, in place of subcost's data folder", parse: pathOf },
    { usage: "--source <name>", description: "whose sessions they are, for summary --by source" },
    { usage: "--redact", description: "leave out titles, descriptions, names, branches and paths" },
    ...CONFIG_FLAGS.filter(({ usage }) => !usage.startsWith("--prices")),
    TRUST_FLAG,
  ],
  formats: ["table", "json"],
  examples: ["subcost save", "subcost save --to /mnt/team/laptop --source laptop --redact"],
  async run(targets: string[], flags: FlagsOf<SaveOptions>): Promise<void> {
    const { to, source, redact } = flags;
    const result = await save(targets, { ...placesFrom(flags), to, source, redact });
    if (logsNotKept(result).length > 0) process.exitCode = EXIT.couldNotRun;
    await emit(result, { document: saveView, warnsApart: true }, flags);
  },
};
