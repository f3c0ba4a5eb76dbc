import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { check, summary } from "../src/index.js";
import { save } from "../src/results/save.js";
import { NO_TIME_LIMIT, runs } from "./support/arbitrary.js";
import { historyPlan, writeHistory } from "./support/history.js";
import { Home, nearly, reader, SETTINGS } from "./support/home.js";
import { HAIKU, Transcript } from "./support/logs.js";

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
  expect([own.warnings, other.warnings]).toEqual([[], []]);
  expect(own.sessions[0].workflows?.map(({ name }) => name)).toEqual(workflows);
});
