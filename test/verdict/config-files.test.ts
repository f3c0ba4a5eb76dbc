import { describe, expect, test } from "vitest";
import { definition, Home, READER, reader, SETTINGS, unwrapped } from "../support/home.js";
import { HAIKU, OPUS } from "../support/logs.js";

const CLEAN = "---\nname: reader\ndescription: Reads.\nmodel: haiku\ntools: Read, Grep\n---\nRead.\n";

test.each([
  ["clean", CLEAN],
  ["with a BOM and CRLF", `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`],
  ["with CR alone", CLEAN.replaceAll("\n", "\r")],
  ["with quotes", CLEAN.replace("haiku", '"haiku"').replace("reader", "'reader'")],
  ["with comments", CLEAN.replace("model: haiku", "# cheap\nmodel: haiku # note: cheap")],
  ["with a list of tools", CLEAN.replace("Read, Grep", "\n  - Read\n  - Grep")],
  ["with tools in brackets", CLEAN.replace("Read, Grep", "[Read, Grep]")],
  ["with a colon in the description", CLEAN.replace("Reads.", "Use when: a file is long")],
  ["with brackets that open a description", CLEAN.replace("Reads.", "[Beta] Reviews")],
  ["with a quotation that opens one", CLEAN.replace("Reads.", '"Reads" and then: more')],
  ["with a tag or an anchor that opens one", CLEAN.replace("Reads.", "!important & more")],
  ["with a block sign before text", CLEAN.replace("Reads.", "> not a block")],
  ["with spaces after the fences", CLEAN.replaceAll("---", "---  ")],
  ["with no body or last newline", CLEAN.replace("\nRead.\n", "")],
  ["in Latin-1", Buffer.from(CLEAN.replace("Reads.", "Liest Bücher."), "latin1")],
])("a definition reads the same %s", (_, content) => {
  const { agents, problems } = new Home().write({ [READER]: content }).json(["agents"]);
  expect(agents[0]).toMatchObject({ name: "reader", model: { value: "haiku" }, tools: ["Read", "Grep"] });
  expect(problems).toEqual([]);
});

test("settings read the same with a BOM and CRLF", () => {
  const saved = '\uFEFF{\r\n\r\n  "env": { "CLAUDE_CODE_SUBAGENT_MODEL": "haiku" }\r\n}\r\n';
  const { agents, warnings } = new Home().write({ [SETTINGS]: saved }).json(["agents"]);
  expect(agents[0]).toMatchObject({ name: "general-purpose", model: { value: "haiku", location: { line: 3 } } });
  expect(warnings).toEqual([]);
});

const laughs = ["a: &a [x, x, x, x, x, x, x, x, x]"];
for (const [index, name] of [..."bcdefghi"].entries())
  laughs.push(`${name}: &${name} [${Array(9).fill(`*${"abcdefgh"[index]}`)}]`);

test.each([
  [READER, Buffer.from(`\uFEFF${CLEAN}`, "utf16le"), "not UTF-8"],
  [READER, CLEAN + "x".repeat(5 * 1024 * 1024), "limit of 5 MB"],
  [READER, CLEAN.replace("tools", `${laughs.join("\n")}\ntools`), "aliases expand"],
  [READER, CLEAN.replace("Read, Grep", "Read\nGrep"), "YAML is broken"],
  [SETTINGS, '{ "env": { "KEY": SECRET } }', "not valid JSON"],
])("a file that cannot be read is named, and the report runs: %# %s", (file, content, cause) => {
  const home = new Home();
  const session = home.session();
  session.launch({ type: "reader", ran: [OPUS] });
  const { status, stdout } = home
    .save(session)
    .write({ [file]: content })
    .run([]);
  expect(status).toBe(0);
  expect(unwrapped(stdout)).toContain(`${file.replace("shop/", "")} (it`);
  expect(unwrapped(stdout)).toContain(cause);
  expect(stdout).toMatch(/ \? /);
  expect(stdout).not.toContain("SECRET");
});

describe("subcost agents", () => {
  const problemsOf = (files, ...flags) =>
    new Home()
      .write(files)
      .json(["agents", ...flags])
      .problems.map(({ kind, severity, reason, suggestion }) =>
        [severity, kind, reason ?? suggestion].filter(Boolean).join(" "),
      );

  test.each([
    [{ [READER]: "---\ndescription: x\n---\n" }, "problem skipped no-name"],
    [{ [READER]: "---\nname: reader\n---\n" }, "problem skipped no-description"],
    [{ [READER]: definition("kit:reader") }, "problem skipped bad-name"],
    [{ [READER]: `\n${CLEAN}` }, "problem skipped late-front-matter"],
    [{ "shop/.claude/agents/README.md": "# Our agents\n" }, "remark skipped no-front-matter"],
    [reader({ "max-turns": 3 }), "problem misspelled-field maxTurns"],
    [reader({ author: "us" }), "remark unknown-field"],
    [reader({ model: "hiaku" }), "problem unknown-model haiku"],
    [reader({ model: "claude-haiku-9" }), "remark unknown-model"],
    [reader({ effort: "hihg" }), "problem unknown-effort high"],
    [{ ...reader({}), ".claude/agents/r.md": definition("reader", { model: "haiku" }) }, "problem hidden"],
    [{ ...reader({}), ".claude/agents/r.md": definition("reader") }, "remark hidden"],
    [{ ...reader({}), "shop/.claude/agents/second.md": definition("reader") }, "problem duplicate"],
    [{ ...reader({ model: "haiku" }), [SETTINGS]: { availableModels: ["opus"] } }, "problem defeated"],
    [
      { ...reader({ model: "haiku" }), [SETTINGS]: { env: { CLAUDE_CODE_SUBAGENT_MODEL_FORCE: "1" } } },
      "problem defeated",
    ],
    [reader({ description: "word ".repeat(11_000) }), "problem long-descriptions"],
  ])("finds %#: %s", (files, expected) => {
    expect(problemsOf(files, "--main-model", "opus")).toEqual([expected]);
  });

  test("takes the build, the main model and the startup from the logs, and other builds from a flag", () => {
    const home = new Home().write({
      ...reader({ model: "haiku" }),
      [SETTINGS]: { env: { CLAUDE_CODE_SUBAGENT_MODEL: "sonnet" } },
    });
    const session = home.session();
    session.launch({ type: "reader", ran: [HAIKU] });
    const now = home.save(session).json(["agents"]);
    expect(now).toMatchObject({ kind: "agents", version: "2.1.358", mainModel: OPUS, problems: [] });
    expect(now.agents[0]).toMatchObject({ model: { runsOn: "haiku" }, medianStartupTokens: 10_003 });
    expect(home.json(["agents", "--build", "2.1.250"]).countByModel).toEqual([{ model: "sonnet", count: 6 }]);
  });

  test("exits 1 with --check on a problem, and not on a remark", () => {
    expect(new Home().write(reader({ Model: "haiku" })).run(["agents"]).status).toBe(0);
    expect(new Home().write(reader({ Model: "haiku" })).run(["agents", "--check"]).status).toBe(1);
    expect(new Home().write(reader({ author: "us" })).run(["agents", "--check"]).status).toBe(0);
  });
});

describe("subcost's own files", () => {
  function homeWith(files) {
    const home = new Home();
    const session = home.session();
    session.launch({ ran: (log) => log.reply("glm-4.7", { input: 0, output: 1_000_000 }) });
    return home.save(session).write(files);
  }
  const glm = { "glm-4.7": { input: 1, cacheWrite5m: 1, cacheWrite1h: 1, cacheRead: 1, output: 2 } };

  test("version 1 of the config opens whole, from a folder above, and a price file wins over it", () => {
    const config = {
      version: 1,
      expect: { "*": "glm-4.7" },
      maxCost: 5,
      maxAgents: 1,
      maxStartupTokens: 9,
      prices: { multiplier: 2, models: glm },
    };
    const home = homeWith({ "subcost.config.json": config, "shop/prices.json": { version: 1, multiplier: 3 } });
    const result = home.json(["check"]);
    expect(result).toMatchObject({ outcome: "passed", checked: 1, prices: { isCustom: true } });
    expect(result.budgets.map(({ budget, limit, actual }) => [budget, limit, actual])).toEqual([
      ["maxCost", 5, 4],
      ["maxAgents", 1, 1],
      ["maxStartupTokens", 9, 0],
    ]);
    expect(home.json(["report", "--prices", "prices.json"]).subagents.total.costUsd).toBeCloseTo(6, 9);
  });

  test.each([
    [{ maxcost: 1 }, 'unknown key "maxcost". Did you mean "maxCost"?'],
    [{ prices: { multiplyer: 2 } }, 'prices: unknown key "multiplyer". Did you mean "multiplier"?'],
    [{ prices: { models: { x: { input: 1 } } } }, "prices.models.x.output"],
    [{ maxCost: "5" }, "maxCost: Invalid input: expected number"],
    [{ version: 2 }, "reads version 1 only"],
    ["", "it is empty"],
    ["{ maxCost: 5 }", "not valid JSON (line 1)"],
  ])("a fault is an error that names it: %j", (config, message) => {
    const { status, stdout, stderr } = homeWith({ "shop/subcost.config.json": config }).run(["check"]);
    expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
    expect(stderr).toContain("subcost.config.json");
    expect(stderr).toContain(message);
  });
});
