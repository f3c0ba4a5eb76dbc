import { appendFileSync, existsSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { byPeriod } from "../../src/base/time.js";
import { OPUS, START } from "../support/logs.js";
import { subscriber, writeReadings } from "../support/subscriber.js";

const RECORDS = "data/subcost/records";
const sessionsOf = (home, ...flags) => home.json(["save", ...flags]).sessions;

function age(home, folder, days) {
  const date = new Date(Date.now() - days * 86_400_000);
  for (const path of home.filesIn(folder)) utimesSync(path, date, date);
}

test("a saving that is remembered as done is made again once anything changes", async () => {
  const { home, session } = subscriber();
  const settled = async (...flags) => {
    await sleep(2100);
    return home.json(["save", ...flags]);
  };
  await settled();
  const checked = await settled();
  expect(home.filesIn("cache").filter((path) => path.endsWith(".savings"))).toHaveLength(1);
  expect(home.json(["save"])).toEqual(checked);
  expect(checked.sessions).toEqual({ new: 0, changed: 0, unchanged: 1 });

  expect(sessionsOf(home, "--to", join(home.path, "team")).new).toBe(1);
  session.main.reply(OPUS);
  home.save(session);
  expect((await settled()).sessions.changed).toBe(1);
  await settled();
  rmSync(home.filesIn("data/subcost/sessions")[0]);
  expect((await settled()).sessions.new).toBe(1);
});

test("a second saving leaves a session whose readings repeat as it is", () => {
  const { home, session, readings } = subscriber();
  writeReadings(home, session, [...readings, readings[0]]);
  expect([sessionsOf(home).new, sessionsOf(home).unchanged]).toEqual([1, 1]);
});

test("a record goes only when it is old, its log is gone and all of it is saved", () => {
  const stays = (days, change) => {
    const { home } = subscriber();
    const figures = () => home.json(["limits", "--since", "2025-12-01", "--until", "2025-12-01"]).windows;
    const before = figures();
    home.run(["save"]);
    change(home, home.filesIn(RECORDS)[0]);
    age(home, RECORDS, days);
    home.run(["save"]);
    expect(figures()).toEqual(before);
    return home.filesIn(RECORDS).length > 0;
  };
  const loseLogs = (home) => rmSync(home.logs, { recursive: true });
  const addNewerLine = (home, record) => {
    loseLogs(home);
    appendFileSync(record, '{"version":2}\n');
  };
  expect([stays(31, loseLogs), stays(29, loseLogs), stays(31, () => {}), stays(31, addNewerLine)]).toEqual([
    false,
    true,
    true,
    true,
  ]);
});

test("a team's files go once none has changed for 30 days", () => {
  const { home } = subscriber();
  home.write({ "data/subcost/teams/old/lead": "1", "data/subcost/teams/busy/lead": "1" });
  home.write({ "data/subcost/teams/busy/mate": "2" }, new Date()).run(["save"]);
  expect(home.filesIn("data/subcost/teams")).toHaveLength(2);
  expect(existsSync(join(home.path, "data/subcost/teams/old"))).toBe(false);
});

test("readings count when their file has passed 5 MB", () => {
  const { home, session, readings } = subscriber();
  writeReadings(home, session, [...Array.from({ length: 30_000 }, (_, n) => [START - n, 10]), ...readings]);
  expect(statSync(home.filesIn(RECORDS)[0]).size).toBeGreaterThan(5 * 2 ** 20);
  expect(home.json(["report"]).sessions[0].windowShare.usedPercent).toBe(52);
});

test("byPeriod finds what overlaps a period, in the order given", () => {
  const spans = [
    [5, 6],
    [0, 100],
    [7, 7],
    [1, 2],
  ];
  const during = byPeriod(spans, ([from, to]) => ({ from, to }));
  expect(during({ from: 6, to: 7 })).toEqual([
    [5, 6],
    [0, 100],
    [7, 7],
  ]);
  expect([during({ from: 3, to: 4 }), during({ from: 101, to: 200 })]).toEqual([[[0, 100]], []]);
});
