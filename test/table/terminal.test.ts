import { describe, expect, test } from "vitest";

import { widthOf } from "../../src/table/terminal.js";
import { crowdedSession, dieOn } from "../support/crowd.js";
import { Home, reader, unwrapped } from "../support/home.js";
import { HAIKU, OPUS, SONNET } from "../support/logs.js";

const linesAt = (home, args, columns) =>
  home
    .run(args, { env: { COLUMNS: String(columns) } })
    .stdout.trimEnd()
    .split("\n");

const treeOf = (lines) => lines.filter((line) => /^(main|[│├└ ]*[├└])/.test(line));
const dollarsIn = (line) => line.match(/(?<=\$)[\d.]+/g).map(Number);
const sum = (amounts) => amounts.reduce((all, each) => all + each, 0);

function homeWith(launches, files = {}) {
  const home = new Home().write(files);
  const session = home.session();
  for (const launch of launches) session.launch(launch);
  return home.save(session);
}

const NAMED = { type: "reader", call: { model: "haiku" }, ran: [HAIKU] };
const UNNAMED = { type: "reader" };

test.each([
  [[NAMED], "reader ran on haiku-5-5, the model named."],
  [
    [NAMED, { call: { model: "opus" } }],
    "Both agents ran on the model named: general-purpose on opus-5-6 and reader on haiku-5-5.",
  ],
  [[UNNAMED, UNNAMED], "2 reader agents named no model, and ran on main's opus-5-6."],
  [[NAMED, UNNAMED, UNNAMED], "reader ran on haiku-5-5 once, as named, and twice on opus-5-6 with no model named."],
  [[NAMED, { ...NAMED, ran: [OPUS] }], "1 of 2 agents ran on the wrong model: reader on opus-5-6, not haiku."],
  [[{ type: "lost", ran: [SONNET] }], "lost ran on sonnet-5-6. The definition was not found"],
  [[], "No subagents ran."],
])("the opening says who ran on what (%#)", (launches, sentence) => {
  expect(unwrapped(homeWith(launches, reader({})).run(["report"]).stdout).slice(0, sentence.length)).toBe(sentence);
});

describe("three agents", () => {
  const three = () => homeWith([NAMED, UNNAMED, { ...NAMED, ran: [OPUS] }], reader({}));

  test.each([40, 60, 80, 100, 140])("have Expected beside Ran on at %i columns", (columns) => {
    expect(treeOf(linesAt(three(), ["report"], columns)).at(-1)).toMatch(/ haiku +opus-5-6 ! /);
  });

  test("fit 24 lines of 80 columns, and the dollars add up to the total", () => {
    const lines = linesAt(three(), ["report"], 80);
    expect(lines.length).toBeLessThanOrEqual(24);
    expect(lines.filter((line) => widthOf(line) > 80)).toEqual([]);
    const [total, dollars] = ["Total", "  in dollars"].map((name) =>
      dollarsIn(lines.find((line) => line.startsWith(name))),
    );
    expect(dollars).toHaveLength(5);
    expect(Math.abs(sum(dollars) - total[0])).toBeLessThan(0.026);
  });

  test("are advised the model that one of their calls named", () => {
    expect(three().run(["report"]).stdout).toMatch(/reader\.md: model: haiku/);
  });
});

test("a prompt that was not cached is counted under in", () => {
  const home = homeWith([{ ran: (log) => log.reply(OPUS, { input: 12_000 }) }]);
  expect(linesAt(home, ["report"], 80).join("\n")).toMatch(/ in +read +in +read[\s\S]*└.* 12k /);
});

test("missing output marks a figure only when it is over 1% of it", () => {
  const textWith = (chars) => {
    const open = { final: false, blocks: [{ type: "text", text: "x".repeat(chars) }] };
    const ran = (log) => log.reply(OPUS, { write: 200_000 }).reply(OPUS, { read: 200_000, output: 1 }, open);
    return unwrapped(homeWith([{ ran }]).run(["report"]).stdout);
  };
  expect(textWith(40)).toMatch(/^[^≥]*1 of 3 requests lack their last count/);
  expect(textWith(40_000)).toContain("≥ marks a floor");
});

describe("a session of over 100 agents", () => {
  test.each([[[]], [["--expect", "*=haiku"]]])("fits 60 lines of 100 columns, with the flags %j", (flags) => {
    const home = new Home();
    crowdedSession(home);
    const lines = linesAt(home, ["report", ...flags], 100);
    expect(lines.length).toBeLessThanOrEqual(60);
    expect(lines.filter((line) => widthOf(line) > 100)).toEqual([]);
  });

  test("has every workflow under its whole name, and rows that add up to the total", () => {
    const home = new Home();
    crowdedSession(home);
    const lines = linesAt(home, ["report"], 80);
    expect(lines.filter((line) => widthOf(line) > 80)).toEqual([]);
    expect(lines.filter((line) => /workflow audit-every-module-of-[a-z]+ /.test(line))).toHaveLength(6);
    const topLevel = treeOf(lines).filter((line) => /^(main|[├└])/.test(line));
    const total = sum(topLevel.map((line) => dollarsIn(line)[0]));
    expect(Math.abs(total - home.json(["report"]).total.costUsd)).toBeLessThan(0.005 * topLevel.length);
  });

  test("has a line for every agent with --all", () => {
    const home = new Home();
    const { session } = crowdedSession(home);
    const tree = treeOf(linesAt(home, ["report", "--all"], 100)).join("\n");
    expect(new Set(tree.match(/ a\d+ /g)).size).toBe(session.agents.size);
  });
});

test("an agent that works past midnight counts once, and a month is a period", () => {
  const home = homeWith([
    {
      ran: (log) =>
        log
          .reply(OPUS)
          .wait(24 * 60)
          .reply(OPUS),
    },
    { ran: [] },
  ]);
  const { rows } = home.json(["summary", "--by", "day", "--since", "2025-12", "--until", "2025-12"]);
  expect(rows.map(({ runs }) => runs)).toEqual([1, 1]);
  expect(home.json(["summary", "--until", "2025-11"]).total.requests).toBe(0);
});

test("compare holds two sessions' subagents against each other, and gives main apart", () => {
  const home = new Home();
  for (const [id, model] of [
    ["s1", OPUS],
    ["s2", HAIKU],
  ]) {
    const session = home.session({ id });
    session.launch({ ran: [model] });
    home.save(session);
  }
  expect(unwrapped(home.run(["compare", "s1", "s2"]).stdout)).toMatch(
    /the subagents of s2 cost 0\.0[23]× .*Main, apart/,
  );
});

test("under enforce: fix, agents --check passes what the guard will move", () => {
  const statusUnder = (enforce) =>
    new Home()
      .write({ "shop/subcost.config.json": { expect: { "*": "!opus" }, enforce } })
      .run(["agents", "--check", "--main-model", "opus"]).status;
  expect([statusUnder("fix"), statusUnder("deny")]).toEqual([0, 1]);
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
    expect(unwrapped(stdout)).toContain(`${overloaded.id} (status 529); ${limited.id} (the weekly limit).`);
    expect(stdout).not.toContain("SECRET");
  }
  expect(home.run(["show", overloaded.id]).stdout).toContain("failed (status 529)");
  const { agents } = home.json(["report"]).sessions[0];
  const failureOf = ({ id }) => agents.find((agent) => agent.id === id).failure;
  expect([overloaded, limited, fine].map(failureOf)).toEqual(["529", "seven_day", undefined]);
});

test("summary --by prints its table, and no breakdown, advice or finding", () => {
  const home = new Home();
  crowdedSession(home);
  const [plain, grouped] = [home.run(["summary"]).stdout, home.run(["summary", "--by", "type"]).stdout];
  for (const part of ["What it went on", "What to change", "! "]) {
    expect(plain).toContain(part);
    expect(grouped).not.toContain(part);
  }
  expect(grouped.match(/^(general-purpose|Total|Subagents) /gm)).toEqual(["general-purpose ", "Total "]);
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
  expect(unwrapped(stdout)).toContain("idle 30m");
  expect(unwrapped(stdout)).toContain("74 other requests, none a cache miss");
  expect(numbersIn(home.run(["show", id, "--all"]).stdout)).toHaveLength(80);
});

test("a fork's long id takes five columns, and show takes those", () => {
  const home = homeWith([{ id: "afind-the-checkout-texts-9f8e7d6c5b4a" }]);
  expect(treeOf(linesAt(home, ["report"], 80)).at(-1)).toContain(" 9f8e7 ");
  expect(home.json(["show", "9f8e7"]).agent.id).toBe("afind-the-checkout-texts-9f8e7d6c5b4a");
});
