import { describe, expect, test } from "vitest";
import { cutApart } from "../src/render/formats/cut.js";
import { widthOf } from "../src/render/formats/wrap.js";
import { crowdedSession, dieOn } from "./support/crowd.js";
import { Home, unwrapped } from "./support/home.js";
import { HAIKU, OPUS } from "./support/logs.js";

const linesAt = (home, args, columns) =>
  home
    .run(args, { env: { COLUMNS: String(columns) } })
    .stdout.trimEnd()
    .split("\n");

/** The lines between the first table's two rules. */
function treeOf(lines) {
  const [first, second] = lines.flatMap((line, index) => (/^─+$/.test(line) ? [index] : []));
  return lines.slice(first + 1, second);
}

describe("a session of over 100 agents", () => {
  test.each([
    ["as it is", []],
    ["with an expectation that most do not meet", ["--expect", "*=haiku"]],
  ])("fits 60 lines of 100 columns, %s", (_, flags) => {
    const home = new Home();
    crowdedSession(home);
    const lines = linesAt(home, ["report", ...flags], 100);
    expect(lines.length).toBeLessThanOrEqual(60);
    expect(lines.filter((line) => widthOf(line) > 100)).toEqual([]);
    expect(lines[0]).toMatch(/^7 of 131 agents ran on another model/);
    expect(lines.filter((line) => line.startsWith("Agent "))).toEqual([
      expect.stringMatching(/Model +Verdict +write +read +write +read .*Cost$/),
    ]);
    for (const part of ["mismatch (unexplained)", "What it went on"]) expect(lines.join("\n")).toContain(part);
  });

  test("has one tree at 80 columns, whose rows differ and add up to the total", () => {
    const home = new Home();
    crowdedSession(home);
    const lines = linesAt(home, ["report"], 80);
    expect(lines.filter((line) => widthOf(line) > 80)).toEqual([]);
    const heads = lines.filter((line) => line.startsWith("Agent "));
    expect(heads).toEqual([expect.stringMatching(/Id +Model +Verdict +write +read +write +read +Cost$/)]);
    const tree = treeOf(lines);
    const names = tree.map((line) => line.slice(0, heads[0].indexOf("Id")).replace(/^[│├└ ]*/, ""));
    expect(names.filter((name) => name.includes("…")).length).toBeGreaterThan(2);
    expect(new Set(names).size).toBe(names.length);
    const topLevel = tree.filter((line) => /^(main|[├└])/.test(line));
    const sum = topLevel.reduce((usd, line) => usd + Number(/\$([\d.]+)$/.exec(line)[1]), 0);
    expect(Math.abs(sum - home.json(["report"]).total.costUsd)).toBeLessThan(0.005 * topLevel.length);
  });

  test("lists every agent with --all", () => {
    const home = new Home();
    const { session } = crowdedSession(home);
    const tree = treeOf(linesAt(home, ["report", "--all"], 100)).join("\n");
    expect([...session.agents.keys()].filter((id) => !tree.includes(id))).toEqual([]);
  });
});

describe("names that are cut", () => {
  test("keep what tells them apart", () => {
    const names = ["├ review-the-frontend-code", "└ review-the-backend-code", "└ something else entirely", "short"];
    expect(cutApart(names, 14)).toEqual(["├ revi…fronte…", "└ revi…backen…", "└ something e…", "short"]);
  });

  test.each([8, 12, 17])("fit %i columns and differ, wherever they differ", (width) => {
    const names = ["orders", "payments", "支払いの確認"].flatMap((area) =>
      ["Review the module", "Review the modules of", "Review thoroughly"].flatMap((verb) =>
        ["", ", part 1", ", part 10", ", part 2"].map((part) => `${verb} ${area}${part}`),
      ),
    );
    const cut = cutApart([...names, names[0]], width);
    expect(Math.max(...cut.map(widthOf))).toBeLessThanOrEqual(width);
    expect(new Set(cut).size).toBe(names.length);
    expect(cut.at(-1)).toBe(cut[0]);
  });
});

test("a failed agent is named with the kind of its error, and never its text", () => {
  const home = new Home();
  const session = home.session();
  const dying = (status, text) => session.launch({ ran: (log) => dieOn(log.reply(OPUS), status, text) });
  const [overloaded, limited] = [dying(529), dying(429, "You've hit your weekly limit SECRET-REPLY")];
  const fine = session.launch();
  home.save(session);
  for (const command of ["report", "summary"]) {
    const { stdout } = home.run([command]);
    expect(unwrapped(stdout)).toContain(`${overloaded.id} on status 529; ${limited.id} on the weekly limit.`);
    expect(stdout).not.toContain("SECRET");
  }
  expect(home.run(["show", overloaded.id]).stdout).toContain("failed on status 529");
  const { agents } = home.json(["report"]).sessions[0];
  const failureOf = ({ id }) => agents.find((agent) => agent.id === id).failure;
  expect([overloaded, limited, fine].map(failureOf)).toEqual(["529", "seven_day", undefined]);
});

test("summary --by prints its table, and no breakdown, advice or finding", () => {
  const home = new Home();
  crowdedSession(home);
  const [plain, grouped] = [home.run(["summary"]).stdout, home.run(["summary", "--by", "type"]).stdout];
  for (const part of ["What it went on", "What to change", "Findings"]) {
    expect(plain).toContain(part);
    expect(grouped).not.toContain(part);
  }
  expect(grouped).toMatch(/^general-purpose +≥\$/m);
  expect(grouped).toContain("≥ marks a floor");
});

test("show lists the cache misses and the dearest requests", () => {
  const home = new Home();
  const session = home.session();
  const dear = [12, 20, 31, 55, 70];
  const { id } = session.launch({
    ran(log) {
      log.reply(HAIKU, { write: 50_000 });
      for (let number = 2; number <= 80; number++) {
        if (number === 40) log.wait(30).reply(HAIKU, { write: 50_000 });
        else log.reply(HAIKU, { read: 50_000, output: dear.includes(number) ? 60_000 : 10 });
      }
    },
  });
  home.save(session);
  const numbersIn = (text) => [...text.matchAll(/^ ?(\d+) +\d\d:\d\d:\d\d/gm)].map(([, number]) => Number(number));
  const { stdout } = home.run(["show", id]);
  expect(numbersIn(stdout)).toEqual([12, 20, 31, 40, 55, 70]);
  expect(unwrapped(stdout)).toContain("cache miss: idle 30m");
  expect(unwrapped(stdout)).toContain("74 other requests, none a cache miss");
  expect(numbersIn(home.run(["show", id, "--all"]).stdout)).toHaveLength(80);
});

test("a helper's long id does not cut the tree in two at 80 columns", () => {
  const home = new Home();
  const session = home.session();
  session.launch({ id: "a1b2c3d4", ran: (log) => log.reply(OPUS, { write: 122_000, read: 17_800 }) });
  session.launch({ id: "aprompt_suggestion-946abc" });
  home.save(session);
  const lines = linesAt(home, ["report"], 80);
  expect(lines.filter((line) => line.startsWith("Agent "))).toEqual([expect.stringMatching(/Id +Model .* Cost$/)]);
  expect(treeOf(lines).join("\n")).toMatch(/ a1b2c3d [\s\S]* helper /);
});
