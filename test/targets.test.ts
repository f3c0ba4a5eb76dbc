import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Home } from "./support/home.js";
import { OPUS, START } from "./support/logs.js";

function twoSessions(home = new Home(), folder = home.logs) {
  const [older, newer] = [
    home.session({ id: "aaaa-1111" }),
    home.session({ id: "aaaa-2222", time: START + 3_600_000 }),
  ];
  older.launch({ id: "a1" });
  newer.main.reply(OPUS);
  return home.save(older, folder).save(newer, folder);
}

const idsOf = (home, args, options) => home.json(args, options).sessions.map(({ id }) => id);

test.each([
  ["a session folder", (home) => join(home.logs, "aaaa-1111/"), ["aaaa-1111"]],
  ["its subagents folder", (home) => join(home.logs, "aaaa-1111/subagents"), ["aaaa-1111"]],
  ["a main transcript", (home) => join(home.logs, "aaaa-1111.jsonl"), ["aaaa-1111"]],
  ["an agent's transcript", (home) => join(home.logs, "aaaa-1111/subagents/agent-a1.jsonl"), ["aaaa-1111"]],
  ["the folder that a session with no agents lacks", (home) => join(home.logs, "aaaa-2222"), ["aaaa-2222"]],
  ["the start of an id", () => "aaaa-1", ["aaaa-1111"]],
  ["a project's log folder", (home) => home.logs, ["aaaa-1111", "aaaa-2222"]],
  ["a projects folder", (home) => home.projects, ["aaaa-1111", "aaaa-2222"]],
  ["a config folder", (home) => join(home.path, ".claude"), ["aaaa-1111", "aaaa-2222"]],
  ["a working folder", () => ".", ["aaaa-2222"]],
])("finds %s", (_, target, ids) => {
  const home = twoSessions();
  expect(idsOf(home, ["report", target(home)])).toEqual(ids);
});

test("takes the project's latest session, also from a subfolder, and passes over an empty one", () => {
  const home = twoSessions().write({ "shop/src/index.js": "" });
  home.write({ [join(home.logs, "cleared.jsonl")]: "" }, new Date());
  expect(idsOf(home, [], { cwd: join(home.project, "src") })).toEqual(["aaaa-2222"]);
});

test("finds a renamed log folder by the working folder in its logs, under CLAUDE_CONFIG_DIR", () => {
  const home = new Home();
  twoSessions(home, join(home.path, "elsewhere/projects/renamed"));
  expect(idsOf(home, [], { env: { CLAUDE_CONFIG_DIR: join(home.path, "elsewhere") } })).toEqual(["aaaa-2222"]);
});

test.each(["my logs", "[old] (copy) {1,2}", "back\\slash*!"])("reads a folder named %s", (name) => {
  const home = new Home();
  const folder = join(home.path, name);
  twoSessions(home, folder);
  expect(home.json(["report", folder]).total.requests).toBe(3);
  expect(home.json(["report", join(folder, "aaaa-1111")]).subagents.count).toBe(1);
});

test("counts a session once that two targets name", () => {
  const home = twoSessions();
  expect(home.json(["report", "aaaa-1", home.logs]).total.requests).toBe(3);
});

test.each([
  [["report", "aaaa"], /"aaaa" fits 2 sessions: aaaa-1111, aaaa-2222/],
  [["report", "bbbb"], /no session in .*projects has an id that starts with it/],
  [["report", "./nowhere"], /There is no file or folder .*shop\/nowhere/],
  [["report", "empty"], /Found no Claude Code logs in .*shop\/empty\.\nA target is/],
  [["report", "--project", ".."], /Found no session of .* in .*projects/],
  [["summary", "--config-dir", "empty"], /Found no Claude Code logs in .*empty\/projects.*\n.*CLAUDE_CONFIG_DIR/],
  [["report", "--project", "nowhere"], /is not a folder/],
  [["report", "--formt", "json"], /unknown option/],
  [["show", "zz"], /No agent in .* has an id that starts with "zz"/],
])("exits 2 and says where it looked: %j", (args, message) => {
  const home = twoSessions();
  mkdirSync(join(home.project, "empty"));
  const { status, stdout, stderr } = home.run(args);
  expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
  expect(stderr).toMatch(message);
});
