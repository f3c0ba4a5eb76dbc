import { spawnSync } from "node:child_process";
import { chmodSync, chownSync, cpSync, mkdirSync, symlinkSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { CLI, Home, worktree } from "../support/home.js";
import { OPUS, START } from "../support/logs.js";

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

test("a log folder that two projects share gives each its own sessions", () => {
  const home = new Home("日本").write({ "中国/.git/HEAD": "" });
  const theirs = home.session({ id: "theirs", cwd: join(home.path, "中国"), time: START + 7_200_000 });
  theirs.main.reply(OPUS);
  twoSessions(home).save(theirs);
  expect(idsOf(home, [])).toEqual(["aaaa-2222"]);
  expect(home.json(["check", "--since", "2025-01-01"]).sessions).toBe(2);
});

test("a main checkout's sessions include its worktrees'", () => {
  const home = twoSessions();
  const cwd = join(home.path, "wt");
  const session = home.session({ id: "in-worktree", cwd, time: START + 7_200_000 });
  session.main.reply(OPUS);
  home.write(worktree(home, "wt")).save(session, join(home.projects, cwd.replace(/\W/g, "-")));
  expect(idsOf(home, [])).toEqual(["in-worktree"]);
});

test("the latest session and --since go by the lines, and not by the files' dates", () => {
  const home = twoSessions();
  utimesSync(join(home.logs, "aaaa-2222.jsonl"), 0, 0);
  utimesSync(join(home.logs, "aaaa-1111.jsonl"), new Date(), new Date());
  expect(idsOf(home, [])).toEqual(["aaaa-2222"]);
  expect(home.json(["summary", "--since", "2025-12-01T10:30"]).total.requests).toBe(1);
});

test.each([
  ["over 200 characters", "long".repeat(55), (name) => `${name.slice(0, 200)}-1a2b3c`],
  ["in decomposed Unicode", "cafe\u0301", (name) => name.replace(/e-$/, "-")],
])("finds a working folder whose name is %s", (_, name, asClaudeCodeHasIt) => {
  const home = new Home(name);
  const session = home.session({ id: "s", cwd: home.project.normalize("NFC") });
  session.main.reply(OPUS);
  home.save(session, join(home.projects, asClaudeCodeHasIt(home.project.replace(/[^A-Za-z0-9]/g, "-"))));
  expect(idsOf(home, [])).toEqual(["s"]);
});

test.each([
  [
    "gzipped",
    (name, text) => (name.endsWith(".jsonl") ? { [`in/${name}.gz`]: gzipSync(text) } : { [`in/${name}`]: text }),
  ],
  ["many folders down", (name, text) => ({ [`in/a/b/c/d/e/f/g/h/${name}`]: text })],
  [
    "in a Cowork task, beside its audit log",
    (name, text) => ({
      [`in/org/local_1/.claude/projects/-sessions-x/${name}`]: text,
      ...(name === "s.jsonl" && { "in/org/local_1/audit.jsonl": text.replaceAll("msg_", "msg_audit") }),
    }),
  ],
])("reads logs that are %s", async (_, placed) => {
  const home = new Home();
  const session = home.session({ id: "s" });
  session.launch({ call: { model: "haiku" } });
  const { total, tally } = await home.save(session).report();
  for (const [name, text] of Object.entries(session.files())) home.write(placed(name, text));
  expect(await home.report({}, [join(home.path, "in")])).toMatchObject({ total, tally, warnings: [] });
});

test("follows the link that Claude Code prints for a background agent", () => {
  const home = twoSessions();
  symlinkSync(join(home.logs, "aaaa-1111/subagents/agent-a1.jsonl"), join(home.project, "a1.output"));
  expect(idsOf(home, ["report", "a1.output"])).toEqual(["aaaa-1111"]);
});

test("a folder that cannot be listed is a warning and a floor, and no pass", () => {
  const home = twoSessions().write({ ".claude/projects/locked/x.jsonl": "" });
  const locked = join(home.projects, "locked");
  // Root may list anything, so it runs a copy of the command as nobody.
  const user = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
  cpSync(dirname(CLI), join(home.path, "dist"), { recursive: true });
  if (user.uid) chownSync(home.path, user.uid, user.gid);
  const run = (...args) =>
    spawnSync(process.execPath, ["dist/cli.cjs", ...args], {
      ...user,
      cwd: home.path,
      env: home.env,
      encoding: "utf8",
    });
  chmodSync(locked, 0);
  const [summary, check] = [run("summary"), run("check", home.projects)];
  chmodSync(locked, 0o700);
  expect(summary).toMatchObject({ status: 0, stdout: expect.stringMatching(/Total .* ≥\$.*locked/s) });
  expect(check.status).toBe(2);
});
