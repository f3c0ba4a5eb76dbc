import { cpSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { save } from "../../src/audit/save.js";
import { savedSessionSchema } from "../../src/inputs/saved/format.js";
import { NO_TIME_LIMIT, runs, sessionOf, sessionPlan } from "../support/arbitrary.js";
import { AFTER_THE_RUN, Home, nearly, ROOT, reader, unwrapped } from "../support/home.js";
import { HAIKU, OPUS, SONNET, START } from "../support/logs.js";

const SAVED = "data/subcost/sessions";
const deleteLogs = (home, name = "") => rmSync(join(home.logs, name), { recursive: true });

function worked(home = new Home(), id = "s") {
  const session = home.session({ id });
  session.envelope.gitBranch = "PRIVATE-branch";
  session.main.add({ type: "ai-title", aiTitle: "PRIVATE title" });
  const ran = (log) => {
    log.prompt({ system: 900, tools: { Read: 500 }, instructions: { "/PRIVATE/PRIVATE.md": 700 } });
    log.reply(OPUS, { write: 90_000 });
  };
  session.launch({ id: `a1${id}`, type: "reader", description: "PRIVATE task", ran });
  session.launch({ id: `a2${id}`, ran: [OPUS, OPUS] });
  session.workflow("PRIVATE-flow", [{ label: "PRIVATE label" }], "wf_1");
  home.write(reader({ model: "haiku", tools: "Read, Edit(/PRIVATE/**)" })).save(session);
  return { home, session };
}

test("deleting the logs changes no command's answer", () => {
  const { home } = worked();
  const commands = [
    ["report"],
    ["report", "s"],
    ["report", home.logs],
    ["summary"],
    ["show", "a1"],
    ["show", "main"],
    ["check"],
    ["compare", "a1", "a2"],
    ["agents"],
  ];
  const answers = () => commands.map((args) => ({ ...home.json(args), expiring: undefined }));
  const before = answers();
  expect(home.run(["save"]).status).toBe(0);
  expect(answers()).toEqual(before);
  deleteLogs(home);
  expect(answers()).toEqual(before);
});

test(
  "saving again loses nothing, whichever logs have gone in between",
  async () => {
    const home = new Home().write(reader({}));
    await fc.assert(
      fc.asyncProperty(sessionPlan, fc.array(fc.nat(), { maxLength: 4 }), async (plan, gone) => {
        for (const folder of [home.logs, join(home.path, "data")]) rmSync(folder, { recursive: true, force: true });
        const whole = await home.save(sessionOf(plan, home.project)).report();
        await save([], { env: home.env });
        for (const at of gone) {
          const files = home.filesIn(home.logs);
          if (files.length > 0) rmSync(files[at % files.length]);
          await save([], { env: home.env });
          expect(await home.report()).toEqual(whole);
        }
        deleteLogs(home);
        expect(await home.report()).toEqual(whole);
      }),
      runs(60),
    );
  },
  NO_TIME_LIMIT,
);

test("it saves what is new or has changed, and where both exist the logs give the counts", () => {
  const { home, session } = worked();
  const saving = () => home.json(["save"]).sessions;
  expect([saving().new, saving().unchanged]).toEqual([1, 1]);
  const { requests } = home.json(["summary"]).total;
  session.main.reply(OPUS);
  expect(home.save(session).json(["summary"]).total.requests).toBe(requests + 1);
  expect(saving().changed).toBe(1);
  expect(home.filesIn(SAVED)).toHaveLength(1);
});

test("a saved verdict stands against config that has changed since, and a new price applies", async () => {
  const { home } = worked();
  const { total } = await home.report();
  home.run(["save"]);
  home.write(reader({ model: "opus" }), AFTER_THE_RUN).run(["save"]);
  deleteLogs(home);
  expect((await home.agent("a1s")).check).toMatchObject({ verdict: "mismatch", expected: "haiku" });
  expect((await home.report({ prices: { multiplier: 2 } })).total.costUsd).toBeCloseTo(2 * total.costUsd);
});

test("savings that run at once, each with part of the logs, lose nothing", async () => {
  const { home } = worked();
  const { total } = await home.report();
  const parts = ["s.jsonl", "s"].map((name, index) => {
    cpSync(join(home.logs, name), join(home.path, `part${index}`, name), { recursive: true });
    return join(home.path, `part${index}`);
  });
  deleteLogs(home);
  const results = await Promise.all([...parts, ...parts, ...parts].map((part) => home.start(["save", part])));
  expect(results.map(({ status }) => status)).toEqual(Array(6).fill(0));
  expect(home.json(["summary"]).total).toEqual(nearly(total));
});

test("a saving that cannot write says so, and harms nothing", () => {
  const { home } = worked();
  expect(home.write({ full: "" }).run(["save", "--to", "../full/team"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Cannot save"),
  });
  expect(home.run(["save", "--to", home.logs]).stderr).toContain("never writes there");
});

test.each([["origin"], ["branch"], ["origin", "branch"]])("a shared request counts once when %s is saved", (...ids) => {
  const home = new Home();
  const [origin, branch] = [home.session({ id: "origin" }), home.session({ id: "branch", time: START + 9000 })];
  const copy = { ...origin.main.reply(OPUS).lines.at(-1), sessionId: "branch", forkedFrom: { sessionId: "origin" } };
  branch.main.lines.push(copy);
  branch.main.reply(SONNET);
  home
    .save(origin)
    .save(branch)
    .run(["save", ...ids]);
  for (const id of ids) deleteLogs(home, `${id}.jsonl`);
  expect(home.json(["summary", "--by", "session"]).rows.map(({ requests }) => requests)).toEqual([1, 1]);
});

test.each([
  ["damaged", (text) => text.slice(0, 500), "it is damaged"],
  ["of a newer version", (text) => text.replace('"version":1', '"version":2'), "newer subcost"],
])(
  "a file that is %s is named and never overwritten, and makes a floor once it is all that is left",
  (_, change, reason) => {
    const { home } = worked();
    home.run(["save"]);
    const [file] = home.filesIn(SAVED);
    const changed = change(readFileSync(file, "utf8"));
    writeFileSync(file, changed);
    home.run(["save"]);
    expect([readFileSync(file, "utf8"), home.filesIn(SAVED).length]).toEqual([changed, 2]);
    const faults = () => home.json(["summary"]).warnings.filter(({ kind }) => kind === "unreadable-saved");
    expect(faults()).toMatchObject([{ file, detail: expect.stringContaining(reason), lowersTotal: false }]);
    home.write({ [file.replace(/[^/]*$/, "gone.subcost.json")]: changed });
    expect(faults().filter(({ lowersTotal }) => lowersTotal)).toHaveLength(1);
  },
);

test("a saved file holds no text, and is its owner's alone", () => {
  const { home } = worked();
  home.run(["save"]);
  const [file] = home.filesIn(SAVED);
  expect(readFileSync(file, "utf8")).not.toMatch(/SECRET|Do the task|The reader/);
  expect([file, join(file, ".."), join(home.path, SAVED)].map((path) => statSync(path).mode & 0o77)).toEqual([0, 0, 0]);
});

test("summary warns of logs near deletion while they hold more than was saved", () => {
  const home = new Home();
  const session = home.session({ time: Date.now() - 25 * 86_400_000 });
  const expiring = () => home.json(["summary"]).expiring;
  session.main.reply(OPUS);
  home.save(session);
  expect(expiring()).toEqual({ sessions: 1, keptDays: 30 });
  home.run(["save"]);
  expect(expiring()).toBeUndefined();
  session.main.reply(OPUS);
  home.save(session);
  expect(expiring()).toEqual({ sessions: 1, keptDays: 30 });
  home.write({ ".claude/settings.json": { cleanupPeriodDays: 90 } });
  expect(expiring()).toBeUndefined();
});

test("what was saved from another config folder that is still in use is not in this one's summary", () => {
  const { home } = worked();
  const work = home.session({ id: "work" });
  work.main.reply(OPUS);
  home.save(work, join(home.path, "work/projects/shop")).run(["save", "--config-dir", "../work"]);
  expect(home.json(["summary"]).sessions).toBe(1);
  rmSync(join(home.path, "work"), { recursive: true });
  expect(home.json(["summary"]).sessions).toBe(2);
});

describe("a team's folder", () => {
  test("is a target at any depth, groups by source, and counts a session from two machines once", () => {
    const lead = new Home().write(reader({ model: "opus" }));
    const [one, two] = [worked(new Home(), "one").home, worked(new Home(), "two").home];
    one.run(["save", "--to", join(lead.path, "team/a/laptop"), "--source", "laptop"]);
    one.run(["save", "--to", join(lead.path, "team/copy"), "--source", "laptop", "--redact"]);
    two.run(["save", "--to", join(lead.path, "team/b"), "--source", "runner", "--redact"]);
    const { rows, sessions, tally, advice } = lead.json(["summary", "../team", "--by", "source"]);
    const { costUsd } = one.json(["summary"]).total;
    expect(rows).toMatchObject(nearly(["laptop", "runner"].map((source) => ({ key: { source }, costUsd }))));
    expect([sessions, tally.mismatch]).toEqual([2, 2]);
    expect(advice.length).toBeGreaterThan(0);

    const withOwn = worked(lead, "own").home.json(["summary", "../team", lead.projects]).advice;
    expect(JSON.stringify([advice, withOwn])).not.toContain(lead.path);
  });

  test("holds, when redacted, no title, description, branch or path, and keeps projects apart", () => {
    const { home } = worked(new Home("PRIVATE-shop"));
    home.write({
      "PRIVATE-shop/.claude/agents/reader.md": readFileSync(join(home.path, "shop/.claude/agents/reader.md")),
    });
    const other = home.session({ cwd: "/srv/PRIVATE-other" });
    other.main.reply(HAIKU);
    home.save(other).run(["save", "--redact", "--to", "../team"]);
    for (const file of home.filesIn("team")) {
      expect(file.slice(home.path.length) + readFileSync(file, "utf8")).not.toMatch(/PRIVATE|\/tmp|\/srv|Survey/);
    }
    const { rows, total } = home.json(["summary", "../team", "--by", "project"]);
    expect([rows.length, total]).toEqual([2, nearly(home.json(["summary"]).total)]);
    expect(home.run(["summary", "--format", "html", "--redact"]).stdout).not.toMatch(/PRIVATE|\/tmp|\/srv/);
  });

  test("that still holds plain files is pointed out by a redacted saving", () => {
    const { home } = worked();
    home.run(["save", "--to", "../team"]);
    expect(unwrapped(home.run(["save", "--to", "../team", "--redact"]).stdout)).toContain(
      "1 session saved without --redact",
    );
  });
});

// The fixture was written once. A change that makes this fail breaks users' files: never regenerate it.
test("version 1 opens whole", () => {
  const path = join(ROOT, "test/fixtures/session-v1.subcost.json");
  const stored = JSON.parse(readFileSync(path, "utf8"));
  expect(savedSessionSchema.parse(stored)).toEqual(stored);
  const { sessions, warnings } = new Home().json(["report", path]);
  expect(warnings).toEqual([]);
  expect(sessions).toMatchObject([{ id: "s", title: "Stocktake", source: "laptop", workflows: [{ name: "audit" }] }]);
  expect(
    sessions[0].agents.map(({ type, total, check, outcome }) => [
      type,
      total.requests,
      total.output,
      check?.verdict,
      outcome,
    ]),
  ).toEqual([
    [null, 3, 300, undefined, undefined],
    ["reader", 2, 257, "overridden", "completed"],
    ["general-purpose", 1, 100, "overridden", "killed"],
    ["workflow-subagent", 1, 100, "default", "failed"],
  ]);
});
