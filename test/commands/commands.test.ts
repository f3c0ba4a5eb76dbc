import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { reportSchema } from "../../src/model/report-schema.js";
import { definition, Home, unwrapped } from "../support/home.js";
import { HAIKU, OPUS, SONNET, START } from "../support/logs.js";
import { EXPERIMENT, onSamples } from "../support/samples.js";

const READER = { "shop/.claude/agents/reader.md": definition("reader", { model: "haiku" }) };
const MATCH = { type: "reader", ran: [HAIKU] };
const OVERRIDDEN = { type: "reader", call: { model: "sonnet" }, ran: [SONNET] };
const UNKNOWN = { type: "stranger", ran: [OPUS] };
const DAY = 86_400_000;

function homeWith(...launches) {
  const home = new Home().write(READER);
  const session = home.session({ id: "session" });
  session.main.reply(OPUS);
  for (const { isLost, ...launch } of launches) {
    const { id } = session.launch(launch);
    if (isLost) session.agents.delete(id);
  }
  return home.save(session);
}

describe("report", () => {
  test("prints exactly what its schema describes", () => {
    const json = JSON.parse(onSamples(["report", "sample-logs", "--json"]).stdout);
    expect(reportSchema.parse(json)).toEqual(json);
  });

  test("marks floors and unpriced models, and never shows $0 for them", () => {
    const { stdout } = homeWith({ ran: ["acme-2"] }, { ...MATCH, line: { final: false } }).run([]);
    expect(stdout).toMatch(/general.* unpriced\n/);
    expect(stdout).toMatch(/reader .* \$0\.001\n/);
    expect(unwrapped(stdout)).toContain("1 of 5 requests lack their last count");
    expect(unwrapped(stdout)).toContain("No price is known for acme-2");
  });

  test("groups hundreds of unremarkable agents, lists those with a finding, and all with --all", () => {
    const home = homeWith(...Array(200).fill(MATCH), { ...OVERRIDDEN, id: "aodd" });
    const grouped = home.run([]).stdout;
    expect(grouped).toMatch(/reader +1 +haiku .* ! /);
    expect(grouped).toMatch(/reader +\d{3} +haiku +haiku-5-5 /);
    expect(home.run(["--all"]).stdout.match(/ haiku-5-5 +\d/g)).toHaveLength(200);
  });

  test("points to summary for many sessions", () => {
    const home = new Home();
    for (let index = 0; index < 5; index++) {
      const session = home.session();
      session.launch();
      home.save(session);
    }
    const { stdout } = home.run(["report", home.projects]);
    expect(stdout).toMatch(/^Session +Cost/m);
    expect(stdout).not.toMatch(/^Agent +Id/m);
  });

  test.each([40, 60, 80, 140])("fits %i columns", (columns) => {
    const long = { type: "a-plugin:with-a-very-long-name", description: "words ".repeat(40), line: { effort: "low" } };
    const home = homeWith(
      { ...long, ran: [`arn:aws:bedrock:${"x".repeat(90)}`, OPUS] },
      { ...OVERRIDDEN, line: { effort: "low" }, call: { model: "sonnet", effort: "max" } },
    );
    const { stdout } = home.run(["--expect", "*=haiku"], { env: { COLUMNS: String(columns) } });
    expect(Math.max(...stdout.split("\n").map((line) => line.length))).toBeLessThanOrEqual(columns);
    expect(stdout).toContain("wrong model");
  });

  test.each(["table", "json", "markdown", "csv", "html"])("puts no prompt, reply or colour into %s", (format) => {
    const { stdout } = homeWith(MATCH, OVERRIDDEN).run(["--format", format], { env: { FORCE_COLOR: "1" } });
    expect(stdout).toMatch(/wrong model|overridden/);
    expect(stdout).not.toContain("SECRET");
    expect(stdout).not.toContain("\u001b");
  });
});

describe("check", () => {
  test.each([
    ["no subagent", [], [], 0],
    ["a match", [MATCH], [], 0],
    ["an override", [MATCH, OVERRIDDEN], [], 1],
    ["an allowed cause", [OVERRIDDEN], ["--allow", "call"], 0],
    ["an allowed verdict", [OVERRIDDEN], ["--allow", "fork,overridden"], 0],
    ["another allowed cause", [OVERRIDDEN], ["--allow", "forced"], 1],
    ["a cause that does not exist", [MATCH], ["--allow", "cal"], 2],
    ["an effort that did not apply", [{ ...MATCH, call: { effort: "max" }, line: { effort: "low" } }], [], 1],
    ["a default", [{}], [], 0],
    ["a default that must not be", [{}], ["--fail-on", "default"], 1],
    ["one unknown", [MATCH, UNKNOWN], [], 0],
    ["one unknown that must not be", [MATCH, UNKNOWN], ["--fail-on", "unknown"], 1],
    ["a lost transcript that must not be", [MATCH, { isLost: true }], ["--fail-on", "unknown"], 1],
    ["only unknowns", [UNKNOWN], [], 2],
    ["only lost transcripts", [{ isLost: true }], [], 2],
    ["an expectation, with no config", [UNKNOWN], ["--expect", "stranger=opus"], 0],
    ["one that is not met", [MATCH, UNKNOWN], ["--expect", "*=haiku"], 1],
    ["one for a type over the one for all", [MATCH, UNKNOWN], ["--expect", "*=haiku", "--expect", "stranger=opus"], 0],
    ["a cost within budget", [MATCH], ["--max-cost", "0.01"], 0],
    ["a cost over it", [MATCH], ["--max-cost", "0.001"], 1],
    ["a cost that is unpriced", [MATCH, { ran: ["acme-coder"] }], ["--max-cost", "100"], 1],
    ["as many agents as allowed", [MATCH, MATCH], ["--max-agents", "2"], 0],
    ["one more, whose transcript is lost", [MATCH, MATCH, { isLost: true }], ["--max-agents", "2"], 1],
    ["a startup over budget", [MATCH], ["--max-startup-tokens", "10002"], 1],
    ["a budget that is no number", [MATCH], ["--max-cost", "lots"], 2],
  ])("on %s", (_, launches, flags, status) => {
    expect(homeWith(...launches).run(["check", ...flags]).status).toBe(status);
  });

  test("opens with how many it checked and how many it could not", () => {
    expect(homeWith(MATCH, UNKNOWN, { isLost: true }).run(["check"]).stdout).toMatch(
      /^Passed: 1 agent checked, 2 could not be judged\.\n/,
    );
  });

  test("fails on a type that did not run only when a flag names it, and lists those that did", () => {
    const home = homeWith(MATCH).write({ "shop/subcost.config.json": { expect: { writer: "haiku" } } });
    expect(home.run(["check"]).status).toBe(0);
    const { status, stdout } = home.run(["check", "--expect", "raeder=haiku"]);
    expect(status).toBe(1);
    expect(stdout).toContain("The types that ran: reader.");
  });

  test("takes the config of the session's project from another folder, and a flag over it", () => {
    const home = homeWith(MATCH).write({ "shop/subcost.config.json": { maxAgents: 0 } });
    expect(home.run(["check", "session"], { cwd: home.path }).status).toBe(1);
    expect(home.run(["check", "--max-agents", "1"]).status).toBe(0);
  });

  test("says when a cost is only a floor", () => {
    const { status, stdout } = homeWith({ ...MATCH, line: { final: false } }).run(["check", "--max-cost", "1"]);
    expect(status).toBe(0);
    expect(unwrapped(stdout)).toContain("only a floor");
  });

  test("cannot judge a build that logs subagents inside the main conversation", () => {
    const home = new Home();
    const session = home.session({ version: "1.0.128" });
    session.agents.delete(session.launch({ result: { agentId: undefined } }).id);
    session.main.reply(SONNET, {}, { isSidechain: true });
    expect(home.save(session).json(["check"])).toMatchObject({
      outcome: "inconclusive",
      unchecked: 1,
      warnings: [{ kind: "agents-in-main" }],
    });
  });
});

describe("summary", () => {
  function history() {
    const home = new Home().write(READER);
    for (const [day, launch] of [MATCH, OVERRIDDEN, {}].entries()) {
      const session = home.session({ id: `day-${day + 1}`, time: START + day * DAY });
      session.launch(launch);
      home.save(session);
    }
    return home;
  }
  const keysOf = ({ rows }) => rows.map((row) => Object.values(row.key).join(" "));

  test.each([
    ["type", ["general-purpose", "reader", "main"]],
    ["model", [OPUS, SONNET, HAIKU]],
    ["session", ["day-1", "day-2", "day-3"]],
    ["branch", ["main"]],
    ["verdict", ["default", "overridden", "main", "match"]],
    [
      "day,type",
      [
        "2025-12-01 main",
        "2025-12-01 reader",
        "2025-12-02 reader",
        "2025-12-02 main",
        "2025-12-03 general-purpose",
        "2025-12-03 main",
      ],
    ],
  ])("by %s adds up to the report's total", (by, keys) => {
    const home = history();
    const summary = home.json(["summary", "--by", by]);
    expect(keysOf(summary)).toEqual(keys);
    expect(summary.total.costUsd).toBeCloseTo(home.json(["report", home.projects]).total.costUsd, 12);
  });

  test("counts runs on a wrong and on an unnamed model", () => {
    expect(history().json(["summary"]).subagents).toMatchObject({
      runs: 3,
      wrongModel: 1,
      unnamedModel: 1,
      medianStartupTokens: 10_003,
    });
  });

  test.each([
    [["--since", "2025-12-02"], "UTC", ["day-2", "day-3"]],
    [["--since", "20251202", "--until", "20251202"], "UTC", ["day-2"]],
    [["--until", "2025-12-01"], "Pacific/Kiritimati", []],
    [["--until", "2025-12-01"], "Pacific/Pago_Pago", ["day-1", "day-2"]],
    [["--since", "1h"], "UTC", []],
  ])("selects by local time, both ends included: %j in %s", (flags, TZ, sessions) => {
    expect(keysOf(history().json(["summary", "--by", "session", ...flags], { env: { TZ } }))).toEqual(sessions);
  });

  test("says when the period reaches back past the oldest log", () => {
    const home = history();
    expect(unwrapped(home.run(["summary", "--since", "2025-11-01"]).stdout)).toContain(
      "past the oldest log, of 2025-12-01",
    );
    expect(home.run(["summary", "--since", "2025-12-02"]).stdout).not.toContain("oldest log");
  });

  test.each([
    ["--since", "2025-02-30"],
    ["--until", "soon"],
    ["--by", "type,day,model"],
    ["--by", "typ"],
  ])("refuses %s %s", (...flags) => {
    expect(history().run(["summary", ...flags])).toMatchObject({ status: 2, stdout: "" });
  });

  test("gives the same through worker threads as in one", () => {
    const home = new Home();
    for (const folder of ["a", "b", "c"]) {
      const session = home.session();
      for (let index = 0; index < 300; index++) {
        session.launch({
          call: { model: "haiku" },
          ran: [HAIKU, index % 7 ? HAIKU : OPUS],
          line: { effort: "low", final: index % 3 > 0 },
        });
      }
      home.save(session, join(home.projects, folder));
    }
    const rowsOf = (...targets) =>
      home.json(["summary", "--by", "session,verdict", ...targets]).rows.map(({ share: _, ...row }) => row);
    const apart = ["a", "b", "c"].flatMap((folder) => rowsOf(join(home.projects, folder)));
    expect(rowsOf()).toEqual(apart);
    expect(apart).toHaveLength(9);
  });
});

describe("show and compare", () => {
  test("show looks in this project first, takes main for the latest session's, and refuses an id that fits two", () => {
    const home = homeWith({ id: "abc1" }, { id: "abd2" });
    const other = home.session({ cwd: "/elsewhere" });
    for (const id of ["abc9", "zzz"]) other.launch({ id });
    home.save(other, join(home.projects, "-elsewhere"));
    expect(["abc", "zz", "main"].map((id) => home.json(["show", id]).agent.id)).toEqual(["abc1", "zzz", "main"]);
    expect(home.run(["show", "ab"])).toMatchObject({ status: 2, stderr: expect.stringContaining("abc1, abd2") });
  });

  test("compare gives medians, ranges and ratios", () => {
    const { sides, caveats } = JSON.parse(
      onSamples(["compare", "model:opus", "type:reader", "--in", EXPERIMENT, "--json"]).stdout,
    );
    expect(sides[1].measures.startupTokens).toEqual({ median: 2353, min: 2353, max: 2353, ratio: 2353 / 15_903 });
    expect(sides[0].measures.cacheWrite).toMatchObject({ median: 11_300, min: 4800, max: 17_800 });
    expect(caveats).toEqual([]);
  });

  test.each([
    [{ ran: ["claude-haiku-4-5"] }, ["few-runs", "tokenizers"]],
    [{ ran: ["acme-coder"] }, ["few-runs"]],
    [{ ran: (log) => log.reply(OPUS, { read: 900 }, { final: false }) }, ["few-runs", "warm-and-cold", "floors"]],
  ])("compare says what keeps sides apart: %#", (launch, caveats) => {
    expect(homeWith({ id: "a1" }, { id: "a2", ...launch }).json(["compare", "a1", "a2"]).caveats).toEqual(caveats);
  });

  test("compare takes a whole session as a side, and marks one with lost logs", () => {
    const { sides } = homeWith({ id: "a1" }, { isLost: true }).json(["compare", "session", "a1"]);
    expect(sides.map((side) => [side.measures.requests.median, side.lacksLogs])).toEqual([
      [4, true],
      [1, false],
    ]);
  });
});
