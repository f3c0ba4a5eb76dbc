import { describe, expect, test } from "vitest";
import { Home, unwrapped } from "../support/home.js";
import { HAIKU, OPUS, SONNET, START } from "../support/logs.js";

const DAY_MS = 86_400_000;
const costing =
  (usd, model = OPUS, line = {}) =>
  (log) =>
    log.reply(model, { input: 0, output: usd * 50_000 }, line);

/** Two sessions, a month apart. */
function history() {
  const home = new Home();
  const [first, second] = [home.session({ id: "first" }), home.session({ id: "second", time: START + 31 * DAY_MS })];
  first.main.add({ type: "ai-title", aiTitle: "Generated" }).add({ type: "custom-title", customTitle: "Stocktake" });
  first.main.add({ type: "ai-title", aiTitle: "Generated later" });
  first.launch({ id: "adear", type: "Plan", description: "Plan it all", ran: costing(9, OPUS, { effort: "high" }) });
  first.workflow("audit", [{ label: "Count shelves" }, { label: "Count tills", state: "error" }]);
  second.main.add({ type: "ai-title", aiTitle: "Prices" });
  second.launch({ id: "acheap", type: "Plan", ran: costing(2, OPUS, { gitBranch: "fix" }) });
  second.launch({ id: "akilled", type: "Explore", background: true, ran: costing(1) });
  second.notify("akilled", "SECRET-REPLY", "killed");
  second.main.reply("<synthetic>", {}, { isApiErrorMessage: true, error: "rate_limit" });
  return home.save(first).save(second);
}

test("sessions have titles, a workflow's agents have labels, and every subagent has an outcome", async () => {
  const home = history();
  const { sessions, endings } = await home.report();
  expect(sessions.map(({ title }) => title)).toEqual(["Stocktake", "Prices"]);
  expect(sessions[0].workflows).toMatchObject([{ id: "wf_audit", name: "audit", total: { requests: 2 } }]);
  expect(sessions[0].agents[2]).toMatchObject({
    description: "Count shelves",
    workflow: { id: "wf_audit", name: "audit", phase: "Survey" },
  });
  const outcomes = sessions.flatMap(({ agents }) => agents.slice(1).map(({ outcome }) => outcome));
  expect(outcomes).toEqual(["completed", "completed", "failed", "completed", "killed"]);
  expect(endings).toMatchObject({ failed: { count: 1 }, killed: { count: 1, total: { costUsd: 1 } }, rateLimited: 1 });
  const { stdout } = home.run(["report", "first"]);
  expect(stdout).toMatch(/^└ workflow audit .*\$0\.20$/m);
  expect(stdout + home.run(["summary", "--by", "agent", "--json"]).stdout).not.toContain("SECRET");
});

test("an agent with no ending is running only while it is active", async () => {
  const outcomeAt = async (time) => {
    const home = new Home();
    const session = home.session({ time });
    return (await home.save(session, void session.launch({ id: "a1", background: true })).agent("a1")).outcome;
  };
  expect([await outcomeAt(Date.now() - 60_000), await outcomeAt(START)]).toEqual(["running", "unknown"]);
});

test("an agent that was resumed has outlived the notice of its first ending", async () => {
  const home = new Home();
  const session = home.session({ time: Date.now() - 120_000 });
  const { id, transcript } = session.launch({ background: true });
  session.notify(id);
  transcript.wait(1).reply(OPUS);
  expect((await home.save(session).agent(id)).outcome).toBe("running");
});

describe("summary", () => {
  const keysOf = (...flags) =>
    history()
      .json(["summary", ...flags])
      .rows.map(({ key }) => Object.values(key).join());

  test.each([
    [
      ["--by", "week"],
      ["2025-12-01", "2025-12-29"],
    ],
    [
      ["--by", "month"],
      ["2025-12", "2026-01"],
    ],
    [
      ["--by", "effort", "--type", "Plan"],
      ["high", ""],
    ],
    [["--by", "outcome", "--since", "2026-01-01", "--type", "explore"], ["killed"]],
    [["--by", "workflow", "--type", "workflow-subagent"], ["wf_audit"]],
    [
      ["--by", "agent", "--top", "2"],
      ["adear", "acheap"],
    ],
    [["--by", "agent", "--type", "Plan", "--model", "opus", "--branch", "fix"], ["acheap"]],
    [["--by", "agent", "--type", "Plan", "--model", "haiku"], []],
    [["--sort", "runs", "--top", "1", "--until", "2025-12-31"], ["workflow-subagent"]],
  ])("%j", (flags, keys) => {
    expect(keysOf(...flags)).toEqual(keys);
  });

  test("folds what --top leaves out into one line, and keeps each row's name and id", () => {
    const home = history();
    const { rows, rest, total } = home.json(["summary", "--by", "agent", "--top", "1"]);
    expect(rows[0].costUsd + rest.costUsd).toBeCloseTo(total.costUsd, 9);
    expect(home.run(["summary", "--by", "agent", "--top", "1"]).stdout).toMatch(
      /^adear .*Plan it all.*\n6 more .*\$3\.2/m,
    );
  });

  test.each([
    ["summary", "--by", "agent"],
    ["report", "first"],
  ])("and %s keep the rest as a row in CSV", (...args) => {
    const home = history();
    const [names, ...rows] = home
      .run([...args, "--top", "1", "--format", "csv"])
      .stdout.trim()
      .split("\n")
      .map((line) => line.split(","));
    const costs = rows.map((row) => Number(row[names.indexOf("cost_usd")]));
    expect(costs).toEqual([9, expect.closeTo(home.json(args).total.costUsd - 9)]);
  });

  test.each([
    ["agent", "show"],
    ["session", "report"],
    ["workflow", "report"],
  ])("--by %s gives ids that %s takes", (by, command) => {
    const home = history();
    const ids = home
      .json(["summary", "--by", by])
      .rows.flatMap(({ id, key }) => (id && key.agent !== "main" ? id : []));
    expect(ids.length).toBeGreaterThan(0);
    expect(ids.map((id) => home.run([command, id]).stderr)).toEqual(ids.map(() => ""));
  });
});

describe("report", () => {
  test("keeps the dearest of a hundred agents in view", () => {
    const home = new Home();
    const session = home.session();
    for (let n = 0; n < 100; n++) session.launch(n === 57 ? { id: "adear", ran: costing(9) } : {});
    const { stdout } = home.save(session).run(["report"]);
    expect(stdout).toMatch(/Dearest: adear .*\$9\.00,/);
    expect(home.json(["report", "--top", "1"]).sessions[0]).toMatchObject({
      agents: [{ id: "adear" }],
      otherAgents: { count: 100 },
    });
  });

  test("keeps the dearest of many sessions, though it is the oldest", () => {
    const home = new Home();
    for (let n = 0; n < 15; n++) {
      const session = home.session({ id: `s${n}`, time: START + n * DAY_MS });
      costing(n === 0 ? 9 : 1)(session.main);
      home.save(session);
    }
    expect(home.run(["report", home.logs]).stdout).toMatch(/Wrong\ns0 +\$9\.00 (.*\n)+5 more +\$5\.00/);
  });
});

test("show dates its times when a run spans days", () => {
  const home = new Home();
  const session = home.session();
  session.main
    .reply(SONNET)
    .wait(24 * 60)
    .reply(HAIKU);
  expect(home.save(session).run(["show", "main"]).stdout).toMatch(/12-01 10:00.*\n.*12-02 10:00/);
});

test("compare --split holds the runs before a date against those after it, per run", () => {
  const home = history();
  const args = ["compare", "--split", "2025-12-15", "--type", "Plan"];
  expect(unwrapped(home.run(args).stdout)).toMatch(/Runs 1 1 .*Cost \$9\.000 \$2\.000 0\.22×/);
  expect(home.run(["compare", "--split", "2027-01-01"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("after"),
  });
});
