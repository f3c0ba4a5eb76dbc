import { join } from "node:path";
import { expect, test } from "vitest";
import { COMMANDS, SWITCHES } from "../../src/commands/command-line.js";
import { Home, unwrapped } from "../support/home.js";
import { HAIKU, OPUS, SONNET, START } from "../support/logs.js";

function homeWith(...launches) {
  const home = new Home();
  const session = home.session({ id: "s" });
  for (const launch of launches) session.launch(launch);
  return home.save(session);
}
const on = (model) => ({ call: { model }, ran: [model] });

test.each([
  [["--expect", "*=haiku,sonnet"], {}, 0],
  [["--expect", "*=haiku, opus"], {}, 1],
  [[], { expect: { "*": ["haiku", "sonnet"] } }, 0],
  [[], { expect: { "*": "sonnet,haiku" } }, 0],
  [[], { expect: { "*": ["haiku"] } }, 1],
  [["--expect", "*=haiku-5-5,sonnet-5-6"], {}, 0],
  [[], { expect: { "General Purpose": "haiku" } }, 1],
  [["--expect", "*=!opus"], {}, 0],
  [[], { expect: { "*": "!sonnet" } }, 1],
  [["--expect", "*=the cheap one"], {}, 2],
  [[], { expect: { "*": [] } }, 2],
  [["--max-agent-cost", "0.03"], {}, 0],
  [["--max-agent-cost", "0.02"], {}, 1],
  [[], { maxAgentCost: 0.02 }, 1],
])("check %j with the config %j exits %i", (flags, config, status) => {
  const home = homeWith(on(HAIKU), on(SONNET)).write({ "shop/subcost.config.json": config });
  expect(home.run(["check", ...flags]).status).toBe(status);
});

test("check --since takes every session of the project in the period", () => {
  const home = homeWith({ call: { model: "haiku" }, ran: [OPUS] });
  const later = home.session({ time: START + 86_400_000 });
  later.launch(on(HAIKU));
  const statusOf = (...flags) => home.save(later).run(["check", ...flags]).status;
  expect([statusOf(), statusOf("--since", "2025-12-01"), statusOf("--since", "2025-12-02")]).toEqual([0, 1, 0]);
  expect(statusOf("--until", "2025-12-01")).toBe(1);
});

test("check --since at a repository's root takes the sessions of its subfolders, and not a neighbour's", () => {
  const home = homeWith(on(HAIKU));
  for (const cwd of [join(home.project, "web"), `${home.project}-web2`]) {
    const session = home.session({ cwd });
    session.launch(on(HAIKU));
    home.save(session, join(home.projects, cwd.replace(/\W/g, "-")));
  }
  expect(home.json(["check", "--since", "2025-12-01"]).sessions).toBe(2);
});

test("over several projects, each session is held against its own project's config", () => {
  const home = homeWith(on(SONNET));
  const other = home.session({ cwd: join(home.path, "other") });
  other.launch(on(SONNET));
  const run = (config, command = "check") =>
    home.save(other).write({ "shop/subcost.config.json": config }).run([command, home.projects], { cwd: home.path });
  expect(run({ maxCost: 0.01 }).stdout.match(/over the budget/g)).toHaveLength(1);
  expect([run("{ torn").status, run("{ torn", "summary").status]).toEqual([2, 0]);
});

test("check leads with the agents that it could not judge, and a table counts no wrong ones among them", () => {
  const home = homeWith(on(HAIKU), { type: "ghost" }, { type: "ghost" });
  expect(home.run(["check"]).stdout).toMatch(/^Passed: 1 agent checked, 2 could not be judged/);
  expect(home.run(["summary", "--by", "type"]).stdout).toMatch(/^ghost .*\$0\.05 +- /m);
});

test("summary on a session takes that project's config, from any folder", () => {
  const home = homeWith(on(SONNET)).write({ "shop/subcost.config.json": { expect: { "*": "haiku" } } });
  expect(home.json(["summary", join(home.logs, "s")], { cwd: home.path }).tally.unmetPolicy).toBe(1);
});

test("advice never names a model that the user's expectation rules out", async () => {
  const home = homeWith({ ran: Array(5).fill(OPUS) });
  const suggestedUnder = async (expected) =>
    (await home.report({ expect: { "*": expected } })).advice.map(({ suggested }) => suggested);
  expect([await suggestedUnder("opus,haiku"), await suggestedUnder("opus")]).toEqual([["haiku"], []]);
});

test("a flag may stand before its command", () => {
  const home = homeWith(on(HAIKU));
  expect(JSON.parse(home.run(["--json", "summary"]).stdout).kind).toBe("summary");
  expect(JSON.parse(home.run(["--by", "model", "--format", "json", "summary"]).stdout).by).toEqual(["model"]);
});

test("the entry point knows every command, and every flag that takes no value", () => {
  const home = new Home();
  const help = home.run(["--help"]).stdout;
  expect(
    help
      .split("Commands:")[1]
      .split("Examples:")[0]
      .match(/(?<=^ {2})(?!help)\w+/gm),
  ).toEqual(COMMANDS);
  const helps = [help, ...COMMANDS.map((command) => home.run([command, "--help"]).stdout)].join("\n");
  const switches = helps.match(/(?<=^ {2})(-\w, )?--[\w-]+(?= {2}|$)/gm).flatMap((flag) => flag.split(", "));
  expect(new Set(switches)).toEqual(new Set(SWITCHES));
});

test("a wrong word gets a suggestion only when one is near", () => {
  const errorOf = (by) => unwrapped(new Home().run(["summary", "--by", by]).stderr);
  expect(errorOf("sesion")).toContain("Did you mean session?");
  expect(errorOf("cat")).not.toContain("Did you mean");
});
