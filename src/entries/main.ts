import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { messageOf, reasonOf } from "../base/errors.js";
import { agentsCommand } from "../commands/agents/command.js";
import { checkCommand } from "../commands/check/command.js";
import { EXIT } from "../commands/command-line.js";
import { compareCommand } from "../commands/compare/command.js";
import type { CommandSpec, Format } from "../commands/flags.js";
import { guardCommand } from "../commands/guard/command.js";
import { hookCommand, statusLineCommand } from "../commands/hook.js";
import { limitsCommand } from "../commands/limits/command.js";
import { checkOutputFlags } from "../commands/output.js";
import { reportCommand } from "../commands/report/command.js";
import { saveCommand } from "../commands/save.js";
import { showCommand } from "../commands/show.js";
import { summaryCommand } from "../commands/summary/command.js";
import { type FlagSpec, oneOf, pathOf } from "../guard/policy-flags.js";
import { printable } from "../table/safe-text.js";

/** The build fills this in from package.json. */
declare const SUBCOST_VERSION: string;

function outputFlagsOf(formats: readonly Format[]): FlagSpec[] {
  const redact = { usage: "--redact", description: "leave titles, descriptions, names and paths out of the HTML page" };
  return [
    { usage: "--format <format>", description: `one of ${formats.join(", ")}`, parse: oneOf(formats) },
    { usage: "--json", description: "short for --format json", conflicts: ["format"] },
    {
      usage: "-o, --output <file>",
      description: "write to a file; its extension chooses the format if no flag does",
      parse: pathOf,
    },
    ...(formats.includes("html") ? [redact] : []),
  ];
}

function optionOf({ usage, description, parse, conflicts = [] }: FlagSpec): Option {
  const option = new Option(usage, description).conflicts(conflicts);
  if (!parse) return option;
  return option.argParser((text, earlier) => {
    try {
      return parse(text, earlier as never);
    } catch (error) {
      // Lets commander say which flag was refused.
      throw new InvalidArgumentError(reasonOf(error));
    }
  });
}

function commandOf({ name, summary, description, argument, flags, formats, examples, run }: CommandSpec): Command {
  const command = new Command(name).summary(summary).description(description);
  if (argument) command.argument(...argument);
  for (const flag of [...flags, ...(formats ? outputFlagsOf(formats) : [])]) command.addOption(optionOf(flag));
  if (formats) command.hook("preAction", () => checkOutputFlags(command.opts(), formats));
  if (run) command.action(run as () => void);
  return command.addHelpText("after", `\nExamples:\n${examples.map((example) => `  ${example}`).join("\n")}`);
}

export async function run(args: string[]): Promise<void> {
  const program = commandOf({
    name: "subcost",
    summary: "",
    description: "Audits Claude Code subagents from their logs: which model really ran, why, and what it cost.",
    flags: [],
    examples: ["subcost                  this project's latest session", "subcost summary --since 7d"],
  }).version(SUBCOST_VERSION);
  const main = [reportCommand, checkCommand, showCommand, agentsCommand, summaryCommand, compareCommand];
  for (const spec of [...main, limitsCommand, saveCommand, guardCommand, hookCommand, statusLineCommand]) {
    program.addCommand(commandOf(spec), { isDefault: spec === reportCommand });
  }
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
