import { existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { check } from "../../src/index.js";
import { readExpectation } from "../../src/model/expectation.js";
import { usd } from "../../src/table/units.js";
import { Run } from "../support/events.js";
import { AFTER_THE_RUN, Home, reader, unwrapped } from "../support/home.js";
import { HAIKU, OPUS } from "../support/logs.js";

const CONFIG = "shop/subcost.config.json";
const FINE = { call: { model: "haiku" }, ran: [HAIKU] };

function homeWith(...launches) {
  const home = new Home();
  const session = home.session({ id: "s" });
  for (const { isLost, ...launch } of launches) {
    const { id } = session.launch(launch);
    if (isLost) session.agents.delete(id);
  }
  return home.save(session);
}

const exitOf = (home, ...flags) => home.run(["check", ...flags]).status;
const said = (home, args) => {
  const { stdout, stderr } = home.run(args);
  return unwrapped(stdout + stderr);
};

describe("a budget", () => {
  const onStream = (run, limit) => new Home().run(["check", "-", "--max-cost", limit], { input: run.text }).status;
  const withAgent = () => new Run({ forwards: true }).agent("a1", { model: "haiku", asked: HAIKU });
  const inBackground = { type: "system", subtype: "task_started", task_type: "local_agent", task_id: "a2" };

  test("passes on a run only once that is over", () => {
    expect(onStream(withAgent().result(), "5")).toBe(0);
    expect(onStream(withAgent(), "5")).toBe(2);
    expect(onStream(withAgent().add(inBackground).result(), "5")).toBe(2);
    expect(onStream(withAgent(), "0.0001")).toBe(1);
  });

  test.each(["--max-cost", "--max-agent-cost"])("%s is not settled by a floor that missing output passes", (flag) => {
    // The text is 50,000 tokens, or $1 on Opus.
    const blocks = [{ type: "text", text: "x".repeat(180_000) }];
    const home = homeWith({ ran: (log) => log.reply(OPUS, { write: 10_000, output: 1 }, { final: false, blocks }) });
    expect(["0.01", "0.5", "2"].map((limit) => exitOf(home, flag, limit))).toEqual([1, 2, 0]);
  });

  test("does not pass while a transcript is missing", () => {
    expect(exitOf(homeWith(FINE, { isLost: true }), "--max-cost", "5")).toBe(2);
  });
});

test.each([
  ["no transcript", { isLost: true, result: { resolvedModel: OPUS } }, 1],
  ["no reply", { ran: [], result: { resolvedModel: OPUS } }, 1],
  ["no transcript, that would have inherited Opus", { isLost: true }, 2],
  ["no transcript, that was launched on Haiku", { isLost: true, result: { resolvedModel: HAIKU } }, 0],
])("under !opus, an agent with %s", (_, launch, status) => {
  expect(exitOf(homeWith(FINE, launch), "--expect", "*=!opus")).toBe(status);
});

test("a newer definition that disagrees is not settled by another agent that was fine", () => {
  const home = homeWith(FINE, { type: "reader" }).write(reader({ model: "haiku" }), AFTER_THE_RUN);
  expect([exitOf(home), exitOf(home, "--trust-config"), exitOf(home, "--allow", "config-changed")]).toEqual([2, 1, 0]);
});

test.each([
  ["not opus", ["!opus"]],
  ["haiku or sonnet", ["haiku", "sonnet"]],
  ["anything but Opus or Fable", ["!opus", "!fable"]],
  ["haiku/sonnet only", ["haiku", "sonnet"]],
])("%j is read as people mean it", (written, names) => {
  expect(readExpectation(written)).toEqual(names);
});

test.each([
  ["haiku, default", OPUS, 2],
  ["!best", OPUS, 2],
  ["!opus/fable", OPUS, 2],
  ["!opus-latest", OPUS, 2],
  ["not opus+fable", OPUS, 1],
  ["sonnet-5/haiku", HAIKU, 0],
])("%j in the config, for an agent on %s, exits %i", (expected, model, status) => {
  expect(exitOf(homeWith({ ran: [model], call: { model } }).write({ [CONFIG]: { expect: { "*": expected } } }))).toBe(
    status,
  );
});

test("a flag beats the config, however it spells the type", () => {
  const home = homeWith({ type: "Explore" }).write({ [CONFIG]: { expect: { Explore: "opus" } } });
  expect([exitOf(home), exitOf(home, "--expect", "explore=haiku")]).toEqual([0, 1]);
});

test("a session in a worktree of Claude Code's is held to the project's policy, as the guard holds it", () => {
  const home = new Home();
  const session = home.session({ id: "s", cwd: join(home.project, ".claude/worktrees/x") });
  session.launch();
  home
    .save(session)
    .write({ [CONFIG]: { expect: { "*": "!opus" } }, "shop/.claude/worktrees/x/subcost.config.json": {} });
  expect(home.run(["check", "s"], { cwd: home.path }).status).toBe(1);
});

test("a type that is one slip from a known one is pointed out, and passes nothing", () => {
  const home = homeWith({ type: "Explore" }).write({ [CONFIG]: { expect: { Explorer: "haiku" } } });
  for (const command of ["check", "guard", "agents"]) expect(said(home, [command])).toContain("Did you mean Explore?");
  expect(exitOf(home)).toBe(2);
});

test("a project's policy holds beside the current folder's, and its prices come first", () => {
  const home = homeWith({});
  const listed = home.json(["report"]).total.costUsd;
  const cwd = join(home.path, "other");
  const from = (own, here) =>
    home.write({ [CONFIG]: own, "other/subcost.config.json": here }).run(["check", "s", "--json"], { cwd });
  const { status, stdout } = from(
    { expect: { "*": "!opus" }, prices: { multiplier: 2 } },
    { prices: { multiplier: 3 } },
  );
  expect([status, JSON.parse(stdout).total.costUsd]).toEqual([1, expect.closeTo(2 * listed, 9)]);
  expect([from({ maxAgents: 5 }, { maxAgents: 0 }).status, from({}, {}).status]).toEqual([1, 0]);
});

describe("flags and files", () => {
  test("guard refuses a bad flag before it writes", () => {
    const home = new Home().write({ [CONFIG]: "{}" });
    expect(home.run(["guard", "--max-cost", "5", "--output", "state.csv"]).status).toBe(2);
    expect(readFileSync(join(home.path, CONFIG), "utf8")).toBe("{}");
  });

  test("guard says that allowManagedHooksOnly turns the plugin off", () => {
    const home = new Home().write({
      [CONFIG]: { maxCost: 5, enforce: "deny" },
      "managed/managed-settings.json": { allowManagedHooksOnly: true },
      ".claude/plugins/installed_plugins.json": { plugins: { "subcost@subcost": [{ installPath: "/plugin" }] } },
    });
    expect(said(home, ["guard"])).toMatch(/The policy is not held.*allowManagedHooksOnly is set in/);
  });

  test("a path may begin with ~, and may not be empty", () => {
    const home = homeWith(FINE);
    expect([home.run(["save", "--to=~/team"]).status, home.run(["save", "--to", ""]).status]).toEqual([0, 2]);
    expect([home.filesIn("team").length, existsSync(join(home.project, "~"))]).toEqual([1, false]);
  });

  test("save puts a log that it could not keep on stderr, and exits 2", () => {
    const home = homeWith(FINE);
    symlinkSync(join(home.path, "unmounted"), join(home.logs, "s/subagents/agent-gone.jsonl"));
    expect(home.run(["save"])).toMatchObject({ status: 2, stderr: expect.stringContaining("agent-gone") });
  });

  test("a session that could not be saved is told of at the next start, and saved once it can be", () => {
    const home = homeWith(FINE).write({ data: "a file, where a folder should be" });
    const fire = (name) => {
      const event = { hook_event_name: name, transcript_path: join(home.logs, "s.jsonl"), cwd: home.project };
      return home.run(["hook"], { input: JSON.stringify(event) }).stdout;
    };
    fire("SessionEnd");
    expect(fire("SessionStart")).toContain("Not every session is saved");
    fire("SessionEnd");
    rmSync(join(home.path, "data"));
    expect([fire("SessionStart"), home.filesIn("data/subcost/sessions").length]).toEqual(["", 1]);
  });

  test("a filter that fits nothing says what there is, and a second one is refused", () => {
    const home = homeWith(FINE);
    expect(said(home, ["summary", "--model", "hiaku"])).toContain(`They have ${HAIKU}`);
    expect(home.run(["summary", "--type", "a", "--type", "b"]).status).toBe(2);
  });

  test("agents --check names its problems beside CSV", () => {
    const run = new Home().write(reader({ Model: "haiku" })).run(["agents", "--check", "--format", "csv"]);
    expect(run).toMatchObject({ status: 1, stderr: expect.stringContaining('ignores the field "Model"') });
  });
});

test("a loss keeps its sign", () => {
  expect([usd(-0.42), usd(-1.5)]).toEqual(["-$0.42", "-$1.50"]);
});

test.each([
  [{ maxcost: 0.01 }, "Did you mean maxCost?"],
  [{ maxCost: Number.NaN }, "maxCost must be a number"],
])("the library refuses the budget %o, which would let all pass", async (options, message) => {
  const home = homeWith({});
  await expect(check([home.projects], { ...options, env: home.env })).rejects.toThrow(message);
});

test("a report says when its total lacks the main conversation", () => {
  const home = new Home();
  const session = home.session({ id: "s" });
  session.launch();
  expect(said(home.save(session), ["report", "s"])).not.toContain("total leaves it out");
  rmSync(join(home.logs, "s.jsonl"));
  expect(said(home, ["report", "s"])).toContain("total leaves it out");
});
