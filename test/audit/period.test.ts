import { expect, onTestFinished, test, vi } from "vitest";
import { selectionOf } from "../../src/audit/find/filters.js";
import { Home } from "../support/home.js";
import { OPUS } from "../support/logs.js";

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
