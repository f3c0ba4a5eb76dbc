import { rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { lineOf, lineSchema } from "../src/logs/parse/line-schema.js";
import { TranscriptBuilder } from "../src/logs/parse/reader.js";
import { readTranscript } from "../src/logs/read-file.js";
import { packTranscripts, unpackTranscripts } from "../src/logs/shapes.js";
import { isSound } from "../src/logs/sound-line.js";
import { NO_TIME_LIMIT, ODD_VALUES, pathsIn, runs, sessionOf, sessionPlan, withValueAt } from "./support/arbitrary.js";
import { Home } from "./support/home.js";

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

/** The rules, on a plain parse of every line. */
function readPlainly(path, lines, depth) {
  const builder = new TranscriptBuilder(path, "s", depth);
  for (const line of lines.map((text) => JSON.parse(text))) if (line.type !== "progress") builder.add(line);
  return builder.finish();
}

property("the reader equals a plain parse of every line, whatever the key order, spacing and chunk size", () => {
  const home = new Home();
  const path = join(home.path, "log.jsonl");
  const sizes = fc.record({
    chunk: fc.integer({ min: 1, max: 3000 }),
    longestHeldLine: fc.constantFrom(16, 700, 100_000),
  });
  const spelling = [fc.nat(20), fc.constantFrom("", " "), fc.constantFrom("counts", "sizes")];
  fc.assert(
    fc.property(sessionPlan, sizes, ...spelling, (plan, readSizes, shift, gap, depth) => {
      const session = sessionOf(plan, "/shop");
      for (const log of [session.main, ...[...session.agents.values()].map(({ transcript }) => transcript)]) {
        const lines = log.lines.map((line) => respell(line, shift, gap));
        home.write({ [path]: lines.join("\n") });
        const transcript = readTranscript({ file: { path, agentId: "main" }, sessionId: "s", depth }, readSizes);
        expect(transcript).toEqual(readPlainly(path, lines, depth));
        expect(unpackTranscripts(packTranscripts([transcript]))).toEqual([transcript]);
      }
    }),
    runs(200),
  );
});

test("the quick check of a line objects to exactly what the schema takes out", () => {
  const sampleOf = (schema) => {
    const { type, innerType, in: input, shape, element, options } = schema._zod.def;
    if (innerType ?? input) return sampleOf(innerType ?? input);
    if (type === "object")
      return Object.fromEntries(Object.entries(shape).map(([key, field]) => [key, sampleOf(field)]));
    return type === "array"
      ? [sampleOf(element)]
      : type === "union"
        ? sampleOf(options[0])
        : type === "boolean"
          ? true
          : "text";
  };
  const full = sampleOf(lineSchema);
  const at = (value, path) => path.reduce((inner, key) => inner?.[key], value);
  expect(isSound(full)).toBe(true);
  for (const path of pathsIn(full)) {
    for (const odd of ODD_VALUES) {
      const line = withValueAt(full, path, odd);
      const isTakenOut = (at(lineSchema.parse(line), path) ?? undefined) === undefined;
      expect((at(lineOf(line), path) ?? undefined) === undefined, `${path} = ${JSON.stringify(odd)}`).toBe(isTakenOut);
    }
  }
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
