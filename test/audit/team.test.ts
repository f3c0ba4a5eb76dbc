import { join } from "node:path";
import { expect, test } from "vitest";
import { Home, unwrapped } from "../support/home.js";
import { HAIKU, OPUS } from "../support/logs.js";

/** A shared folder in which ana ran two agents on Opus, bo one, and cy none. */
function team() {
  const lead = new Home();
  const folder = join(lead.path, "team");
  for (const [source, models] of Object.entries({ ana: [OPUS, OPUS], bo: [OPUS, HAIKU], cy: [HAIKU] })) {
    const home = new Home();
    const session = home.session();
    for (const model of models) session.launch({ ran: [model], call: model === HAIKU ? { model: "haiku" } : {} });
    home.save(session).run(["save", "--to", join(folder, source), "--source", source]);
  }
  return { lead, folder };
}

const EXPECT = ["--expect", "*=haiku"];

test("--source filters, and one that nobody has is refused", () => {
  const { lead, folder } = team();
  const row = lead.json(["summary", folder, "--by", "source"]).rows.find(({ key }) => key.source === "bo");
  const only = lead.json(["summary", folder, "--source", "bo"]);
  expect([only.sessions, only.total.costUsd]).toEqual([1, expect.closeTo(row.costUsd, 9)]);
  expect(lead.run(["check", folder, "--source", "cy", ...EXPECT]).status).toBe(0);
  expect(lead.run(["check", folder, "--source", "bo", ...EXPECT]).status).toBe(1);
  for (const args of [["check"], ["summary"], ["summary", "--requests"]]) {
    const { status, stderr } = lead.run([...args, folder, "--source", "anna"]);
    expect([status, stderr]).toEqual([2, expect.stringContaining("The sources are: ana, bo, cy.")]);
  }
});

test("findings, unmet expectations, budgets and requests name the source", () => {
  const { lead, folder } = team();
  for (const command of ["summary", "check"])
    expect(unwrapped(lead.run([command, folder, ...EXPECT]).stdout)).toContain("from ana (2), bo (1)");
  expect(lead.run(["check", folder, "--max-agents", "1"]).stdout).toMatch(/budget not met: session \S+, from bo/);

  expect(lead.run(["report", folder, "--sort", "cost", ...EXPECT]).stdout).toMatch(/ ana .* 2 +2$/m);

  const table = lead.run(["summary", folder, "--by", "source", ...EXPECT]).stdout.split("\n");
  const end = table.find((line) => line.startsWith("Source")).indexOf("Unmet") + "Unmet".length;
  const unmetOf = (source) => table.find((line) => line.startsWith(source))[end - 1];
  expect(["ana", "bo", "cy"].map(unmetOf)).toEqual(["2", "1", "0"]);

  const [head, ...rows] = lead.run(["summary", folder, "--requests", "--source", "cy"]).stdout.trim().split("\n");
  expect(head).toMatch(/,source,skill,/);
  expect(rows.map((row) => row.split(",").at(-3))).toEqual(["cy", "cy"]);
});
