export const COMMANDS = [
  "report",
  "check",
  "show",
  "agents",
  "summary",
  "compare",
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
  const isValue = (index: number): boolean => {
    const before = args[index - 1] ?? "";
    return /^--?[^=]+$/.test(before) && !SWITCHES.includes(before);
  };
  // Whatever is wrong with the flags before `hook`, exit code 2 would block Claude Code.
  const at = args.findIndex(
    (arg, index) => COMMANDS.includes(arg) && (!isValue(index) || (arg === "hook" && index === args.length - 1)),
  );
  return args[0]?.startsWith("-") && at > 0 ? [args[at] ?? "", ...args.toSpliced(at, 1)] : [...args];
}
