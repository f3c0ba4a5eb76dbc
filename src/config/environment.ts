import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** All that subcost takes from the process that it runs in. */
export interface Environment {
  variables: Readonly<Record<string, string | undefined>>;
  homeFolder: string;
  /** This user's Claude Code folder. */
  ownConfigFolder: string;
}

const MANAGED_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/ClaudeCode",
  win32: "C:\\Program Files\\ClaudeCode",
};

export function environmentOf(variables: Environment["variables"] = process.env): Environment {
  // Git Bash and Cygwin set a HOME that Claude Code does not go by.
  const homeFolder = (process.platform !== "win32" && variables.HOME) || homedir();
  return {
    variables,
    homeFolder,
    ownConfigFolder: resolve(variables.CLAUDE_CONFIG_DIR || join(homeFolder, ".claude")),
  };
}

/** This machine's managed settings say nothing about another machine's logs, unless a folder is named for them. */
export function managedFolderOf({ variables }: Environment, logsAreOwn: boolean): string | undefined {
  if (variables.SUBCOST_MANAGED_DIR) return resolve(variables.SUBCOST_MANAGED_DIR);
  return logsAreOwn ? (MANAGED_FOLDERS[process.platform] ?? "/etc/claude-code") : undefined;
}
