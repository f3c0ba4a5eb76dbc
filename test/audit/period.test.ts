import { readFileSync, rmSync, utimesSync } from "node:fs";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { selectionOf } from "../../src/audit/find/filters.js";
import { summary } from "../../src/index.js";
import { NO_TIME_LIMIT, runs } from "../support/arbitrary.js";
import { historyPlan, writeHistory } from "../support/history.js";
import { Home, nearly } from "../support/home.js";
import { OPUS, START } from "../support/logs.js";

test("today and yesterday are whole local days, also across a change of the clocks and of the month", () => {
  vi.stubEnv("TZ", "Europe/Berlin");
  vi.setSystemTime("2027-10-31T23:30:00Z");
  onTestFinished(() => void vi.useRealTimers().unstubAllEnvs());
  const ends = (day) => {
    const { since, until } = selectionOf({ since: day, until: day });
    return [since, until].map((time) => new Date(time).toISOString());
  };
  expect(ends("today")).toEqual(["2027-10-31T23:00:00.000Z", "2027-11-01T22:59:59.999Z"]);
  expect(ends("Yesterday")).toEqual(["2027-10-30T22:00:00.000Z", "2027-10-31T22:59:59.999Z"]);
});

test("--by hour goes by local hours, in order of time", () => {
  const home = new Home();
  const session = home.session();
  session.main.reply(OPUS).wait(20).reply(OPUS).wait(20).reply(OPUS, { input: 100_000 });
  const { rows } = home.save(session).json(["summary", "--by", "hour"], { env: { TZ: "Asia/Kolkata" } });
  expect(rows.map(({ key, requests }) => [key.hour, requests])).toEqual([
    ["2025-12-01 15:00", 2],
    ["2025-12-01 16:00", 1],
  ]);
});

test.each([
  ["--since", 2],
  ["--until", 1],
])("%s cuts between two requests of one hour", (flag, requests) => {
  const home = new Home();
  const session = home.session();
  session.main.reply(OPUS).wait(20).reply(OPUS).wait(20).reply(OPUS);
  expect(home.save(session).json(["summary", flag, "2025-12-01T10:10"]).total.requests).toBe(requests);
});

const lastTimeIn = (path) =>
  Date.parse(
    readFileSync(path, "utf8")
      .match(/(?<="timestamp":")[^"]+/g)
      ?.at(-1),
  ) || START;
const DATES = {
  true: lastTimeIn,
  copied: () => Date.now(),
  archived: () => Date.parse("1980-01-01"),
  allAtTheStart: () => START,
};

test(
  "a period has the same figures whatever the files' dates say, cached or not",
  async () => {
    const home = new Home();
    const dates = fc.array(fc.constantFrom("true", "true", ...Object.keys(DATES)), { minLength: 1, maxLength: 3 });
    await fc.assert(
      fc.asyncProperty(historyPlan, dates, fc.noBias(fc.nat(200)), async (plan, kinds, seconds) => {
        for (const folder of [home.projects, home.env.XDG_CACHE_HOME]) rmSync(folder, { recursive: true, force: true });
        writeHistory(home, plan);
        const since = new Date(START + seconds * 1000).toISOString();
        // Claude Code deletes logs by their dates.
        const answer = async (cache) => ({ ...(await summary([], { since, cache, env: home.env })), expiring: null });
        const redate = (kindOf) => {
          for (const [index, path] of home.filesIn(home.projects).entries()) {
            const date = new Date(DATES[kindOf(index)](path));
            utimesSync(path, date, date);
          }
        };
        redate(() => "copied");
        const truth = nearly(await answer(false));
        redate((index) => kinds[index % kinds.length]);
        for (const cache of [false, true, true]) expect(await answer(cache)).toEqual(truth);
      }),
      runs(100),
    );
  },
  NO_TIME_LIMIT,
);

test.each([
  ["of its last line", (last) => last, false],
  ["two minutes after its last line", (last) => last + 120_000, false],
  ["a day after its last line", (last) => last + 86_400_000, true],
  ["of an archive", DATES.archived, true],
])("whether an old session is read for a later period, with the date %s", (_, dateOf, isRead) => {
  const home = new Home();
  const [old, recent] = [START, START + 9 * 86_400_000].map((time) => home.session({ time }));
  for (const session of [old, recent]) session.main.reply(OPUS);
  home.save(old).save(recent);
  const log = `${home.logs}/${old.id}.jsonl`;
  const date = new Date(dateOf(lastTimeIn(log)));
  utimesSync(log, date, date);
  expect(home.json(["summary", "--since", "2025-12-05"]).total.requests).toBe(1);
  const cached = home.filesIn("cache/subcost/facts").filter((path) => path.endsWith(".advice"));
  expect(cached.some((path) => readFileSync(path, "utf8").includes(old.id))).toBe(isRead);
});

test("logs that will soon be deleted are warned of under a period that leaves them unread", () => {
  const home = new Home();
  const [old, recent] = [START, Date.now() - 60_000].map((time) => home.session({ time }));
  for (const session of [old, recent]) session.main.reply(OPUS);
  const expiring = () => home.json(["summary", "--since", "7d"]).expiring;
  home.save(old).save(recent);
  expect(expiring()).toEqual({ sessions: 1, keptDays: 30 });
  home.run(["save"]);
  expect(expiring()).toBeUndefined();
});
