import { join } from "node:path";
import { build } from "esbuild";
import { describe, expect, test } from "vitest";

import { adviceSection } from "../../src/table/words/advice.js";
import { Home, ROOT, reader, SETTINGS } from "../support/home.js";
import { OPUS, SONNET, toolUse } from "../support/logs.js";

const exact = { input: 0, output: 0 };
const VIEW = { workingFolder: "/shop", homeFolder: "/home" };

/** A session for each function, named s0, s1 and so on. */
function homeWith(writers, files = {}) {
  const home = new Home().write(files);
  for (const [index, write] of writers.entries()) {
    const session = home.session({ id: `s${index}` });
    write(session);
    home.save(session);
  }
  return home;
}

const ofKind = ({ advice }, kind) => advice.find((each) => each.kind === kind);
const savingOf = (subject, kind) => ofKind(subject, kind)?.savingUsd ?? 0;

/** Grows by 2,000 tokens a request. `before` may wait, and says whether the cache is lost. */
const conversation =
  (length, before = () => false) =>
  ({ main }) => {
    for (let n = 0; n < length; n++) {
      const read = before(n, main) ? 0 : n * 2000;
      main.reply(OPUS, { ...exact, read, write: (n + 1) * 2000 - read });
    }
  };
const withBreaks = (n, log) => n % 60 === 50 && log.wait(90);

const readerUsing =
  (tool, idleMinutes = 0) =>
  (session) => {
    const ran = (log) =>
      log
        .prompt({
          system: 36_000,
          tools: { Read: 36_000, Bash: 36_000, Edit: 72_000 },
          instructions: { "/CLAUDE.md": 180_000 },
        })
        .reply(OPUS, { ...exact, write: 100_000 }, { blocks: [toolUse(tool)] })
        .wait(idleMinutes)
        .reply(OPUS, { ...exact, [idleMinutes > 5 ? "write" : "read"]: 100_000 });
    session.launch({ type: "reader", ran });
  };

describe("a history's saving is the sum of its sessions'", () => {
  const expectSums = (report, kinds) => {
    for (const kind of kinds) {
      const sum = report.sessions.reduce((usd, session) => usd + savingOf(session, kind), 0);
      expect(sum, kind).toBeGreaterThan(0);
      expect(savingOf(report, kind), kind).toBeCloseTo(sum, 6);
    }
  };

  test("for conversations, of which one cannot be replayed", async () => {
    const unexplained = conversation(200, (n) => n % 20 === 0);
    const report = await homeWith([conversation(400, withBreaks), conversation(300, withBreaks), unexplained]).report();
    expectSums(report, ["compact", "breaks", "main-model"]);
    expect(ofKind(report, "compact").sessions.map(({ id }) => id)).toEqual(["s0", "s1"]);
    expect(ofKind(report, "withheld")).toMatchObject({ about: "compact", sessions: [{ id: "s2" }] });
  });

  test("for subagents", async () => {
    const report = await homeWith([readerUsing("Read", 10), readerUsing("Bash", 20)], reader({})).report();
    expectSums(report, ["model", "cache-lifetime", "tools", "claude-md"]);
  });

  test("less what the same setting would cost the others", async () => {
    const savingWith = async (...idleMinutes) => {
      const writers = idleMinutes.map((minutes) => readerUsing("Read", minutes));
      return savingOf(await homeWith(writers, reader({ model: "opus" })).report(), "cache-lifetime");
    };
    // One that idles gains 18 cents, and one that does not loses 30.
    expect(await savingWith(10, 10, 10, 0)).toBeCloseTo(3 * 0.18 - 0.3, 6);
    expect(await savingWith(10, 0)).toBe(0);
  });
});

test("one list of tools for sessions that used different ones says what it saves", async () => {
  const adviceOn = async (...used) =>
    ofKind(
      await homeWith(
        used.map((tool) => readerUsing(tool)),
        reader({ model: "opus" }),
      ).report(),
      "tools",
    );
  const mixed = await adviceOn("Read", "Bash");
  expect(mixed.fix.text).toBe("tools: Bash, Read");
  expect(mixed.sharedListUsd).toBeCloseTo((2 * 20_000 * (5 + 0.2)) / 1e6, 3);
  expect(adviceSection([mixed], "this period", VIEW)[1].title).toMatch(/^Save up to /);
  expect((await adviceOn("Read", "Read")).sharedListUsd).toBeUndefined();
});

test("one change is one piece of advice, with its places and sessions", async () => {
  const steps = (amount) => Array.from({ length: amount }, () => ({ label: "a", type: "general-purpose" }));
  const report = await homeWith([
    (session) => session.workflow("audit", steps(2)),
    (session) => session.workflow("port", steps(3)),
    (session) => session.launch(),
  ]).report();
  const models = report.advice.filter(({ kind }) => kind === "model");
  expect(models).toMatchObject([{ type: "general-purpose", runs: 6, sessionCount: 3, fix: { file: "port" } }]);
  const [{ places, sessions, savingUsd }] = models;
  expect(places.map(({ action }) => action)).toEqual(["edit-script", "edit-script", "add-variable"]);
  expect(places.reduce((sum, place) => sum + place.savingUsd, 0)).toBeCloseTo(savingUsd, 9);
  expect(sessions.map(({ id }) => id)).toEqual(["s1", "s0", "s2"]);
  const [, { title, lines }] = adviceSection(models, "this period", VIEW);
  expect(title).toMatch(/run general-purpose on sonnet \(session s1 and 2 more\)$/);
  expect(lines[1]).toContain('port, audit: model: "sonnet"');
});

describe("the main conversation's model", () => {
  const writing = (model) => [({ main }) => main.reply(model, { input: 0, output: 1_000_000 })];

  test("is priced, and changed where it is set", async () => {
    const home = homeWith(writing(OPUS), { [SETTINGS]: { model: "opus" } });
    expect((await home.report()).advice).toMatchObject([
      {
        kind: "main-model",
        savingUsd: 10,
        model: SONNET,
        fix: { action: "replace", file: join(home.path, SETTINGS), line: 2, text: '"model": "sonnet"' },
      },
    ]);
  });

  test.each([
    [SONNET, {}],
    [OPUS, { model: "sonnet" }],
    [OPUS, { availableModels: ["opus"] }],
  ])("gets no advice on %s under %j", async (model, settings) => {
    expect((await homeWith(writing(model), { [SETTINGS]: settings }).report()).advice).toEqual([]);
  });

  test("is priced on what the other advice leaves", async () => {
    const report = await homeWith([conversation(400, withBreaks)]).report();
    const left = report.total.costUsd - savingOf(report, "compact") - savingOf(report, "breaks");
    expect(savingOf(report, "main-model")).toBeCloseTo(left / 2, 3);
  });
});

test("a cache that expired during a long reply is no break", async () => {
  const { advice } = await homeWith([
    ({ main }) => {
      main.reply(SONNET, { ...exact, write: 100_000 }, { id: "msg_long", final: false });
      main.wait(10).reply(SONNET, { ...exact, write: 100_000 }, { id: "msg_long" });
      main.user("Go on.").reply(SONNET, { ...exact, write: 100_000 });
    },
  ]).report();
  expect(advice).toMatchObject([{ kind: "withheld", reason: "long-replies", stakeUsd: expect.closeTo(0.24, 6) }]);
  expect(adviceSection(advice, "this session", VIEW)).toEqual([
    { kind: "note", text: expect.stringContaining("during long replies cost $0.24") },
  ]);
});

test("advice under a period is about that period's requests, and the days add up to the whole", () => {
  const home = homeWith([conversation(400, (n, log) => n === 40 && log.wait(24 * 60))]);
  const on = (day) => home.json(["summary", "--since", day, "--until", day]);
  const [first, second, whole] = [on("2025-12-01"), on("2025-12-02"), home.json(["summary"])];
  expect(first.advice.map(({ kind }) => kind).filter((kind) => kind === "compact" || kind === "breaks")).toEqual([]);
  expect(ofKind(second, "compact").largestPrompt).toBe(800_000);
  expect(savingOf(second, "compact")).toBeCloseTo(savingOf(whole, "compact"), 6);
});

test("a finding's fix and the advice together save no more than the agent cost", async () => {
  const { sessions, subagents } = await homeWith([readerUsing("Read")], reader({ Model: "haiku" })).report();
  const [{ findings, advice }] = sessions;
  const saved = advice.filter(({ type }) => type === "reader").reduce((usd, each) => usd + each.savingUsd, 0);
  expect(findings[0].extraCost.usd).toBeGreaterThan(0.4);
  expect(findings[0].extraCost.usd + saved).toBeLessThan(subagents.total.costUsd);
});

test("advising bundles for a browser", async () => {
  const entryPoints = [join(ROOT, "src/advice/advise.ts")];
  const { errors } = await build({ entryPoints, bundle: true, platform: "browser", write: false });
  expect(errors).toEqual([]);
});
