import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Home, reader, SETTINGS, unwrapped } from "../support/home.js";
import { HAIKU, OPUS, SONNET } from "../support/logs.js";

const CONFIG = "shop/subcost.config.json";

function homeWith(...launches) {
  const home = new Home();
  const session = home.session({ id: "s" });
  const agents = launches.map((launch) => session.launch(launch));
  const fire = (name, fields, env) => {
    const event = { hook_event_name: name, transcript_path: join(home.logs, "s.jsonl"), cwd: home.project, ...fields };
    return JSON.parse(home.run(["hook"], { input: JSON.stringify(event), env }).stdout || "{}");
  };
  return { home: home.save(session), agents, fire };
}

test.each([
  ["Opus 5.6", 0, []],
  ["Sonnet 5.6", 1, []],
  ["opsu", 0, ["is read as opus"]],
  ["the dear one", 2, ["cannot be read as a model"]],
  ["dear", 1, ["is no model that subcost knows"]],
])("a config that expects %j of an agent on Opus opens, and check exits %i", (name, status, words) => {
  const { home } = homeWith({});
  const run = home.write({ [CONFIG]: { expect: { "*": name } } }).run(["check"]);
  expect(run.status).toBe(status);
  expect(unwrapped(run.stdout).match(/(?<=under expect(, which)? )[\w ]*(opus|model|knows)/g) ?? []).toEqual(words);
});

test("an alias that is pointed at Opus meets the name, and not the expectation", async () => {
  const { home, agents } = homeWith({ call: { model: "haiku" }, ran: [OPUS] });
  home.write({ [SETTINGS]: { env: { ANTHROPIC_DEFAULT_HAIKU_MODEL: OPUS } } });
  const { check, policyCheck } = await home.agent(agents[0].id, { expect: { "*": "haiku" } });
  expect([check.verdict, policyCheck.met]).toEqual(["match", false]);
});

test("an exclusion is worded, priced against the next cheaper family, and kept by agents", async () => {
  const { home } = homeWith({ ran: Array(5).fill(OPUS) });
  expect(unwrapped(home.run(["check", "--expect", "*=!opus"]).stdout)).toContain(
    "you expect any model other than opus",
  );
  const { sessions, advice } = await home.report({ expect: { "*": "!opus,!sonnet" } });
  expect(sessions[0].findings[0].extraCost.comparedWith).toBe(HAIKU);
  // The finding holds that saving already.
  expect(advice.filter(({ kind }) => kind === "model")).toEqual([]);
  const statusOn = (model) => home.run(["agents", "--check", "--expect", "*=!opus", "--main-model", model]).status;
  expect([statusOn("opus"), statusOn("sonnet")]).toEqual([1, 0]);
});

test("check lists as unknown the very agents that it counts so", () => {
  const { home } = homeWith(...Array(3).fill({ type: "ghost", ran: [HAIKU] }));
  const countsUnder = (...flags) => {
    const { findings, unchecked } = home.json(["check", ...flags]);
    return [findings.flatMap(({ agentIds }) => agentIds).length, unchecked];
  };
  expect(countsUnder()).toEqual([3, 3]);
  expect(countsUnder("--expect", "*=haiku")).toEqual([0, 0]);
  expect(countsUnder("--expect", "*=haiku", "--fail-on", "unknown")).toEqual([3, 3]);
});

test("a type and a model may be spelled loosely wherever they are typed", () => {
  const { home } = homeWith({ call: { model: "sonnet" }, ran: [SONNET] });
  expect(home.run(["check", "--expect", "General Purpose=sonnet"]).status).toBe(0);
  expect(home.json(["summary", "--type", "general_purpose"]).total.requests).toBe(1);
  expect(home.json(["summary", "--model", "Sonnet 5.6"]).total.requests).toBe(1);
});

test("a comment is part of the model once Claude Code has had to repair the front matter", () => {
  const home = new Home().write(reader({ description: "Use when: long", model: "haiku # cheap" }));
  expect(home.json(["agents"]).problems).toMatchObject([
    { kind: "unknown-model", value: "haiku # cheap", suggestion: "haiku", severity: "problem" },
  ]);
});

test("the headline of agents has a problem exactly when --check fails", () => {
  const { home } = homeWith({});
  const answer = () => {
    const { status, stdout } = home.run(["agents", "--check"]);
    return [status, unwrapped(stdout).match(/\w+ problems?/)[0]];
  };

  appendFileSync(join(home.logs, "s.jsonl"), "{ torn\n{}\n");
  expect(answer()).toEqual([0, "No problems"]);
  home.write({ [CONFIG]: { expect: { reader: "haiko" } } });
  expect(answer()).toEqual([1, "1 problem"]);
});

test("in a hook, a variable that the settings name and the environment lacks is not set", () => {
  const { home, fire } = homeWith();
  const env = { CLAUDE_CODE_SUBAGENT_MODEL: "haiku" };
  home.write({ [CONFIG]: { enforce: "deny", expect: { "*": "haiku" } }, [SETTINGS]: { env } });
  const launch = { tool_name: "Agent", tool_use_id: "toolu_1", model: OPUS, tool_input: {} };
  expect(fire("PreToolUse", launch, env)).toEqual({});
  expect(fire("PreToolUse", launch).hookSpecificOutput.permissionDecision).toBe("deny");
});

test("an agent that the guard corrected is not wrong when it stops, before the log has the correction", async () => {
  const { home, agents, fire } = homeWith({ call: { model: "opus" }, ran: [SONNET] });
  const [{ id, callId }] = agents;
  home.write({ [CONFIG]: { enforce: "fix", expect: { "*": "!opus" } } });
  const stop = () => fire("SubagentStop", { agent_id: id, agent_type: "general-purpose" });
  expect(stop().systemMessage).toContain("not opus");
  fire("PreToolUse", { tool_name: "Agent", tool_use_id: callId, model: OPUS, tool_input: { model: "opus" } });
  expect(stop()).toEqual({});
  expect((await home.agent(id)).check).toMatchObject({ verdict: "overridden", cause: "hook", byGuard: true });
});

test("a row of unlike agents counts those that a hook changed as wrong, unless the hook was the guard", () => {
  const tableUnder = (systemMessage) => {
    const launches = Array.from({ length: 40 }, (_, index) => {
      const type = `kind-${index}`;
      const hookSpecificOutput = { updatedInput: { subagent_type: type, model: "haiku" } };
      const hookSays = JSON.stringify({ systemMessage, hookSpecificOutput });
      return { type, call: { model: "opus" }, ran: [HAIKU], hookSays };
    });
    return homeWith(...launches).home.run(["report"]).stdout;
  };
  expect(tableUnder("Another hook.")).toMatch(/ ! /);
  expect(tableUnder("subcost: Corrected.")).not.toMatch(/ ! /);
});
