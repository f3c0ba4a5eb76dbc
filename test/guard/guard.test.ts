import { readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { launchRecordSchema } from "../../src/inputs/records/launches.js";
import { AFTER_THE_RUN, Home, READER, ROOT, reader, SETTINGS, unwrapped } from "../support/home.js";
import { HAIKU, OPUS, SONNET, toolUse } from "../support/logs.js";

const CONFIG = "shop/subcost.config.json";
const FORCED = { CLAUDE_CODE_SUBAGENT_MODEL: "sonnet", CLAUDE_CODE_SUBAGENT_MODEL_FORCE: "1" };
const DEAR = (log) => log.reply(OPUS, { input: 0, output: 100_000 });

/** A session under a policy, and Claude Code's events in it. */
function guarded(policy) {
  const home = new Home().write({ [CONFIG]: policy, ...reader({ model: "haiku" }) });
  const session = home.session({ id: "s" });
  let calls = 0;
  const eventOf = (name, fields) =>
    JSON.stringify({
      hook_event_name: name,
      transcript_path: join(home.logs, "s.jsonl"),
      cwd: home.project,
      ...fields,
    });
  const fire = (name, fields, env) => {
    const { status, stdout } = home.save(session).run(["hook"], { input: eventOf(name, fields), env });
    expect(status).toBe(0);
    expect(stdout).not.toContain('"allow"');
    const { hookSpecificOutput, ...answer } = JSON.parse(stdout || "{}");
    return { ...answer, ...hookSpecificOutput, stdout };
  };
  const launchOf = (input) => ({
    tool_name: "Agent",
    tool_use_id: `toolu_call${++calls}`,
    model: OPUS,
    tool_input: { subagent_type: "general-purpose", prompt: "SECRET-TASK", ...input },
  });
  const launch = (input, env) => fire("PreToolUse", launchOf(input), env);
  const toolCall = ({ id }, fields) =>
    fire("PreToolUse", { tool_name: "Read", agent_id: id, agent_type: "general-purpose", ...fields });
  return { home, session, eventOf, fire, launchOf, launch, toolCall };
}

const NOTHING = { stdout: "" };
const onlyTells = (words) => ({ systemMessage: expect.stringMatching(words), stdout: expect.any(String) });

describe("a launch on a model outside expect", () => {
  const expecting = (enforce, models = "haiku,sonnet") => guarded({ enforce, expect: { "*": models } });

  test.each([undefined, "warn"])("is only told of under %s", (enforce) => {
    expect(expecting(enforce).launch()).toEqual(onlyTells(/goes ahead.*opus-5-6.*haiku or sonnet/));
  });

  test("is refused under deny, with the way to launch it and the line that lifts it", () => {
    expect(expecting("deny").launch()).toMatchObject({
      permissionDecision: "deny",
      permissionDecisionReason: expect.stringContaining('model: "haiku"'),
      systemMessage: expect.stringContaining("subcost.config.json:4"),
    });
  });

  test("is put on the first expected model under fix, with the rest of its input and no permission", () => {
    const answer = expecting("fix").launch({ model: "opus", run_in_background: true });
    expect(answer.updatedInput).toEqual({
      subagent_type: "general-purpose",
      prompt: "SECRET-TASK",
      run_in_background: true,
      model: "haiku",
    });
    expect(answer.permissionDecision).toBeUndefined();
  });

  test.each([
    ["FORCE is on in the hook's environment", {}, FORCED, {}],
    ["it is a fork", { subagent_type: "fork" }, {}, {}],
    ["an allow-list lacks the model", {}, {}, { [SETTINGS]: { availableModels: ["opus"] } }],
  ])("is refused under fix when %s", (_, input, env, files) => {
    const { home, launch } = expecting("fix", "haiku");
    home.write(files);
    expect(launch(input, env)).toMatchObject({ permissionDecision: "deny" });
  });

  test("is refused when Claude spells the type loosely", () => {
    const { launch } = guarded({ enforce: "deny", expect: { Explore: "haiku" } });
    expect(launch({ subagent_type: "explore" })).toMatchObject({ permissionDecision: "deny" });
  });

  test.each([
    ["the call names a right one", { model: "sonnet" }, {}],
    ["the definition does", { subagent_type: "reader" }, {}],
    ["the shell does", {}, { CLAUDE_CODE_SUBAGENT_MODEL: "haiku" }],
    ["no file shows its definition", { subagent_type: "from-a-flag" }, {}],
  ])("is none when %s", (_, input, env) => {
    expect(expecting("deny").launch(input, env)).toEqual(NOTHING);
  });

  test("that the guard corrected is in the report, and passes check", () => {
    const { home, session, launch } = expecting("fix");
    session.launch({ call: { model: "opus" }, hookSays: launch({ model: "opus" }).stdout, ran: [HAIKU] });
    expect(home.save(session).run(["check"]).status).toBe(0);
    expect(unwrapped(home.run(["report"]).stdout)).toContain("The guard moved general-purpose to haiku-5-5.");
  });
});

describe("a launch past a budget", () => {
  test.each([{ maxAgents: 1 }, { maxCost: 1.5 }])(
    "of %j is told of, or refused, until the config is edited",
    (budget) => {
      const { home, session, launch } = guarded(budget);
      session.launch({ ran: DEAR });
      expect(launch()).toEqual(onlyTells(/goes ahead/));
      for (const enforce of ["deny", "fix"]) {
        home.write({ [CONFIG]: { ...budget, enforce } });
        expect(launch()).toMatchObject({
          permissionDecision: "deny",
          systemMessage: expect.stringContaining(Object.keys(budget)[0]),
        });
      }
      home.write({ [CONFIG]: { maxAgents: 3, maxCost: 9, enforce: "deny" } });
      expect(launch()).toEqual(NOTHING);
    },
  );

  test("ten at once against three places start exactly three", async () => {
    const { home, session, eventOf, launchOf } = guarded({ maxAgents: 3, enforce: "deny" });
    home.save(session);
    const answers = await Promise.all(
      Array.from({ length: 10 }, () => home.start(["hook"], { input: eventOf("PreToolUse", launchOf()) })),
    );
    expect(answers.filter(({ stdout }) => stdout === "")).toHaveLength(3);
    expect(answers.filter(({ stdout }) => stdout.includes('"deny"'))).toHaveLength(7);
  });

  test("a place is free again when the user declined its launch", () => {
    const { session, launch } = guarded({ maxAgents: 1, enforce: "deny" });
    expect(launch()).toEqual(NOTHING);
    session.main.reply(OPUS, {}, { blocks: [toolUse("Agent", {}, "toolu_call1")] });
    session.main.user([{ type: "tool_result", tool_use_id: "toolu_call1", is_error: true, content: "Declined." }]);
    expect([launch().permissionDecision, launch().permissionDecision]).toEqual([undefined, "deny"]);
  });
});

describe("a running agent", () => {
  const ENDED = { continue: false, permissionDecision: "deny" };

  test.each([{ maxAgentCost: 1.5 }, { maxCost: 1.5 }])(
    "past %j is told of once at a turn's end, or ended",
    (budget) => {
      const { home, session, fire, toolCall } = guarded(budget);
      const agent = session.launch({ ran: DEAR, background: true });
      expect(toolCall(agent)).toEqual(NOTHING);
      const stop = () => fire("Stop", { background_tasks: [{ id: agent.id, status: "running" }] });
      expect([stop(), stop()]).toEqual([onlyTells(/budget of \$1\.5/), NOTHING]);
      for (const enforce of ["deny", "fix"]) {
        home.write({ [CONFIG]: { ...budget, enforce } });
        expect(toolCall(agent)).toMatchObject(ENDED);
      }
    },
  );

  test("is left its report, and its cheap sibling and the main conversation are left alone", () => {
    const { session, fire, toolCall } = guarded({ maxAgentCost: 1, enforce: "deny" });
    const [dear, cheap] = [session.launch({ ran: DEAR }), session.launch()];
    DEAR(session.main);
    const answers = [
      toolCall(dear, { tool_name: "SubagentHandback" }),
      toolCall(cheap),
      fire("PreToolUse", { tool_name: "Bash" }),
    ];
    expect(answers).toEqual([NOTHING, NOTHING, NOTHING]);
  });

  test("that was ended is told of once to its parent and once to the user, and is not completed", async () => {
    const { home, session, fire, toolCall } = guarded({ maxAgentCost: 1, enforce: "deny" });
    const agent = session.launch({ ran: DEAR });
    toolCall(agent);
    agent.transcript.add({ type: "attachment", attachment: { type: "hook_stopped_continuation" } });
    expect(fire("PostToolUse", { tool_name: "Agent", tool_response: { agentId: agent.id } })).toMatchObject({
      additionalContext: expect.stringContaining("did not complete"),
      systemMessage: expect.stringMatching(/Ended .*"maxAgentCost" at subcost\.config\.json:2/),
    });
    expect(fire("UserPromptSubmit")).toEqual(NOTHING);
    expect(fire("Stop").stdout).not.toContain("Ended");
    expect((await home.agent(agent.id)).outcome).toBe("killed");
  });

  test("of a workflow is ended at its first tool call when it breaks the policy", () => {
    const { session, toolCall } = guarded({ expect: { "*": "haiku" }, maxAgents: 2, enforce: "fix" });
    const [right, wrong, third] = session.workflow("audit", Array(3).fill({ ran: [] }));
    const on = (agent, model) => toolCall(agent, { agent_type: "workflow-subagent", model });
    expect([on(right, HAIKU), on(wrong, OPUS), on(third, HAIKU)]).toMatchObject([NOTHING, ENDED, ENDED]);
  });
});

test("with a data folder that cannot be written it still decides, and says what it cannot count", () => {
  const { home, launch } = guarded({ enforce: "deny", expect: { "*": "!opus" }, maxAgents: 1 });
  home.write({ data: "a file in the folder's place" });
  expect(launch().permissionDecisionReason).toMatch(/any model other than opus is expected.*model: "sonnet"/);
  expect(launch({ model: "haiku" })).toEqual(onlyTells(/^subcost: Cannot write .* can pass maxAgents\.$/));
});

test("fix takes the next cheaper family, and a slip in the policy is told once", () => {
  const { launch } = guarded({ enforce: "fix", expect: { "*": "!opsu" } });
  const answers = [launch(), launch()];
  expect(answers.map(({ updatedInput }) => updatedInput.model)).toEqual(["sonnet", "sonnet"]);
  expect(answers.map(({ stdout }) => stdout.includes("is read as opus"))).toEqual([true, false]);
});

test("with a broken config it lets the launch go, and says that it is not guarding", () => {
  const { launch, fire } = guarded({ enforce: "deny", maxAgents: "none" });
  const answers = [launch(), launch(), fire("Stop")];
  expect(answers.filter(({ permissionDecision }) => permissionDecision)).toEqual([]);
  expect(answers.filter(({ stdout }) => stdout.includes("Not guarding"))).toHaveLength(1);
});

describe("the witness", () => {
  function witnessed(ran, env) {
    const { home, session, fire } = guarded({});
    expect(fire("SubagentStart", { agent_id: "a1", agent_type: "reader" }, env)).toEqual(NOTHING);
    session.launch({ id: "a1", type: "reader", ran });
    return home.save(session);
  }

  test("keeps a verdict when the definition is edited or deleted, and says whose word it is", async () => {
    const home = witnessed([OPUS]).write(reader({ model: "opus" }), AFTER_THE_RUN);
    const verdict = { verdict: "mismatch", expected: "haiku", recordedAtLaunch: true };
    expect((await home.agent("a1")).check).toMatchObject(verdict);
    rmSync(join(home.path, READER));
    expect((await home.agent("a1")).check).toMatchObject(verdict);
    expect(unwrapped(home.run(["report", "--all"]).stdout)).toContain("recorded at the launch");
  });

  test("sees FORCE in a shell, and keeps no other variable and no prose", async () => {
    const home = witnessed([SONNET], { ...FORCED, ANTHROPIC_API_KEY: "SECRET-KEY" });
    expect((await home.agent("a1")).check).toMatchObject({ verdict: "overridden", cause: "forced" });
    const [file] = home.filesIn("data");
    expect(readFileSync(file, "utf8")).not.toMatch(/SECRET|The reader|Do the task/);
    expect(statSync(file).mode & 0o77).toBe(0);
  });

  test("goes by the first start of an agent that is resumed", async () => {
    const { home, session, fire } = guarded({});
    for (const env of [{}, FORCED]) fire("SubagentStart", { agent_id: "a1", agent_type: "reader" }, env);
    session.launch({ id: "a1", type: "reader", ran: [HAIKU] });
    expect((await home.save(session).agent("a1")).check.verdict).toBe("match");
  });

  test("reads version 1 of its records for good", async () => {
    const records = readFileSync(join(ROOT, "test/fixtures/launches-v1.jsonl"), "utf8");
    for (const line of records.split("\n").filter(Boolean))
      expect(launchRecordSchema.parse(JSON.parse(line))).toEqual(JSON.parse(line));
    const home = new Home().write({ "data/subcost/launches/s.jsonl": `{"version":1,"kind":"la${records}` });
    const session = home.session({ id: "s" });
    session.launch({ id: "a1", type: "reader", ran: [SONNET] });
    const { sessions, warnings } = await home.save(session).report();
    const [{ agents, guardActions }] = sessions;
    expect(warnings).toMatchObject([{ kind: "unreadable-records", count: 1, lowersTotal: false }]);
    expect([agents[1].check.cause, guardActions.map(({ action }) => action)]).toEqual(["forced", ["refused"]]);
  });
});

test("a session is saved when it ends", () => {
  const { home, session, fire } = guarded({});
  session.launch();
  expect(fire("SessionEnd")).toEqual(NOTHING);
  expect(home.filesIn("data/subcost/sessions")).toHaveLength(1);
});
