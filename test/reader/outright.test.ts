import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { apiErrorIn } from "../../src/reader/api-errors.js";
import { Home, unwrapped } from "../support/home.js";
import { HAIKU, OPUS, SONNET, toolUse } from "../support/logs.js";

const FABLE = "claude-fable-5-2";

function homeOf(write, options) {
  const home = new Home();
  const session = home.session(options);
  write(session, home);
  return home.save(session);
}

/** The answer from the logs, which a saved and a redacted copy must give too. */
function everyWay(home, args, pick) {
  const [saved, redacted] = [join(home.path, "saved"), join(home.path, "redacted")];
  home.run(["save", "--to", saved]);
  home.run(["save", "--to", redacted, "--redact"]);
  const logged = pick(home.json([...args, home.logs]));
  for (const folder of [saved, redacted]) {
    expect(pick(home.json([...args, folder], { env: { SUBCOST_MANAGED_DIR: join(home.path, "none") } }))).toEqual(
      logged,
    );
  }
  return logged;
}
const subagentsOf = ({ sessions }) => sessions[0].agents.filter(({ role }) => role === "subagent");

describe("a cache miss", () => {
  const missed = (type) =>
    homeOf(({ main }) => {
      main.reply(OPUS, { write: 200_000 }).user("More.").reply(OPUS, { write: 201_000 });
      main.lines.at(-1).message.diagnostics = { cache_miss_reason: type && { type } };
    });

  test.each([
    ["tools_changed", "miss:tools-changed"],
    ["system_changed", "miss:system-changed"],
    ["messages_changed", "miss:messages-changed"],
    ["model_changed", "miss:model-change"],
    ["unavailable", "miss:unknown"],
    [null, "miss:unknown"],
  ])("logged as %s is %s", (type, part) => {
    const partsOf = ({ breakdown }) => Object.keys(breakdown).filter((each) => each.startsWith("miss:"));
    expect(everyWay(missed(type), ["summary"], partsOf)).toEqual([part]);
  });

  test("that costs much gets advice", () => {
    expect(unwrapped(missed("tools_changed").run(["summary"]).stdout)).toContain(
      "They cost $0.96. Connect MCP servers",
    );
  });
});

describe("a refusal", () => {
  const refusedThen = (model) =>
    homeOf((session) => {
      const ran = (log) =>
        log.reply(FABLE, { input: 100_000 }).user("Again.", { isMeta: true, refusalRetry: true }).reply(model);
      session.launch({ call: { model: "fable" }, ran });
    });
  const outcomeOf = (report) => [subagentsOf(report)[0].check.cause, report.unlogged];

  test("that moves an agent is its cause, and the attempt that was taken back is estimated", () => {
    const unlogged = { compactions: 0, webSearches: 0, retracted: 1, estimatedUsd: expect.closeTo(0.8, 9) };
    expect(everyWay(refusedThen(OPUS), ["report"], outcomeOf)).toEqual(["refusal", unlogged]);
  });

  test("that the API itself took to another model has the same cause", () => {
    const ran = (log) =>
      log.reply(OPUS, {}, { blocks: [{ type: "fallback" }, { type: "text" }], requestedModel: FABLE });
    expect(outcomeOf(homeOf((session) => session.launch({ call: { model: "fable" }, ran })).json(["report"]))).toEqual([
      "refusal",
      undefined,
    ]);
  });

  test("that the same model gets over is nothing", () => {
    expect(outcomeOf(refusedThen(FABLE).json(["report"]))).toEqual([null, undefined]);
  });

  test("is told also where the guard moved the fallback", async () => {
    const { judgedRequests } = await import("../../src/verdict/judge-model.js");
    const judged = (afterRefusal) =>
      judgedRequests({ requests: [{ time: 1 }, { time: 5, afterRefusal }, { time: 6 }], launch: { moveChangedAt: 4 } });
    expect([judged(true).length, judged(undefined).length]).toEqual([3, 1]);
  });
});

describe("an error", () => {
  const errorOf = (text, fields = {}) =>
    apiErrorIn({ timestamp: "2026-12-31T22:00:00Z", error: "rate_limit", message: { content: text }, ...fields });

  test("goes by Claude Code's word, and by its status where it has none", () => {
    const reasons = ["billing_error", "unknown"].map(
      (error) => errorOf("SECRET", { error, apiErrorStatus: 400 }).reason,
    );
    expect(reasons).toEqual(["billing_error", "400"]);
  });

  test.each([
    ["session limit · resets 11:30pm (Europe/Oslo)", "2026-12-31T22:30:00.000Z"],
    ["session limit · resets 12am (Europe/Oslo)", "2026-12-31T23:00:00.000Z"],
    ["session limit · resets 8:29am (Asia/Kolkata)", "2027-01-01T02:59:00.000Z"],
    ["weekly limit · resets Jan 2, 5pm (America/New_York)", "2027-01-02T22:00:00.000Z"],
    ["weekly limit · resets Mar 28, 2027, 12pm (Europe/Oslo)", "2027-03-28T10:00:00.000Z"],
    ["session limit · resets 3pm", null],
    ["session limit · resets 3pm (No/Where)", null],
    ["monthly spend limit · session resets 11pm (UTC)", null],
  ])("%s", (text, reset) => {
    expect(errorOf(text).limit.resetsAt).toBe(reset && Date.parse(reset));
  });
});

test("an agent with no meta file and no call has the type on its replies", () => {
  const home = homeOf((session) => {
    session.launch({ meta: null, line: { attributionAgent: "Explore" } });
    session.main = undefined;
  });
  expect(everyWay(home, ["report"], (report) => subagentsOf(report)[0].type)).toBe("Explore");
});

test.each([
  ["agent(task)", OPUS, "default"],
  ["agent(task, { model: 'haiku' })", HAIKU, "match"],
  ['const M = "opus"; agent("SECRET", { model: M })', OPUS, "match"],
  ["agent(a, { model: 'haiku' }); agent(b, { model: 'sonnet' })", SONNET, "unknown"],
  ["agent(task, { model: pick() })", HAIKU, "unknown"],
  ["agent(task, { model: 'haiku' })", SONNET, "unknown"],
])("a workflow's script %s, resolved to %s, gives %s with no main transcript", (script, model, verdict) => {
  const home = homeOf(
    (session) => {
      session.workflow("survey", [{ label: "count", ran: [model] }]);
      const [[name, text]] = Object.entries(session.sideFiles);
      const run = { ...JSON.parse(text), script, defaultModel: OPUS };
      run.workflowProgress[0].model = model;
      session.sideFiles[name] = JSON.stringify(run);
      session.main = undefined;
    },
    { version: "2.1.185" },
  );
  expect(everyWay(home, ["report"], (report) => subagentsOf(report)[0].check.verdict)).toBe(verdict);
});

test.each([true, false])("replies that a parent repeats count once, when the transcript is gone: %s", (isGone) => {
  const home = homeOf((session) => {
    const { id, callId, transcript } = session.launch({ ran: [HAIKU, HAIKU] });
    for (const message of [...transcript.lines, transcript.lines[1]]) {
      session.main.add({
        type: "progress",
        data: { type: "agent_progress", message, agentId: id },
        parentToolUseID: callId,
      });
    }
    if (isGone) session.agents.delete(id);
  });
  const pick = (report) => [
    subagentsOf(report).map(({ total }) => total.requests),
    report.warnings.map(({ kind }) => kind),
  ];
  expect(everyWay(home, ["report"], pick)).toEqual([[2], isGone ? ["only-echoed"] : []]);
});

describe("a skill", () => {
  const under = { attributionSkill: "plan" };
  const loaded = (model, named = HAIKU) =>
    homeOf(({ main }) => {
      const use = toolUse("Skill", { skill: "plan" });
      main.reply(OPUS, {}, { blocks: [use] }).result(use.id, "Loaded.", {});
      main.add({ type: "attachment", attachment: { type: "command_permissions", model: named } });
      main.reply(model, {}, under).user("Next.").reply(OPUS);
    });

  test("whose model was logged and not applied is a finding, which fails a check unless it is allowed", () => {
    const home = loaded(OPUS);
    const findingsOf = ({ findings }) => findings.map(({ cause, named, ran }) => [cause, named.value, ran]);
    expect(everyWay(home, ["summary"], findingsOf)).toEqual([["inline-skill", HAIKU, [OPUS]]]);
    expect([[], ["--allow", "inline-skill"]].map((flags) => home.run(["check", ...flags]).status)).toEqual([1, 0]);
    for (const fine of [loaded(HAIKU), loaded(OPUS, "inherit")]) expect(fine.json(["summary"]).findings).toEqual([]);
  });

  test("costs its own requests and those of the agents that it launched", () => {
    const home = homeOf((session) => {
      session.main.reply(OPUS);
      session.launch({ ran: [HAIKU, HAIKU] });
      Object.assign(session.main.lines.at(-2), under);
    });
    expect(
      everyWay(home, ["summary", "--by", "skill"], ({ rows }) => rows.map((row) => [!!row.key.skill, row.requests])),
    ).toEqual([
      [true, 3],
      [false, 1],
    ]);
    expect(home.json(["summary", "--requests"]).requests.map(({ skill }) => skill)).toEqual([
      null,
      "plan",
      "plan",
      "plan",
    ]);
  });

  test("is said to be unknown in a build that names none", () => {
    const outputOf = (version) =>
      homeOf(({ main }) => main.reply(OPUS), { version }).run(["summary", "--by", "skill"]).stdout;
    expect(["2.1.206", "2.1.207"].map((version) => outputOf(version).includes("cannot tell"))).toEqual([true, false]);
  });
});

describe("a million input tokens", () => {
  const MANAGED = "managed/managed-settings.json";
  const on = (model, counts = {}, options = {}) =>
    homeOf(({ main }) => main.reply(model, { input: 1e6, output: 0, ...counts }), options);
  const costOf = ({ total }) => Number(total.costUsd.toFixed(6));
  const row = { input: 3, output: 12, cacheRead: 0.3, cacheWrite: 4 };

  test.each([
    ["a multiplier", { multiplier: 0.5 }, {}, 2],
    ["a multiplier out of range", { multiplier: 11 }, {}, 4],
    ["a row in any letter case, scaled", { multiplier: 0.5, overrides: { [OPUS.toUpperCase()]: row } }, {}, 1.5],
    ["a row, with no surcharge", { overrides: { [OPUS]: row } }, { speed: "fast", inference_geo: "us" }, 3],
    [
      "a long prompt's row",
      { overrides: { [OPUS]: { ...row, longPrompt: { ...row, input: 7, abovePromptTokens: 9 } } } },
      {},
      7,
    ],
    ["a bad row", { multiplier: 0.5, overrides: { [OPUS]: { input: "3" } } }, {}, 2],
  ])("under an organisation's prices with %s", (_, modelPricing, counts, usd) => {
    expect(everyWay(on(OPUS, counts).write({ [MANAGED]: { modelPricing } }), ["summary"], costOf)).toBe(usd);
  });

  test("cost the list price again once the organisation's are withdrawn, though the session is saved", () => {
    const home = on(OPUS).write({ [MANAGED]: { modelPricing: { multiplier: 0.5 } } });
    home.run(["save"]);
    expect(costOf(home.write({ [MANAGED]: {} }).json(["summary"]))).toBe(4);
  });

  test("cost what the user says, before the organisation, whose prices are named", () => {
    const own = { input: 1, cacheWrite5m: 1, cacheWrite1h: 1, cacheRead: 1, output: 1 };
    const home = on(OPUS).write({
      [MANAGED]: { modelPricing: { multiplier: 0.5 } },
      "own.json": { models: { [OPUS]: own } },
    });
    expect(unwrapped(home.run(["report"]).stdout)).toContain("Your organisation's prices over API list prices");
    expect(costOf(home.json(["summary", "--prices", join(home.path, "own.json")]))).toBe(1);
    expect(
      costOf(
        on(OPUS)
          .write({ ".claude/settings.json": { modelPricing: { multiplier: 0.5 } } })
          .json(["summary"]),
      ),
    ).toBe(4);
  });

  test.each([
    ["eu.anthropic.claude-haiku-4-5-20251001-v1:0", 1.1],
    ["us-gov.anthropic.claude-opus-5", 5.5],
    ["global.anthropic.claude-haiku-4-5-20251001-v1:0", 1],
    ["us.anthropic.claude-opus-4-1-20250805-v1:0", 15],
    ["kimi-k2.5", 0.6],
    ["gemini-2.5-pro", 2.5],
    ["MiniMax-M2.5", 0.3],
    ["claude-opus-4-99", 0],
  ])("on %s cost $%d", (model, usd) => {
    expect(everyWay(on(model), ["summary"], costOf)).toBe(usd);
  });

  test("on another vendor's model are an estimate that names its source, and count against a budget", () => {
    const home = homeOf((session) =>
      session.launch({ ran: (log) => log.reply("kimi-k2.5", { input: 1e6, output: 0 }) }),
    );
    expect(unwrapped(home.run(["report"]).stdout)).toMatch(
      /Subagents cost ~\$0\.60.*kimi-k2\.5 at the vendor's list price, from @pydantic/,
    );
    const { status, stdout } = home.run(["check", "--max-cost", "0.5"]);
    expect([status, unwrapped(stdout)]).toEqual([
      1,
      expect.stringMatching(/cost ~\$0\.60, over the budget.*@pydantic/),
    ]);
    expect(home.run(["summary", "--format", "csv"]).stdout).toMatch(/,estimated_prices\n.*,1\n/);
  });

  test("load the vendors' prices only for such a model", () => {
    const loads = (model) => {
      const home = on(model).write({
        "spy.cjs": 'process.on("exit", () => console.error(Object.keys(require.cache)));',
      });
      return home
        .run(["report"], { env: { NODE_OPTIONS: `--require ${home.path}/spy.cjs` } })
        .stderr.includes("vendor-prices");
    };
    expect([loads(OPUS), loads("kimi-k2.5")]).toEqual([false, true]);
  });
});
