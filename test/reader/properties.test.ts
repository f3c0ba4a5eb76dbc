import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Cursors } from "../../src/audit/cache/cursors.js";
import { Cache } from "../../src/audit/cache/store.js";
import { withRegularFile } from "../../src/base/files.js";
import { summary } from "../../src/index.js";
import { packFacts, unpackFacts } from "../../src/inputs/saved/format.js";
import { initialState } from "../../src/reader/facts.js";
import { assembleSessions } from "../../src/reader/join/agents.js";
import { mergeParts } from "../../src/reader/join/merge.js";
import { LineSplitter } from "../../src/reader/lines.js";
import { TranscriptReader } from "../../src/reader/transcript-reader.js";
import { NO_TIME_LIMIT, runs, sessionOf, sessionPlan } from "../support/arbitrary.js";
import { Home, nearly, reader } from "../support/home.js";

const COUNTS = [
  "requests",
  "input",
  "cacheWrite5m",
  "cacheWrite1h",
  "cacheRead",
  "output",
  "placeholderOutputs",
  "unpricedRequests",
];
const countsOf = (spend) => Object.fromEntries(COUNTS.map((name) => [name, spend[name]]));
const property = (name, check) => test(name, check, NO_TIME_LIMIT);

/** The same JSON with its keys turned round by `shift` places, and perhaps with spaces. */
function respell(value, shift, gap) {
  if (Array.isArray(value)) return `[${value.map((item) => respell(item, shift, gap)).join(`,${gap}`)}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const members = Object.entries(value)
    .filter(([, item]) => item !== undefined)
    .map(([key, item]) => `${JSON.stringify(key)}:${gap}${respell(item, shift, gap)}`);
  const at = shift % (members.length || 1);
  return `{${[...members.slice(at), ...members.slice(0, at)].join(`,${gap}`)}}`;
}

const logsOf = ({ main, agents }) => [main, ...[...agents.values()].map(({ transcript }) => transcript)];
const stored = (value) => JSON.parse(JSON.stringify(value));

/** The rules, on a plain parse of every line. */
function readPlainly(lines) {
  const state = initialState();
  const sink = new TranscriptReader(state);
  for (const line of lines) sink.add(JSON.parse(line));
  return state;
}

function readInChunks(bytes, state, { chunk, longestHeldLine }) {
  const lines = new LineSplitter(new TranscriptReader(state), longestHeldLine);
  for (let at = 0; at < bytes.length; at += chunk) lines.write(bytes.subarray(at, at + chunk));
  return lines;
}

const sizes = fc.record({
  chunk: fc.integer({ min: 1, max: 3000 }),
  longestHeldLine: fc.constantFrom(16, 700, 100_000),
});

property("the reader equals a plain parse of every line, whatever the key order, spacing and chunk size", () => {
  fc.assert(
    fc.property(sessionPlan, sizes, fc.nat(20), fc.constantFrom("", " "), (plan, readSizes, shift, gap) => {
      for (const log of logsOf(sessionOf(plan, "/shop"))) {
        for (const lines of [
          log.lines.map((line) => respell(line, shift, gap)),
          log.lines.map((line) => JSON.stringify(line)),
        ]) {
          const state = initialState();
          readInChunks(Buffer.from(lines.join("\n")), state, readSizes).end();
          expect(state).toEqual(readPlainly(lines));
        }
      }
    }),
    runs(150),
  );
});

property("a log that is cut at any byte, stored and resumed gives what one reading gives", () => {
  fc.assert(
    fc.property(sessionPlan, sizes, fc.noBias(fc.nat()), (plan, readSizes, cut) => {
      for (const log of logsOf(sessionOf(plan, "/shop"))) {
        const bytes = Buffer.from(log.text());
        const head = bytes.subarray(0, cut % (bytes.length + 1));
        const first = initialState();
        readInChunks(head, first, readSizes);
        const resumed = { facts: unpackFacts(stored(packFacts(first.facts))), cursor: stored(first.cursor) };
        readInChunks(bytes.subarray(head.lastIndexOf("\n") + 1), resumed, readSizes).end();
        expect(resumed).toEqual(readPlainly(log.text().trimEnd().split("\n")));
      }
    }),
    runs(300),
  );
});

property("a log that is read on from its stored cursor gives what one reading gives", () => {
  const home = new Home();
  const path = join(home.path, "log.jsonl");
  // A short reading is not worth a cursor.
  const padding = `${JSON.stringify({ type: "progress", data: "x".repeat(140_000) })}\n`;
  const readWith = (cache) =>
    withRegularFile(path, (descriptor, stats) => {
      const cursors = new Cursors(cache, { key: path, path }, true);
      const facts = cursors.read(path, descriptor, stats);
      cursors.keep();
      return facts;
    });
  fc.assert(
    fc.property(sessionPlan, fc.noBias(fc.nat()), (plan, cut) => {
      for (const log of logsOf(sessionOf(plan, "/shop"))) {
        const folder = join(home.path, "cache");
        rmSync(folder, { recursive: true, force: true });
        writeFileSync(path, padding + log.text().slice(0, cut % log.text().length));
        readWith(new Cache(folder));
        expect(home.filesIn(folder)).toHaveLength(1);
        writeFileSync(path, padding + log.text());
        expect(readWith(new Cache(folder))).toEqual(readPlainly(log.text().trimEnd().split("\n")).facts);
      }
    }),
    runs(100),
  );
});

function frozen(value) {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

property("putting sessions together changes no file's facts", () => {
  fc.assert(
    fc.property(sessionPlan, (plan) => {
      const session = sessionOf(plan, "/shop");
      const partOf = (id, lacks) => ({
        id,
        folder: "/logs",
        workflows: [],
        transcripts: logsOf(session).map(({ envelope, lines }) => ({
          path: `/logs/${id}/${envelope.agentId}`,
          sessionId: id,
          agentId: envelope.agentId ?? "main",
          warnings: [],
          facts: frozen(readPlainly(lines.slice(0, lines.length - lacks).map((line) => JSON.stringify(line))).facts),
        })),
      });
      const requestsIn = (parts) =>
        assembleSessions(mergeParts(parts)).flatMap(({ agents }) => agents.flatMap((agent) => agent.requests));
      expect(requestsIn([partOf("s", 2), partOf("branch", 0)])).toHaveLength(requestsIn([partOf("s", 0)]).length);
    }),
    runs(100),
  );
});

property("the parts of the breakdown add up to the cost, and none is negative", async () => {
  const home = new Home();
  await fc.assert(
    fc.asyncProperty(sessionPlan, async (plan) => {
      rmSync(home.logs, { recursive: true, force: true });
      const report = await home.save(sessionOf(plan, home.project)).report();
      const cut = await summary([], { env: home.env, model: "opus" });
      for (const { breakdown, total } of [report, cut, ...report.sessions[0].agents]) {
        expect(Object.values(breakdown).reduce((a, b) => a + b, 0)).toBeCloseTo(total.costUsd, 9);
        expect(Object.values(breakdown).filter((usd) => !(usd > 0))).toEqual([]);
      }
    }),
    runs(200),
  );
});

property("report and summary give the same agents, sessions, tallies and savings", async () => {
  const home = new Home().write(reader({}));
  await fc.assert(
    fc.asyncProperty(fc.array(sessionPlan, { minLength: 1, maxLength: 3 }), async (plans) => {
      rmSync(home.logs, { recursive: true, force: true });
      for (const [index, plan] of plans.entries()) home.save(sessionOf(plan, home.project, `s${index}`));
      const [report, history] = [await home.report(), await summary([], { env: home.env })];
      const shared = ({ total, tally, breakdown, advice, endings }) => ({ total, tally, breakdown, advice, endings });
      expect(shared(history)).toEqual(nearly(shared(report)));
      expect([history.sessions, history.subagents?.runs ?? 0]).toEqual([
        report.sessions.length,
        report.subagents.count,
      ]);
      const [first] = report.sessions;
      expect(shared(await summary([first.id], { env: home.env }))).toEqual(nearly(shared(first)));
    }),
    runs(80),
  );
});

property("totals are the sum of the replies, and startup + work = total", async () => {
  const home = new Home();
  await fc.assert(
    fc.asyncProperty(sessionPlan, async (plan) => {
      rmSync(home.logs, { recursive: true, force: true });
      const { agents } = (await home.save(sessionOf(plan, home.project)).report()).sessions[0];
      for (const [index, { replies }] of plan.agents.entries()) {
        const sum = (name) => replies.reduce((total, { counts }) => total + counts[name], 0);
        expect(agents[index + 1].total).toMatchObject({
          requests: replies.length,
          cacheWrite1h: sum("write1h"),
          cacheRead: sum("read"),
          output: sum("output"),
        });
      }
      for (const { startup, work, total } of agents.flatMap((agent) => [
        { ...agent },
        ...agent.models.map((model) => ({ ...model, total: model })),
      ])) {
        for (const name of COUNTS) expect(startup[name] + work[name]).toBe(total[name]);
        expect(startup.costUsd + work.costUsd).toBeCloseTo(total.costUsd, 9);
        expect(Object.values(total.costByKind).reduce((a, b) => a + b)).toBeCloseTo(total.costUsd, 9);
      }
    }),
    runs(100),
  );
});

property("totals do not change with repeated lines, a copied session or the order of files", async () => {
  const home = new Home();
  const totalsOf = ({ sessions }) =>
    sessions.map(({ id, agents }) => [id, agents.map((agent) => [agent.id, countsOf(agent.total)])]);
  await fc.assert(
    fc.asyncProperty(sessionPlan, sessionPlan, fc.array(fc.nat(), { maxLength: 6 }), async (first, second, repeats) => {
      rmSync(home.projects, { recursive: true, force: true });
      const sessions = [sessionOf(first, home.project, "one"), sessionOf(second, home.project, "two")];
      const [a, b, c] = ["a", "b", "c"].map((name) => join(home.projects, name));
      const clean = totalsOf(await home.save(sessions[0], a).save(sessions[1], b).report({}, [a, b]));

      for (const { lines } of sessions.flatMap(({ main, agents }) => [
        main,
        ...[...agents.values()].map((agent) => agent.transcript),
      ])) {
        for (const index of repeats) lines.push(lines[index % lines.length]);
      }
      home.save(sessions[1], b).save(sessions[0], c);
      expect(totalsOf(await home.report({}, [c, b, a]))).toEqual(clean);
    }),
    runs(60),
  );
});
