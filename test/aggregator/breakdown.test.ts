import { describe, expect, test } from "vitest";
import { summary } from "../../src/index.js";
import { Home, nearly, unwrapped } from "../support/home.js";
import { OPUS, toolUse } from "../support/logs.js";

// Opus, in dollars a token.
const [WRITE, READ, OUTPUT] = [5e-6, 0.2e-6, 20e-6];

/** Adds a request that reads all that was there, writes `grows` more, and calls `tools`. */
function turn(log, grows, { tools = [], output = 0, isCold = false, model = OPUS } = {}) {
  const before = log.size ?? 0;
  log.size = before + grows;
  const counts = isCold ? { write: log.size } : { read: before, write: grows };
  const blocks = tools.length > 0 ? tools.map((name) => toolUse(name)) : undefined;
  return log.reply(model, { input: 0, output, ...counts }, { blocks });
}

function homeOf(write, options) {
  const home = new Home();
  const session = home.session(options);
  write(session.main, session);
  return home.save(session);
}

describe("the breakdown", () => {
  const breakdownOf = async (write) => (await homeOf(write).report()).breakdown;

  test("gives each token's write and later reads to what put it there", async () => {
    const breakdown = await breakdownOf((log) => {
      turn(log, 10_000, { tools: ["Read", "mcp__shop__list"], output: 1000 });
      turn(log, 5000);
      turn(log, 300);
    });
    expect(breakdown).toEqual(
      nearly({
        "first-prompt": 10_000 * (WRITE + 2 * READ),
        output: 1000 * OUTPUT,
        "tool:Read": 2000 * (WRITE + READ),
        "mcp:shop": 2000 * (WRITE + READ),
        replies: 1000 * (WRITE + READ),
        prompts: 300 * WRITE,
      }),
    );
  });

  test("calls writing again after a break a miss, less what reading would have cost", async () => {
    const breakdown = await breakdownOf((log) => turn(turn(log, 10_000).wait(6), 100, { isCold: true }));
    expect(breakdown["miss:idle"]).toBeCloseTo(10_000 * (WRITE - READ), 9);
  });

  test("keeps the first prompt over a compaction, and calls the rest its summary", async () => {
    const breakdown = await breakdownOf((log) => {
      turn(turn(log, 10_000), 50_000).add({ type: "system", subtype: "compact_boundary" });
      log.reply(OPUS, { input: 0, output: 0, read: 10_000, write: 4000 });
    });
    expect(breakdown).toEqual(
      nearly({ "first-prompt": 10_000 * (WRITE + 2 * READ), prompts: 50_000 * WRITE, summary: 4000 * WRITE }),
    );
  });

  test.each([["report"], ["summary"], ["show", "main"]])("is in plain words in %s, largest first", (...args) => {
    const home = homeOf((log) => turn(turn(log, 10_000, { tools: ["Bash"] }), 90_000));
    expect(unwrapped(home.run([...args, "--all"]).stdout)).toMatch(
      /\(estimated\).* What Bash returned \$0\.45 .* Startup, and reading it again \$0\.05/,
    );
  });
});

test("a miss is a loss of more than a fifth of the prompt", () => {
  const missesWith = (read) =>
    homeOf((log) => turn(log, 100_000).reply(OPUS, { input: 0, read, write: 100_000 - read }))
      .json(["show", "main"])
      .agent.detail.requests.filter(({ cacheMiss }) => cacheMiss).length;
  expect([missesWith(81_000), missesWith(79_000)]).toEqual([0, 1]);
});

describe("advice", () => {
  const long = (log, hasBreaks) => {
    for (let n = 0; n < 400; n++) {
      const isCold = hasBreaks === true && n % 80 === 70;
      turn(isCold ? log.wait(90) : log, 2000, { isCold });
    }
  };
  const adviceOf = async (home) =>
    (await summary([], { env: home.env })).advice.filter(({ kind }) => kind !== "main-model");
  const byKind = (advice) => Object.fromEntries(advice.map((each) => [each.kind, each]));

  test("to compact earlier says how often, and saves part of the cost", async () => {
    const { compact } = byKind(await adviceOf(homeOf(long)));
    expect(compact).toMatchObject({
      window: 200_000,
      largestPrompt: 800_000,
      fix: { text: '"autoCompactWindow": 200000' },
    });
    // 167k to the first, and then 155k between two.
    expect(compact.compactions).toBe(5);
    expect(compact.savingUsd / compact.costUsd).toSatisfy((share) => share > 0.5 && share < 0.8);
  });

  test("to compact is not given for a short conversation, or where the window is set", async () => {
    expect(await adviceOf(homeOf((log) => turn(turn(log, 100_000), 50_000)))).toEqual([]);
    expect(await adviceOf(homeOf(long).write({ ".claude/settings.json": { autoCompactWindow: 200_000 } }))).toEqual([]);
  });

  test("to compact is not given when a replay with no change is far from the real cost", async () => {
    const withUnexplainedMisses = (log) => {
      for (let n = 0; n < 400; n++) turn(log, 2000, { isCold: n % 20 === 0 });
    };
    expect(await adviceOf(homeOf(withUnexplainedMisses))).toMatchObject([
      { kind: "withheld", about: "compact", reason: "replay-off" },
    ]);
  });

  test("on breaks counts no saving that compacting has", async () => {
    const { breaks } = byKind(await adviceOf(homeOf((log) => long(log, true))));
    expect(breaks).toMatchObject({ breaks: 5, tokens: 462_000, costUsd: expect.closeTo(5 * 460_000 * (WRITE - READ)) });
    expect(breaks.savingUsd).toBeLessThan(5 * 167_000 * WRITE);
  });

  test("names a server that returns too much, and guesses no saving", async () => {
    const home = homeOf((log) => {
      for (let n = 0; n < 11; n++) turn(log, 8000, { tools: ["mcp__shop__list"] });
    });
    expect(await adviceOf(home)).toMatchObject([
      { kind: "tool-results", part: "mcp:shop", calls: 10, tokens: 8000, savingUsd: 0 },
    ]);
  });

  test("for a workflow's agents is a change to its script", async () => {
    const home = homeOf((_, session) => session.workflow("audit", [{ label: "a" }, { label: "b" }]));
    expect(byKind(await adviceOf(home)).model.fix).toMatchObject({
      action: "edit-script",
      file: "audit",
      text: 'model: "sonnet"',
    });
    expect(unwrapped(home.run(["check", "--expect", "*=haiku"]).stdout)).toContain("Name haiku in the agent() call");
  });

  test("names no one model for runs of builds in which the alias differs", async () => {
    const home = new Home();
    for (const version of ["2.1.170", "2.1.358"]) {
      const session = home.session({ version, model: "claude-opus-4-8" });
      session.launch({ ran: Array(9).fill("claude-opus-4-8") });
      home.save(session);
    }
    expect(byKind(await adviceOf(home)).model.options[0].model).toBe("sonnet");
  });

  test.each([
    ["2.1.170", "claude-sonnet-4-6"],
    ["2.1.358", "claude-sonnet-5-6"],
  ])("prices sonnet in build %s as %s", async (version, model) => {
    const home = homeOf((_, session) => session.launch({ ran: Array(9).fill("claude-opus-4-8") }), {
      version,
      model: "claude-opus-4-8",
    });
    expect(byKind(await adviceOf(home)).model.options[0]).toMatchObject({ name: "sonnet", model });
  });
});
