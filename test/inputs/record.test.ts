import { appendFileSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { reconcile } from "../../src/inputs/records/reconcile.js";
import { NO_TOKENS, newRequest } from "../../src/model/request.js";
import { Engine } from "../support/engine.js";
import { Home, ROOT, reader, unwrapped } from "../support/home.js";
import { HAIKU, OPUS, SONNET, START } from "../support/logs.js";

const CONFIG = "shop/subcost.config.json";
const FIX = { enforce: "fix", expect: { "*": "!opus" } };

describe("a recorded request and a logged one", () => {
  const at = (time, tokens, fields) => ({
    ...newRequest(`m${time}`, OPUS, { ...NO_TOKENS, ...tokens }, true),
    time,
    ...fields,
  });
  const recorded = (time, tokens) => at(time, tokens, { endTime: time + 5000 });
  const outcome = (logged, seen) => {
    const { settled, unlogged } = reconcile(logged, seen);
    return { logged: logged.map((request) => settled.get(request) ?? request), unlogged };
  };

  test("are one, with the record's output and the log's lifetimes", () => {
    const logged = at(1000, { cacheWrite1h: 9, output: 1 }, { final: false });
    expect(outcome([logged], [recorded(0, { cacheWrite5m: 9, output: 70 })])).toMatchObject({
      logged: [{ messageId: "m1000", final: true, tokens: { cacheWrite1h: 9, cacheWrite5m: 0, output: 70 } }],
      unlogged: [],
    });
  });

  test("are two when only their counts agree", () => {
    expect(outcome([at(0, { input: 9 })], [recorded(60_000, { input: 9 })]).unlogged).toHaveLength(1);
  });

  test("pair off one to one where all prompts are alike, and the log lags", () => {
    const seen = [0, 6000, 12_000].map((time) => recorded(time, { input: 9, output: time }));
    const { logged, unlogged } = outcome(
      [1000, 7000].map((time) => at(time, { input: 9 }, { final: false })),
      seen,
    );
    expect(logged.map(({ tokens }) => tokens.output)).toEqual([0, 6000]);
    expect(unlogged).toEqual([seen[2]]);
  });

  test("are one by their moment where a proxy guessed the prompt", () => {
    const guessed = at(1000, { input: 500 }, { final: false, lineIds: ["l"] });
    const seen = recorded(0, { input: 3, cacheRead: 800, output: 70 });
    expect(outcome([guessed], [seen])).toMatchObject({ logged: [{ tokens: seen.tokens }], unlogged: [] });
  });
});

test("version 1 of the record is read for good", () => {
  const home = new Home().write({
    "data/subcost/records/-srv-shop/old/k3v9x2qa-0.record.jsonl": readFileSync(
      join(ROOT, "test/fixtures/v1.record.jsonl"),
    ),
  });
  const { sessions, warnings } = home.json(["report", "old"]);
  expect(warnings).toEqual([]);
  expect(sessions[0].agents.map(({ role, type, total }) => [role, type, total.costUsd])).toEqual([
    ["main", null, expect.closeTo(0.1)],
    ["subagent", "reviewer", expect.closeTo(0.5)],
    ["helper", "compaction", expect.closeTo(0.05)],
  ]);
  expect(sessions[0].agents[1]).toMatchObject({ description: "Review the cart", outcome: "killed" });
  expect(unwrapped(home.run(["report", "old"]).stdout)).toMatch(/The guard moved reviewer .* Ended reviewer/);
});

test.each(["", "[1]\n"])("a record that holds only %j is refused, and not reported as $0", (text) => {
  const home = new Home().write({ "data/subcost/records/p/s/w-0.record.jsonl": text });
  expect(home.run(["check", "s"])).toMatchObject({ status: 2, stderr: expect.stringContaining("Cannot read") });
});

describe("a run with no transcript", () => {
  async function run(policy = FIX, options = {}) {
    const engine = await new Engine(
      new Home().write({ [CONFIG]: policy, ...reader({ model: "haiku" }) }),
      options,
    ).start();
    await engine.step({}, { write: 1000 });
    await engine.run(await engine.spawn("a1", { type: "reader", defined: HAIKU }), 2);
    await engine.run(await engine.spawn("a2", { type: "fork", fork: true }), 1, { output: 100_000 });
    return engine;
  }

  test("is the project's latest session, is found by its id, and is in the summary", async () => {
    const { home } = await run();
    for (const args of [["report"], ["report", "s"], ["summary"]]) {
      expect(home.json(args).total, args.join(" ")).toMatchObject({
        requests: 4,
        output: 100_300,
        placeholderOutputs: 0,
      });
    }
  });

  test("is checked, and the guard's move is no failure", async () => {
    const { home } = await run();
    const verdicts = home.json(["report"]).sessions[0].agents.map(({ check }) => check?.verdict);
    expect(verdicts).toEqual([undefined, "match", "match"]);
    expect(home.run(["check"]).status).toBe(0);
    expect(home.run(["check", "--max-cost", "0.5"]).status).toBe(1);
  });

  test.each([[[]], [["--redact"]]])("is saved %j, and counts once beside its record as that grows", async (flags) => {
    const engine = await run();
    const { home } = engine;
    expect(home.run(["save", ...flags]).status).toBe(0);
    await engine.step();
    expect(home.json(["summary"]).total.requests).toBe(5);
    rmSync(join(home.path, "data/subcost/records"), { recursive: true });
    expect(home.json(["summary"]).total.requests).toBe(4);
  });

  test("has the turn's message once, with no word of a budget that the module spoke of", async () => {
    const engine = await run({ enforce: "deny", maxCost: 1 });
    const { home, env } = engine;
    await engine.spawn("late");
    const event = { hook_event_name: "Stop", transcript_path: join(home.logs, "s.jsonl"), cwd: home.project };
    const stop = () => home.run(["hook"], { input: JSON.stringify(event), env }).stdout;
    expect(JSON.parse(stop()).systemMessage).toMatch(/^subcost: 2 subagents ended[^\n]*$/);
    expect(stop()).toBe("");
  });

  test("shows as killed an agent that its workflow's file calls done", async () => {
    const engine = await run({ enforce: "deny", maxAgentCost: 1 });
    await engine.run(await engine.spawn("a3", { workflow: { runId: "wf_1" } }), 2, { output: 100_000 });
    const workflow = { runId: "wf_1", status: "completed", workflowProgress: [{ agentId: "a3", state: "done" }] };
    engine.home.write({ [join(engine.home.logs, "s/workflows/wf_1.json")]: workflow });
    expect((await engine.home.agent("a3")).outcome).toBe("killed");
  });

  test("says so when a line is torn, or cache lifetimes are not known", async () => {
    const engine = await run();
    await engine.step({}, { write: 5, hasLifetimes: false });
    appendFileSync(engine.home.filesIn("data/subcost/records")[0], '{"version":2}\n');
    const { warnings, total } = engine.home.json(["report"]);
    expect(warnings.map(({ kind }) => kind).sort()).toEqual(["unknown-lifetimes", "unreadable-lines"]);
    expect(total.missingLogs).toBe(1);
  });

  test("raises no alarm when the policy begins to move an agent in mid-run", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => vi.useRealTimers());
    const engine = await new Engine(new Home()).start();
    const agent = await engine.spawn("a");
    await engine.step(agent);
    vi.setSystemTime(Date.now() + 1000);
    engine.home.write({ [CONFIG]: FIX });
    await engine.run(agent, 1);
    expect(engine.modelsOf("a")).toEqual([OPUS, SONNET]);
    expect(engine.home.json(["report"]).sessions[0].agents[1].check.verdict).toBe("default");
  });
});

test("a session with both counts each request once, with its final output, and keeps that when saved", async () => {
  vi.useFakeTimers({ toFake: ["Date"], now: START });
  onTestFinished(() => vi.useRealTimers());
  const home = new Home().write({ [CONFIG]: FIX, ...reader({ model: "opus" }) });
  const session = home.session({ id: "s" });
  const engine = await new Engine(home).start();
  const agent = await engine.spawn("a1", { type: "reader" });
  const ran = (log) => log.reply(SONNET, { write: 700, output: 1 }, { final: false });
  const { transcript } = session.launch({ id: "a1", type: "reader", ran });
  vi.setSystemTime(transcript.time);
  await engine.step(agent, { input: 3, write: 700, output: 5000 });
  vi.setSystemTime(transcript.time + 10_000);
  await engine.run(agent, 1, { read: 700, output: 40 });
  home.save(session);

  const exact = {
    total: { requests: 2, output: 5040, placeholderOutputs: 0 },
    check: { cause: "hook", byGuard: true },
  };
  const agentIn = (...targets) => home.json(["report", ...targets]).sessions[0].agents[1];
  for (const target of [join(home.logs, "s.jsonl"), home.projects, "s"])
    expect(agentIn(target), target).toMatchObject(exact);
  expect(home.run(["check"]).status).toBe(0);
  home.run(["save"]);
  expect(agentIn("s")).toMatchObject(exact);
  rmSync(join(home.path, "data/subcost/records"), { recursive: true });
  expect(agentIn("s")).toMatchObject(exact);
});
