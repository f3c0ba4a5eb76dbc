import { Command, CommanderError } from "commander";
import { messageOf } from "../base/errors.js";
import { agentsCommand } from "../commands/agents.js";
import { checkCommand } from "../commands/check.js";
import { compareCommand } from "../commands/compare.js";
import { EXIT } from "../commands/exit-codes.js";
import { withExamples } from "../commands/flags.js";
import { guardCommand } from "../commands/guard.js";
import { hookCommand, statusLineCommand } from "../commands/hook.js";
import { limitsCommand } from "../commands/limits.js";
import { reportCommand } from "../commands/report.js";
import { saveCommand } from "../commands/save.js";
import { showCommand } from "../commands/show.js";
import { summaryCommand } from "../commands/summary.js";
import { printable } from "../render/printable.js";

/** The build fills this in from package.json. */
declare const SUBCOST_VERSION: string;

export async function run(args: string[]): Promise<void> {
  const program = new Command("subcost")
    .description("Audits Claude Code subagents from their logs: which model really ran, why, and what it cost.")
    .version(SUBCOST_VERSION)
    .addCommand(reportCommand(), { isDefault: true });
  const others = [
    checkCommand,
    showCommand,
    agentsCommand,
    summaryCommand,
    compareCommand,
    limitsCommand,
    saveCommand,
    guardCommand,
    hookCommand,
    statusLineCommand,
  ];
  for (const command of others) program.addCommand(command());
  withExamples(program, "subcost                  this project's latest session", "subcost summary --since 7d");
  for (const command of [program, ...program.commands]) command.exitOverride();

  const fail = (error: unknown): void => {
    if (error instanceof CommanderError && error.exitCode === 0) return;
    if (!(error instanceof CommanderError))
      process.stderr.write(`subcost: ${messageOf(error).split("\n").map(printable).join("\n")}\n`);
    // Claude Code takes a hook's exit code 2 as an order to block.
    process.exitCode = args[0] === "hook" ? EXIT.done : EXIT.couldNotRun;
  };
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    // A reader such as `head` has seen enough.
    if (error.code !== "EPIPE") fail(error);
  });
  process.stderr.on("error", () => {});
  await program.parseAsync(args, { from: "user" }).catch(fail);
}
