import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Home } from "../support/home.js";
import { HAIKU, OPUS, SONNET, Transcript, toolUse } from "../support/logs.js";

const text = (words) => ({ type: "text", text: words });
const totalsOf = (report) => Object.fromEntries(report.sessions.map(({ id, total }) => [id, total.requests]));

describe("a request", () => {
  test("is counted once over its lines, with the usage and model of the line with the most output", async () => {
    const home = new Home();
    const session = home.session();
    session.main.reply(OPUS, { write: 0, output: 0 }, { id: "msg_1", final: false });
    session.main.reply(SONNET, { write: 900, output: 70 }, { id: "msg_1", blocks: [text("a"), text("b"), text("c")] });
    const { models } = await home.save(session).agent("main");
    expect(models).toMatchObject([{ id: SONNET, requests: 1, cacheWrite5m: 900, output: 70, placeholderOutputs: 0 }]);
  });

  test("splits into the first prompt and all the rest, by model", async () => {
    const home = new Home();
    const session = home.session();
    const { id } = session.launch({
      ran: (log) =>
        log.reply(HAIKU, { write: 8000, read: 2000, output: 50 }).reply(OPUS, { write: 10_100, output: 60 }),
    });
    const agent = await home.save(session).agent(id);
    expect(agent.startup).toMatchObject({ requests: 1, input: 3, cacheWrite5m: 8000, cacheRead: 2000, output: 0 });
    expect(agent.work).toMatchObject({ requests: 1, input: 3, cacheWrite5m: 10_100, cacheRead: 0, output: 110 });
    expect(agent.startup.costUsd).toBeCloseTo((3 * 0.1 + 8000 * 0.125 + 2000 * 0.01) / 1e6, 12);
    expect(agent.models.map((model) => [model.id, model.startup.requests, model.output])).toEqual([
      [HAIKU, 1, 50],
      [OPUS, 0, 60],
    ]);
  });

  test("is no notice and no progress line", async () => {
    const home = new Home();
    const session = home.session();
    const echo = new Transcript({}).reply(HAIKU).lines[0];
    session.main
      .reply("<synthetic>")
      .add({ type: "progress", data: { message: echo } })
      .reply(OPUS);
    const report = await home.save(session).report();
    expect(report.sessions[0].models.map(({ id, requests }) => [id, requests])).toEqual([[OPUS, 1]]);
  });

  test("with no stop reason is a floor, with an estimate of what is missing", async () => {
    const home = new Home();
    const session = home.session();
    session.main.reply(OPUS, { output: 10 }, { final: false, blocks: [text("x".repeat(3600))] });
    const [result] = (await home.save(session).report()).sessions;
    expect(result.total).toMatchObject({ output: 10, placeholderOutputs: 1 });
    expect(result.missingOutput.tokens).toBe(990);
    expect(result.missingOutput.costUsd).toBeCloseTo((990 * 20) / 1e6, 12);
  });

  test.each([
    ["the same prompt", 5000, 400],
    ["an earlier prompt", 4000, 2],
  ])("takes the parent's count for its output only if that is about the last request: %s", async (_, write, output) => {
    const home = new Home();
    const session = home.session();
    const { id } = session.launch({
      ran: (log) => log.reply(OPUS, { write: 5000, output: 2 }, { final: false }),
      result: { usage: { input_tokens: 3, cache_creation_input_tokens: write, output_tokens: 400 } },
    });
    expect((await home.save(session).agent(id)).total).toMatchObject({ output, placeholderOutputs: 1 });
  });

  test("behind a gateway with one id for all is told apart by its prompt and its file", async () => {
    const home = new Home();
    for (const id of ["one", "two"]) {
      const session = home.session({ id });
      for (const input of [0, 100, 100, 250]) session.main.reply(OPUS, { input }, { id: "same", requestId: undefined });
      home.save(session);
    }
    const report = await home.report();
    expect(totalsOf(report)).toEqual({ one: 2, two: 2 });
    expect(report.total.input).toBe(700);
  });

  test("with a request id does not swallow others that only share its message id", async () => {
    const home = new Home();
    const session = home.session();
    for (const input of [100, 200]) session.main.reply(OPUS, { input }, { id: "same", requestId: undefined });
    const other = home.session();
    other.main.reply(OPUS, { input: 400 }, { id: "same" });
    expect((await home.save(session).save(other).report()).total).toMatchObject({ requests: 3, input: 700 });
  });
});

describe("a replayed request", () => {
  test.each([
    ["with a request id", "req_1"],
    ["without one", undefined],
  ])("stays with the parent of a fork, %s", async (_, requestId) => {
    const home = new Home();
    const session = home.session();
    const call = toolUse("Agent", { subagent_type: "fork", prompt: "Go on." });
    session.main.reply(OPUS, { write: 700, output: 90 }, { id: "msg_call", requestId, blocks: [call] });
    const fork = new Transcript(session.envelope).add({ type: "fork-context-ref" });
    fork.reply(OPUS, { write: 700, output: 5 }, { id: "msg_call", requestId, blocks: [call] });
    fork.user("Go on.").reply(OPUS, { read: 700, write: 40 });
    session.agents.set("afork", { id: "afork", transcript: fork, meta: { agentType: "fork", toolUseId: call.id } });
    const [main, agent] = (await home.save(session).report()).sessions[0].agents;
    expect(main.total).toMatchObject({ requests: 1, output: 90 });
    expect(agent).toMatchObject({ parentId: "main", total: { requests: 1 }, startup: { cacheRead: 700 } });
  });

  test("gives its owner the only final count, also under a new request id", async () => {
    const home = new Home();
    const session = home.session();
    session.main.reply(OPUS, { output: 2 }, { id: "msg_1", final: false });
    const aside = new Transcript(session.envelope).reply(OPUS, { output: 300 }, { id: "msg_1", requestId: "req_new" });
    session.agents.set("aside", { id: "aside_question-1", transcript: aside.reply(OPUS, { output: 7 }) });
    const [main, helper] = (await home.save(session).report()).sessions[0].agents;
    expect(main.total).toMatchObject({ requests: 1, output: 300, placeholderOutputs: 0 });
    expect(helper).toMatchObject({ role: "helper", total: { output: 7 } });
    expect(helper.check).toBeUndefined();
  });

  function branched(home) {
    const [origin, branch] = [home.session({ id: "z-origin" }), home.session({ id: "a-branch" })];
    origin.main.reply(OPUS, {}, { id: "msg_old" }).wait(60).reply(OPUS);
    branch.main.reply(OPUS, {}, { id: "msg_old", forkedFrom: { sessionId: origin.id } }).reply(OPUS);
    return { origin, branch };
  }

  test("belongs to the session that a branch names, also when the branch is reported alone", async () => {
    const home = new Home();
    const { origin, branch } = branched(home);
    home.save(origin).save(branch);
    expect(totalsOf(await home.report())).toEqual({ "z-origin": 2, "a-branch": 1 });
    expect(totalsOf(await home.report({}, ["a-branch"]))).toEqual({ "a-branch": 1 });
  });

  test("is counted in the branch, with a warning, when the origin is gone", async () => {
    const home = new Home();
    const report = await home.save(branched(home).branch).report();
    expect(totalsOf(report)).toEqual({ "a-branch": 2 });
    expect(report.warnings).toMatchObject([{ kind: "missing-origin", count: 1, detail: "z-origin" }]);
  });

  test("counts once when a session lies in two project folders, or has an orphaned file", async () => {
    const home = new Home();
    const session = home.session({ id: "moved" });
    session.launch();
    home.save(session).write({ [join(home.logs, "moved.orphaned-1.jsonl")]: session.main.text() });
    session.main.reply(OPUS);
    home.save(session, join(home.projects, "-elsewhere"));
    expect(totalsOf(await home.report())).toEqual({ moved: 3 });
    for (const target of [join(home.logs, "moved"), home.logs]) {
      expect(totalsOf(await home.report({}, [target]))).toEqual({ moved: 3 });
    }
  });
});

describe("an agent is tied to its call", () => {
  const withoutResult = { result: { agentId: undefined } };

  test.each([
    ["by the meta file", { ...withoutResult, call: { prompt: "other" } }],
    ["by the call's result", { meta: null }],
    ["by its prompt", { meta: null, ...withoutResult }],
    [
      "by a teammate's name",
      { ...withoutResult, call: { name: "ann" }, meta: { agentType: "ann", name: "ann", toolUseId: undefined } },
    ],
  ])("%s", async (_, how) => {
    const home = new Home();
    const session = home.session();
    const parent = session.launch({ type: "Plan" });
    const { id } = session.launch({
      type: "reader",
      parent,
      ran: [HAIKU],
      ...how,
      call: { model: "haiku", ...how.call },
    });
    expect(await home.save(session).agent(id)).toMatchObject({
      type: "reader",
      parentId: parent.id,
      depth: 2,
      check: { verdict: "match", source: "call" },
    });
  });

  test("but not to one of several calls with the same prompt that named different models", async () => {
    const home = new Home();
    const session = home.session();
    const launch = (model, ran) =>
      session.launch({ meta: null, ...withoutResult, call: { model, prompt: "Same." }, ran });
    launch("haiku", [SONNET]);
    launch("sonnet", [HAIKU]);
    const { tally } = await home.save(session).report();
    expect(tally).toMatchObject({ unknown: 2, wrongModel: 0 });
  });

  test("and comes after its parent, in the order of launch", async () => {
    const home = new Home();
    const session = home.session();
    const first = session.launch({ id: "az" });
    session.launch({ id: "aa" });
    session.launch({ id: "am", parent: first });
    const { agents } = (await home.save(session).report()).sessions[0];
    expect(agents.map((agent) => agent.id)).toEqual(["main", "az", "am", "aa"]);
  });

  test("or the launch is a warning, when its transcript is missing; a denied call is none", async () => {
    const home = new Home();
    const session = home.session();
    const { id } = session.launch();
    session.agents.delete(id);
    const denied = toolUse("Agent", { prompt: "No." });
    session.main
      .reply(OPUS, {}, { blocks: [denied] })
      .user([{ type: "tool_result", tool_use_id: denied.id, is_error: true }]);
    const report = await home.save(session).report();
    expect(report.warnings).toMatchObject([{ kind: "missing-transcript", detail: id, lowersTotal: true }]);
    expect(report.sessions[0].lacksLogs).toBe(true);
  });
});

test("a workflow's agents belong to main, and its journal is no transcript", async () => {
  const home = new Home();
  const session = home.session({ id: "flow" });
  const folder = join(home.logs, "flow/subagents/workflows/wf_1");
  const agent = new Transcript(session.envelope).user("Step one.").reply(OPUS).text();
  session.main.reply(OPUS);
  home.save(session).write({ [join(folder, "agent-aw.jsonl")]: agent, [join(folder, "journal.jsonl")]: agent });
  const { agents } = (await home.report()).sessions[0];
  expect(agents).toMatchObject([{ id: "main" }, { id: "aw", type: "workflow-subagent", parentId: "main" }]);
});

test("an agent file beside the sessions finds its session by its lines, and a warm-up is a helper", async () => {
  const home = new Home();
  const session = home.session({ id: "old", version: "2.0.50" });
  home.save(session).write({
    [join(home.logs, "agent-w1.jsonl")]: new Transcript(session.envelope).user("Warmup").reply(HAIKU).text(),
    [join(home.logs, "agent-w2.jsonl")]: new Transcript(session.envelope).reply(HAIKU).text(),
  });
  const { sessions } = await home.report();
  expect(sessions).toMatchObject([{ id: "old", helpers: { count: 2 }, subagents: { count: 0 } }]);
});
