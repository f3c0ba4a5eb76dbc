import { execFileSync, spawnSync } from "node:child_process";
import { appendFileSync, mkdirSync, rmSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import stringWidth from "string-width";
import { describe, expect, test } from "vitest";
import { withRegularFile } from "../../src/base/files.js";
import { initialState } from "../../src/reader/facts.js";
import { readOn, START } from "../../src/reader/read-logs.js";
import { toTerminal } from "../../src/table/terminal.js";
import { CLI, Home, unwrapped } from "../support/home.js";
import { HAIKU, OPUS, toolUse } from "../support/logs.js";

const MEGABYTE = 1024 * 1024;

function withAgent(launch = {}) {
  const home = new Home();
  const session = home.session({ id: "s" });
  const { transcript } = session.launch({ id: "a1", ...launch });
  const agentFile = join(home.logs, "s/subagents/agent-a1.jsonl");
  return { home: home.save(session), session, transcript, agentFile, mainFile: join(home.logs, "s.jsonl") };
}

describe("in place of a transcript", () => {
  test.each([
    ["a folder", (path) => mkdirSync(path), { kind: "unreadable-file", detail: "it is a folder" }],
    [
      "a pipe",
      (path) => execFileSync("mkfifo", [path]),
      { kind: "unreadable-file", detail: "it is not a regular file" },
    ],
    [
      "a symlink loop",
      (path) => symlinkSync(path, path),
      { kind: "unreadable-file", detail: expect.stringContaining("symbolic") },
    ],
    ["a link to a file that is gone", (path) => symlinkSync(`${path}.gone`, path), { kind: "unreadable-file" }],
    ["nothing", (path) => writeFileSync(path, ""), { kind: "unreadable-file", detail: "it is empty" }],
    [
      "binary data",
      (path) => writeFileSync(path, Buffer.from([0x89, 0x50, 0, 10, 0x7b, 0xff, 0x7d])),
      { kind: "unreadable-lines", count: 2 },
    ],
  ])("%s gives a warning, and a total that is marked", (_, make, warning) => {
    const { home, agentFile } = withAgent();
    rmSync(agentFile);
    make(agentFile);
    expect(home.json([])).toMatchObject({ total: { requests: 1 }, warnings: [{ ...warning, file: agentFile }] });
    expect(home.run([]).stdout).toMatch(/^Total .*≥\$/m);
  });

  test("UTF-16 is refused by name when it is all there is", () => {
    const home = new Home();
    const session = home.session({ id: "s" });
    home.write({ [join(home.logs, "s.jsonl")]: Buffer.from(session.main.reply(OPUS).text(), "utf16le") });
    expect(home.run([])).toMatchObject({ status: 2, stderr: expect.stringMatching(/s\.jsonl: .*UTF-8/) });
  });
});

test("a file that grows is read to the size that it had", () => {
  const { agentFile, transcript } = withAgent();
  const state = initialState();
  withRegularFile(agentFile, (descriptor, stats) => {
    appendFileSync(agentFile, transcript.reply(OPUS).text());
    readOn(descriptor, stats, state, START);
  });
  expect(state.facts.requests).toHaveLength(1);
});

test("folders that link to themselves change nothing", async () => {
  const { home } = withAgent();
  const before = await home.write({ "shop/.claude/agents/bad.md": "\0" }).report();
  for (const name of "abcdefg") {
    symlinkSync(".", join(home.logs, "s/subagents", name));
    symlinkSync(".", join(home.project, ".claude/agents", name));
  }
  expect(await home.report()).toEqual(before);
});

test("agents that name each other as parent are all counted", async () => {
  const home = new Home();
  const session = home.session();
  session.launch({ id: "a1", meta: { parentAgentId: "a2" } });
  session.launch({ id: "a2", meta: { parentAgentId: "a1" } });
  session.main = null;
  expect(await home.save(session).report()).toMatchObject({
    total: { requests: 2 },
    warnings: [{ kind: "parent-loop" }],
  });
});

test.each([
  ["a BOM", (text) => `\uFEFF${text}`],
  ["CRLF", (text) => text.replaceAll("\n", "\r\n")],
  ["blank lines", (text) => `\n${text.replaceAll("\n", "\n \n\n")}`],
  ["spaces after colons", (text) => text.replaceAll('":', '": ')],
  ["no last newline", (text) => text.trimEnd()],
])("logs saved with %s give the same report", async (_, resave) => {
  const { home, session } = withAgent({ call: { model: "haiku" }, description: "a\u2028b" });
  const clean = await home.report();
  home.write(
    Object.fromEntries(Object.entries(session.files()).map(([name, text]) => [join(home.logs, name), resave(text)])),
  );
  expect(await home.report()).toEqual(clean);
});

test("a reply that a torn line has run into is not lost without a word", async () => {
  const { home, agentFile, transcript } = withAgent();
  const reply = JSON.stringify({ ...transcript.lines[1], uuid: "new" });
  appendFileSync(agentFile, `{"type":"user","message":{"content":"to${reply}\n`);
  expect((await home.report()).warnings).toMatchObject([{ kind: "unreadable-lines", count: 1 }]);
});

test.each([
  [-5, 0],
  [1.5, 0],
  [1e300, 0],
  ["many", 0],
  [{}, 0],
  ["70", 70],
])("a token count of %j counts as %i, with a warning", async (output, counted) => {
  const { home } = withAgent({ ran: (log) => log.reply(OPUS, { output }) });
  expect(await home.report()).toMatchObject({
    subagents: { total: { output: counted } },
    warnings: [{ kind: "bad-counts", count: 1 }],
  });
});

test.each([undefined, "yesterday 1", "2026-13-45T00:00:00Z", 17])("a timestamp of %j loses no request", (timestamp) => {
  const { home } = withAgent({ line: { timestamp } });
  expect(home.json(["summary", "--by", "day"])).toMatchObject({
    total: { requests: 2 },
    warnings: [{ kind: "bad-timestamps" }],
  });
  expect(home.json(["summary", "--until", "1h"]).warnings.at(-1)).toMatchObject({ kind: "undated-requests", count: 1 });
});

test.each(["__proto__", "constructor", "toString"])("%s is an id, a type and a model like any other", (name) => {
  const { home } = withAgent({
    id: name,
    type: name,
    call: { model: name },
    ran: [name],
    line: { id: name, gitBranch: name },
  });
  expect(home.json(["--expect", `${name}=haiku`]).sessions[0].agents[1]).toMatchObject({
    id: name,
    type: name,
    models: [{ id: name, unpricedRequests: 1 }],
    policyCheck: { met: false },
  });
  expect(home.json(["summary", "--by", "type,model"]).rows.map(({ key }) => key)).toContainEqual({
    type: name,
    model: name,
  });
});

describe("a build that moves the fields", () => {
  const moved = (from, to) => {
    const home = new Home();
    const session = home.session({ id: "s", version: "3.0.0" });
    session.main.reply(OPUS, { read: 5000 });
    return home.write({ [join(home.logs, "s.jsonl")]: session.main.text().replaceAll(from, to) });
  };

  test.each([
    ['"usage"', '"billing"'],
    ["_tokens", "Tokens"],
    ['"type":"assistant"', '"type":"reply"'],
  ])("is refused by name when no usage is left: %s", (from, to) => {
    for (const command of ["report", "check", "summary"]) {
      expect(moved(from, to).run([command])).toMatchObject({
        status: 2,
        stdout: "",
        stderr: expect.stringMatching(/not understand.*3\.0\.0/),
      });
    }
  });

  test.each(["cache_read_input_tokens", "output_tokens"])("gives a floor that names it when %s has moved", (field) => {
    const output = unwrapped(moved(field, `${field}_v2`).run([]).stdout);
    expect(output).toContain("It cost ≥$");
    expect(output).toContain("does not understand these logs of Claude Code 3.0.0");
  });
});

describe("a line too long to hold", () => {
  test("keeps its usage and its call", async () => {
    const home = new Home();
    const session = home.session();
    const bulk = { type: "text", text: "é".repeat(5 * MEGABYTE), cells: Array(5000).fill([1, 2]) };
    const { id, callId } = session.launch({ meta: null, ran: [HAIKU] });
    const call = session.main.lines.find((line) => line.type === "assistant");
    call.message.content = [bulk, toolUse("Agent", { subagent_type: "Plan", model: "haiku" }, callId)];
    const report = await home.save(session).report();
    expect(report).toMatchObject({ total: { requests: 2, cacheRead: 10_000 }, warnings: [] });
    expect(report.sessions[0].agents[1]).toMatchObject({ id, type: "Plan", check: { verdict: "match" } });
  });

  test("is refused past 512 MB, and what came before it counts", async () => {
    const { home, agentFile } = withAgent();
    truncateSync(agentFile, 600 * MEGABYTE);
    const { subagents, warnings } = await home.report();
    expect(subagents.total.requests).toBe(1);
    expect(warnings).toMatchObject([{ kind: "unreadable-file", detail: expect.stringContaining("512 MB") }]);
  });
});

describe("text from logs stays text", () => {
  const HOSTILE = '=cmd\n|"x"\u001b[2J\u001b]0;t\u0007\u009b1m\u202e # <img src=x> [a](b) @all `c` | d';
  const outputOf = (...args) =>
    withAgent({ type: HOSTILE, description: HOSTILE, ran: [HOSTILE] }).home.run(args).stdout;

  test.each([
    ["report"],
    ["report", "--json"],
    ["report", "--format", "csv"],
    ["report", "--format", "markdown"],
    ["summary", "--by", "type,model"],
    ["show", "a1"],
    ["check"],
  ])("with no control character or line of its own: %s %s %s", (...args) => {
    const output = outputOf(...args.filter((arg) => typeof arg === "string"));
    expect(output.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
    expect(output).toMatch(/cmd( |\\n)\\?\|/);
  });

  test("in Markdown", () => {
    const output = outputOf("report", "--format", "markdown");
    expect(output).not.toMatch(/(?<!\\)(<img|\[a|`c)|@all/);
    const [head, ...rows] = output
      .split("\n\n")
      .find((block) => block.includes("Expected"))
      .split("\n");
    for (const row of rows) expect(row.split(/(?<!\\)\|/)).toHaveLength(head.split("|").length);
  });

  test.each(["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1"])("in a spreadsheet: %j", (text) => {
    const { stdout } = withAgent({ type: text, description: text, ran: [text] }).home.run(["--format", "csv"]);
    expect(stdout).toContain(`'${text.trim()}`);
    expect(stdout).not.toMatch(/(^|,)"?\s*[=+@-]/m);
  });
});

test("CJK text keeps the columns aligned", () => {
  const home = new Home();
  const session = home.session();
  for (const description of ["翻訳を確認する".repeat(12), "plain"]) session.launch({ type: "校正", description });
  const { stdout } = home.save(session).run([], { env: { COLUMNS: "110" } });
  const starts = stdout
    .split("\n")
    .filter((line) => / (\?|Expected) .*(\d|Cost)$/.test(line) && !line.includes(":"))
    .map((line) => stringWidth(line.replace(/(\?|Expected).*/, "")));
  expect(starts).toHaveLength(3);
  expect(new Set(starts).size).toBe(1);
});

test("colour is added only when it is asked for", () => {
  const document = [{ kind: "item", title: "mismatch", tone: "bad", lines: [] }];
  expect(toTerminal(document, { columns: 80, hasColour: true })).toBe("\u001b[31mmismatch\u001b[39m\n");
  expect(toTerminal(document, { columns: 80, hasColour: false })).toBe("mismatch\n");
});

test("10,000 agents: their JSON arrives whole through a pipe, and a closed pipe ends quietly", () => {
  const home = new Home();
  const session = home.session();
  for (let index = 0; index < 10_000; index++) session.launch({ meta: null });
  home.save(session);
  const piped = (to) =>
    spawnSync("bash", ["-o", "pipefail", "-c", `"$0" "$1" --json | ${to}`, process.execPath, CLI], {
      cwd: home.project,
      env: home.env,
      encoding: "utf8",
      maxBuffer: 2 ** 29,
    });
  expect(JSON.parse(piped("cat").stdout).tally.default).toBe(10_000);
  expect(piped("head -c 1")).toMatchObject({ status: 0, stdout: "{", stderr: "" });
});
