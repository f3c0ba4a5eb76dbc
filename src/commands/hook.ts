import { type CommonFlags, HOOK_FLAGS, VERDICT_FLAGS } from "../guard/policy-flags.js";
import { isEnforcing } from "../guard/rules.js";
import { toJson } from "../table/safe-text.js";
import { type CommandSpec, optionsFrom } from "./flags.js";

/** Events are answered by entries of their own, which load no flag parser. This is the help and the set-up. */
export const hookCommand: CommandSpec = {
  name: "hook",
  summary: "tell me inside Claude Code as it happens, or stop it",
  description:
    "Answers a Claude Code hook event on stdin. It always exits 0, and blocks or changes nothing unless `enforce` says so.",
  flags: [
    {
      usage: "--print-settings",
      description: "print the lines to paste into settings.json, with the other flags in them",
    },
    ...HOOK_FLAGS,
  ],
  examples: ["subcost hook --print-settings", "subcost hook --print-settings --enforce deny --max-agents 10"],
  run(flags: CommonFlags): void {
    const passedOn = process.argv.slice(2).filter((arg) => arg !== "hook" && arg !== "--print-settings");
    const hook = ["subcost hook", ...passedOn.map(quoted)].join(" ");
    const statusLine = { type: "command", command: "subcost statusline", refreshInterval: 5 };
    process.stdout.write(toJson({ hooks: hookSettings(hook, isEnforcing(optionsFrom(flags))), statusLine }));
  },
};

export const statusLineCommand: CommandSpec = {
  name: "statusline",
  summary: "what my agents are doing right now, for the status bar",
  description:
    "Prints one line for Claude Code's status bar from its input on stdin. `subcost hook --print-settings` sets it up.",
  flags: VERDICT_FLAGS,
  examples: ["subcost statusline < input.json"],
};

function quoted(arg: string): string {
  return /^[\w=.,/-]+$/.test(arg) ? arg : `'${arg.replaceAll("'", "'\\''")}'`;
}

const LAUNCHES = "Agent|Task";

/** None is `async`: Claude Code would hand such a hook's message to the model. */
function hookSettings(command: string, guardsToolCalls: boolean): Record<string, object[]> {
  const hooks = [{ type: "command", command, timeout: 10 }];
  const always = ["UserPromptSubmit", "SubagentStart", "SubagentStop", "Stop", "StopFailure", "SessionEnd"];
  return {
    SessionStart: [{ matcher: "startup|resume", hooks }],
    PreToolUse: [{ matcher: guardsToolCalls ? "*" : LAUNCHES, hooks }],
    PostToolUse: [{ matcher: LAUNCHES, hooks }],
    ...Object.fromEntries(always.map((name) => [name, [{ hooks }]])),
  };
}
