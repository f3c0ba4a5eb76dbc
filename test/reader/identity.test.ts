import { renameSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Home } from "../support/home.js";
import { HAIKU, OPUS, START, Transcript } from "../support/logs.js";

const WRONG = { id: "a1", call: { model: "haiku" }, ran: [OPUS, OPUS] };

test("an agent that goes on under a new session id is one, of the session that launched it", async () => {
  const home = new Home();
  const [first, second] = [home.session({ id: "one" }), home.session({ id: "two", time: START + 60_000 })];
  const { transcript } = first.launch({ id: "a1", background: true, ran: [OPUS] });
  const later = new Transcript({ ...second.envelope, agentId: "a1" }, START + 70_000);
  later.reply(OPUS, { read: 10_000 }, { parentUuid: transcript.lines.at(-1).uuid });
  second.main.reply(OPUS);
  second.agents.set("a1", { id: "a1", transcript: later });
  home.save(first).save(second);

  for (const targets of [[home.projects], ["one"]]) {
    const { subagents, warnings, sessions } = await home.report({}, targets);
    expect(subagents).toMatchObject({ count: 1, startup: { requests: 1 }, total: { requests: 2 } });
    expect([sessions[0].subagents.count, warnings]).toEqual([1, []]);
  }
  expect((await home.report({}, ["two"])).subagents.count).toBe(0);
});

test("two agents that only share a short id are two, also in a session and its branch", async () => {
  const home = new Home();
  for (const [index, id] of ["origin", "branch"].entries()) {
    const session = home.session({ id, time: START + index * 60_000 });
    session.main.reply(OPUS, {}, { id: "msg_shared", forkedFrom: index > 0 ? { sessionId: "origin" } : undefined });
    session.launch({ id: "a1", meta: null });
    home.save(session);
  }
  expect((await home.report()).sessions.map(({ subagents }) => subagents.total.requests)).toEqual([1, 1]);
});

test("a teammate's turns are one agent, which show finds by the id of any", async () => {
  const home = new Home();
  const session = home.session({ version: "2.1.39" });
  let parentUuid = null;
  for (const [turn, id] of ["af1", "ab2", "ac3"].entries()) {
    const transcript = new Transcript({ ...session.envelope, agentId: id }, START + turn * 60_000);
    transcript.user('<teammate-message teammate_id="lead">SECRET</teammate-message>', { parentUuid }).reply(OPUS);
    parentUuid = transcript.lines.at(-1).uuid;
    session.agents.set(id, { id, transcript });
  }
  const { subagents } = await home.save(session).report();
  expect(subagents).toMatchObject({ count: 1, startup: { requests: 1 }, total: { requests: 3 } });
  expect(home.json(["show", "ac3"]).agent.id).toBe("af1");
});

describe("a proxy's opening estimate", () => {
  const proxied = { id: "msg_same", requestId: undefined };
  async function totalOf(write) {
    const home = new Home();
    const session = home.session();
    write(session.main);
    return (await home.save(session).report()).total;
  }

  test("is no request of its own", async () => {
    const total = await totalOf((log) =>
      log
        .reply(OPUS, { input: 40_000, output: 0 }, { ...proxied, final: false })
        .reply(OPUS, { read: 39_000 }, proxied),
    );
    expect(total).toMatchObject({ requests: 1, input: 3, cacheRead: 39_000, estimatedPrompts: 0 });
  });

  test("leaves the prompt's counts unknown when nothing follows it", async () => {
    const total = await totalOf((log) => log.reply(OPUS, { input: 40_000, output: 0 }, { ...proxied, final: false }));
    expect(total).toMatchObject({ requests: 1, estimatedPrompts: 1, placeholderOutputs: 1 });
  });
});

describe("a file's name decides nothing:", () => {
  test.each([
    ["s/subagents/agent-a1.jsonl", "s/subagents/agent-a1 copy.jsonl"],
    ["s/subagents/agent-a1.jsonl", "s/subagents/agent-a0.jsonl"],
    ["s.jsonl", "s (1).jsonl"],
  ])("%s beside its copy %s", (original, copy) => {
    const home = new Home();
    const session = home.session({ id: "s" });
    session.launch(WRONG);
    const before = [home.save(session).json(["report"]), home.json(["check"])];
    home.write({ [join(home.logs, copy)]: session.files()[original] }, new Date());
    expect([home.json(["report"]), home.json(["check"])]).toEqual(before);
    expect(before[1].outcome).toBe("failed");
  });

  test("two files named transcript.jsonl are two sessions", async () => {
    const home = new Home();
    for (const id of ["one", "two"])
      home.write({ [`in/${id}-x/transcript.jsonl`]: home.session({ id }).main.reply(HAIKU).text() });
    const { sessions, warnings } = await home.report({}, [join(home.path, "in")]);
    expect([sessions.map(({ id, total }) => [id, total.requests]), warnings]).toEqual([
      [
        ["one", 1],
        ["two", 1],
      ],
      [],
    ]);
  });

  test("a renamed agent keeps its id, its call and its verdict", async () => {
    const home = new Home();
    const session = home.session({ id: "s" });
    session.launch({ ...WRONG, meta: null });
    home.save(session);
    renameSync(join(home.logs, "s/subagents/agent-a1.jsonl"), join(home.logs, "s/subagents/the dear one.jsonl"));
    expect((await home.agent("a1")).check.verdict).toBe("mismatch");
  });
});

test("a launch that only a branch's copy has the result of is spend that is missing", async () => {
  const home = new Home();
  const origin = home.session({ id: "origin" });
  origin.launch({ id: "a1" });
  origin.agents.clear();
  const branch = home.session({ id: "branch" });
  branch.main.lines = origin.main.lines.map((line) => ({
    ...line,
    sessionId: "branch",
    forkedFrom: { sessionId: "origin" },
  }));
  origin.main.lines.pop();
  const { sessions } = await home.save(origin).save(branch).report();
  expect(Object.fromEntries(sessions.map(({ id, tally }) => [id, tally.unseen]))).toEqual({ origin: 1, branch: 0 });
});

describe("the estimate of missing output", () => {
  const open = { id: "msg_open", final: false, blocks: [{ type: "text", text: "x".repeat(3600) }] };
  async function missingIn(change) {
    const home = new Home();
    const session = home.session({ id: "s" });
    session.main.reply(OPUS, { output: 1 }, open);
    change(session, home);
    return (await home.save(session).report()).missingOutput.tokens;
  }

  test("takes a repeated line once", async () => {
    expect(await missingIn(({ main }) => main.lines.push(main.lines.at(-1)))).toBe(await missingIn(() => {}));
  });

  test("takes the longest copy of a reply", async () => {
    const withFullerCopy = await missingIn((session, home) => {
      const copy = { ...session.main.lines.at(-1), agentId: "acompact-1" };
      home.write({ [join(home.logs, "s/subagents/agent-acompact-1.jsonl")]: `${JSON.stringify(copy)}\n` });
      session.main.lines.pop();
      session.main.reply(OPUS, { output: 1 }, { ...open, blocks: [{ type: "text", text: "x" }] });
    });
    expect(withFullerCopy).toBe(await missingIn(() => {}));
  });
});

test("Claude Code's total is called out of date when requests follow it", async () => {
  const reasonsWith = async (later) => {
    const home = new Home();
    const session = home.session();
    session.main
      .reply(OPUS, { output: 100_000 })
      .add({ type: "cost-state", totalCostUSD: 1, modelUsage: { [OPUS]: { inputTokens: 9000 } } });
    if (later) session.main.reply(OPUS);
    return (await home.save(session).report()).sessions[0].clientDifference.reasons;
  };
  expect(await reasonsWith(true)).toContain("written-earlier");
  expect(await reasonsWith(false)).not.toContain("written-earlier");
});
