import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { definition, Home, READER, reader, SETTINGS } from "../support/home.js";
import { HAIKU, OPUS, SONNET, toolUse } from "../support/logs.js";

const exact = { input: 0, output: 0 };

async function reportOn(build, files = {}, options = {}) {
  const home = new Home().write(files);
  const session = home.session(options.session);
  build(session);
  return { home, ...(await home.save(session).report({ detail: true })).sessions[0] };
}

/** 40,000 tokens of startup: half of it tools that it never uses, and a quarter CLAUDE.md. */
const heavy = (model) => (log) =>
  log
    .prompt({
      system: 18_000,
      tools: { Read: 18_000, Bash: 36_000, mcp__db__query: 36_000 },
      instructions: { "/CLAUDE.md": 36_000 },
    })
    .reply(model, { ...exact, write: 40_000 }, { blocks: [toolUse("Read")] })
    .reply(model, { ...exact, read: 40_000 });

test("a total of Claude Code's that is out of all range is left out", async () => {
  const result = await reportOn(({ main }) => main.reply(OPUS).add({ type: "cost-state", totalCostUSD: 1e308 }));
  expect(result.clientCostUsd).toBeUndefined();
});

describe("anatomy", () => {
  test("scales the logged parts to the billed prompt", async () => {
    const { agents } = await reportOn((session) => session.launch({ ran: heavy(OPUS) }));
    const { anatomy, detail } = agents[1];
    expect(anatomy.system + anatomy.tools + anatomy.mcpTools + anatomy.instructions + anatomy.other).toBe(40_000);
    expect(
      [anatomy.system, anatomy.tools, anatomy.mcpTools, anatomy.instructions].map((n) => Math.round(n / 100)),
    ).toEqual([50, 150, 100, 100]);
    expect(anatomy.parts.map(({ name }) => name).filter(Boolean)).toEqual(["db", "/CLAUDE.md"]);
    expect(detail.tools.used).toEqual(["Read"]);
    expect(Math.round(detail.tools.unusedTokens / 100)).toBe(200);
  });

  test("calls the rest unattributed when only some parts are logged", async () => {
    const ran = (log) => log.prompt({ instructions: { "/CLAUDE.md": 3600 } }).reply(OPUS, { ...exact, write: 9000 });
    const { anatomy } = (await reportOn((session) => session.launch({ ran }))).agents[1];
    expect(anatomy).toMatchObject({ system: 0, tools: 0, instructions: 1000, other: 8000 });
    expect(anatomy.parts.at(-1).kind).toBe("unattributed");
  });
});

test("a cache miss has its likely cause and its cost", async () => {
  const { agents } = await reportOn(({ main }) => {
    const miss = { ...exact, write: 100_000 };
    main
      .reply(OPUS, miss)
      .reply(OPUS, { ...exact, read: 100_000 })
      .wait(6)
      .reply(OPUS, miss)
      .reply(SONNET, miss);
    main.reply(SONNET, miss, { effort: "high" }).add({ type: "system", subtype: "compact_boundary" });
    main.reply(SONNET, miss, { effort: "high" }).reply(SONNET, miss, { effort: "high" });
  });
  const misses = agents[0].detail.requests.map((request) => request.cacheMiss);
  expect(misses.map((miss) => miss?.cause)).toEqual([
    undefined,
    undefined,
    "idle",
    "model-change",
    "effort-change",
    "compaction",
    "unknown",
  ]);
  expect(misses[2].costUsd).toBeCloseTo(0.1 * (5 - 0.2), 9);
});

test("a warm start names the sibling that left the cache", async () => {
  const { agents } = await reportOn((session) => {
    session.launch({ id: "acold" });
    session.launch({ ran: (log) => log.reply(OPUS, { read: 9000, write: 1000 }) });
  });
  expect(agents.slice(1).map(({ detail }) => detail.warmedBy)).toEqual([null, "acold"]);
});

describe("a hand-back", () => {
  const report = "r".repeat(36_000);
  const carry = (main) => {
    main.reply(OPUS, { read: 10_000, write: 10_000 }).reply(OPUS, { read: 20_000 }).reply(OPUS, { read: 20_000 });
    main.add({ type: "system", subtype: "compact_boundary" }).reply(OPUS, { write: 3000 });
  };

  test("is written once and read by each later request, up to a compaction", async () => {
    const { agents } = await reportOn((session) => {
      session.launch({ report });
      carry(session.main);
    });
    expect(agents[1].handBack).toMatchObject({ tokens: 10_000, carriedBy: 3 });
    expect(agents[1].handBack.costUsd).toBeCloseTo(0.01 * (5 + 0.2 + 0.2), 9);
  });

  test("of a background agent comes with its notice, and leads to advice", async () => {
    const files = { [READER]: definition("reader", { model: "haiku", tools: "Read" }) };
    const { agents, advice } = await reportOn((session) => {
      const { id } = session.launch({ type: "reader", ran: [HAIKU], background: true });
      session.main.reply(OPUS, { read: 10_000 });
      carry(session.notify(id, report));
    }, files);
    expect(agents[1].handBack.carriedBy).toBe(3);
    expect(advice).toMatchObject([{ kind: "hand-back", needsWriteTool: true, fix: { action: "append" } }]);
  });
});

describe("the cache lifetime", () => {
  const twice = (minutes, written) => (session) => {
    const isKept = minutes <= (written === "write" ? 5 : 60);
    const ran = (log) =>
      log
        .reply(OPUS, { ...exact, [written]: 100_000 })
        .wait(minutes)
        .reply(OPUS, { ...exact, [isKept ? "read" : written]: 100_000 });
    session.launch({ call: { model: "opus" }, ran });
  };

  test("of one hour is advised when an agent idles past five minutes", async () => {
    const { whatIf, advice, home } = await reportOn(twice(10, "write"));
    expect([whatIf.cache5mUsd, whatIf.cache1hUsd]).toEqual([expect.closeTo(1, 9), expect.closeTo(0.82, 9)]);
    const fix = { file: join(home.path, SETTINGS), text: '"subagentPromptCacheTtl": "1h"' };
    expect(advice).toMatchObject([{ kind: "cache-lifetime", savingUsd: expect.closeTo(0.18, 9), fix }]);
  });

  test("is not advised when it would not pay, or is set already", async () => {
    expect((await reportOn(twice(1, "write"))).advice).toEqual([]);
    expect((await reportOn(twice(10, "write"), { [SETTINGS]: { subagentPromptCacheTtl: "1h" } })).advice).toEqual([]);
  });

  test("goes back to five minutes where one hour is set and wasted", async () => {
    const { advice } = await reportOn(twice(1, "write1h"), { [SETTINGS]: { subagentPromptCacheTtl: "1h" } });
    expect(advice).toMatchObject([
      { lifetime: "5m", savingUsd: expect.closeTo(0.3, 9), fix: { action: "replace", line: 2 } },
    ]);
  });

  test("gets no advice when the replay is far from the real cost", async () => {
    const ran = (log) => log.reply(OPUS, { read: 100_000 }).wait(10).reply(OPUS, { read: 100_000 });
    const { whatIf, advice } = await reportOn((session) => session.launch({ call: { model: "opus" }, ran }));
    expect(whatIf.isReliable).toBe(false);
    expect(advice).toMatchObject([{ kind: "withheld", about: "cache-lifetime", reason: "replay-off", savingUsd: 0 }]);
  });
});

describe("advice", () => {
  test("counts no saving twice: the savings add up to the cost of the changed agent", async () => {
    const { advice, subagents, home } = await reportOn(
      (session) => session.launch({ type: "reader", ran: heavy(OPUS) }),
      {
        [READER]: definition("reader"),
      },
    );
    expect(advice.map(({ fix }) => [fix.file, fix.text])).toEqual(
      ["model: sonnet", "tools: Read", "omitClaudeMd: true"].map((text) => [join(home.path, READER), text]),
    );
    const leanOnSonnet = (10_000 * (2.5 + 0.1)) / 1e6;
    expect(subagents.total.costUsd - advice.reduce((sum, each) => sum + each.savingUsd, 0)).toBeCloseTo(
      leanOnSonnet,
      3,
    );
  });

  test("allows for the older tokenizer and for long-prompt rates", async () => {
    const ran = (log) => log.reply("claude-opus-4-6", { input: 100_000, output: 0 });
    const { advice } = await reportOn(
      (session) => session.launch({ ran }),
      {},
      { session: { model: "claude-opus-4-6" } },
    );
    expect(advice[0].options).toEqual([
      { name: "sonnet", model: SONNET, costUsd: expect.closeTo(0.13 * 2, 9) },
      { name: "haiku", model: HAIKU, costUsd: expect.closeTo(0.13 * 0.5, 9) },
    ]);
  });

  test("gives Explore a whole definition, which subcost then reads as meant", async () => {
    const { advice, home } = await reportOn((session) => session.launch({ type: "Explore" }));
    const { agents, problems } = home.write({ [advice[0].fix.file]: advice[0].fix.text }).json(["agents"]);
    expect(advice[0].fix.text).toContain("omitClaudeMd: true");
    expect(agents[0]).toMatchObject({
      name: "Explore",
      model: { runsOn: "haiku" },
      tools: ["Read", "Grep", "Glob", "Bash"],
    });
    expect(problems).toEqual([]);
  });

  test("never names what is set already, or a model that is not allowed", async () => {
    const files = {
      [READER]: definition("reader", { tools: "Read", omitClaudeMd: true }),
      [SETTINGS]: { availableModels: ["opus"] },
    };
    expect((await reportOn((session) => session.launch({ type: "reader", ran: heavy(OPUS) }), files)).advice).toEqual(
      [],
    );
  });

  test("leaves out the runs that were on a cheap model already", async () => {
    const { advice } = await reportOn((session) => {
      session.launch();
      session.model = HAIKU;
      for (let run = 0; run < 3; run++) session.launch();
    });
    expect(advice).toMatchObject([{ kind: "model", runs: 1, ran: [OPUS], suggested: "sonnet" }]);
  });

  test("is silent on a trivial saving", async () => {
    const { advice } = await reportOn((session) => {
      session.launch();
      session.main.reply(SONNET, { output: 1_000_000 });
    });
    expect(advice).toEqual([]);
  });

  test("prices a batch on the prompt that the advice on tools leaves", async () => {
    const home = new Home().write(reader({ model: "opus" }));
    const session = home.session();
    const ran = (log) => {
      log.prompt({ system: 36_000, tools: { Read: 10, Bash: 144_000 } });
      log.reply(OPUS, { input: 0, read: 40_000, write: 10_000 }).reply(OPUS, { input: 0, read: 50_000 });
    };
    for (let n = 0; n < 6; n++) session.launch({ type: "reader", ran });
    // The evidence is the bill. The saving is five startups of the 10,000 tokens that the advice on tools leaves.
    expect((await home.save(session).report()).advice.find(({ kind }) => kind === "batch")).toMatchObject({
      startupUsd: expect.closeTo(6 * 0.058, 6),
      workUsd: expect.closeTo(6 * 0.014, 6),
      savingUsd: expect.closeTo(5 * 0.05, 2),
    });
  });

  test("a batch holds the agents that were light as they ran, before their prompts are cut", async () => {
    const home = new Home().write(reader({ model: "opus" }));
    const session = home.session();
    for (const output of [10, 10, 10, 10, 4000, 4000]) {
      const ran = (log) => {
        log.prompt({ system: 36_000, tools: { Read: 10, Bash: 144_000 } });
        log.reply(OPUS, { input: 0, write: 50_000, output });
      };
      session.launch({ type: "reader", ran });
    }
    expect((await home.save(session).report()).advice.find(({ kind }) => kind === "batch")).toMatchObject({ runs: 6 });
  });

  test("batches many agents that cost more to start than to run", async () => {
    const ran = (log) => log.reply(OPUS, { input: 10_000, output: 10 });
    const launchAll = (amount) => (session) =>
      Array.from({ length: amount }, () => session.launch({ call: { model: "opus" }, ran }));
    expect((await reportOn(launchAll(6))).advice).toMatchObject([
      { kind: "batch", runs: 6, savingUsd: expect.closeTo(0.2, 9) },
    ]);
    expect((await reportOn(launchAll(2))).advice).toEqual([]);
  });
});

test.each([
  [2.01, 1000, undefined],
  [2.5, 50_000, { usd: 0.5, reasons: ["unlogged-calls"] }],
])(
  "Claude Code's own total of %d is explained when it is over 1% off",
  async (totalCostUSD, inputTokens, difference) => {
    const result = await reportOn(({ main }) =>
      main
        .reply(OPUS, { input: 0, output: 100_000 })
        .add({ type: "cost-state", totalCostUSD, modelUsage: { [OPUS]: { inputTokens } } }),
    );
    expect(result.clientCostUsd).toBe(totalCostUSD);
    expect(result.clientDifference).toEqual(difference && { ...difference, usd: expect.closeTo(difference.usd, 9) });
  },
);
