import { expect, test } from "vitest";
import { Home, unwrapped } from "../support/home.js";
import { HAIKU, OPUS, START } from "../support/logs.js";

const DAY = 86_400_000;
const sumOf = (shifts, side) => shifts.reduce((usd, shift) => usd + shift[side], 0);

/** A week with dear reviewers, and then one with no subagent at all. */
function fortnight() {
  const home = new Home();
  const [before, after] = [home.session(), home.session({ time: START + 7 * DAY })];
  for (let run = 0; run < 3; run++)
    before.launch({ type: "reviewer", ran: (log) => log.reply(OPUS, { write: 1000, output: 50_000 }) });
  after.main.reply(HAIKU, { write: 30_000 });
  return home.save(before).save(after);
}

test("compare --split says how the total changed, also when one side has no runs", () => {
  const home = fortnight();
  const args = ["compare", "--split", "2025-12-08", "--since", "2025-12-01", "--until", "2025-12-14"];
  const { change, sides } = home.json(args);
  const [before, after] = [
    ["--until", "2025-12-07"],
    ["--since", "2025-12-08"],
  ].map((period) => expect.closeTo(home.json(["summary", ...period]).total.costUsd, 9));
  expect(change.periods.map(({ total }) => total.costUsd)).toEqual([before, after]);
  for (const shifts of [change.types, change.models, change.parts])
    expect([sumOf(shifts, "beforeUsd"), sumOf(shifts, "afterUsd")]).toEqual([before, after]);
  expect([change.types, change.models, change.parts].map(([{ key }]) => key)).toEqual(["reviewer", OPUS, "output"]);
  expect(sides.map(({ runs, measures }) => [runs, measures.costUsd === null])).toEqual([
    [3, false],
    [0, true],
  ]);

  const { status, stdout } = home.run(args);
  expect(status).toBe(0);
  expect(stdout).toMatch(/^In all, spend fell from \$3\.\d\d to \$0\.0\d+, by \$3\.\d\d/);
  expect(stdout).toMatch(/^Type +reviewer +\$3\.\d+ +\$0\.00 +-\$3\./m);
  expect(unwrapped(stdout)).toContain("3 subagents began before, and 0 after");
  expect(stdout).not.toContain("differ in length");
});

test("periods of unlike length are also compared by the day", () => {
  const args = ["compare", "--split", "2025-12-03", "--since", "2025-12-01", "--until", "2025-12-22"];
  expect(unwrapped(fortnight().run(args).stdout)).toMatch(/differ in length: that is \$1\.5\d a day before/);
});

test("a split inside an hour gives each request to its own side", () => {
  const home = new Home();
  const session = home.session();
  session.main.reply(OPUS).wait(20).reply(OPUS).reply(OPUS);
  const { change } = home.save(session).json(["compare", "--split", "2025-12-01T10:10"]);
  expect(change.periods.map(({ total }) => total.requests)).toEqual([1, 2]);
});

test("a type that was given up is an answer, and a split outside the logs is not", () => {
  const home = fortnight();
  expect(home.run(["compare", "--split", "2025-12-08", "--type", "reviewer"]).stdout).toContain("to $0.00");
  const { status, stderr } = home.run(["compare", "--split", "2026-12-08"]);
  expect([status, stderr]).toEqual([2, expect.stringContaining("no request that fits was made after 2026-12-08")]);
});
