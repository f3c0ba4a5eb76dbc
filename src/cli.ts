#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { reasonOf, SubcostError } from "./base/errors.js";
import { agentsCommand } from "./commands/agents.js";
import { checkCommand } from "./commands/check.js";
import { compareCommand } from "./commands/compare.js";
import { EXIT } from "./commands/exit-codes.js";
import { withExamples } from "./commands/flags.js";
import { hookCommand } from "./commands/hook.js";
import { reportCommand } from "./commands/report.js";
import { showCommand } from "./commands/show.js";
import { summaryCommand } from "./commands/summary.js";
import { printable } from "./render/printable.js";

/** The build fills this in from package.json. */
declare const SUBCOST_VERSION: string;

const program = new Command("subcost")
  .description("Audits Claude Code subagents from their logs: which model really ran, why, and what it cost.")
  .version(SUBCOST_VERSION)
  .addCommand(reportCommand(), { isDefault: true })
  .addCommand(checkCommand())
  .addCommand(showCommand())
  .addCommand(agentsCommand())
  .addCommand(summaryCommand())
  .addCommand(compareCommand())
  .addCommand(hookCommand());
withExamples(program, "subcost                  this project's latest session", "subcost summary --since 7d");
for (const command of [program, ...program.commands]) command.exitOverride();

// Claude Code takes a hook's exit code 2 as an order to keep the agent running.
const failureCode = process.argv[2] === "hook" ? EXIT.done : EXIT.couldNotRun;

function fail(error: unknown): void {
  if (error instanceof CommanderError) {
    if (error.exitCode !== 0) process.exitCode = failureCode;
    return;
  }
  const message = error instanceof SubcostError ? error.message : `Could not finish: ${reasonOf(error)}`;
  process.stderr.write(`subcost: ${message.split("\n").map(printable).join("\n")}\n`);
  process.exitCode = failureCode;
}

process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  // A reader such as `head` has seen enough.
  if (error.code !== "EPIPE") fail(error);
});
process.stderr.on("error", () => {});
program.parseAsync().catch(fail);
