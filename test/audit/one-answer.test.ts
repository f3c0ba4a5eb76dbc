import { appendFileSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { save } from "../../src/audit/save.js";
import { watchSession } from "../../src/commands/report/watch.js";
import { check, summary } from "../../src/index.js";
import { NO_TIME_LIMIT, runs } from "../support/arbitrary.js";
import { historyPlan, RELATIVES, writeHistory } from "../support/history.js";
import { Home, nearly, reader, SETTINGS } from "../support/home.js";
import { HAIKU, Transcript } from "../support/logs.js";

/** Files count as settled, and so as fit for the cache, only once they are two seconds old. */
function ageFiles() {
  const realNow = Date.now;
  const clock = vi.spyOn(Date, "now").mockImplementation(() => realNow() + 60_000);
  onTestFinished(() => clock.mockRestore());
}

function emptied(home) {
  for (const name of [".claude", "shop/.claude", "data"])
    rmSync(join(home.path, name), { recursive: true, force: true });
  return home;
}

const mainLogOf = (home, id) => home.filesIn(home.projects).find((path) => path.endsWith(`${id}.jsonl`));

function removeLogs(home, id) {
  for (const path of home.filesIn(home.projects)) if (path.includes(id)) rmSync(path);
}

/** What can change around a history between two runs. Each may also change the options of the runs that follow. */
const CHANGES = {
  definition: (home, _id, at) => home.write(reader({ model: ["haiku", "opus", "sonnet"][at % 3] })),
  settings: (home, _id, at) =>
    home.write({ [SETTINGS]: { env: { CLAUDE_CODE_SUBAGENT_MODEL: at % 2 ? "opus" : "haiku" } } }),
  prices: (_home, _id, at, options) => Object.assign(options, { prices: { multiplier: 1 + (at % 3) } }),
  expectation: (_home, _id, at, options) => Object.assign(options, { expect: { "*": at % 2 ? "opus" : "haiku" } }),
  timeZone: (_home, _id, at) => vi.stubEnv("TZ", ["Pacific/Honolulu", "Asia/Kathmandu", "UTC"][at % 3]),
  record(home, id) {
    const evidence = { agentFiles: [], settings: [], shell: { CLAUDE_CODE_SUBAGENT_MODEL: "opus" }, trust: "launch" };
    const record = { version: 1, time: 1, kind: "launch", agentId: "a0", type: "reader", evidence };
    home.write({ [`data/subcost/launches/${id}.jsonl`]: `${JSON.stringify(record)}\n` });
  },
  growth(home, id) {
    const log = mainLogOf(home, id);
    if (log) appendFileSync(log, new Transcript({ sessionId: id }, Date.parse("2025-12-02")).reply(HAIKU).text());
  },
  saving: (home) => save([], { env: home.env }).catch(() => {}),
  deletion: removeLogs,
};

test(
  "the cache changes no answer, whatever changes around sessions that share their work",
  async () => {
    const home = new Home();
    ageFiles();
    onTestFinished(() => vi.unstubAllEnvs());
    const steps = fc.array(fc.tuple(fc.constantFrom(...Object.keys(CHANGES)), fc.noBias(fc.nat())), { maxLength: 5 });
    await fc.assert(
      fc.asyncProperty(historyPlan, steps, async (plan, changes) => {
        const ids = writeHistory(emptied(home), plan);
        const options = { env: home.env };
        const answers = (cache, id) =>
          Promise.all(
            [
              summary([], { ...options, cache, by: ["day", "verdict"] }),
              home.report({ ...options, cache }, [id]),
              check([id], { ...options, cache, maxCost: 0.1 }),
            ].map((answer) => answer.catch((error) => error.message)),
          );
        await answers(true, ids[0]);
        for (const [change, at] of changes) {
          const id = ids[at % ids.length];
          // The tick of a file system's clock, which the real wait would have covered.
          await sleep(5);
          await CHANGES[change](home, id, at, options);
          expect(await answers(true, id), change).toEqual(await answers(false, id));
        }
      }),
      runs(40),
    );
  },
  NO_TIME_LIMIT,
);

test(
  "whatever the target, a session's figures are those of its row in the summary of everything",
  async () => {
    const home = new Home();
    ageFiles();
    const figuresOf = ({ requests, output, cacheWrite5m, costUsd, missingLogs }) => ({
      requests,
      output,
      cacheWrite5m,
      costUsd,
      missingLogs,
    });
    await fc.assert(
      fc.asyncProperty(
        historyPlan,
        fc.constantFrom("logs", "both", "saved"),
        fc.boolean(),
        async (plan, kept, cache) => {
          const ids = writeHistory(emptied(home), plan);
          const options = { env: home.env, cache };
          const rowsNow = async () => (await summary([], { ...options, by: ["session"] })).rows;
          const rows = await rowsNow();
          if (kept !== "logs") await save([], options);
          if (kept === "saved") for (const id of ids) removeLogs(home, id);
          expect(await rowsNow()).toEqual(nearly(rows));
          for (const id of ids) {
            const { sessions } = await home.report(options, [id]);
            const row = rows.find((each) => each.id === id);
            expect(sessions.map(({ total }) => figuresOf(total))).toEqual(nearly([figuresOf(row)]));
          }
        },
      ),
      runs(80),
    );
  },
  NO_TIME_LIMIT,
);

test.each([
  ["agentGoesOn", undefined],
  ["workflowGoesOn", ["survey"]],
])("%s: what goes on under another session, in another folder, stays with its call", async (relation, workflows) => {
  const home = new Home();
  const plan = { first: { replies: [], agents: [] }, later: [{ relation, of: 0, hasMoved: true }] };
  const [launcher, successor] = writeHistory(home, plan);
  const [own, other] = await Promise.all([launcher, successor].map((id) => home.report({}, [id])));
  expect([own.subagents.total.requests, other.subagents.count]).toEqual([2, 0]);
  expect([own.warnings, other.warnings]).toMatchObject([[], [{ kind: "counted-elsewhere", detail: launcher }]]);
  expect(own.sessions[0].workflows?.map(({ name }) => name)).toEqual(workflows);
});

const SUCCESSOR = "22222222-0000-4000-8000-000000000000";

/** A session, and its successor after `/clear`, which begins `days` later, in `cwd`. */
function cleared(home, relation, { days = 0, cwd = home.project } = {}) {
  const launcher = home.session();
  const successor = RELATIVES[relation](launcher, SUCCESSOR);
  for (const { lines } of [successor.main, ...[...successor.agents.values()].map(({ transcript }) => transcript)]) {
    for (const line of lines) {
      line.timestamp = new Date(Date.parse(line.timestamp) + days * 86_400_000).toISOString();
      line.cwd = cwd;
    }
  }
  home.save(launcher).save(successor, join(home.projects, cwd.replace(/[^A-Za-z0-9]/g, "-")));
  return launcher;
}

test.each([
  ["agentGoesOn", { days: 3 }],
  ["agentGoesOn", { cwd: "/srv/depot" }],
  ["workflowGoesOn", { days: 3 }],
  ["workflowGoesOn", { days: 3, cwd: "/srv/depot" }],
  ["workflowGoesOn", { days: 30 }],
])("%s with %o: each session alone costs what its row says", async (relation, how) => {
  const home = new Home();
  cleared(home, relation, how);
  const { rows } = await summary([], { env: home.env, by: ["session"] });
  expect(rows).toHaveLength(2);
  for (const { id, costUsd } of rows) expect((await home.report({}, [id])).total.costUsd).toBeCloseTo(costUsd, 9);
});

test("--watch follows the session that was named, though another's agent goes on in its folder", async () => {
  const home = new Home();
  cleared(home, "agentGoesOn");
  const stop = new AbortController();
  const shown = [];
  await watchSession([SUCCESSOR], { env: home.env }, (status) => stop.abort(shown.push(status)), stop.signal);
  expect(shown.map(({ agents }) => agents)).toEqual([[]]);
});

test("the status line counts agents of which only a saved copy is left", async () => {
  const home = new Home();
  const session = home.session();
  session.launch({ ran: [HAIKU] });
  await save([], { env: home.save(session).env });
  const event = JSON.stringify({ session_id: session.id, transcript_path: mainLogOf(home, session.id) });
  const line = () => home.run(["statusline"], { input: event }).stdout;
  const before = line();
  rmSync(join(home.logs, session.id), { recursive: true });
  expect(before).toContain("1 done");
  expect(line()).toBe(before);
});

test("saving keeps a file that a link shows a second time", async () => {
  const home = new Home();
  const session = home.session();
  session.main.reply(HAIKU);
  await save([], { env: home.save(session).env });
  const [file] = home.filesIn("data/subcost/sessions");
  symlinkSync(dirname(file), join(dirname(dirname(file)), "-renamed"));
  await save([session.id], { env: home.env });
  expect(home.filesIn(dirname(file))).toEqual([file]);
});

test("a folder that holds subcost's own gets a copy too", async () => {
  const home = new Home();
  const session = home.session();
  session.main.reply(HAIKU);
  await save([], { env: home.save(session).env });
  const { sessions } = await save([], { env: home.env, to: join(home.path, "data") });
  expect(sessions).toEqual({ new: 1, changed: 0, unchanged: 0 });
  expect(home.filesIn("data")).toHaveLength(2);
});
