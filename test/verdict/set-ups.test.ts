import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { definition, Home, READER, reader, SETTINGS, unwrapped, worktree } from "../support/home.js";
import { HAIKU, OPUS, SONNET, START } from "../support/logs.js";
import { cases } from "../support/verdicts.js";

const MODEL = "CLAUDE_CODE_SUBAGENT_MODEL";
const LOCAL = "shop/.claude/settings.local.json";
const USER = ".claude/settings.json";
const general = { type: "general-purpose" };
const sets = (model) => ({ env: { [MODEL]: model } });

describe("a worktree", () => {
  const inWorktree = (files, launch) => ({
    cwd: "wt",
    files: (home) => ({ ...worktree(home, "wt"), ...files }),
    ...launch,
  });
  const twins = {
    ...reader({ model: "haiku" }),
    ".claude/agents/reader.md": definition("reader", { model: "sonnet" }),
  };
  const locals = { [USER]: sets("haiku"), [LOCAL]: sets("sonnet") };
  cases({
    "takes the main checkout's definitions": [inWorktree(twins, { ran: [HAIKU] }), "match definition"],
    "does not before 2.1.47": [inWorktree(twins, { version: "2.1.46", ran: [SONNET] }), "match definition"],
    "does not when it has a folder of its own": [
      inWorktree({ ...twins, "wt/.claude/agents/other.md": definition("other") }, { ran: [SONNET] }),
      "match definition",
    ],
    "takes its local settings": [inWorktree(locals, { ...general, ran: [SONNET] }), "match env"],
    "does not before 2.1.211": [inWorktree(locals, { ...general, version: "2.1.210", ran: [HAIKU] }), "match env"],
  });
});

describe("settings", () => {
  cases({
    "local ones at the root reach a subfolder": [
      { ...general, cwd: "shop/web", files: { [LOCAL]: sets("sonnet"), [USER]: sets("haiku") }, ran: [SONNET] },
      "match env",
    ],
    "shared ones at the root do not": [
      { ...general, cwd: "shop/web", files: { [SETTINGS]: sets("sonnet") }, ran: [OPUS] },
      "default parent",
    ],
    "local ones in the subfolder count": [
      { ...general, cwd: "shop/web", files: { "shop/web/.claude/settings.local.json": sets("haiku") }, ran: [HAIKU] },
      "match env",
    ],
    "an organisation's rank first": [
      { ...general, files: { ".claude/remote-settings.json": sets("haiku"), [LOCAL]: sets("sonnet") }, ran: [HAIKU] },
      "match env",
    ],
    "a comment drops the file": [
      { ...general, files: { [SETTINGS]: `{\n// cheap\n"env": { "${MODEL}": "haiku" } }` }, ran: [OPUS] },
      "mismatch env ignored-settings",
    ],
    "and so does a trailing comma": [
      { ...general, files: { [SETTINGS]: `{ "env": { "${MODEL}": "haiku", } }` }, ran: [OPUS] },
      "mismatch env ignored-settings",
    ],
    "and a missing one": [
      { ...general, files: { [SETTINGS]: `{ "model": "opus"\n"env": { "${MODEL}": "haiku" } }` }, ran: [OPUS] },
      "mismatch env ignored-settings",
    ],
    "a dropped file forces nothing": [
      {
        files: { ...reader({ model: "haiku" }), [SETTINGS]: `{ "env": { "${MODEL}_FORCE": "1" }, }` },
        ran: [HAIKU],
      },
      "match definition",
    ],
    "an unreadable file may account for a wrong model": [
      { files: { ...reader({ model: "haiku" }), [SETTINGS]: "{ torn" }, ran: [OPUS] },
      "unknown unexplained",
    ],
  });
});

describe("another name for a model", () => {
  const pinned = reader({ model: "claude-sonnet-4-6" });
  const overrides = { [USER]: { modelOverrides: { "claude-sonnet-4-6": "house-2" } } };
  cases({
    "from modelOverrides": [{ files: { ...pinned, ...overrides }, ran: ["house-2"] }, "match definition"],
    "an ARN, on a build that logs no request": [
      {
        files: reader({ model: "arn:aws:bedrock:eu:1:application-inference-profile/x" }),
        version: "2.1.170",
        ran: [SONNET],
      },
      "unknown unexplained",
    ],
    "a Foundry deployment": [
      { files: reader({ model: "team-deployment" }), version: "2.1.170", ran: [SONNET] },
      "unknown unexplained",
    ],
    "a remap that has changed since": [
      {
        files: reader({ model: "haiku" }),
        edited: { [USER]: { env: { ANTHROPIC_DEFAULT_HAIKU_MODEL: HAIKU } } },
        ran: [SONNET],
      },
      "unknown config-changed",
    ],
  });
});

describe("availableModels", () => {
  const allowing = (availableModels, model, ran) => ({
    files: { ...reader({ model }), [USER]: { availableModels } },
    ran: [ran],
  });
  cases({
    "admits the alias of a version that it lists": [
      allowing(["opus", "sonnet-5-6"], "sonnet", SONNET),
      "match definition",
    ],
    "narrows a family that has such an entry": [
      allowing(["opus", "sonnet", "sonnet-5-6"], "claude-sonnet-4-6", OPUS),
      "mismatch definition not-allowed",
    ],
    "is not blamed for a model that it admits": [
      allowing(["opus", "sonnet-5-6"], "sonnet", OPUS),
      "mismatch definition unexplained",
    ],
  });
});

describe("a launch", () => {
  const inPlanMode = (session) => session.main.user("SECRET-PROMPT", { permissionMode: "plan" });
  const opusplan = {
    files: { ...reader({ model: "haiku" }), [USER]: { model: "opusplan" } },
    before: inPlanMode,
    ran: [OPUS],
  };
  cases({
    "that a hook gave a model": [{ ...general, hookSets: { model: "haiku" }, ran: [HAIKU] }, "match hook"],
    "whose model a hook replaced": [
      { ...general, call: { model: "sonnet" }, hookSets: { model: "haiku" }, ran: [HAIKU] },
      "overridden hook hook",
    ],
    "under opusplan in plan mode": [{ ...opusplan, version: "2.1.280" }, "mismatch definition opusplan"],
    "under opusplan in a later build": [opusplan, "mismatch definition unexplained"],
    "of a type from --add-dir": [
      {
        files: {
          "lib/.claude/agents/reader.md": definition("reader", { model: "haiku" }),
          ".claude/agents/reader.md": definition("reader", { model: "sonnet" }),
        },
        before: ({ main, envelope }) => {
          const snapshot = { additionalWorkingDirectories: [join(envelope.cwd, "../lib")] };
          main.add({ type: "attachment", attachment: { type: "environment", snapshot } });
        },
        ran: [HAIKU],
      },
      "match definition",
    ],
    "of a type in a hidden folder": [
      { files: { "shop/.claude/agents/.team/r.md": definition("reader", { model: "haiku" }) }, ran: [HAIKU] },
      "match definition",
    ],
    "of the built-in claude": [{ type: "claude", ran: [OPUS] }, "default parent"],
  });
});

test("a definition that was edited while its session ran may not have been loaded", async () => {
  const home = new Home();
  const session = home.session();
  session.main.wait(10);
  const { id } = session.launch({ type: "reader", ran: [HAIKU] });
  home.save(session).write(reader({ model: "sonnet" }), new Date(START + 60_000));
  expect((await home.agent(id)).check).toMatchObject({ verdict: "unknown", cause: "config-changed" });
});

describe("subcost agents", () => {
  function withPlugin(manifest, files, settings = {}) {
    const home = new Home();
    const installs = { plugins: { "kit@market": [{ installPath: join(home.path, "kit") }] } };
    home.write({ ".claude/plugins/installed_plugins.json": installs, "kit/.claude-plugin/plugin.json": manifest });
    const { agents } = home.write({ [USER]: settings, ...files }).json(["agents"]);
    return agents.filter(({ scope }) => scope === "plugin").map(({ name }) => name);
  }

  test("finds a plugin's agents by its manifest, with or without front matter, unless it is off", () => {
    const files = {
      "kit/a.md": definition("one"),
      "kit/roles/bare.md": "Report.\n",
      "kit/agents/unlisted.md": definition("x"),
    };
    const manifest = { name: "tools", agents: ["./a.md", "./roles/bare.md"] };
    expect(withPlugin(manifest, files)).toEqual(["tools:one", "tools:bare"]);
    expect(withPlugin({ name: "tools" }, files)).toEqual(["tools:x"]);
    expect(withPlugin(manifest, files, { enabledPlugins: { "kit@market": false } })).toEqual([]);
  });

  test("takes a plugin from a marketplace that is a folder, and the agents that it lists", () => {
    const home = new Home();
    const market = { source: { source: "directory" }, installLocation: join(home.path, "market") };
    home.write({
      ".claude/plugins/installed_plugins.json": {
        plugins: { "kit@market": [{ installPath: join(home.path, "copy") }] },
      },
      ".claude/plugins/known_marketplaces.json": { market },
      "market/.claude-plugin/marketplace.json": { plugins: [{ name: "kit", source: "./kit", agents: ["./a.md"] }] },
      "market/kit/a.md": definition("a", { model: "haiku" }),
      "copy/a.md": definition("a", { model: "sonnet" }),
    });
    expect(home.json(["agents"]).agents[0]).toMatchObject({ name: "kit:a", model: { runsOn: "haiku" } });
  });

  test.each([
    [{ "shop/.claude/agents/notes.md": "---\ntitle: Our agents\ndescription: Notes\n---\n" }, 0, /notes/],
    [
      { [READER]: definition("reader", { description: "[Beta] Reviews", "argument-hint": "[file] [line]" }) },
      0,
      /reader/,
    ],
    [{ "shop/.claude/agents/README.md": "# Our agents\n\nSome notes.\n\n---\n\nMore: notes\n\n---\n" }, 0, /README/],
    [{ [SETTINGS]: '{\n  "env": {},\n  // off\n  "model": "opus"\n}' }, 1, /settings\.json:3/],
    [
      { ...reader({ model: "opus" }), "shop/subcost.config.json": { expect: { reader: ["haiku", "sonnet"] } } },
      1,
      /haiku or sonnet/,
    ],
    [
      { ...reader({ model: "sonnet" }), "shop/subcost.config.json": { expect: { reader: "haiku,sonnet" } } },
      0,
      /reader/,
    ],
  ])("--check on %j", (files, status, words) => {
    expect(new Home().write(files).run(["agents", "--check"])).toMatchObject({
      status,
      stdout: expect.stringMatching(words),
    });
  });

  test("makes one remark of a field that many definitions have", () => {
    const files = Array.from({ length: 40 }, (_, n) => [
      `shop/.claude/agents/${n}.md`,
      definition(`a${n}`, { author: "us" }),
    ]);
    const { stdout } = new Home().write(Object.fromEntries(files)).run(["agents"]);
    expect(stdout.match(/author/g)).toHaveLength(1);
  });

  test("gives each definition's runs and cost, and what those never launched add to a prompt", () => {
    const idle = definition("idle", { description: "d".repeat(4000) });
    const home = new Home().write({ ...reader({}), "shop/.claude/agents/idle.md": idle });
    const session = home.session();
    for (let n = 0; n < 2; n++) session.launch({ type: "reader", ran: [OPUS] });
    const { agents, neverLaunched } = home.save(session).json(["agents"]);
    expect(agents.find(({ name }) => name === "reader")).toMatchObject({
      runs: 2,
      total: { costUsd: expect.closeTo(0.104024) },
    });
    expect(neverLaunched).toEqual({ count: 1, tokens: expect.toSatisfy((tokens) => tokens > 900 && tokens < 1500) });
  });

  test("remarks on two descriptions that are nearly the same words", () => {
    const text = "Reviews changed code for security faults, slow queries and missing tests before every merge";
    const described = (name, description) => ({
      [`shop/.claude/agents/${name}.md`]: definition(name, { description }),
    });
    const files = {
      ...described("a", text),
      ...described("b", `${text} request`),
      ...described("c", "Translates product pages into French and German"),
    };
    const { status, stdout } = new Home().write(files).run(["agents", "--check"]);
    expect(status).toBe(0);
    expect(unwrapped(stdout).match(/nearly that of/g)).toHaveLength(1);
    expect(new Home().write(files).json(["agents"]).problems).toHaveLength(1);
  });
});

describe("advice names", () => {
  const dear = (log) => {
    log.prompt({ system: 2000, instructions: { "/CLAUDE.md": 90_000 } });
    for (let n = 0; n < 20; n++) log.reply(OPUS, n === 0 ? { write: 40_000 } : { read: 40_000 });
  };
  async function adviceIn(options) {
    const home = new Home().write(reader({}));
    const session = home.session(options);
    session.launch({ type: options.cwd ? "general-purpose" : "reader", ran: dear });
    return (
      await home
        .save(session, options.cwd && join(home.path, "theirs"))
        .report({}, [join(home.path, options.cwd ? "theirs" : ".claude")])
    ).advice;
  }

  test("omitClaudeMd only for a build that has it", async () => {
    expect(JSON.stringify(await adviceIn({ version: "2.1.271" }))).toContain("omitClaudeMd");
    expect(JSON.stringify(await adviceIn({ version: "2.1.270" }))).not.toContain("omitClaudeMd");
  });

  test("a file of another machine as such", async () => {
    const [{ fix }] = await adviceIn({ cwd: "/not/here" });
    expect(fix).toMatchObject({ isElsewhere: true, file: ".claude/settings.json" });
  });
});
