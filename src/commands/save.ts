import { logsNotKept, type SaveOptions, type SaveResult, save } from "../audit/save.js";
import { CONFIG_FLAGS, pathOf, placesFrom, TRUST_FLAG } from "../guard/policy-flags.js";
import { type Document, headline, note, paragraphs, type ViewOptions } from "../table/document.js";
import { count, shortPath, whole } from "../table/units.js";
import { EXIT } from "./command-line.js";
import { ALL_TARGETS, type CommandSpec, type FlagsOf } from "./flags.js";
import { emit } from "./output.js";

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

function saveView({ sessions, folder, bytes, isRedacted, unredacted }: SaveResult, options: ViewOptions): Document {
  const size = bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} KB` : `${(bytes / 1e6).toFixed(1)} MB`;
  const plain = count(unredacted, "session");
  const counts = `${whole(sessions.new)} new, ${whole(sessions.changed)} changed and ${whole(sessions.unchanged)} unchanged`;
  return [
    headline(
      `Saved ${count(sessions.new + sessions.changed, "session")}${isRedacted ? ", redacted," : ""} to ${shortPath(folder, options)}`,
    ),
    note(`${counts}: ${size} in all.`),
    ...paragraphs(unredacted > 0 && `Before you share it: the folder still holds ${plain} saved without --redact.`),
  ];
}
