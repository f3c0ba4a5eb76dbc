import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { CLI, Home, ROOT } from "../support/home.js";
import { HAIKU, OPUS } from "../support/logs.js";

function underWay() {
  const home = new Home();
  const session = home.session({ id: "s", time: Date.now() - 60_000 });
  session.main.reply(OPUS);
  const input = JSON.stringify({ session_id: "s", transcript_path: join(home.logs, "s.jsonl"), cwd: home.project });
  return { home, session, statusLine: (options) => home.save(session).run(["statusline"], { input, ...options }) };
}

test("the status line is silent until a subagent has run, and then one line that fits", () => {
  const { session, statusLine } = underWay();
  expect(statusLine().stdout).toBe("");
  session.launch({ call: { model: "haiku" }, ran: [HAIKU] });
  session.launch({ call: { model: "haiku" }, ran: [OPUS], background: true });
  expect(statusLine().stdout).toBe(
    "agents: 1 running, 1 done · $0.053 · wrong model: general-purpose on opus-5-6, not haiku\n",
  );
  expect(statusLine({ env: { COLUMNS: "20" } }).stdout).toBe("agents: 1 running, …\n");
});

test.each(["", "{ torn", '{"transcript_path":"/nowhere/s.jsonl"}'])(
  "the status line prints no error for %j",
  (input) => {
    expect(new Home().run(["statusline"], { input })).toEqual({ status: 0, stdout: "", stderr: "" });
  },
);

test.each(["statusline", "tool-call"])("the %s entry holds no YAML, glob or flag parser", (entry) => {
  const traces = /YAMLParseError|followSymbolicLinks|CommanderError/g;
  const tracesIn = (name) => new Set(readFileSync(join(ROOT, `dist/${name}.cjs`), "utf8").match(traces));
  expect([tracesIn(entry).size, tracesIn("main").size]).toEqual([0, 3]);
});

test("--watch, off a terminal, prints a line for each change and no other", async () => {
  const { home, session } = underWay();
  home.save(session).write({ "shop/subcost.config.json": { maxCost: 1 } });
  const child = spawn(process.execPath, [CLI, "report", "--watch"], { cwd: home.project, env: home.env });
  onTestFinished(() => child.kill());
  let output = "";
  child.stdout.on("data", (chunk) => {
    output += chunk;
  });
  const sees = (pattern) => expect.poll(() => output, { timeout: 20_000 }).toMatch(pattern);
  await sees(/in all/);

  const { transcript } = session.launch({ id: "a1", background: true });
  home.save(session);
  await sees(/a1: running, opus-5-6, \$0\.052/);
  transcript.lines = [];
  appendFileSync(join(home.logs, "s/subagents/agent-a1.jsonl"), transcript.reply(OPUS, { output: 100_000 }).text());
  await sees(/a1: running, .*\$2\.05\n.*\$2\.05 of \$1 \(over\)/);
  child.kill("SIGINT");
  expect(await once(child, "exit")).toEqual([0, null]);
  expect(output.match(/a1:/g)).toHaveLength(2);
  expect(output).not.toContain("\u001b");
});
