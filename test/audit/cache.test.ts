import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  appendFileSync,
  existsSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { crc32, gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { NO_TIME_LIMIT, runs, sessionOf, sessionPlan } from "../support/arbitrary.js";
import { BEFORE_THE_RUN, CLI, Home } from "../support/home.js";
import { HAIKU, OPUS } from "../support/logs.js";

const CACHE = "cache/subcost/facts";

function rewrite(path, change) {
  const { atime, mtime } = statSync(path);
  writeFileSync(path, change(readFileSync(path, "latin1")), "latin1");
  utimesSync(path, atime, mtime);
}
const otherDigit = (text) => text.replace(/"output_tokens":(\d)/, (_, digit) => `"output_tokens":${(digit % 9) + 1}`);
const anotherReply = (text) =>
  text
    .split("\n")
    .findLast((line) => line.includes("usage"))
    ?.replaceAll("msg_", "msg_n") ?? "{}";

/** What can happen to a log, or to an entry of the cache, between two runs. `at` is any number. */
const CHANGES = {
  append: (log) => appendFileSync(log, `${anotherReply(readFileSync(log, "utf8"))}\n`),
  appendTorn: (log, _, at) => appendFileSync(log, anotherReply(readFileSync(log, "utf8")).slice(0, at % 900)),
  rewriteToEqualSizeAndDate: (log) => rewrite(log, otherDigit),
  rewriteAndGrow: (log) => rewrite(log, (text) => `${otherDigit(text)}${anotherReply(text)}\n`),
  truncate: (log, _, at) => truncateSync(log, at % (statSync(log).size + 1)),
  delete: (log) => rmSync(log),
  zip: (log) => {
    writeFileSync(`${log}.gz`, gzipSync(readFileSync(log)));
    rmSync(log);
  },
  editMeta: (log) => writeFileSync(log.replace(".jsonl", ".meta.json"), '{"agentType":"other"}'),
  damageEntry: (_, entry, at) =>
    entry && rewrite(entry, (text) => text.slice(0, at % 999) + text.slice(at % 999).replace(/[1-8]/, "9")),
  cutEntry: (_, entry, at) => entry && truncateSync(entry, at % (statSync(entry).size + 1)),
};

// A file that has only just changed is checked by its bytes, and an older one by its stamp.
test.each([0, 60_000])(
  "the cache never changes an answer, %i ms after a change",
  async (ageMs) => {
    const home = new Home();
    const steps = fc.array(fc.tuple(fc.constantFrom(...Object.keys(CHANGES)), fc.noBias(fc.nat())), { maxLength: 6 });
    const answer = (cache) => home.report({ cache }).catch((error) => error.message);
    const realNow = Date.now;
    using _clock = vi.spyOn(Date, "now").mockImplementation(() => realNow() + ageMs);
    await fc.assert(
      fc.asyncProperty(sessionPlan, steps, async (plan, changes) => {
        rmSync(home.logs, { recursive: true, force: true });
        home.save(sessionOf(plan, home.project));
        expect(await answer(true)).toEqual(await answer(false));
        for (const [change, at] of changes) {
          const logs = home.filesIn(home.logs).filter((path) => path.endsWith(".jsonl"));
          if (logs.length === 0) return;
          // The tick of a file system's clock, which the real wait would have covered.
          await sleep(5);
          CHANGES[change](logs[at % logs.length], home.filesIn(CACHE)[0], at);
          expect(await answer(true)).toEqual(await answer(false));
        }
      }),
      runs(100),
    );
  },
  NO_TIME_LIMIT,
);

function busyHome() {
  const home = new Home();
  for (const id of ["one", "two"]) {
    const session = home.session({ id });
    for (let n = 0; n < 20; n++) session.launch({ ran: [OPUS, HAIKU] });
    home.save(session);
  }
  return home;
}

/** Files count as settled, and so as fit for the cache, only once they are two seconds old. */
const settle = () => sleep(2100);
const entriesOf = (home, kind) => home.filesIn(CACHE).filter((path) => path.endsWith(`.${kind}`));

/** Changes a count in an entry, and seals it again as `build` would. */
function forge(entry, build) {
  const [seal, ...lines] = readFileSync(entry, "utf8").split("\n");
  const body = lines.join("\n").replaceAll("10000", "77777");
  writeFileSync(entry, `"${build ?? JSON.parse(seal).split(" ")[0]} ${String(crc32(body)).padStart(10)}"\n${body}`);
}

test("an entry is believed, unless another subcost wrote it or --no-cache is given", async () => {
  const home = busyHome();
  await settle();
  const truth = home.json(["summary"]).total;
  forge(entriesOf(home, "advice")[0]);
  expect(home.json(["summary"]).total).not.toEqual(truth);
  expect(home.json(["summary", "--no-cache"]).total).toEqual(truth);
  forge(entriesOf(home, "advice")[0], "another12345");
  expect(home.json(["summary"]).total).toEqual(truth);
});

test("what the threads have read is kept, and is not read again", async () => {
  const home = new Home();
  for (let number = 0; number < 450; number++) {
    const session = home.session();
    session.launch();
    home.save(session);
  }
  await settle();
  const first = home.json(["summary"]);
  const written = () => entriesOf(home, "advice").map((path) => statSync(path).ino);
  const before = written();
  const keys = entriesOf(home, "advice").flatMap((path) => readFileSync(path, "utf8").match(/^\{"key"/gm));
  expect(keys).toHaveLength(450);
  expect(home.json(["summary"])).toEqual(first);
  expect(written()).toEqual(before);
  expect(home.json(["summary", "--no-cache"])).toEqual(first);
});

test("many entries whose logs are gone are swept once a day", () => {
  const home = new Home();
  const sessions = Array.from({ length: 60 }, () => home.session());
  for (const session of sessions) home.save(Object.assign(session, { main: session.main.reply(OPUS) }));
  home.run(["summary"]);
  for (const { id } of sessions.slice(1)) rmSync(join(home.logs, `${id}.jsonl`));
  home.run(["summary"]);
  expect(entriesOf(home, "advice").length).toBeGreaterThan(20);
  utimesSync(join(home.path, "cache/subcost/swept"), BEFORE_THE_RUN, BEFORE_THE_RUN);
  home.run(["summary"]);
  expect(entriesOf(home, "advice")).toHaveLength(1);
});

test("a Node with a compile cache of its own is given a private folder for it", () => {
  const home = busyHome().write({
    "newer-node.cjs": 'require("node:module").enableCompileCache = (folder) => console.error(folder);',
  });
  const { stdout, stderr } = home.run(["summary"], { env: { NODE_OPTIONS: `--require ${home.path}/newer-node.cjs` } });
  expect([stdout, stderr]).toEqual([home.run(["summary"]).stdout, `${home.path}/cache/subcost/code\n`]);
  expect(statSync(stderr.trim()).mode & 0o77).toBe(0);
});

test("the status line reads a large log on from its cursor, and anew once its end has changed", () => {
  const home = new Home();
  const session = home.session();
  const agent = session.launch({ ran: Array(600).fill(OPUS) });
  const log = join(home.save(session).logs, session.id, "subagents", `agent-${agent.id}.jsonl`);
  const input = JSON.stringify({ transcript_path: join(home.logs, `${session.id}.jsonl`) });
  const lines = () => [[], ["--no-cache"]].map((flags) => home.run(["statusline", ...flags], { input }).stdout);
  const seen = [lines()];
  const [cursors] = entriesOf(home, "cursors");
  const { ino } = statSync(cursors);
  writeFileSync(log, agent.transcript.reply(OPUS, { output: 500_000 }).text());
  seen.push(lines());
  expect(statSync(cursors).ino).toBe(ino);
  rewrite(log, (text) => text.replaceAll('"output_tokens":100', '"output_tokens":900'));
  seen.push(lines());
  expect(new Set(seen.map(([cached]) => cached)).size).toBe(3);
  for (const [cached, uncached] of seen) expect(cached).toBe(uncached);
});

test("twenty runs at once, some of them killed, leave it right", async () => {
  const home = busyHome();
  const truth = home.run(["summary", "--json", "--no-cache"]);
  const killed = [60, 150, 400, 900].map((timeout) =>
    once(spawn(process.execPath, [CLI, "summary"], { env: home.env, timeout, killSignal: "SIGKILL" }), "exit"),
  );
  const all = await Promise.all(Array.from({ length: 20 }, () => home.start(["summary", "--json"])));
  await Promise.all(killed);
  expect([...all, home.run(["summary", "--json"])]).toEqual(Array(21).fill(truth));
});

test("it holds no text, is its owner's alone, and drops what is gone", () => {
  const home = busyHome();
  home.run(["summary"]);
  const entries = home.filesIn(CACHE);
  expect(entries).toHaveLength(2);
  for (const entry of entries) {
    expect(readFileSync(entry, "utf8")).not.toContain("SECRET");
    expect([entry, dirname(entry), dirname(dirname(entry))].map((path) => statSync(path).mode & 0o77)).toEqual([
      0, 0, 0,
    ]);
  }
  for (const name of ["two", "two.jsonl"]) rmSync(join(home.logs, name), { recursive: true });
  home.run(["summary"]);
  expect(home.filesIn(CACHE)).toHaveLength(1);
});

test("prices and settings that change are followed", async () => {
  const home = busyHome();
  await settle();
  const before = home.json(["summary"]);
  home.write({
    "prices.json": { multiplier: 2 },
    ".claude/settings.json": { env: { CLAUDE_CODE_SUBAGENT_MODEL: "opus" } },
  });
  const after = home.json(["summary", "--prices", "../prices.json"]);
  expect(after.total.costUsd).toBeCloseTo(2 * before.total.costUsd);
  expect([before, after].map(({ findings }) => findings[0].named.source)).toEqual(["parent", "env"]);
});

test("where it cannot be written, nothing is said", () => {
  const home = busyHome().write({ cache: "a file in the folder's place" });
  expect(home.run(["summary"])).toEqual({ ...home.run(["summary", "--no-cache"]), status: 0, stderr: "" });
});

test("the library uses it only when asked, and --no-cache leaves none", async () => {
  const home = busyHome();
  await home.report();
  home.run(["summary", "--no-cache"]);
  expect(existsSync(join(home.path, "cache"))).toBe(false);
  await home.report({ cache: true });
  expect(home.filesIn(CACHE)).toHaveLength(2);
});

test("the digests of very many sessions are zipped, and give the same figures", async () => {
  const home = new Home();
  for (let number = 0; number < 10_000; number++) {
    const session = home.session();
    session.main.reply(OPUS, { input: number });
    home.save(session);
  }
  await settle();
  const first = home.json(["summary"]);
  expect(first.total).toMatchObject({ requests: 10_000, input: (9999 * 10_000) / 2 });
  expect(readFileSync(entriesOf(home, "advice")[0], "utf8")).not.toContain("costUsd");
  expect(home.json(["summary"])).toEqual(first);
});
