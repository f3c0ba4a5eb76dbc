import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { watchSession } from "../../src/commands/report/watch.js";
import { phased } from "../support/crowd.js";
import { Home, unwrapped } from "../support/home.js";
import { HAIKU, OPUS, START } from "../support/logs.js";

/** `audit` runs in two sessions, once beside `release` and a plain agent. */
function history() {
  const home = new Home();
  const [first, second, third] = [0, 1, 2].map((day) => home.session({ time: START + day * 86_400_000 }));
  const steps = [
    { label: "read a", phase: "Survey" },
    { label: "read b", phase: "Survey" },
    { label: "confirm", phase: "Verify", ran: [HAIKU] },
  ];
  const audit = phased(first, "audit", steps, "wf_aaa111");
  phased(first, "release", [{ label: "tag", phase: "Ship", ran: [OPUS, OPUS] }], "wf_bbb222");
  first.launch();
  phased(second, "audit", steps.slice(0, 1), "wf_aaa333");
  third.launch();
  home.save(first).save(second).save(third);
  const rows = home.json(["summary", "--by", "workflow"]).rows;
  const usdOf = (...ids) => rows.reduce((usd, row) => usd + (ids.includes(row.key.workflow) ? row.costUsd : 0), 0);
  return { home, first, audit, usdOf };
}

test("a workflow's id reports on its agents alone", () => {
  const { home, audit, usdOf } = history();
  const { sessions, total, advice } = home.json(["report", "wf_aaa1"]);
  expect(sessions.flatMap(({ agents }) => agents.map(({ id }) => id))).toEqual(audit.map(({ id }) => id));
  expect(total.costUsd).toBeCloseTo(usdOf("wf_aaa111"), 9);
  expect(advice.flatMap(({ places }) => places.map(({ file }) => file))).toEqual(["audit"]);
  expect(unwrapped(home.run(["report", "wf_aaa1"]).stdout)).toContain("only workflow wf_aaa1");
  expect(home.json(["report", "wf_aaa1", "--requests"]).requests).toHaveLength(3);
  expect(home.json(["check", "wf_aaa1", "--expect", "*=opus"]).findings[0].agentIds).toEqual([audit[2].id]);
});

test("its name takes all its runs, or those in the other targets, and --by phase groups them", () => {
  const { home, first, usdOf } = history();
  const { rows, total, sessions } = home.json(["summary", "audit", "--by", "phase"]);
  expect(rows.map(({ key, runs }) => [key.phase, runs])).toEqual([
    ["Survey", 3],
    ["Verify", 1],
  ]);
  expect([sessions, total.costUsd]).toEqual([2, expect.closeTo(usdOf("wf_aaa111", "wf_aaa333"), 9)]);
  expect(home.json(["summary", "audit", first.id]).total.costUsd).toBeCloseTo(usdOf("wf_aaa111"), 9);
  expect(home.run(["report", "audit"]).stdout).toMatch(/^2 sessions, only workflow audit\. /m);
  const { sides } = home.json(["compare", "workflow:audit", "wf_bbb"]);
  expect(sides.map(({ runs, total: { costUsd } }) => [runs, costUsd])).toEqual([
    [2, expect.closeTo(total.costUsd, 9)],
    [1, expect.closeTo(usdOf("wf_bbb222"), 9)],
  ]);
});

test("it is found when only its saved session is left", () => {
  const { home, usdOf } = history();
  home.run(["save"]);
  rmSync(home.logs, { recursive: true });
  expect(home.json(["report", "release"]).total.costUsd).toBeCloseTo(usdOf("wf_bbb222"), 9);
});

test("an unknown name and an ambiguous id are refused", () => {
  const { home } = history();
  const refusal = (words) => ({ status: 2, stdout: "", stderr: expect.stringContaining(words) });
  expect(home.run(["report", "audit", "audti"])).toEqual(refusal('"audti" is no file or folder'));
  expect(home.run(["report", "wf_aaa"])).toEqual(refusal("fits 2 workflows"));
});

test("show, limits, save and --watch take it too", async () => {
  const { home, audit } = history();
  const stop = new AbortController();
  await watchSession(["release"], { env: home.env }, (status) => stop.abort(status), stop.signal);
  expect(stop.signal.reason.agents.map(({ id }) => id)).toContain(audit[0].id);
  expect(home.json(["save", "audit"]).sessions.new).toBe(2);
  expect(home.json(["show", audit[0].id, "--in", "audit"]).agent.id).toBe(audit[0].id);
  expect(home.run(["limits", "audit"]).status).toBe(0);
});
