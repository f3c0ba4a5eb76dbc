import fc from "fast-check";
import { expect, test } from "vitest";
import { pointWorthOf } from "../../src/advice/advise.js";
import { shareOut, takenBy } from "../../src/limits/share-out.js";
import { FIVE_HOURS_MS, windowsOf } from "../../src/limits/windows.js";
import { runs } from "../support/arbitrary.js";
import { HAIKU, OPUS, SONNET } from "../support/logs.js";

const MINUTE = 60_000;
const sharesOf = (window, activities) => shareOut([window], activities)[0];
const WINDOW = { kind: "five_hour", resetsAt: FIVE_HOURS_MS, from: 0, to: FIVE_HOURS_MS };

/** Events a second apart: a number is a reading, a list a request, and `{ wait }` a pause in minutes. */
function activity(events, sessionId = "s", kind = WINDOW.kind) {
  const [timelines, readings] = [[], []];
  let time = 0;
  for (const event of events) {
    time += event.wait ? event.wait * MINUTE : 1000;
    if (typeof event === "number") readings.push([time, event]);
    else if (!event.wait) timelines.push({ agentId: event[0], model: event[2] ?? OPUS, requests: [[time, event[1]]] });
  }
  return { sessionId, timelines, series: [{ ...WINDOW, kind, readings }] };
}

function shared(events) {
  const { used, elsewhere, points } = sharesOf(WINDOW, [activity(events)]);
  const rounded = [["used", used], ["elsewhere", elsewhere], ...(points.get("s") ?? [])];
  return Object.fromEntries(rounded.map(([name, value]) => [name, Number(value.toFixed(2))]));
}

test.each([
  ["a rise goes by list cost", [10, ["a", 3], ["b", 1], 18], { used: 18, elsewhere: 10, a: 6, b: 2 }],
  [
    "a reading that falls changes nothing",
    [10, ["a", 1], 14, ["b", 1], 12, ["b", 1], 15],
    { used: 15, elsewhere: 10, a: 4, b: 1 },
  ],
  ["a rise with no request is elsewhere", [10, ["a", 1], 12, 30], { used: 30, elsewhere: 28, a: 2 }],
  ["so is one after a request that moved nothing", [10, ["a", 1], 10, 30], { used: 30, elsewhere: 30, a: 0 }],
  [
    "what moved no reading took a point at most",
    [10, ["a", 50], 10, ["b", 1], 18],
    { used: 18, elsewhere: 10, a: 1, b: 7 },
  ],
  [
    "a request outside the readings has no share",
    [["a", 1], 10, ["b", 1], 11, ["c", 1]],
    { used: 11, elsewhere: 10, b: 1 },
  ],
  ["a request with no price is an average one", [0, ["a", 2], ["b", null], 8], { used: 8, elsewhere: 0, a: 4, b: 4 }],
  [
    "a leap after a pause is elsewhere",
    [0, ["a", 6], 6, { wait: 60 }, ["b", 1], 37],
    { used: 37, elsewhere: 30, a: 6, b: 1 },
  ],
  ["a pause alone is not", [0, ["a", 6], 6, { wait: 60 }, ["b", 4], 14], { used: 14, elsewhere: 0, a: 6, b: 8 }],
  [
    "a small request only finishes a point",
    [0, ["a", 10], 10, ["main", 0.1], 11],
    { used: 11, elsewhere: 0, a: 10.8, main: 0.2 },
  ],
])("%s", (_, events, expected) => {
  expect(shared(events)).toEqual(expected);
});

test("a share is a floor when much of its cost lies outside the readings", () => {
  const shares = sharesOf(WINDOW, [activity([["a", 5], ["b", 0.1], 10, ["a", 1], ["b", 1], ["c", 1], 16, ["c", 1]])]);
  expect(["a", "b", "c"].map((id) => takenBy([shares], "s", [id]))).toEqual([
    { points: 2, isFloor: true },
    { points: 2, isFloor: false },
    { points: 2, isFloor: true },
  ]);
});

test("a window of one family is shared among that family's requests", () => {
  const kind = "seven_day_opus";
  const { points } = sharesOf({ ...WINDOW, kind }, [activity([0, ["a", 1], ["b", 9, SONNET], 5], "s", kind)]);
  expect([...points.get("s")]).toEqual([["a", 5]]);
});

test("a point's worth takes ten points that one model made nearly alone", () => {
  const events = [0, ["a", 11], 10, ["b", 8, SONNET], 19, ["c", 1, HAIKU], ["a", 1], 40];
  expect(pointWorthOf([sharesOf(WINDOW, [activity(events)])])).toEqual([{ model: OPUS, usd: 1.1, points: 10 }]);
});

const time = fc.integer({ min: -FIVE_HOURS_MS, max: 3 * FIVE_HOURS_MS });
const resetsAt = fc.constantFrom(FIVE_HOURS_MS, FIVE_HOURS_MS + 1000, 1.5 * FIVE_HOURS_MS, 2 * FIVE_HOURS_MS);
const timeline = fc.record({
  agentId: fc.constantFrom("main", "a", "b"),
  model: fc.constantFrom(OPUS, HAIKU),
  requests: fc.array(fc.tuple(time, fc.option(fc.nat(5000).map((cents) => cents / 100))), { maxLength: 20 }),
});
const series = fc.record({ kind: fc.constant("five_hour"), resetsAt, readings: fc.array(fc.tuple(time, fc.nat(100))) });
const sessions = fc
  .array(fc.record({ timelines: fc.array(timeline), series: fc.array(series) }), { maxLength: 4 })
  .map((all) => all.map((each, index) => ({ ...each, sessionId: `s${index}` })));

test("whatever the readings, resets and clocks, no share is negative and all add up to what was used", () => {
  fc.assert(
    fc.property(sessions, (activities) => {
      const readings = activities
        .flatMap((each) => each.series)
        .flatMap(({ readings, ...window }) => readings.map(([time, percent]) => ({ ...window, time, percent })));
      for (const window of windowsOf(readings, [])) {
        const { used, elsewhere, points } = sharesOf(window, activities);
        const shares = [elsewhere, ...[...points.values()].flatMap((agents) => [...agents.values()])];
        const own = readings.filter((each) => Math.abs(each.resetsAt - window.resetsAt) <= 1000);
        expect(window.from).toBeLessThanOrEqual(window.to);
        expect(used).toBe(Math.max(...own.map(({ percent }) => percent)));
        expect(Math.min(...shares)).toBeGreaterThanOrEqual(0);
        expect(shares.reduce((sum, share) => sum + share)).toBeCloseTo(used, 9);
        expect(sharesOf(window, activities.toReversed()).elsewhere).toBeCloseTo(elsewhere, 9);
      }
    }),
    runs(300),
  );
});

test("agents that take turns get within two points of what they took, under any plan", () => {
  const request = fc.record({ usd: fc.integer({ min: 1, max: 500 }), took: fc.integer({ min: 0, max: 300 }) });
  const agent = fc.record({
    model: fc.constantFrom(OPUS, SONNET, HAIKU),
    requests: fc.array(request, { minLength: 1 }),
  });
  fc.assert(
    fc.property(fc.nat(999), fc.array(agent, { maxLength: 6 }), (before, agents) => {
      let hundredths = before;
      const events = [Math.floor(hundredths / 100)];
      for (const [index, { model, requests }] of agents.entries()) {
        for (const { usd, took } of requests) {
          hundredths += took;
          events.push([`a${index}`, usd / 100, model], Math.floor(hundredths / 100));
        }
      }
      const shares = shared(events);
      for (const [index, { requests }] of agents.entries()) {
        const took = requests.reduce((sum, each) => sum + each.took, 0) / 100;
        expect(Math.abs(shares[`a${index}`] - took)).toBeLessThanOrEqual(2);
      }
    }),
    runs(300),
  );
});

test("a window that is reset early ends where the next begins, and retries are one hit", () => {
  const reading = (minutes, resetsAt) => ({ kind: "five_hour", time: minutes * MINUTE, percent: minutes, resetsAt });
  const hit = (minutes) => ({ kind: "spend", time: minutes * MINUTE, resetsAt: null });
  const readings = [reading(10, FIVE_HOURS_MS), reading(70, FIVE_HOURS_MS + 60 * MINUTE)];
  expect(windowsOf(readings, [hit(400), hit(401), hit(800)])).toMatchObject([
    { from: 0, to: 60 * MINUTE - 1 },
    { from: 60 * MINUTE },
    // A spend limit is the month's.
    { kind: "spend", from: 0, hitAt: 400 * MINUTE },
  ]);
});
