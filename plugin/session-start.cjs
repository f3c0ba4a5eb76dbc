// The one hook that says when the others cannot run. No fallback can be written in its command that both sh and Windows
// PowerShell 5.1 parse. Where Node itself is missing, Claude Code shows the shell's error.

if (require("node:fs").existsSync(`${__dirname}/../dist/cli.cjs`)) require("../dist/cli.cjs");
else {
  const systemMessage =
    "subcost: The plugin is not built (npm ci in its folder), so no turn is summed up and no session is saved. The guard needs no build from Claude Code 2.1.287 on. Before that, it is off.";
  console.log(JSON.stringify({ systemMessage }));
}
