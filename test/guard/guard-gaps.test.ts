import { rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { MODULE_VARIABLE } from "../../src/model/session.js";
import { Engine } from "../support/engine.js";
import { Home } from "../support/home.js";
import { OPUS } from "../support/logs.js";

const CONFIG = "shop/subcost.config.json";
const WORKTREE = "shop/.claude/worktrees/task";
const NO_OPUS = { enforce: "deny", expect: { "*": "!opus" } };
/** $2 on Opus. */
const DEAR = { output: 100_000 };

const under = (policy, options) => new Engine(new Home().write({ [CONFIG]: policy }), options).start();

function fire(home, name, fields, env) {
  const event = { hook_event_name: name, transcript_path: join(home.logs, "s.jsonl"), cwd: home.project, ...fields };
  return home.run(["hook"], { input: JSON.stringify(event), env }).stdout;
}

describe.each([
  ["an agent works in a worktree", "shop", WORKTREE],
  ["the session has moved to a worktree", WORKTREE, WORKTREE],
  ["Claude has changed into another repository", "shop", "shop/vendor/lib"],
])("the project's policy holds over another file where %s", (_, root, cwd) => {
  const homeWithBoth = () => new Home().write({ [CONFIG]: NO_OPUS, [`${cwd}/subcost.config.json`]: {} });

  test("for the module", async () => {
    const engine = await new Engine(homeWithBoth()).start();
    Object.assign(engine, { root: join(engine.home.path, root), cwd: join(engine.home.path, cwd) });
    expect(await engine.spawn("a")).toHaveProperty("deny");
  });

  test("for the command hooks and subcost guard", () => {
    const home = homeWithBoth();
    const call = { tool_name: "Agent", tool_input: { model: "opus" }, model: OPUS, cwd: join(home.path, cwd) };
    expect(fire(home, "PreToolUse", call, { CLAUDE_PROJECT_DIR: join(home.path, root) })).toContain('"deny"');
    expect(home.json(["guard", "--project", join(home.path, root)]).policy).toEqual(NO_OPUS);
  });
});

test.each([
  ["broken", (path) => writeFileSync(path, "{ torn")],
  ["removed", rmSync],
])("each time that the config is %s in mid-session, the user is told once", async (_, spoil) => {
  const engine = await under({ enforce: "deny", maxCost: 99 });
  const agent = await engine.spawn("a");
  for (const times of [1, 2]) {
    spoil(join(engine.home.path, CONFIG));
    await engine.run(agent, 2);
    expect(engine.told).toEqual(Array(times).fill(expect.stringMatching(/^Not guarding.*subcost\.config\.json/)));
    engine.home.write({ [CONFIG]: { enforce: "deny", maxCost: 99 } });
    await engine.run(agent, 1);
  }
});

test.each([
  ["cannot be read", "lost-0.record.jsonl/folder", "x"],
  ["was emptied by a crash", "lost-0.record.jsonl", ""],
])("a record's file that %s is told of, and the others count", async (_, name, text) => {
  const engine = await under({ enforce: "deny", maxCost: 1 });
  await engine.run(await engine.spawn("a"), 1, DEAR);
  const { home } = engine;
  home.write({ [join(dirname(home.filesIn("data")[0]), name)]: text });
  const resumed = await new Engine(home).start();
  expect(await resumed.spawn("b")).toHaveProperty("deny");
  expect(resumed.told[0]).toContain("Cannot read all");
});

test("an agent that ends again without a request is not summed up again", () => {
  const home = new Home();
  const session = home.session({ id: "s" });
  session.launch();
  const stop = () => fire(home.save(session), "Stop", {}, { [MODULE_VARIABLE]: "s" });
  expect([stop(), stop()]).toEqual([expect.stringContaining("1 subagent ended"), ""]);
});

describe("a teammate in a pane", () => {
  async function launched(lead, pane) {
    const member = { agentType: "scout", tmuxPaneId: pane, joinedAt: Date.now() };
    lead.home.write({ ".claude/teams/crew/config.json": { name: "crew", members: [member] } });
    await lead.fire("classic.PostToolUse", { tool_response: { team_name: "crew", tmux_pane_id: pane } });
    const mate = new Engine(lead.home, { id: "mate", env: { TMUX_PANE: "%1" } });
    await mate.fire("classic.SessionStart", { session_id: mate.id, agent_type: "scout" });
    return mate;
  }

  test("shares its lead's maxCost, both ways and over a reload", async () => {
    const lead = await under({ enforce: "deny", maxCost: 7 });
    const agent = await lead.spawn("a");
    await lead.step(agent, DEAR);
    const mate = await launched(lead, "%1");
    await mate.step({}, DEAR);
    await lead.step(agent, DEAR);
    const reloaded = new Engine(lead.home, { id: "mate" });
    expect(await reloaded.run({}, 9, DEAR)).toContain("had cost $8.00, against a budget of $7");
    expect(await lead.step(agent)).toContain("had cost $8.00");
    expect(await (await new Engine(lead.home).start()).spawn("b")).toHaveProperty("deny");
    expect(await lead.step()).toBe("SECRET-REPLY");
    expect(await new Engine(lead.home, { id: "stranger" }).spawn("c")).not.toHaveProperty("deny");
  });

  test("of another terminal is said to be out of reach", async () => {
    const lead = await under({ enforce: "deny", maxCost: 7 });
    for (const pane of ["%1", "in-process"]) await launched(lead, pane);
    expect(lead.told).toEqual([]);
    await launched(lead, "w0t0p1");
    expect(lead.told).toEqual([expect.stringContaining("out of the guard's reach")]);
  });
});

test("a build that cannot turn off a moved agent's progress labels says so once", async () => {
  const engine = await under({ ...NO_OPUS, enforce: "fix" }, { build: "2.1.287" });
  for (const id of ["a", "b"]) await engine.run(await engine.begin(id), 2);
  expect(engine.told).toEqual([expect.stringContaining("Corrected"), expect.stringContaining("may still ask opus")]);
});

test("a request does not wait for the record, yet counts at once, and a turn's end does wait", async () => {
  const engine = await under({ enforce: "deny", maxCost: 3 });
  const agent = await engine.spawn("a");
  const { write } = engine.$.fs;
  const waiting = [];
  engine.$.fs.write = (...args) => new Promise((resolve) => waiting.push(() => resolve(write(...args))));
  await engine.step(agent, DEAR);
  await engine.step(agent, DEAR);
  expect(engine.records).not.toContain('"request"');
  const ending = engine.fire("turn.complete", { reason: "aborted" }, () => engine.records);
  const launch = engine.spawn("b");
  await setImmediate();
  engine.$.fs.write = write;
  for (const finish of waiting) finish();
  expect(await launch).toHaveProperty("deny");
  expect((await ending).match(/"request"/g)).toHaveLength(2);
});

describe("beside a policy in the home folder", () => {
  const homeWithPolicies = (own) =>
    new Home().write({
      "subcost.config.json": { enforce: "deny", maxAgents: 0 },
      ...(own && { [CONFIG]: own }),
      "shop/.git/worktrees/task/commondir": "../..",
      "task/.git": "gitdir: ../shop/.git/worktrees/task",
    });

  test.each([
    ["a project with none takes that one", undefined, "shop", true],
    ["a project's own replaces it", { maxAgents: 5 }, "shop", false],
    ["a worktree takes its main checkout's", { maxAgents: 5 }, "task", false],
  ])("%s", async (_, own, folder, isDenied) => {
    const home = homeWithPolicies(own);
    const root = join(home.path, folder);
    expect(home.json(["guard", "--project", root]).policy.maxAgents).toBe(isDenied ? 0 : 5);
    const engine = Object.assign(new Engine(home), { root, cwd: root, repo: { root: home.project } });
    await engine.start();
    expect("deny" in (await engine.spawn("a"))).toBe(isDenied);
  });
});
