import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { explain } from "../../src/aggregator/breakdown.js";
import { priceList } from "../../src/aggregator/prices.js";
import { cacheMisses } from "../../src/aggregator/prompt-cache.js";
import { findAll } from "../../src/audit/find/targets.js";
import { historyWith } from "../../src/audit/history.js";
import { indexOf } from "../../src/audit/options.js";
import { projectOf } from "../../src/base/git.js";
import { summary } from "../../src/index.js";
import { apiErrorIn } from "../../src/reader/api-errors.js";
import { readAgentsFolder } from "../../src/verdict/config/definitions.js";
import { Home, unwrapped } from "../support/home.js";
import { HAIKU, OPUS, START, toolUse } from "../support/logs.js";

// Opus, in dollars a token.
const [INPUT, WRITE, READ, OUTPUT] = [4e-6, 5e-6, 0.2e-6, 20e-6];
const BARE = { input: 0, output: 0 };

function homeOf(write) {
  const home = new Home();
  const session = home.session();
  write(session.main, session, home);
  return home.save(session);
}

async function agentsIn(home) {
  const options = { env: home.env };
  const found = findAll(indexOf(options));
  const history = await historyWith(found, options, { depth: "spend", needsRequests: true }, readAgentsFolder);
  const [sessions, prices] = [history.sessions(), priceList()];
  const agents = [];
  for await (const { log } of sessions) agents.push(...log.agents);
  return { prices, agents };
}

/** A second session that opens with all the lines of the first. */
function copyOf(home, origin, marks = {}) {
  const copy = home.session({ id: "copy", time: origin.main.time });
  copy.main.lines = origin.main.lines.map((line) => ({ ...line, sessionId: copy.id, ...marks }));
  return copy;
}

const compact = (log, compactMetadata = { preTokens: 100_000 }) =>
  log
    .add({ type: "system", subtype: "compact_boundary", compactMetadata })
    .user("s".repeat(3600), { isCompactSummary: true });

const errorLine = (text, more = {}) => ({
  type: "assistant",
  isApiErrorMessage: true,
  message: { role: "assistant", model: "<synthetic>", content: [{ type: "text", text }] },
  ...more,
});

describe("an API error", () => {
  test.each([
    ["5-hour limit reached ∙ resets 3pm", "five_hour"],
    ["You've hit your session limit · resets 3pm (UTC)", "five_hour"],
    ["You've hit your limit · resets 3pm (UTC)", "five_hour"],
    ["You've hit your limit · resets Mar 3, 1am (UTC)", "seven_day"],
    ["Opus weekly limit reached ∙ resets Mon 9am", "seven_day_opus"],
    ["You've hit your monthly spend limit", "spend"],
    ["API Error: Server is temporarily limiting requests (not your usage limit)", "rate"],
    ["API Error: Rate limit reached", "rate"],
  ])("%s is a limit of the kind %s", (text, kind) => {
    expect(apiErrorIn(errorLine(text, { error: "rate_limit" }))).toEqual({
      reason: kind,
      limit: { kind, resetsAt: null },
    });
  });

  test("gives its reset where the line has one", () => {
    const quotaLimits = { rateLimitType: "seven_day", resetsAt: 1_800_000_000 };
    expect([
      apiErrorIn(errorLine("Session limit", { error: "rate_limit", quotaLimits })).limit,
      apiErrorIn(errorLine("Claude AI usage limit reached|1800000000")).limit,
    ]).toEqual([
      { kind: "seven_day", resetsAt: 1.8e12 },
      { kind: "five_hour", resetsAt: 1.8e12 },
    ]);
  });

  test.each([
    ["API Error: 400 weekly report", { error: "unknown", apiErrorStatus: 400 }, "400"],
    ["API Error: 529 Overloaded", {}, "529"],
    ["Please log in", { error: "authentication_failed" }, "authentication_failed"],
    ["SECRET", { error: "SECRET text" }, "unknown"],
  ])("%s is no limit, and none of its text is kept", (text, more, reason) => {
    expect(apiErrorIn(errorLine(text, more))).toEqual({ reason });
  });

  test("ends the agent that dies on it, and not one that recovers", async () => {
    const fail = (log) => log.reply(OPUS).wait(3).add(errorLine("API Error: 529"));
    const home = homeOf((_, session) => {
      session.launch({ id: "adied", ran: fail });
      session.launch({ id: "alived", ran: (log) => fail(log).reply(OPUS) });
    });
    const { agents } = await agentsIn(home);
    expect(agents.map(({ failure }) => failure)).toEqual([undefined, "529", undefined]);
    expect(await home.agent("adied")).toMatchObject({ outcome: "failed", durationMs: 182_000 });
  });
});

describe("unlogged work", () => {
  const search = (log, toolUseResult) => {
    const use = toolUse("WebSearch");
    return log.reply(OPUS, { ...BARE, write: 100_000 }, { blocks: [use] }).result(use.id, "Found.", toolUseResult);
  };

  test("is estimated beside the total, in every output", async () => {
    const home = homeOf((log) => compact(search(log, { searchCount: 3 })));
    const estimatedUsd = expect.closeTo(0.03 + 100_000 * READ + 1000 * OUTPUT, 9);
    for (const value of [await home.report(), await summary([], { env: home.env })]) {
      expect(value.unlogged).toEqual({ compactions: 1, webSearches: 3, retracted: 0, estimatedUsd });
      expect(value.total.costUsd).toBeCloseTo(100_000 * WRITE, 9);
    }
    for (const command of ["report", "summary"]) {
      expect(unwrapped(home.run([command]).stdout)).toMatch(/estimated \$0\.070* for 1 compaction and 3 web searches/);
    }
  });

  test("pays in full for a prompt whose cache has expired, in the period that it ran in", async () => {
    const home = homeOf((log) => compact(search(log).wait(24 * 60)).reply(OPUS));
    const on = async (day) =>
      (await summary([], { env: home.env, since: `${day}T00:00Z`, until: `${day}T23:59Z` })).unlogged;
    expect(await on("2025-12-01")).toEqual({ compactions: 0, webSearches: 1, retracted: 0, estimatedUsd: 0.01 });
    expect((await on("2025-12-02")).estimatedUsd).toBeCloseTo(100_000 * INPUT + 1000 * OUTPUT, 9);
  });

  test.each([
    ["a branch", (origin) => ({ forkedFrom: { sessionId: origin.id } })],
    ["a session sent to the background", () => ({ sessionKind: "bg" })],
  ])("counts once, with its origin, when %s repeats it; so do requests and limits", async (_, marksFor) => {
    const home = homeOf((log, session, home) => {
      compact(search(log, { searchCount: 2 })).add(errorLine("Limit reached", { error: "rate_limit" }));
      const copy = copyOf(home, session, marksFor(session));
      compact(copy.main);
      home.save(copy);
      log.wait(60).reply(OPUS);
    });
    const { sessions } = await home.report();
    const figures = sessions.map(({ id, total, unlogged, endings }) => [
      id === "copy" ? "copy" : "origin",
      [total.requests, unlogged.compactions, unlogged.webSearches, endings.rateLimited],
    ]);
    expect(Object.fromEntries(figures)).toEqual({ origin: [2, 1, 2, 1], copy: [0, 1, 0, 0] });
  });

  test("leaves out a compaction whose usage is logged", async () => {
    const iterations = [{ type: "compaction", input_tokens: 100_000, output_tokens: 1000 }];
    const home = homeOf((log, session) => {
      compact(log.reply(OPUS, { iterations })).reply(OPUS).wait(30);
      session.launch({ id: "acompact-1a2b3c", meta: null });
      compact(log).reply(OPUS);
      compact(log).reply(OPUS);
    });
    expect((await home.report()).unlogged.compactions).toBe(1);
  });

  test("outlives the logs", async () => {
    const home = homeOf((log) => compact(search(log, { searchCount: 3 })));
    const { unlogged } = await home.report();
    expect(home.run(["save"]).status).toBe(0);
    rmSync(home.logs, { recursive: true });
    expect(JSON.parse(home.run(["summary", "--json"]).stdout).unlogged).toEqual(unlogged);
  });
});

test("the messages that a compaction kept came before it, and are inherited history", async () => {
  const home = homeOf((log) => {
    compact(log, { preTokens: 400_000, preservedSegment: { headUuid: "kept", tailUuid: "kept" } });
    log.reply(OPUS, { read: 400_000 }, { timestamp: new Date(START - 60_000).toISOString() });
    log.user("Go on.").reply(HAIKU, { write: 40_000 });
  });
  const { detail, inheritsHistory } = await home.agent("main", { detail: true });
  expect(detail.requests.map(({ afterCompaction }) => afterCompaction)).toEqual([false, true]);
  expect([detail.requests[1].cacheMiss.cause, inheritsHistory]).toEqual(["compaction", true]);
});

test("a reply that a plugin gave is no request", async () => {
  const home = homeOf((log) => log.reply(HAIKU).reply(OPUS, {}, { answeredWithoutRequest: true }));
  expect((await home.report()).sessions[0].models).toMatchObject([{ id: HAIKU, requests: 1 }]);
});

describe("tools that are called together", () => {
  /** The tokens that each tool is given, of 10,000. */
  async function sharesOf(names, writeResults) {
    const home = homeOf((log) => {
      const blocks = names.map((name) => toolUse(name));
      log.reply(OPUS, { ...BARE, write: 10_000, output: 1 }, { blocks });
      writeResults(log, ...blocks.map(({ id }) => id));
      log.reply(OPUS, { ...BARE, read: 10_000, write: 10_001 });
    });
    const { breakdown } = await home.report();
    return names.map((name) => Math.round((breakdown[`tool:${name}`] ?? 0) / WRITE));
  }

  test("share the growth by the lengths of their results", async () => {
    const write = (log, read, bash) => log.result(bash, [{ type: "text", text: "b" }]).result(read, "rrr");
    expect(await sharesOf(["Read", "Bash"], write)).toEqual([7500, 2500]);
  });

  test("count a skill's text as the skill's", async () => {
    const write = (log, skill, bash) =>
      log.result(skill, "s").result(bash, "b").user("t".repeat(98), { isMeta: true, sourceToolUseID: skill });
    expect(await sharesOf(["Skill", "Bash"], write)).toEqual([9900, 100]);
  });

  test("leave the rest to a result that was logged before the reply's next call", async () => {
    const write = (log, read, bash) => {
      const secondCall = log.lines.pop();
      log.result(read, "r".repeat(32_400)).add(secondCall).result(bash, "b".repeat(3600));
    };
    expect(await sharesOf(["Read", "Bash"], write)).toEqual([9000, 1000]);
  });

  test("share equally where no result is logged", async () => {
    expect(await sharesOf(["Read", "Bash"], () => {})).toEqual([5000, 5000]);
  });
});

describe("an expired cache", () => {
  const [warm, cold] = [
    { ...BARE, write: 50_000 },
    { ...BARE, write: 50_000 },
  ];
  const long = { ...warm, output: 30_000 };

  test.each([
    ["a pause", true, (log) => log.reply(OPUS, warm).wait(10).reply(OPUS, cold)],
    [
      "a reply of slow blocks",
      false,
      (log) => log.reply(OPUS, warm, { id: "slow" }).wait(10).reply(OPUS, warm, { id: "slow" }).reply(OPUS, cold),
    ],
    ["a reply of one slow block", false, (log) => log.reply(OPUS, BARE).wait(10).reply(OPUS, long).reply(OPUS, cold)],
    ["one long reply before another", false, (log) => log.reply(OPUS, long).wait(10).reply(OPUS, long)],
  ])("after %s is idle, and a break: %s", async (_, isBreak, write) => {
    const { agents, prices } = await agentsIn(homeOf(write));
    const { parts, stretches } = explain([agents[0].requests], prices);
    const [{ idlePrompts, breakUsd }] = stretches;
    const missUsd = 50_000 * (WRITE - READ);
    expect(parts.get("miss:idle")).toBeCloseTo(missUsd, 9);
    expect(idlePrompts).toEqual(isBreak ? [50_000] : []);
    expect(breakUsd).toBeCloseTo(isBreak ? missUsd : 0, 9);
    expect(cacheMisses(agents[0].requests, prices).at(-1).afterLongReply ?? false).toBe(!isBreak);
  });
});

describe("a project", () => {
  test.each([
    ["/home/ann/shop/", "/home/ann/shop"],
    ["/home/ann//shop/.claude/worktrees/gone", "/home/ann/shop"],
    ["/home/ann/shop/.claude/worktrees/gone/api", "/home/ann/shop/api"],
    ["/home/ann/cafe\u0301", "/home/ann/caf\u00e9"],
    ["/home/ann/Shop", "/home/ann/Shop"],
    ["c:/Dev/shop/", "C:\\dev\\shop"],
    ["C:\\dev\\shop\\.claude\\worktrees\\gone", "C:\\dev\\shop"],
    ["project-0123456789", "project-0123456789"],
  ])("that is not on this disk goes by its text: %s", (cwd, project) => {
    expect(projectOf(cwd)).toBe(project);
  });

  test("is one row for a checkout, its worktrees and a link to it", async () => {
    const home = new Home();
    const [worktree, link, other] = ["second", "link", "depot"].map((name) => join(home.path, name));
    home.write({
      "second/.git": `gitdir: ${home.project}/.git/worktrees/second\n`,
      "shop/.git/worktrees/second/commondir": "../..\n",
    });
    symlinkSync(home.project, link);
    mkdirSync(other);
    for (const cwd of [home.project, worktree, link, `${link}/.claude/worktrees/gone`, other]) {
      const session = home.session({ cwd });
      session.main.reply(OPUS);
      home.save(session);
    }
    const { rows } = await summary([], { env: home.env, by: ["project"] });
    expect(rows.map(({ key, requests }) => [key.project, requests])).toEqual([
      [home.project, 4],
      [other, 1],
    ]);
  });
});
