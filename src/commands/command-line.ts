import { parseArgs } from "node:util";

export const COMMANDS = [
  "report",
  "check",
  "show",
  "agents",
  "summary",
  "compare",
  "limits",
  "save",
  "guard",
  "hook",
  "statusline",
];

/** Every other flag takes a value. A test holds this to the commands' own flags. */
export const SWITCHES = [
  "--json",
  "--all",
  "--requests",
  "--watch",
  "--redact",
  "--trust-config",
  "--no-cache",
  "--check",
  "--print-settings",
  "--help",
  "-h",
  "--version",
  "-V",
];

/** Moves a command that stands behind its flags to the front. */
export function withCommandFirst(args: readonly string[]): string[] {
  if (!args[0]?.startsWith("-")) return [...args];
  const valueFlags = args.filter((arg) => arg.startsWith("-") && !SWITCHES.includes(arg));
  const options = Object.fromEntries(valueFlags.map((flag) => [flag.replace(/^--?/, ""), { type: "string" as const }]));
  const { tokens } = parseArgs({ args: [...args], options, strict: false, tokens: true });
  const command = tokens.find((token) => token.kind === "positional" && COMMANDS.includes(token.value));
  // Whatever is wrong with the flags before `hook`, exit code 2 would block Claude Code.
  const at = command?.index ?? (args.at(-1) === "hook" ? args.length - 1 : undefined);
  return at === undefined ? [...args] : [args[at] ?? "", ...args.toSpliced(at, 1)];
}

export const EXIT = { done: 0, checkFailed: 1, couldNotRun: 2 } as const;
