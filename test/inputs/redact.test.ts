import { readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import * as z from "zod/mini";
import { LIST_PRICES } from "../../src/aggregator/prices.js";
import { save } from "../../src/audit/save.js";
import { Redactor } from "../../src/inputs/saved/redact.js";
import { Home, nearly, ROOT, reader, SETTINGS } from "../support/home.js";
import { HAIKU, OPUS, SONNET, Transcript, toolUse } from "../support/logs.js";

const ID = "7c1e4a52-90b3-4d6f-8a21-5e0c9b7d3f10";
const FORK = "afix-the-acme-payroll-0a1b2c3d4e5f6a7b";
const ARN = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/acme";
const LEAK = /acme|123456789012|SECRET|\/tmp/i;

/** Every word that a prompt, a user or an account can put into a session says "acme". */
function worked(home = new Home()) {
  const session = home.session({ id: ID, cwd: home.project });
  session.envelope.gitBranch = "acme";
  session.main.add({ type: "ai-title", aiTitle: "acme" }).add({ type: "custom-title", customTitle: "acme" });
  const ran = (log) => {
    log.prompt({ system: 900, tools: { Read: 500, Edit: 90_000 }, instructions: { "/acme/acme.md": 700 } });
    log.reply(OPUS, { write: 90_000 }, { blocks: [toolUse("Edit", { file_path: "/acme" })] });
    log.reply(OPUS, { read: 90_000, write: 5000 });
  };
  const named = { name: "acme-reader" };
  session.launch({ id: "a1", type: "reader", description: "acme", call: named, meta: named, ran });
  session.launch({ id: "a2", call: { model: "haiku" }, ran: [ARN] });
  const meta = { isFork: true, name: "fix-the-acme-payroll" };
  session.launch({ id: FORK, type: "fork", meta, background: true, ran: [SONNET] });
  session.notify(FORK);
  session.launch({ id: "alost-acme-0a1b2c3d4e5f6a7c" });
  session.launch({ id: "a3", call: { name: "acme2" }, result: { agentId: undefined } });
  session.agents.delete("a3");
  session.agents.delete("alost-acme-0a1b2c3d4e5f6a7c");
  for (const [id, each] of [["aacme-0a1b2c3d4e5f6a7d", { name: "acme", agentType: "acme" }], ["acompact-0a1b2c"]]) {
    const transcript = new Transcript({ ...session.envelope, agentId: id }, session.main.time);
    session.agents.set(id, { id, meta: each, transcript: transcript.user("acme").reply(OPUS, { write: 900_000 }) });
  }
  session.workflow("acme", [{ label: "acme" }], "wf_1");
  const env = { ANTHROPIC_DEFAULT_HAIKU_MODEL: ARN };
  home.write({ [SETTINGS]: { env, modelOverrides: { [HAIKU]: `${ARN}2` } } });
  home.write(reader({ model: "sonnet", tools: "Read, Write, Edit(/acme/**)" })).save(session);
  return { home, session, team: join(home.path, "team") };
}

/** A large page holds its data compressed. */
const unpacked = (page) =>
  page.replace(/(?<="application\/gzip" id="data">)[^<]+/, (data) =>
    gunzipSync(Buffer.from(data, "base64")).toString(),
  );

function sharedBy(home) {
  expect(home.run(["save", "--redact", "--to", "../team"]).status).toBe(0);
  const pages = [["summary"], ["summary", "--by", "agent,branch"], ["summary", "--by", "workflow,project"], ["report"]];
  return [
    ...home.filesIn("team").map((file) => file.slice(home.path.length) + readFileSync(file, "utf8")),
    ...pages.map((args) => {
      const { stdout, stderr } = home.run([...args, home.projects, "--format", "html", "--redact"]);
      expect([stderr, stdout.includes("</html>")]).toEqual(["", true]);
      return unpacked(stdout);
    }),
  ];
}

const leaksIn = (texts) =>
  texts.flatMap((text) => text.match(new RegExp(`.{0,60}(${LEAK.source}).{0,20}`, "gi")) ?? []);

const outlineOf = ({ sessions, total, tally }) => ({
  total,
  tally,
  agents: sessions.map(({ agents }) =>
    agents.map((each) => [each.role, each.depth, each.outcome, each.check?.verdict].join()).sort(),
  ),
});

test("no word from a prompt, a user or an account is in a redacted file or page", () => {
  const { home } = worked();
  expect(leaksIn([home.run(["report", "--format", "html"]).stdout])).not.toEqual([]);
  expect(leaksIn(sharedBy(home))).toEqual([]);
});

test("nor in a page so large that it is compressed", () => {
  const { home, session } = worked();
  for (let count = 0; count < 4000; count++) session.launch({ description: "acme" });
  const pageWith = (...flags) => home.run(["summary", "--format", "html", "--all", ...flags]).stdout;
  home.save(session);
  const [plain, redacted] = [pageWith(), pageWith("--redact")];
  expect(redacted).toContain('type="application/gzip" id="data"');
  expect([LEAK.test(unpacked(plain)), LEAK.exec(unpacked(redacted))?.[0]]).toEqual([true, undefined]);
});

test.each(["", "|sessionId"])("nor is a marker that is planted in every text of a log%s", (spared) => {
  const { home, session } = worked();
  // With these marked too, no line would be read as a line.
  const structure = new RegExp(`^(type|subtype|role|timestamp|stop_reason${spared})$`);
  const marked = (key, value) => {
    const isStructure = structure.test(key) || ["Agent", "Workflow", "async_launched"].includes(value);
    return typeof value === "string" && !isStructure ? `${value} SECRET/marker` : value;
  };
  const files = Object.entries(session.files()).map(([name, text]) => {
    const lines = text.split("\n").map((line) => line && JSON.stringify(JSON.parse(line), marked));
    return [join(home.logs, name), lines.join("\n")];
  });
  const { requests } = home.json(["summary"]).total;
  home.write(Object.fromEntries(files));
  expect(leaksIn(sharedBy(home))).toEqual([]);
  expect(home.json(["summary", "../team"]).total.requests).toBe(requests);
  if (spared)
    expect(home.json(["summary", "../team", home.projects])).toMatchObject({ sessions: 1, total: { requests } });
});

test("a redacted session has the same figures and verdicts, and keeps the names of types and tools", async () => {
  const { home, team } = worked();
  const plain = await home.report();
  await save([], { env: home.env, to: team, redact: true });
  const redacted = await new Home().report({}, [team]);
  expect(outlineOf(redacted)).toEqual(nearly(JSON.parse(JSON.stringify(outlineOf(plain)))));
  expect(redacted.sessions[0].agents[1]).toMatchObject({
    type: "reader",
    breakdown: { "tool:Edit": expect.anything() },
  });
});

test("a price or an expectation that names a hidden model still applies to it", async () => {
  const { home, team } = worked();
  await save([], { env: home.env, to: team, redact: true });
  const rates = { input: 1, output: 5, cacheWrite5m: 1, cacheWrite1h: 2, cacheRead: 0.1 };
  const options = { prices: { models: { [ARN]: rates } }, expect: { "general-purpose": ARN } };
  const [plain, redacted] = [await home.report(options), await new Home().report(options, [team])];
  expect([redacted.total, redacted.tally]).toEqual(nearly([plain.total, plain.tally]));
  expect([redacted.total.unpricedRequests, redacted.tally.unmetPolicy]).toEqual([0, 0]);
});

test("a redacted copy changes nothing beside the logs, a plain copy or one that 0.2.0 redacted", async () => {
  const { home, team } = worked();
  const [plain, old] = [join(home.path, "plain"), join(home.path, "old")];
  const whole = await home.report();
  await save([], { env: home.env, to: team, redact: true });
  await save([], { env: home.env, to: plain });
  // The verdicts rest on the saved evidence, which names its files without their folders.
  const withoutFolders = (value) =>
    JSON.stringify(value, (key, field) => (key === "file" ? basename(field ?? "") : field), 1);
  expect(withoutFolders(await home.report({}, [team, home.projects]))).toEqual(withoutFolders(whole));
  rmSync(home.projects, { recursive: true });
  expect(await home.report({}, [team, plain])).toEqual(await home.report({}, [plain]));

  // 0.2.0 kept ids and names, and the last part of a path.
  const asOld = (key, value) => (key === "logFolder" ? undefined : key === "path" ? basename(value) : value);
  const [file] = home.filesIn("plain");
  home.write({ [`old/${ID}.subcost.json`]: JSON.stringify(JSON.parse(readFileSync(file, "utf8")), asOld) });
  expect(outlineOf(await home.report({}, [team, old]))).toEqual(outlineOf(await home.report({}, [old])));
  await save([team], { env: home.env, to: old, redact: true });
  expect(leaksIn(home.filesIn("old").map((each) => readFileSync(each, "utf8")))).toEqual([]);
});

test("redacting again changes nothing, with the logs or without", async () => {
  const { home, team } = worked();
  const saving = async (targets) => (await save(targets, { env: home.env, to: team, redact: true })).sessions;
  expect([(await saving([])).new, (await saving([])).unchanged]).toEqual([1, 1]);
  rmSync(home.projects, { recursive: true });
  expect((await saving([team])).unchanged).toBe(1);
});

test("a text or a key that no rule knows is hashed, and a schema's own words are not", () => {
  const schema = z.object({ mood: z.enum(["calm"]), byName: z.record(z.string(), z.number()) });
  const value = {
    mood: "calm",
    note: "acme",
    deep: [{ lists: [["acme", 1]] }],
    byName: { acme: 1 },
    more: { "acme x": 2 },
  };
  const redacted = new Redactor({ schemas: [schema], blank: null }).redacted(value);
  expect(leaksIn([JSON.stringify(redacted)])).toEqual([]);
  expect(redacted).toMatchObject({ mood: "calm", deep: [{ lists: [[redacted.note, 1]] }] });
});

test("every model with a list price keeps its id", () => {
  const ids = LIST_PRICES.flatMap((price) => price.ids).flatMap((id) => [id, `${id}[1m]`, `us.anthropic.${id}-v1:0`]);
  const models = ids.map((model) => ({ model }));
  expect(new Redactor({ schemas: [], blank: null }).redacted(models)).toEqual(models);
});

// It fails when a new field holds subcost's own words and has neither an enum nor a rule.
test("nothing of the samples needs hashing", () => {
  const home = new Home();
  const samples = [join(ROOT, "sample-logs/projects"), "--project", join(ROOT, "sample-logs/shop")];
  home.run(["save", ...samples, "--redact", "--to", "../team"]);
  const texts = home.filesIn("team").map((file) => readFileSync(file, "utf8"));
  texts.push(home.run(["summary", ...samples, "--format", "html", "--redact"]).stdout);
  expect(texts.map((text) => text.match(/.{0,60}(name|id|model|file)-[\da-f]{13}/g))).toEqual([null, null, null]);
});
