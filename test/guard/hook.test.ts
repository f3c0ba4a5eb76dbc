import { spawn, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { CLI, Home, ROOT } from "../support/home.js";
import { HAIKU, OPUS } from "../support/logs.js";

const RIGHT = { call: { model: "haiku" }, ran: [HAIKU] };
const WRONG = { call: { model: "haiku" }, ran: [OPUS] };

function setUp() {
  const home = new Home();
  const session = home.session({ id: "s" });
  const event = (name, fields) =>
    JSON.stringify({
      hook_event_name: name,
      transcript_path: join(home.logs, "s.jsonl"),
      cwd: home.project,
      ...fields,
    });
  const fire = (name, fields = {}, flags = []) => {
    const { status, stdout } = home
      .save(session)
      .run(["hook", ...flags], { input: event(name, fields), cwd: home.path });
    const { systemMessage = "", ...others } = JSON.parse(stdout || "{}");
    expect({ status, others }).toEqual({ status: 0, others: {} });
    return systemMessage;
  };
  const stopOf = ({ id }, flags) => fire("SubagentStop", { agent_id: id, agent_type: "general-purpose" }, flags);
  return { home, session, event, fire, stopOf };
}

test("SubagentStop speaks only of an agent on the wrong model", () => {
  const { session, stopOf } = setUp();
  const [right, wrong] = [session.launch(RIGHT), session.launch(WRONG)];
  expect(stopOf(right)).toBe("");
  expect(stopOf(wrong)).toMatch(/^subcost: general-purpose ran on opus-5-6, not haiku \(the call\)/);
});

test("SubagentStop speaks of a budget from the project's config", () => {
  const { home, session, stopOf } = setUp();
  home.write({ "shop/subcost.config.json": { maxAgents: 1 } });
  expect(stopOf(session.launch(RIGHT))).toBe("");
  expect(stopOf(session.launch(RIGHT))).toContain("2 subagents ran, over the budget of 1");
});

test("Claude Code's own agents get no message, even over budget", () => {
  const { session, fire } = setUp();
  session.launch(WRONG);
  for (const agent_type of ["", "main-agent"]) {
    expect(fire("SubagentStop", { agent_id: "ainternal", agent_type }, ["--max-agents", "0"])).toBe("");
  }
});

test("Stop sums the agents that ended in the turn, and is silent in the next", () => {
  const { session, fire } = setUp();
  session.launch(RIGHT);
  session.launch(WRONG);
  session.main.reply(OPUS);
  expect(fire("Stop")).toMatch(/^subcost: 2 subagents ended, having cost \$0\.053 .*\nsubcost: .*not haiku/);
  session.main.user("Thanks.").reply(OPUS);
  expect(fire("Stop")).toBe("");
});

test("Stop tells of a background agent in the turn that its notice wakes", () => {
  const { session, fire } = setUp();
  const { id } = session.launch({ ...WRONG, background: true });
  session.main.reply(OPUS);
  expect(fire("Stop")).toBe("");
  session.notify(id).reply(OPUS);
  expect(fire("Stop")).toMatch(/1 subagent ended.*\n.*not haiku/);
});

test("a notice in the middle of a turn begins no new one", () => {
  const { session, fire } = setUp();
  const { id } = session.launch({ ...RIGHT, background: true });
  session.launch(WRONG);
  session.notify(id).reply(OPUS);
  expect(fire("Stop")).toMatch(/2 subagents ended.*\n.*not haiku/);
});

test("a transcript that lags behind the event is waited for", async () => {
  const { home, session, event } = setUp();
  const { id, transcript } = session.launch({ ...WRONG, ran: [] });
  home.save(session);
  const hook = spawn(process.execPath, [CLI, "hook"], { env: home.env });
  const output = text(hook.stdout);
  hook.stdin.end(event("SubagentStop", { agent_id: id, agent_type: "general-purpose" }));
  await sleep(250);
  transcript.reply(OPUS);
  home.write({ [join(home.logs, `s/subagents/agent-${id}.jsonl`)]: transcript.text() });
  expect(await output).toContain("not haiku");
});

test("a broken config is named, and the verdict still comes", () => {
  const { home, session, stopOf } = setUp();
  home.write({ "shop/subcost.config.json": { maxcost: 1 } });
  expect(stopOf(session.launch(WRONG))).toMatch(/not haiku.*\n.*maxcost/);
});

test.each([
  [[], ""],
  [[], "{ torn"],
  [[], '{"hook_event_name":"Stop","transcript_path":"/nowhere/s.jsonl"}'],
  [[], '{"hook_event_name":"Stop","transcript_path":"\\u0000"}'],
  [["--no-such-flag"], "{}"],
  [["--max-cost", "lots"], "{}"],
])("it exits 0 and says nothing to Claude Code, whatever goes wrong: %j %s", (flags, input) => {
  expect(new Home().run(["hook", ...flags], { input })).toMatchObject({ status: 0, stdout: "" });
});

test("--print-settings covers every event and the status line, and every tool call only for who enforces", () => {
  const settingsWith = (...flags) => JSON.parse(new Home().run(["hook", "--print-settings", ...flags]).stdout);
  const { hooks, statusLine } = settingsWith();
  const entry = { hooks: [{ type: "command", command: "subcost hook", timeout: 10 }] };
  expect(hooks).toMatchObject({
    SubagentStop: [entry],
    Stop: [entry],
    PreToolUse: [{ matcher: "Agent|Task", ...entry }],
  });
  expect(statusLine.command).toBe("subcost statusline");
  expect(settingsWith("--enforce", "deny", "--expect", "*=haiku").hooks.PreToolUse).toMatchObject([
    { matcher: "*", hooks: [{ command: "subcost hook --enforce deny --expect '*=haiku'" }] },
  ]);

  const plugin = (path) => readFileSync(join(ROOT, path), "utf8");
  const asInstalled = plugin("plugin/hooks.json").replace(/node \S+\.cjs\S+/g, "subcost");
  const { PreToolUse, ...others } = JSON.parse(asInstalled.replaceAll("; exit 0", "")).hooks;
  // The module does the work of the rest, so that a turn starts Node only once.
  const { SessionStart, SubagentStart, Stop, SessionEnd } = hooks;
  expect(others).toEqual({ SessionStart, SubagentStart, Stop, SessionEnd });
  // Windows PowerShell 5.1 cannot parse these.
  expect(plugin("plugin/hooks.json")).not.toMatch(/\|\||&&/);
  expect(PreToolUse).toEqual([{ matcher: "Agent|Task|SendMessage", ...entry }]);
  expect(JSON.parse(plugin(".claude-plugin/plugin.json")).version).toBe(JSON.parse(plugin("package.json")).version);
});

test.each(["running", "pending"])("Stop leaves out an agent that is %s", (status) => {
  const { session, fire } = setUp();
  const { id } = session.launch(WRONG);
  expect(fire("Stop", { background_tasks: [{ id, status }] })).toBe("");
  expect(fire("Stop", { background_tasks: [{ id, status: "completed" }] })).toContain("1 subagent ended");
});

test("Stop marks a total as a floor when a line is torn", () => {
  const { home, session, event } = setUp();
  const { id, transcript } = session.launch(RIGHT);
  home.save(session).write({ [join(home.logs, `s/subagents/agent-${id}.jsonl`)]: `${transcript.text()}{"type":"assi` });
  expect(home.run(["hook"], { input: event("Stop") }).stdout).toContain("having cost ≥$0.001");
});

test.each([
  [["--max-cost", "lots"], {}, "--max-cost lots"],
  [["--bogus"], {}, "no flag --bogus"],
  [[], { "shop/subcost.config.json": "{ torn" }, "subcost.config.json"],
])("a fault of its own is told once, also when no agent ran: %j", (flags, files, cause) => {
  const { home, fire } = setUp();
  home.write(files);
  expect(fire("Stop", {}, flags)).toMatch(new RegExp(`Not guarding.*${cause}`));
  expect(fire("Stop", {}, flags)).toBe("");
});

test.each([["--trust-config"], ["--max-agents", "0"], ["--bogus"], ["--max-cost"]])(
  "flags before hook never block: %s",
  (...flags) => {
    const { home, session, event } = setUp();
    session.launch(WRONG);
    expect(home.save(session).run([...flags, "hook"], { input: event("Stop") })).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("not haiku"),
    });
  },
);

test("with no Node, the plugin's hooks say so at the start, and fail at no turn", () => {
  const { hooks } = JSON.parse(readFileSync(join(ROOT, "plugin/hooks.json"), "utf8"));
  const env = { PATH: new Home().path, CLAUDE_PLUGIN_ROOT: ROOT };
  for (const [
    name,
    [
      {
        hooks: [{ command }],
      },
    ],
  ] of Object.entries(hooks)) {
    const { status, stderr } = spawnSync("/bin/sh", ["-c", command], { env, encoding: "utf8" });
    // Claude Code shows the error of a hook that fails, and only exit code 2 blocks.
    expect([status, stderr], name).toEqual([name === "SessionStart" ? 127 : 0, expect.stringContaining("node")]);
  }
});
