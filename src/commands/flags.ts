import { type Command, InvalidArgumentError, Option } from "commander";
import { nearestOf } from "../base/spelling.js";

export const FORMATS = ["table", "json", "markdown", "csv", "html"] as const;
export type Format = (typeof FORMATS)[number];

export interface OutputFlags {
  format?: Format;
  json?: boolean;
  output?: string;
  all?: boolean;
}

export interface CommonFlags {
  project?: string;
  configDir?: string;
  prices?: string;
  trustConfig?: boolean;
  expect?: [type: string, model: string][];
  maxCost?: number;
  maxAgents?: number;
  maxStartupTokens?: number;
}

export function withOutputFlags(command: Command, formats: readonly Format[]): Command {
  return command
    .addOption(new Option("--format <format>", "output format").choices(formats))
    .addOption(new Option("--json", "short for --format json").conflicts("format"))
    .option("-o, --output <file>", "write to a file; its extension chooses the format if no flag does");
}

export function withConfigFlags(command: Command): Command {
  return command
    .option("--project <dir>", "the project's folder, in place of the one in the logs")
    .option("--config-dir <dir>", "Claude Code's config folder, in place of ~/.claude")
    .option("--prices <file>", "add or replace prices, or multiply them");
}

export function withVerdictFlags(command: Command): Command {
  return withConfigFlags(command)
    .option("--trust-config", "take the files on disk as the ones the run used, though they are newer")
    .option(
      "--expect <type=model>",
      "the model that a type must run on; * for every other type (repeatable)",
      addExpectation,
    );
}

export function withBudgetFlags(command: Command): Command {
  return command
    .option("--max-cost <usd>", "most that a session's subagents may cost", amount(/^\$?(\d+\.?\d*|\.\d+)$/, "2.50"))
    .option("--max-agents <n>", "most subagents in a session", amount(/^(\d+)$/, "10"))
    .option("--max-startup-tokens <n>", "largest first prompt of any subagent", amount(/^(\d+)$/, "30000"));
}

export function withExamples(command: Command, ...examples: string[]): Command {
  return command.addHelpText("after", `\nExamples:\n${examples.map((example) => `  ${example}`).join("\n")}`);
}

/** Reads `a,b`, also over several uses of the flag. */
export function listOf<Name extends string>(names: readonly Name[]): (text: string, earlier?: Name[]) => Name[] {
  const known = (typed: string): Name => {
    const name = names.find((each) => each === typed);
    if (name) return name;
    throw new InvalidArgumentError(`Did you mean ${nearestOf(typed, names)}? The choices are ${names.join(", ")}.`);
  };
  return (text, earlier = []) => [...new Set([...earlier, ...text.split(",").map((typed) => known(typed.trim()))])];
}

function addExpectation(text: string, earlier: CommonFlags["expect"] = []): CommonFlags["expect"] {
  const [, type, model] = /^\s*([^=]*[^=\s])\s*=\s*(\S+)\s*$/.exec(text) ?? [];
  if (!type || !model) throw new InvalidArgumentError("Write it as type=model, such as Explore=haiku.");
  return [...earlier, [type, model]];
}

function amount(pattern: RegExp, example: string): (text: string) => number {
  return (text) => {
    const digits = pattern.exec(text)?.[1];
    if (digits === undefined) throw new InvalidArgumentError(`Give a number such as ${example}.`);
    return Number(digits);
  };
}
