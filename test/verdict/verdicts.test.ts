import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { definition, Home, READER, reader, SETTINGS } from "../support/home.js";
import { HAIKU, OPUS, SONNET, toolUse } from "../support/logs.js";
import { cases, verdictOf } from "../support/verdicts.js";

const MODEL = "CLAUDE_CODE_SUBAGENT_MODEL";
const FORCE = "CLAUDE_CODE_SUBAGENT_MODEL_FORCE";
const FABLE = "claude-fable-5-2";

const env = (variables, file = SETTINGS) => ({ [file]: { env: variables } });

const general = { type: "general-purpose" };
const callsHaiku = { ...general, call: { model: "haiku" } };

describe("the ladder", () => {
  cases({
    "a call": [{ ...callsHaiku, ran: [HAIKU] }, "match call"],
    "a definition": [{ files: reader({ model: "haiku" }), ran: [HAIKU] }, "match definition"],
    "a call over a definition": [
      { files: reader({ model: "haiku" }), call: { model: "sonnet" }, ran: [SONNET] },
      "overridden call call",
    ],
    "a call and a definition that agree": [
      { files: reader({ model: HAIKU }), call: { model: "haiku" }, ran: [HAIKU] },
      "match call",
    ],
    inherit: [{ files: reader({ model: "inherit" }), ran: [OPUS] }, "match definition"],
    "nothing named": [{ files: reader({}), ran: [OPUS] }, "default parent"],
    "nothing named, before 2.1": [{ ...general, version: "2.0.76", ran: [SONNET] }, "default built-in"],
    "the variable below a definition": [
      { files: { ...reader({ model: "haiku" }), ...env({ [MODEL]: "sonnet" }) }, version: "2.1.251", ran: [HAIKU] },
      "match definition",
    ],
    "the variable first, one build earlier": [
      { files: { ...reader({ model: "haiku" }), ...env({ [MODEL]: "sonnet" }) }, version: "2.1.250", ran: [SONNET] },
      "overridden env env-first",
    ],
    "the variable set to inherit": [{ ...general, files: env({ [MODEL]: "inherit" }), ran: [OPUS] }, "default parent"],
    "the same, when it forced the parent's": [
      { ...callsHaiku, files: env({ [MODEL]: "inherit" }), version: "2.1.195", ran: [OPUS] },
      "overridden env env-first",
    ],
    FORCE: [{ ...callsHaiku, files: env({ [MODEL]: "sonnet", [FORCE]: "1" }), ran: [SONNET] }, "overridden env forced"],
    "FORCE alone": [{ ...callsHaiku, files: env({ [FORCE]: true }), ran: [OPUS] }, "overridden parent forced"],
    "FORCE switched off": [
      { ...callsHaiku, files: env({ [MODEL]: "sonnet", [FORCE]: "0" }), ran: [HAIKU] },
      "match call",
    ],
    "FORCE before it existed": [
      { ...callsHaiku, files: env({ [MODEL]: "sonnet", [FORCE]: "1" }), version: "2.1.256", ran: [HAIKU] },
      "match call",
    ],
    "Explore on Haiku": [{ type: "Explore", version: "2.1.197", ran: [HAIKU] }, "default built-in"],
    "Explore past the variable": [
      { type: "Explore", files: env({ [MODEL]: "haiku" }), ran: [OPUS] },
      "default built-in",
    ],
    "Explore under its cap": [{ type: "Explore", main: FABLE, ran: [OPUS] }, "default built-in"],
    "Explore with no cap": [{ type: "Explore", main: FABLE, ran: [FABLE] }, "default built-in"],
    "a built-in with no known rule": [{ type: "new-one", meta: { isBuiltIn: true }, ran: [HAIKU] }, "default built-in"],
    "a built-in that ran though a definition has its name": [
      { files: reader({ model: "haiku" }), meta: { isBuiltIn: true }, ran: [OPUS] },
      "default built-in",
    ],
  });
});

describe("a name", () => {
  cases({
    "in any case, with a long context": [{ files: reader({ model: "Sonnet[1M]" }), ran: [SONNET] }, "match definition"],
    "as a full id, in another provider's spelling": [
      { files: reader({ model: "claude-haiku-4-5" }), ran: ["us.anthropic.claude-haiku-4-5-20251001-v1:0"] },
      "match definition",
    ],
    "as a full id is not met by a relative": [
      { files: reader({ model: "claude-haiku-4-5" }), ran: [HAIKU] },
      "mismatch definition unexplained",
    ],
    "pointed elsewhere in settings": [
      { ...callsHaiku, files: env({ ANTHROPIC_DEFAULT_HAIKU_MODEL: "glm-4.7" }), ran: ["glm-4.7"] },
      "match call",
    ],
    "answered by no Claude model": [{ ...callsHaiku, ran: ["glm-4.7"] }, "unknown unexplained"],
    "with its version before its family": [
      { files: reader({ model: "claude-sonnet-4-5" }), ran: ["anthropic/claude-4.5-sonnet-20250929"] },
      "match definition",
    ],
    "answered by its family with no version": [
      { files: reader({ model: SONNET }), ran: ["claude-sonnet"] },
      "unknown unexplained",
    ],
    "that floats with the plan": [{ files: reader({ model: "opusplan" }), ran: [SONNET] }, "unknown unexplained"],
  });
});

describe("a mismatch", () => {
  cases({
    "served by another": [
      { ...callsHaiku, ran: ["glm-4.7"], line: { requestedModel: HAIKU } },
      "mismatch call served-other",
    ],
    "served by another, by the launch's word": [
      { ...callsHaiku, ran: [OPUS], result: { resolvedModel: HAIKU } },
      "mismatch call served-other",
    ],
    "served by a fallback": [
      {
        ...callsHaiku,
        ran: (log) =>
          log.reply(HAIKU, {
            iterations: [
              { type: "message", model: HAIKU },
              { type: "fallback_message", model: OPUS },
            ],
          }),
      },
      "mismatch call refusal",
    ],
    "not by a word that only might be a model": [{ files: reader({ mode: "default" }), ran: [OPUS] }, "default parent"],
    "switched midway": [
      { ...callsHaiku, ran: [HAIKU, OPUS], result: { resolvedModel: HAIKU } },
      "mismatch call switched",
    ],
    "switched from a default": [{ ...general, ran: [OPUS, SONNET] }, "mismatch parent switched"],
    "of a fork": [
      { type: "fork", call: { model: "haiku" }, meta: { isFork: true, model: "inherit" }, ran: [OPUS] },
      "mismatch call fork",
    ],
    "by the allow-list": [
      { ...callsHaiku, files: { [SETTINGS]: { availableModels: ["opus"] } }, ran: [OPUS] },
      "mismatch call not-allowed",
    ],
    "not by lists that add up to it": [
      {
        ...callsHaiku,
        files: { [SETTINGS]: { availableModels: ["opus"] }, ".claude/settings.json": { availableModels: [HAIKU] } },
        ran: [OPUS],
      },
      "mismatch call unexplained",
    ],
    "by a managed list, which replaces them": [
      {
        ...callsHaiku,
        files: {
          [SETTINGS]: { availableModels: ["haiku"] },
          "managed/managed-settings.json": { availableModels: ["opus"] },
        },
        ran: [OPUS],
      },
      "mismatch call not-allowed",
    ],
    "by a field in another case": [
      { files: reader({ Model: "haiku" }), ran: [OPUS] },
      "mismatch definition ignored-field",
    ],
    "by swapped letters": [{ files: reader({ modle: "haiku" }), ran: [OPUS] }, "mismatch definition ignored-field"],
    "not by another tool's field": [{ files: reader({ mode: "subagent" }), ran: [OPUS] }, "default parent"],
  });

  test("is not a change of model during an inline skill's turn, but is one after the next prompt", async () => {
    const withSkill = (after) => (log) => {
      const skill = toolUse("Skill", { skill: "review" });
      after(
        log
          .reply(HAIKU, {}, { blocks: [skill] })
          .result(skill.id, "Loaded.")
          .user("Review it.", { isMeta: true })
          .reply(OPUS),
      );
    };
    expect(await verdictOf({ ...callsHaiku, ran: withSkill(() => {}) })).toBe("match call");
    expect(await verdictOf({ ...callsHaiku, ran: withSkill((log) => log.user("Go on.").reply(OPUS)) })).toBe(
      "mismatch call switched",
    );
  });
});

describe("no false alarm", () => {
  cases({
    "from a definition edited since": [{ edited: reader({ model: "haiku" }), ran: [OPUS] }, "unknown config-changed"],
    "which may still confirm": [{ edited: reader({ model: "haiku" }), ran: [HAIKU] }, "match definition"],
    "and accuses when it is trusted": [
      { edited: reader({ model: "haiku" }), options: { trustConfig: true }, ran: [OPUS] },
      "mismatch definition unexplained",
    ],
    "nor grounds an override": [
      { edited: reader({ model: "haiku" }), call: { model: "sonnet" }, ran: [SONNET] },
      "unknown config-changed",
    ],
    "nor, when silent, lets the variable accuse": [
      { edited: reader({}), files: env({ [MODEL]: "haiku" }), ran: [SONNET] },
      "unknown config-changed",
    ],
    "from settings edited since": [
      { ...general, edited: env({ [MODEL]: "haiku" }), ran: [OPUS] },
      "unknown config-changed",
    ],
    "which do not undo a call's match": [
      { ...callsHaiku, edited: env({ [MODEL]: "sonnet", [FORCE]: "1" }), ran: [HAIKU] },
      "match call",
    ],
    "nor a mismatch that the log proves": [
      { ...callsHaiku, edited: env({ [MODEL]: "sonnet", [FORCE]: "1" }), ran: [SONNET] },
      "mismatch call unexplained",
    ],
    "from subcost's own environment": [
      { ...general, options: { env: { [MODEL]: "haiku" } }, ran: [OPUS] },
      "default parent",
    ],
    "which may explain": [{ ...general, options: { env: { [MODEL]: "haiku" } }, ran: [HAIKU] }, "match env"],
    "when nothing was named": [{ ...general, ran: [HAIKU] }, "unknown unexplained"],
    "nor does a newer allow-list give the cause": [
      { ...callsHaiku, edited: { [SETTINGS]: { availableModels: ["opus"] } }, ran: [OPUS] },
      "mismatch call unexplained",
    ],
    "from the first of two definitions with one name": [
      {
        files: { ...reader({ model: "haiku" }), "shop/.claude/agents/z.md": definition("reader", { model: "opus" }) },
        ran: [OPUS],
      },
      "match definition",
    ],
    "from a weaker definition behind a renamed one": [
      {
        edited: { [READER]: definition("other") },
        files: { ".claude/agents/reader.md": definition("reader", { model: "haiku" }) },
        ran: [OPUS],
      },
      "unknown no-definition",
    ],
    "or behind any file that cannot be read": [
      {
        files: {
          "shop/.claude/agents/x.md": "\0",
          ".claude/agents/reader.md": definition("reader", { model: "haiku" }),
        },
        ran: [OPUS],
      },
      "unknown no-definition",
    ],
    "from a definition that shares a teammate's name": [
      {
        files: reader({ model: "haiku" }),
        meta: { name: "reader", toolUseId: undefined, model: "opus" },
        mainIsGone: true,
        ran: [OPUS],
      },
      "match call",
    ],
    "with no definition": [{ ran: [OPUS] }, "unknown no-definition"],
    "from a weaker definition behind a broken one": [
      {
        files: {
          [READER]: "---\nname: reader\nnot a field\n---\n",
          ".claude/agents/reader.md": definition("reader", { model: "haiku" }),
        },
        ran: [OPUS],
      },
      "unknown no-definition",
    ],
    "with settings that cannot be read": [
      { ...callsHaiku, files: { [SETTINGS]: "{ env" }, ran: [OPUS] },
      "unknown unexplained",
    ],
    "with no parent to inherit from": [{ ...general, mainIsGone: true, ran: [OPUS] }, "unknown no-parent"],
    "with a lost call that may have named it": [
      { files: reader({ model: "haiku" }), version: "2.1.198", mainIsGone: true, ran: [OPUS] },
      "unknown no-parent",
    ],
    "unless the meta file would say so": [
      { files: reader({ model: "haiku" }), version: "2.1.199", mainIsGone: true, ran: [OPUS] },
      "mismatch definition unexplained",
    ],
    "from a resolved id in the meta file": [
      { files: reader({ model: "haiku" }), version: "2.1.330", meta: { model: OPUS }, mainIsGone: true, ran: [OPUS] },
      "unknown no-parent",
    ],
    "with neither call nor meta file": [{ meta: null, mainIsGone: true, ran: [OPUS] }, "unknown no-call"],
    "with no reply": [{ ...callsHaiku, ran: [] }, "unknown no-requests"],
  });

  test("for an agent that a branch resumes on the model that it was launched with", async () => {
    const home = new Home().write(reader({ model: "inherit" }));
    const [origin, branch] = [home.session(), home.session()];
    const { id, transcript } = origin.launch({ type: "reader", ran: [OPUS] });
    home.save(origin);
    branch.main.lines = origin.main.lines.map((line) => ({ ...line, forkedFrom: { sessionId: origin.id } }));
    branch.main.wait(10).reply(SONNET);
    transcript.wait(11).user("Go on.").reply(OPUS);
    branch.agents.set(id, origin.agents.get(id));
    expect((await home.save(branch).report()).tally).toMatchObject({ agents: 2, match: 2 });
  });

  test("when the session ran in the home folder, and its local settings chose the model", async () => {
    const home = new Home().write({
      ...env({ [MODEL]: "haiku" }, ".claude/settings.json"),
      ...env({ [MODEL]: "sonnet" }, ".claude/settings.local.json"),
    });
    const session = home.session({ cwd: home.path });
    session.launch({ ran: [SONNET] });
    expect((await home.save(session).report()).tally).toMatchObject({ match: 1 });
  });

  test("from the user's config, on logs that lie elsewhere, until --config-dir says so", async () => {
    const home = new Home();
    const session = home.session();
    session.launch({ type: "reader", ran: [OPUS] });
    const folder = join(home.path, "downloads");
    home.save(session, folder).write({ ".claude/agents/reader.md": definition("reader", { model: "haiku" }) });
    expect((await home.report({}, [folder])).tally).toMatchObject({ unknown: 1 });
    expect((await home.report({ configDir: join(home.path, ".claude") }, [folder])).tally).toMatchObject({
      mismatch: 1,
    });
  });
});

describe("the strongest config", () => {
  const named = (path, model, name = "reader") => ({ [path]: definition(name, { model }) });
  const plugin = (home) => ({
    ".claude/plugins/installed_plugins.json": { plugins: { "kit@market": [{ installPath: join(home.path, "kit") }] } },
  });

  cases({
    "is the project's over the user's": [
      { files: { ...named(READER, "haiku"), ...named(".claude/agents/reader.md", "opus") }, ran: [HAIKU] },
      "match definition",
    ],
    "is the managed one over the project's": [
      { files: { ...named(READER, "opus"), ...named("managed/.claude/agents/r.md", "haiku") }, ran: [HAIKU] },
      "match definition",
    ],
    "is found by name, in a subfolder": [
      { files: named("shop/.claude/agents/team/other.md", "haiku"), ran: [HAIKU] },
      "match definition",
    ],
    "is local settings over shared ones": [
      {
        ...general,
        files: { ...env({ [MODEL]: "opus" }), ...env({ [MODEL]: "haiku" }, "shop/.claude/settings.local.json") },
        ran: [HAIKU],
      },
      "match env",
    ],
    "is a managed drop-in over all": [
      {
        ...general,
        files: {
          ...env({ [MODEL]: "opus" }, "managed/managed-settings.json"),
          ...env({ [MODEL]: "haiku" }, "managed/managed-settings.d/10.json"),
        },
        ran: [HAIKU],
      },
      "match env",
    ],
  });

  test("is the nearest from the working folder up to the repository's root, and no further", async () => {
    const home = new Home("code/shop");
    const session = home.session({ cwd: join(home.project, "web") });
    for (const type of ["near", "root", "beyond"]) session.launch({ type, ran: [HAIKU] });
    home.save(session).write({
      ...named("code/shop/web/.claude/agents/near.md", "haiku", "near"),
      ...named("code/shop/.claude/agents/near.md", "opus", "near"),
      ...named("code/shop/.claude/agents/root.md", "haiku", "root"),
      ...named("code/.claude/agents/beyond.md", "haiku", "beyond"),
    });
    const { agents } = (await home.report()).sessions[0];
    expect(agents.slice(1).map(({ check }) => check.verdict)).toEqual(["match", "match", "unknown"]);
  });

  test("can be a plugin's, under its qualified name", async () => {
    const home = new Home();
    const session = home.session();
    const { id } = session.launch({ type: "kit:review:critic", ran: [HAIKU] });
    home.save(session).write({ ...plugin(home), ...named("kit/agents/review/critic.md", "haiku", "critic") });
    expect((await home.agent(id)).check).toMatchObject({ verdict: "match", source: "definition" });
  });
});

describe("effort", () => {
  const at = (effort, situation) => ({
    subject: "effortCheck",
    line: { effort },
    files: reader({ effort: "high" }),
    ...situation,
  });
  cases({
    "from a definition": [at("high"), "match definition"],
    "from a call over it": [at("low", { call: { effort: "low" } }), "overridden call call"],
    "not from a call before that existed": [
      at("high", { call: { effort: "low" }, version: "2.1.291" }),
      "match definition",
    ],
    "from the variable over all": [
      at("low", { files: { ...reader({ effort: "high" }), ...env({ CLAUDE_CODE_EFFORT_LEVEL: "low" }) } }),
      "overridden env env-first",
    ],
    "from the subagents' variable": [
      at("low", { ...general, files: env({ CLAUDE_CODE_SUBAGENT_EFFORT: "low" }) }),
      "match env",
    ],
    "when nothing names it": [at("medium", general), "default parent"],
    "when the variable says auto": [
      at("medium", { ...general, files: env({ CLAUDE_CODE_EFFORT_LEVEL: "auto" }) }),
      "default parent",
    ],
    "lower than named": [at("medium"), "mismatch definition capped"],
    "higher than named": [at("max"), "mismatch definition unexplained"],
    "under a misspelled field": [
      at("medium", { files: reader({ efort: "low" }) }),
      "mismatch definition ignored-field",
    ],
    "from a definition edited since": [
      at("medium", { files: {}, edited: reader({ effort: "high" }) }),
      "unknown config-changed",
    ],
    "that is not logged": [at(undefined), "unknown"],
  });
});

test("agents with the same finding share one entry, with its place and what the difference cost", async () => {
  const home = new Home();
  const session = home.session();
  const ran = (log) => log.reply(OPUS, { input: 0, output: 1_000_000 });
  const ids = [1, 2].map(() => session.launch({ type: "reader", ran }).id);
  const { findings } = (
    await home
      .save(session)
      .write(reader({ model: "sonnet" }))
      .report()
  ).sessions[0];
  expect(findings).toMatchObject([
    {
      agentIds: ids,
      named: { value: "sonnet", location: { file: join(home.path, READER), line: 4 } },
      ran: [OPUS],
      extraCost: { usd: 20, comparedWith: SONNET },
    },
  ]);
});
