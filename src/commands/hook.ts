import { Command } from "commander";
import { reasonOf } from "../base/errors.js";
import { parseHookEvent } from "../logs/hook-event.js";
import { toJson } from "../render/formats/json.js";
import { printable } from "../render/printable.js";
import { hookMessage } from "../render/views/hook.js";
import { hookNotice } from "../results/hook.js";
import { type CommonFlags, withBudgetFlags, withExamples, withVerdictFlags } from "./flags.js";
import { optionsFrom } from "./options.js";
import { viewOptions } from "./output.js";

/** Not `async`: Claude Code would hand such a hook's message to the model. */
const HOOKS = [{ hooks: [{ type: "command", command: "subcost hook", timeout: 10 }] }];

export function hookCommand(): Command {
  const command = new Command("hook")
    .summary("tell me inside Claude Code, as it happens")
    .description(
      "Answers a SubagentStop or Stop event on stdin with a message for the user. Always exits 0, and never blocks.",
    )
    .option("--print-settings", "print the lines to paste into settings.json")
    .action(run);
  withBudgetFlags(withVerdictFlags(command));
  return withExamples(command, "subcost hook --print-settings", "subcost hook --max-cost 5 < event.json");
}

async function run(flags: CommonFlags & { printSettings?: boolean }): Promise<void> {
  if (flags.printSettings) {
    process.stdout.write(toJson({ hooks: { SubagentStop: HOOKS, Stop: HOOKS } }));
    return;
  }
  const { text } = await import("node:stream/consumers");
  const event = process.stdin.isTTY ? null : parseHookEvent(await text(process.stdin));
  if (!event) {
    process.stderr.write(
      "subcost hook reads a Claude Code hook event on stdin. --print-settings shows how to set it up.\n",
    );
    return;
  }
  const { options, fault } = optionsDespiteFaults(flags, event.cwd);
  const notice = await hookNotice(event, options);
  if (!notice) return;
  const systemMessage = [hookMessage(notice, viewOptions(false, event.cwd)), fault].filter(Boolean).join("\n");
  process.stdout.write(toJson({ systemMessage }));
}

/** Nobody sees a hook's stderr, so a broken config file is named in the message, and verdicts go on without it. */
function optionsDespiteFaults(
  flags: CommonFlags,
  cwd?: string,
): { options: ReturnType<typeof optionsFrom>; fault?: string } {
  try {
    return { options: optionsFrom(flags, { workingFolder: cwd }) };
  } catch (error) {
    const { project, configDir, trustConfig } = flags;
    return {
      options: { project, configDir, trustConfig },
      fault: `subcost: no budgets were checked. ${printable(reasonOf(error))}`,
    };
  }
}
