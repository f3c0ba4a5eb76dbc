import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { isFloor } from "../../src/aggregator/spend.js";
import { check } from "../../src/index.js";
import { StreamReader } from "../../src/inputs/streams/read.js";
import { CORRECTED_LAUNCH } from "../../src/model/session.js";
import { Run, tokensIn } from "../support/events.js";
import { Home, nearly, unwrapped } from "../support/home.js";
import { HAIKU, OPUS, SONNET, Transcript, usage } from "../support/logs.js";

const SESSION = "11111111-2222-4333-8444-555555555555";

/** A Haiku agent, and a Sonnet agent that launches one more. */
function fanOut(options = {}) {
  const run = new Run({ id: SESSION, ...options });
  run.agent("a-reader", { model: "haiku", asked: HAIKU });
  const inside = (parent) => run.agent("a-nested", { model: "haiku", asked: HAIKU, parent });
  run.agent("a-middle", { model: "sonnet", asked: SONNET, inside });
  return run.reply(OPUS, { read: 12_000, output: 900 });
}

async function reportOn(files, home = new Home()) {
  home.write(files);
  const report = await home.report(
    {},
    Object.keys(files).map((name) => join(home.path, name)),
  );
  const [session] = report.sessions;
  const agents = Object.fromEntries(session.agents.map((agent) => [agent.id, agent]));
  return { ...report, session, agents, kinds: report.warnings.map(({ kind }) => kind) };
}

const printed = (home, args, run) => unwrapped(home.run(args, { input: run.text }).stdout);

describe("agents", () => {
  test.each([true, false])(
    "have their tree, types and verdicts, and the total is the result's (forwarded: %s)",
    async (forwards) => {
      const run = fanOut({ forwards }).result();
      const { session, total, agents } = await reportOn({ "run.jsonl": run.text });
      expect(session.agents.map(({ id, parentId, check, outcome }) => [id, parentId, check?.verdict, outcome])).toEqual(
        [
          ["main", null, undefined, undefined],
          ["a-reader", "main", "match", "completed"],
          ["a-middle", "main", "match", "completed"],
          ["a-nested", "a-middle", "match", "completed"],
        ],
      );
      expect(tokensIn(total)).toEqual(run.tokens);
      expect(tokensIn(agents["a-reader"].total)).toEqual([6, 5300, 5000, 401]);
      // Output beyond the placeholders: 99 of three calls, 899 of the answer, 199 of each agent's first reply.
      expect(tokensIn(session.unattributed)).toEqual(forwards ? [0, 0, 0, 1793] : [3, 5000, 0, 1794]);
      expect(session.unattributed.requests).toBe(0);
      expect(Object.keys(session.breakdown).filter((part) => part.includes("model-change"))).toEqual([]);
    },
  );

  test("are floors beside an exact total, and the note names the flag only when replies are missing", () => {
    const home = new Home();
    const plain = printed(home, ["report", "-"], fanOut().result());
    expect(plain).toMatch(/unattributed [^≥]*\$\d/);
    expect(plain).toMatch(/Subagents .*?≥\$/);
    expect(plain).toContain("--forward-subagent-text");
    expect(plain).not.toContain("never logged");
    expect(printed(home, ["report", "-"], fanOut({ forwards: true }).result())).not.toContain(
      "--forward-subagent-text",
    );
  });

  test("that a gateway answered with another model are a mismatch, priced as that model", async () => {
    const run = new Run().agent("a1", { model: "haiku", asked: HAIKU, ran: SONNET }).result();
    const { agents, session } = await reportOn({ "run.jsonl": run.text });
    expect(agents.a1.check).toMatchObject({ verdict: "mismatch", cause: "served-other" });
    expect(Object.fromEntries(session.models.map(({ id, output }) => [id, output]))).toEqual({
      [OPUS]: 100,
      [SONNET]: 600,
    });
  });

  test("whose unprinted last reply fell back to another model are seen to have switched", async () => {
    const run = new Run().agent("a1", { model: "haiku", asked: HAIKU, lastAsked: SONNET }).result();
    const { agents, total } = await reportOn({ "run.jsonl": run.text });
    expect(agents.a1.check).toMatchObject({ verdict: "mismatch", cause: "switched" });
    expect(tokensIn(total)).toEqual(run.tokens);
  });

  test("of a workflow are held to an expectation, and raise no alarm for what their script named", async () => {
    const home = new Home().write({
      "shop/.claude/agents/reader.md": "---\nname: reader\ndescription: R.\nmodel: haiku\n---\n",
    });
    const step = {
      agentId: "a-flow",
      agentType: "reader",
      model: OPUS,
      state: "done",
      label: "SECRET",
      promptPreview: "SECRET",
    };
    const run = new Run({ cwd: home.project }).reply(OPUS).bill(OPUS, { write: 7000 });
    run.add({ type: "system", subtype: "task_progress", task_id: "w1", workflow_progress: [step] }).result();
    const report = await home.report({ expect: { "*": "!opus" } }, run.events);
    expect(report.sessions[0].agents[1]).toMatchObject({ check: { verdict: "unknown" }, policyCheck: { met: false } });
    expect(tokensIn(report.total)).toEqual(run.tokens);
    expect(JSON.stringify(report)).not.toContain("SECRET");
  });

  test("that the guard corrected raise no alarm", async () => {
    const run = new Run().agent("a1", { model: "sonnet", asked: HAIKU });
    const outcomeOf = async () => (await check(run.events, { env: new Home().env })).outcome;
    expect(await outcomeOf()).toBe("failed");
    run.add({ type: "system", subtype: "ui_log", text: `${CORRECTED_LAUNCH}general-purpose: it would run on sonnet.` });
    expect(await outcomeOf()).toBe("passed");
  });

  test("of an older build are found by their calls, and dated by the events that have a time", async () => {
    const omits = ["agent_id", "subagent_type", "request_id", "result_index", "model_usage_since_last_result"];
    const run = new Run({ build: "2.1.100", omits })
      .agent("a1", { type: "Plan", model: "haiku", asked: HAIKU })
      .result();
    run.events = run.events.filter(({ subtype }) => !subtype?.startsWith("task_"));
    for (const event of run.events) if (event.type !== "user") delete event.timestamp;
    const { agents, total, kinds } = await reportOn({ "run.jsonl": run.text });
    expect(agents.a1).toMatchObject({ type: "Plan", check: { verdict: "match" }, startedAt: expect.any(String) });
    expect([tokensIn(total), kinds]).toEqual([run.tokens, ["unforwarded-replies"]]);
  });
});

test("partial messages give the main conversation's output", async () => {
  const run = new Run();
  const partial = (event) => run.add({ type: "stream_event", event, parent_tool_use_id: null });
  partial({ type: "message_start", message: { id: "msg_p", model: OPUS, usage: usage({ write: 800, output: 1 }) } });
  run.reply(OPUS, { write: 800, output: 700 }, { id: "msg_p" });
  partial({ type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: 700 } });
  const { agents, session } = await reportOn({ "run.jsonl": run.result().text });
  expect(agents.main.total).toMatchObject({ requests: 1, cacheWrite5m: 800, output: 700, placeholderOutputs: 0 });
  expect(session.unattributed).toBeUndefined();
});

test("a rate limit event is a reading of each window", () => {
  const unifiedWindows = { five_hour: { utilization: 0.14, resetsAt: 1_800_000_000 }, seven_day: { utilization: 0.4 } };
  const run = new Run().add({ type: "rate_limit_event", rate_limit_info: { unifiedWindows } });
  const reader = new StreamReader({ path: "run.jsonl", folder: "logs" });
  for (const event of run.events) reader.add(event);
  expect(reader.finish()[0].transcripts[0].facts.limitReadings).toEqual([
    { time: run.time, kind: "five_hour", percent: 14, resetsAt: 1_800_000_000_000 },
    { time: run.time, kind: "seven_day", percent: 40, resetsAt: null },
  ]);
});

test("unattributed spend has a row in the summary and in CSV, so that both add up", () => {
  const [home, run] = [new Home(), fanOut().result()];
  expect(printed(home, ["summary", "-"], run)).toMatch(/ unattributed [^≥]*\$\d/);
  const [head, ...rows] = home.run(["report", "-", "--format", "csv"], { input: run.text }).stdout.trim().split("\n");
  const at = head.split(",").indexOf("output");
  expect(rows.reduce((sum, row) => sum + Number(row.split(",")[at]), 0)).toBe(run.tokens[3]);
});

describe("the same run", () => {
  const run = fanOut({ forwards: true }).result();
  const indented = (value) => JSON.stringify(value, null, 2);
  test.each([
    ["claude-execution-output.json", indented(run.events)],
    ["verbose.json", JSON.stringify(run.events)],
    ["through-jq.txt", run.events.map(indented).join("\n")],
    ["windows.json", `\ufeff${indented(run.events).replaceAll("\n", "\r\n")}`],
    ["powershell.jsonl", Buffer.from(`\ufeff${run.text.replaceAll("\n", "\r\n")}`, "utf16le")],
    ["run.jsonl.gz", gzipSync(run.text)],
    ["job.log", `[info] starting\n${run.text.replace(/^(?=.)/gm, "2026-01-01T00:00:00Z ")}{"level":"info"}\n`],
    ["twice.jsonl", run.text + run.text],
  ])("is read from %s", async (name, content) => {
    const [plain, other] = [await reportOn({ "run.jsonl": run.text }), await reportOn({ [name]: content })];
    expect([other.total, other.session.agents]).toEqual(nearly([plain.total, plain.session.agents]));
  });

  test("is read from a pipe, a folder, a list and a generator, by every command", async () => {
    const home = new Home().write({ "ci/a/out.json": indented(run.events), "ci/package.json": {} });
    async function* live() {
      yield* run.events;
    }
    const totals = [
      home.json(["-"], { input: run.text }),
      home.json(["summary", "-"], { input: run.text }),
      home.json(["summary", join(home.path, "ci")]),
      await home.report({}, run.events),
      await home.report({}, live()),
    ].map(({ total }) => tokensIn(total));
    expect(totals).toEqual(Array(5).fill(run.tokens));
    expect(printed(home, ["show", "a-nested", "--in", "-"], run)).toContain("haiku-5-5");
    expect(home.run(["compare", "-", join(home.path, "ci/a/out.json")], { input: run.text }).status).toBe(0);
  });

  test("counts once beside its result alone, and once saved, where no text of it is", async () => {
    const home = new Home();
    const files = { "run.jsonl": run.text, "result.json": run.events.at(-1) };
    const { total, kinds } = await reportOn(files, home);
    expect([tokensIn(total), kinds]).toEqual([run.tokens, []]);
    expect(home.run(["save", "-"], { input: run.text }).status).toBe(0);
    expect(home.json(["summary"]).total).toEqual(nearly(total));
    expect((await reportOn(files, home)).total).toEqual(nearly(total));
    for (const path of home.filesIn("data")) expect(readFileSync(path, "utf8")).not.toContain("SECRET");
  });
});

test("a run counts once beside its transcript, named or not", async () => {
  const home = new Home();
  const run = new Run({ id: SESSION, cwd: home.project })
    .reply(OPUS, { write: 900, output: 500 }, { id: "msg_1" })
    .result();
  const log = new Transcript({ sessionId: SESSION, cwd: home.project }).user("Go.");
  log.reply(OPUS, { write: 900, output: 500 }, { id: "msg_1" });
  home.write({ [join(home.logs, `${SESSION}.jsonl`)]: log.lines.map((line) => `${JSON.stringify(line)}\n`).join("") });
  home.write({ "run.jsonl": run.text, "result.json": run.events.at(-1) });
  for (const targets of [["run.jsonl", ".claude/projects"], ["run.jsonl"], ["result.json"]]) {
    const { total, sessions } = await home.report(
      {},
      targets.map((name) => join(home.path, name)),
    );
    expect([tokensIn(total), total.requests, sessions[0].unattributed]).toEqual([run.tokens, 1, undefined]);
  }
});

describe("several results", () => {
  const second = (first, options = {}) =>
    new Run({ after: first, ...options }).agent("a-late", { model: "haiku", asked: HAIKU }).result();

  test("of one run include each other", async () => {
    for (const omits of [[], ["result_index", "model_usage_since_last_result"]]) {
      const run = fanOut({ omits }).result().reply(OPUS, { read: 13_000 }).result();
      expect(tokensIn((await reportOn({ "run.jsonl": run.text })).total)).toEqual(run.tokens);
    }
  });

  test("of a resumed session leave out what they carry over, and say so", async () => {
    const first = fanOut().result();
    const later = second(first);
    const { total, kinds } = await reportOn({ "later.jsonl": later.text });
    expect(tokensIn(total)).toEqual(later.tokens.map((count, index) => count - first.tokens[index]));
    expect(kinds).toContain("resumed-run");
  });

  test.each([
    ["2.1.358", []],
    ["2.1.287", ["model_usage_since_last_result"]],
  ])("of %s add up to the session, in two files or in one", async (build, omits) => {
    const first = fanOut({ build, omits }).result();
    const later = second(first, { build, omits });
    for (const files of [{ "1.jsonl": first.text, "2.jsonl": later.text }, { "both.jsonl": first.text + later.text }]) {
      expect(tokensIn((await reportOn(files)).total)).toEqual(later.tokens);
    }
    const { kinds } = await reportOn({ "2.jsonl": later.text });
    expect(kinds).toContain(omits.length > 0 ? "may-hold-earlier" : "resumed-run");
  });

  test("of a build that counts each run from nothing are added", async () => {
    const options = { id: SESSION, build: "2.1.198", omits: ["result_index", "model_usage_since_last_result"] };
    const runs = [new Run(options).reply(OPUS, { write: 50, output: 9 }).result(), fanOut(options).result()];
    const { total } = await reportOn({ "both.jsonl": runs[0].text + runs[1].text });
    expect(tokensIn(total)).toEqual(runs[0].tokens.map((count, index) => count + runs[1].tokens[index]));
  });
});

describe("less than a whole stream", () => {
  test.each([
    ["lines", (run) => run.text.slice(0, -300)],
    ["array", (run) => JSON.stringify(run.events, null, 2).slice(0, -300)],
    ["crash", (run) => run.text.replace(/"modelUsage".*/, '"modelUsage":{}}')],
  ])("is a floor when it is cut off: %s", async (_, cut) => {
    const { session, kinds } = await reportOn({ "run.json": cut(fanOut().result()) });
    expect(session).toMatchObject({ lacksLogs: true, subagents: { count: 3 } });
    expect(kinds).toContain("no-result");
  });

  test("is never above the bill, and never exact without it, wherever it is cut", async () => {
    const run = fanOut().result();
    const home = new Home();
    for (let kept = 1; kept < run.events.length; kept++) {
      const { total } = await home.report({}, run.events.slice(0, kept));
      expect(isFloor(total)).toBe(true);
      expect(tokensIn(total).every((count, index) => count <= run.tokens[index])).toBe(true);
    }
  });

  test("is a floor when the result holds less than its events", async () => {
    const text = fanOut().result().text.replaceAll("outputTokens", "renamed");
    expect(isFloor((await reportOn({ "run.jsonl": text })).total)).toBe(true);
  });

  test("gives the totals by model from a result alone, and passes no check on agents that it does not name", () => {
    const home = new Home();
    const run = fanOut().result({ subagent_stats: { spawned: 3 } });
    const alone = { text: JSON.stringify(run.events.at(-1)) };
    const { total, sessions } = home.json(["report", "-"], { input: alone.text });
    expect([tokensIn(total), sessions[0].agents, sessions[0].models.length]).toEqual([run.tokens, [], 3]);
    expect(printed(home, ["report", "-"], alone)).toMatch(/sonnet-5-6 \$\d.*names no agents/);
    const statusOf = (text, ...flags) => home.run(["check", "-", ...flags], { input: text }).status;
    const lone = new Run().reply(OPUS).result({ subagent_stats: { spawned: 0 } });
    expect([
      statusOf(alone.text),
      statusOf(alone.text, "--max-agents", "2"),
      statusOf(JSON.stringify(lone.events.at(-1))),
    ]).toEqual([2, 1, 0]);
  });

  test("is refused when no event came, and a missing session points to the stream", () => {
    const home = new Home().write({ ".claude/projects/other/x.txt": "" });
    for (const input of ["", "Done.\n"]) {
      expect(home.run(["check", "-"], { input })).toMatchObject({
        status: 2,
        stderr: expect.stringContaining("stream-json"),
      });
    }
    expect(home.write({ "shop/run.jsonl": "" }).run(["check", "run.jsonl"]).status).toBe(2);
    expect(home.run(["report"]).stderr).toContain("--no-session-persistence");
  });
});

test("a budget passes only if it holds with the unattributed spend that may be the subagents'", async () => {
  const run = new Run({ forwards: true }).agent("a1", { model: "opus", asked: OPUS, first: { output: 20_000 } });
  run.reply(OPUS, { output: 90_000 }).result();
  const { env } = new Home();
  const under = async (maxCost) => {
    const { outcome, budgets } = await check(run.events, { maxCost, env });
    return { outcome, ...budgets[0] };
  };
  const { actual, atMost } = await under(99);
  const { total } = await new Home().report({}, run.events);
  expect(atMost - actual).toBeCloseTo((19_999 * total.costByKind.output) / total.output, 9);
  expect(await under(atMost + 0.001)).toMatchObject({ outcome: "passed", status: "within" });
  expect(await under(atMost - 0.001)).toMatchObject({ outcome: "inconclusive", status: "unattributed" });
  expect(await under(actual - 0.001)).toMatchObject({ outcome: "failed", status: "over" });
});

test("check's Markdown has the verdict first, one table, the fixes in the open and the rest folded", () => {
  const args = ["check", "-", "--expect", "*=haiku", "--max-cost", "5", "--format", "markdown"];
  const { status, stdout } = new Home().run(args, { input: fanOut().result().text });
  const [open, folded] = stdout.split("<details>");
  expect(status).toBe(1);
  expect(stdout.split("\n")[0]).toMatch(/Failed: .*1 finding/);
  expect(stdout.match(/^\| ---/gm)).toHaveLength(1);
  expect(open).toMatch(/\| unattributed .*you expect haiku.*Name haiku/s);
  expect(folded).toMatch(/forward-subagent-text.*<\/details>\n$/s);
});

describe("a first request that the stream lacks", () => {
  const runs = () => [false, true].map((forwards) => fanOut({ id: `run-${forwards}`, forwards }).result());

  test("is no startup of 0, and bounds no share", () => {
    const [plain, forwarded] = runs().map((run) => printed(new Home(), ["report", "-"], run));
    expect(plain).toMatch(/a-nes.*? - - 300 /);
    expect(plain).not.toContain("their startup");
    expect(forwarded).toMatch(/of that was their startup/);
  });

  test("leaves startup and work uncompared, and the note counts every agent", () => {
    const home = new Home();
    const [plain, forwarded] = runs();
    home.write({ "shop/plain.jsonl": plain.text, "shop/forwarded.jsonl": forwarded.text });
    const { sides, warnings } = home.json(["compare", "plain.jsonl", "forwarded.jsonl", "plain.jsonl"]);
    expect(sides[0].measures).toMatchObject({ startupTokens: null, workTokens: null });
    expect(sides[1].measures.startupTokens.ratio).toBeNull();
    expect(sides[1].measures.costUsd.ratio).toBeCloseTo(1, 2);
    expect(warnings.filter(({ kind }) => kind === "unforwarded-replies")).toHaveLength(3);
  });
});

test("every view explains a stream's floors, and none takes unattributed spend for a run", () => {
  const home = new Home();
  const run = fanOut({ forwards: true }).result();
  for (const args of [["report"], ["summary"], ["summary", "--by", "agent"], ["check", "--format", "markdown"]])
    expect(printed(home, [...args, "-"], run)).toContain("in the total, as unattributed");
  expect(printed(home, ["summary", "-", "--by", "agent"], run)).toMatch(/unattributed +\$/);
  const { rows } = JSON.parse(home.run(["summary", "-", "--json"], { input: run.text }).stdout);
  expect(rows.find(({ key }) => key.type === "unattributed")).toMatchObject({ runs: 0, costPerRunUsd: null });
  expect(printed(home, ["report", "-"], { text: JSON.stringify(run.events.at(-1)) })).not.toContain("Found no setting");
});

test("a budget counts the agents that ran before the part of a stream that is left", async () => {
  const run = new Run({ forwards: true });
  run.agent("a-lost", { model: "sonnet", asked: SONNET, first: { write: 400_000 } });
  const lost = run.events.length;
  run.agent("a-seen", { model: "haiku", asked: HAIKU }).result();
  const options = { env: new Home().env, maxCost: 0.5 };
  expect((await check(run.events, options)).budgets[0].status).toBe("over");
  const { budgets, warnings } = await check(run.events.slice(lost), options);
  expect(budgets[0].status).toBe("unattributed");
  expect(warnings.map(({ kind }) => kind)).toEqual(["no-start"]);
});

test.each([
  ["other output before it", (text) => `npm warn deprecated\n${text}`],
  ["a time before each line", (text) => text.replace(/^/gm, "2026-12-01T10:00:00.0000000Z ")],
])("indented events with %s count whole", (_, spoil) => {
  const run = fanOut().result();
  const home = new Home().write({ "shop/runs/job.log": spoil(JSON.stringify(run.events, null, 2)) });
  expect(tokensIn(home.json(["report", "runs"]).total)).toEqual(run.tokens);
});

test("an execution file with a stray comma is refused as broken JSON", () => {
  const spoil = (text) => text.replace('"init",', '"init",,');
  const home = new Home().write({ "shop/run.json": spoil(JSON.stringify(fanOut().result().events, null, 2)) });
  const { status, stderr } = home.run(["report", "run.json"]);
  expect([status, unwrapped(stderr)]).toEqual([2, expect.stringContaining("neither valid JSON nor one event a line")]);
});
