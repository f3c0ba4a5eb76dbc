import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { AFTER_THE_RUN, definition, Home, READER, reader, SETTINGS } from "../support/home.js";
import { HAIKU, OPUS, SONNET, Transcript, toolUse } from "../support/logs.js";
import { cases } from "../support/verdicts.js";

const lists = (description) => (session) => {
  const addedLines = [`- reader: ${description} (Tools: All tools)`];
  session.main.add({
    type: "attachment",
    attachment: { type: "agent_listing_delta", addedTypes: ["reader"], addedLines },
  });
};
const HAIKU_READER = reader({ model: "haiku" });
const USERS_READER = { ".claude/agents/reader.md": definition("reader", { description: "Mine.", model: "sonnet" }) };

describe("the log's listing says which definition was in force", () => {
  const onSonnet = { files: HAIKU_READER, ran: [SONNET] };
  cases({
    "another, as under --agents": [{ ...onSonnet, before: lists("From a flag.") }, "unknown no-definition"],
    "the one on disk": [{ ...onSonnet, before: lists("The reader.") }, "mismatch definition unexplained"],
    "a weaker one, as under --setting-sources": [
      { ...onSonnet, files: { ...HAIKU_READER, ...USERS_READER }, before: lists("Mine.") },
      "match definition",
    ],
    "another, which the call then overrides nothing of": [
      { ...onSonnet, call: { model: "sonnet" }, before: lists("From a flag.") },
      "match call",
    ],
    "the one on disk, unescaped and cut": [
      {
        ran: [HAIKU],
        files: reader({ description: "One.\\nTwo --- three", model: "haiku" }),
        before: lists("One.\nTwo"),
      },
      "match definition",
    ],
    "not one whose description was edited since": [
      { ran: [HAIKU], edited: HAIKU_READER, before: lists("As it was.") },
      "match definition",
    ],
  });
});

describe("a swapped model needs no config", () => {
  const swapped = { ran: [OPUS], line: { requestedModel: HAIKU } };
  cases({
    "with no definition": [swapped, "mismatch served-other"],
    "with no call": [{ ...swapped, meta: null, mainIsGone: true }, "mismatch served-other"],
    "of a built-in with no known rule": [{ ...swapped, meta: { isBuiltIn: true } }, "mismatch served-other"],
    "and another spelling is no swap": [
      { ran: [HAIKU], line: { requestedModel: `us.anthropic.${HAIKU}-v1:0` } },
      "unknown no-definition",
    ],
    "nor is what an ARN stands for": [{ ran: [OPUS], line: { requestedModel: "arn:aws:x" } }, "unknown no-definition"],
  });
});

describe("a value of the wrong type", () => {
  const env = { CLAUDE_CODE_SUBAGENT_MODEL: "haiku" };
  const under = (settings, ran = [OPUS]) => ({
    type: "general-purpose",
    ran,
    files: { [SETTINGS]: { ...settings, env } },
  });
  cases({
    "drops the file": [under({ cleanupPeriodDays: "30" }), "mismatch env ignored-settings"],
    "drops it from within an object": [under({ permissions: { allow: "Read" } }), "mismatch env ignored-settings"],
    "is passed over under some keys": [under({ hooks: [], effortLevel: 3 }), "mismatch env unexplained"],
    "did no harm if the file's model ran": [under({ includeCoAuthoredBy: "no" }, [HAIKU]), "match env"],
  });

  test("earns its line, and no advice to add what is there", async () => {
    const home = new Home().write({ [SETTINGS]: { env, cleanupPeriodDays: "30" } }, AFTER_THE_RUN);
    const session = home.session();
    session.launch({ ran: Array(9).fill(OPUS) });
    const { advice, warnings } = await home.save(session).report();
    expect(warnings).toMatchObject([{ kind: "ignored-settings", detail: "line 5" }]);
    expect(advice.filter(({ kind }) => kind === "model")).toEqual([]);
  });
});

describe("after a move", () => {
  /** The first folder's reader is on Sonnet and the second's on Haiku. One is launched before the move, and one after. */
  function moved(folder, ran, before) {
    const home = new Home();
    const there = join(home.path, folder);
    home.write({
      ...reader({ model: "sonnet" }),
      [`${folder}/.git/HEAD`]: "",
      [`${folder}/.claude/agents/reader.md`]: definition("reader", { model: "haiku" }),
    });
    const session = home.session();
    before?.(session);
    session.launch({ type: "reader", ran: [SONNET], background: true });
    session.main.lines.push({ type: "relocated", sessionId: session.id, relocatedCwd: there });
    session.envelope.cwd = there;
    session.launch({ type: "reader", ran: [ran] });
    home.save(session, join(home.projects, there.replace(/\W/g, "-")));
    const verdicts = () =>
      home
        .json(["report"], { cwd: there })
        .sessions[0].agents.flatMap(({ check }) => (check ? `${check.verdict} ${check.expected}` : []));
    return { home, there, verdicts };
  }

  test.each([
    ["the new folder decides", "depot", HAIKU, undefined, "match haiku"],
    ["the new folder accuses", "depot", SONNET, undefined, "mismatch haiku"],
    ["a definition that is still listed may have stayed", "depot", SONNET, lists("The reader."), "match sonnet"],
    ["an earlier listing is not held against the new one", "depot", HAIKU, lists("Other."), "match haiku"],
    ["Claude Code's own worktree keeps the config", "shop/.claude/worktrees/w", SONNET, undefined, "match sonnet"],
    ["neither folder excuses a third model", "shop/.claude/worktrees/w", OPUS, undefined, "mismatch haiku"],
  ])("%s", (_, folder, ran, before, verdict) => {
    expect(moved(folder, ran, before).verdicts()[1]).toBe(verdict);
  });

  test("each agent keeps its folder's verdict once the logs and the definitions are gone", () => {
    const { home, there, verdicts } = moved("depot", HAIKU);
    expect(verdicts()).toEqual(["match sonnet", "match haiku"]);
    home.run(["save"], { cwd: there });
    for (const path of [home.projects, join(there, ".claude"), join(home.path, READER)])
      rmSync(path, { recursive: true });
    expect(verdicts()).toEqual(["match sonnet", "match haiku"]);
  });
});

describe("a forked skill whose meta file has no model", () => {
  const skill = (fields) => ({
    "shop/.claude/skills/audit/SKILL.md": definition("audit", { context: "fork", ...fields }),
  });

  async function verdictOf({ files = {}, edited = {}, ran = OPUS, version = "2.1.198", isTyped }) {
    const home = new Home().write(files).write(edited, AFTER_THE_RUN);
    const session = home.session({ version });
    const use = toolUse("Skill", { skill: "audit" });
    session.main.reply(OPUS, {}, isTyped ? {} : { blocks: [use] });
    const task = isTyped ? `Base directory for this skill: ${home.project}/.claude/skills/audit\n\nAudit.` : "Audit.";
    const transcript = new Transcript({ ...session.envelope, agentId: "a1" }, session.main.time);
    transcript.user(task, { isMeta: true }).reply(ran);
    session.agents.set("a1", { id: "a1", transcript, meta: { agentType: "general-purpose" } });
    if (!isTyped) session.main.result(use.id, "Done.", { status: "forked", agentId: "a1" });
    const { verdict, cause } = (await home.save(session).agent("a1")).check;
    return [verdict, cause].filter(Boolean).join(" ");
  }

  test.each([
    ["names its parent's model", { files: skill({ model: "opus" }) }, "match"],
    ["was typed by the user", { files: skill({ model: "haiku" }), ran: HAIKU, isTyped: true }, "match"],
    ["is a command", { files: { "shop/.claude/commands/audit.md": "---\nmodel: haiku\n---\n" }, ran: HAIKU }, "match"],
    ["names another", { files: skill({ model: "haiku" }) }, "mismatch unexplained"],
    ["names another only since", { edited: skill({ model: "haiku" }) }, "unknown config-changed"],
    ["names none", { files: skill({}) }, "default"],
    ["is not found", {}, "unknown no-definition"],
    ["is not found, on a build that would have logged a name", { version: "2.1.272" }, "default"],
  ])("%s", async (_, situation, verdict) => {
    expect(await verdictOf(situation)).toBe(verdict);
  });
});
