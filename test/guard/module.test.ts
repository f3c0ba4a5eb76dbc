import { appendFileSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parsePolicy } from "../../src/guard/module/policy-file.js";
import { userConfigSchema } from "../../src/model/policy-schema.js";
import { recordLineSchema } from "../../src/model/record-schema.js";
import { MODULE_VARIABLE } from "../../src/model/session.js";
import { closureOf } from "../support/closure.js";
import { Engine } from "../support/engine.js";
import { Home, ROOT, reader } from "../support/home.js";
import { HAIKU, OPUS, SONNET } from "../support/logs.js";

const CONFIG = "shop/subcost.config.json";
/** $2 on Opus. */
const DEAR = { output: 100_000 };
const NO_OPUS = { "*": "!opus" };

const under = (policy, options) => new Engine(new Home().write({ [CONFIG]: policy }), options).start();

const ROUTES = {
  "a call": (engine) => engine.spawn("a"),
  "a call that names it": (engine) => engine.spawn("a", { type: "reader", defined: HAIKU, model: "opus" }),
  "a definition": (engine) => engine.spawn("a", { type: "flagged" }),
  "a fork": (engine) => engine.spawn("a", { type: "fork", fork: true }),
  "a workflow": (engine) => engine.spawn("a", { type: "workflow-subagent", workflow: { runId: "wf_1" } }),
  "an early build's workflow": (engine) => engine.begin("a", { isListed: false }),
  "a forked skill": (engine) => engine.begin("a"),
};

test("the module loads from a plain clone: it imports nothing of Node, and no package", () => {
  const { modules } = JSON.parse(readFileSync(join(ROOT, "plugin/hooks.json"), "utf8"));
  const { files, outside } = closureOf(join("plugin", modules[0]));
  expect(files).toContain("src/aggregator/prices.ts");
  expect(outside).toEqual([]);
  const usesNode = (path) =>
    /(?<![.\w$])(process\.[a-z]|Buffer\b|import\()/.test(readFileSync(join(ROOT, path), "utf8"));
  expect(files.filter(usesNode)).toEqual([]);
});

describe.each(Object.entries(ROUTES))("an agent that would run on Opus by %s", (_, start) => {
  test("is moved under fix, and the user is told once", async () => {
    const engine = await under({ enforce: "fix", expect: NO_OPUS });
    await engine.run(await start(engine), 2);
    expect(engine.modelsOf("a")).toEqual([SONNET, SONNET]);
    expect(engine.told).toEqual([expect.stringMatching(/^Corrected .* "expect" at subcost.config.json:4\.$/)]);
  });

  test("sends nothing under deny, and its parent learns why", async () => {
    const engine = await under({ enforce: "deny", expect: NO_OPUS });
    const agent = await start(engine);
    expect(agent.deny ?? (await engine.run(agent, 2))).toMatch(/^subcost: Refused .* would run on opus-5-6/);
    expect(engine.sent).toEqual([]);
  });

  test("goes ahead under warn, and shows in the status", async () => {
    const engine = await under({ expect: NO_OPUS });
    await engine.run(await start(engine), 2, DEAR);
    expect(engine.modelsOf("a")).toEqual([OPUS, OPUS]);
    expect(engine.told).toEqual([expect.stringContaining("goes ahead")]);
    expect(engine.status).toMatch(/^agents: 1 done · \$4\.00 · wrong model: /);
  });
});

test("the main conversation, Claude Code's own helpers and an agent on a right model are left alone", async () => {
  const engine = await under({ enforce: "fix", expect: NO_OPUS, maxCost: 1 });
  await engine.step({}, DEAR);
  await engine.step({ id: "helper" }, DEAR);
  await engine.run(await engine.spawn("a", { type: "reader", defined: HAIKU }), 1);
  expect(engine.sent.map(({ model }) => model)).toEqual([OPUS, OPUS, HAIKU]);
  expect(engine.told).toEqual([]);
});

test("a teammate in a pane is held, and a user's own session under --agent is not", async () => {
  for (const [pane, joinedAt, sent] of [
    ["%1", Date.now(), [SONNET, SONNET]],
    ["%2", Date.now(), [OPUS, OPUS, OPUS]],
    ["%1", 0, [OPUS, OPUS, OPUS]],
  ]) {
    const engine = await under({ enforce: "fix", expect: NO_OPUS, maxAgentCost: 1.5 }, { env: { TMUX_PANE: pane } });
    engine.home.write({
      ".claude/teams/crew/config.json": { members: [{ agentType: "scout", tmuxPaneId: "%1", joinedAt }] },
    });
    await engine.fire("classic.SessionStart", { session_id: "s", agent_type: "scout" });
    await engine.run({}, 3, DEAR);
    expect(engine.modelsOf(undefined)).toEqual(sent);
  }
});

describe("fix", () => {
  const policy = { enforce: "fix", expect: NO_OPUS };

  test("names a whole id on a build that would send an alias as it is", async () => {
    const engine = await under(policy, { build: "2.1.287" });
    await engine.run(await engine.begin("a"), 1);
    expect(engine.modelsOf("a")).toEqual(["claude-sonnet-5-5"]);
  });

  test("refuses there when only the provider knows the id, unless a variable gives it", async () => {
    const [model, given] = ["us.anthropic.claude-opus-5-5-v1:0", "us.anthropic.claude-sonnet-5-5-v1:0"];
    for (const [env, sent] of [
      [{}, []],
      [{ ANTHROPIC_DEFAULT_SONNET_MODEL: given }, [given]],
    ]) {
      const engine = await under(policy, { build: "2.1.287", env });
      await engine.run(await engine.begin("a", { model }), 1);
      expect(engine.modelsOf("a")).toEqual(sent);
    }
  });

  test("keeps to the allow-list", async () => {
    const engine = await under(policy);
    engine.settings = { availableModels: ["opus", "haiku"] };
    await engine.run(await engine.begin("a"), 1);
    expect(engine.modelsOf("a")).toEqual([HAIKU]);
  });

  test("keeps a moved agent's compaction and progress labels off its old model", async () => {
    const engine = await under(policy);
    const agent = await engine.begin("a");
    await engine.step(agent);
    expect(await engine.compact(agent)).toEqual({ skip: expect.stringContaining("opus-5-6") });
    expect(await engine.compact()).toHaveProperty("usage");
    expect(engine.env.CLAUDE_CODE_DISABLE_AGENT_PROGRESS_SUMMARIES).toBe("1");
    await engine.run(agent, 0);
    expect(engine.env.CLAUDE_CODE_DISABLE_AGENT_PROGRESS_SUMMARIES).toBeUndefined();
  });

  test("ends an agent that a gateway answers with Opus", async () => {
    const engine = await under(policy);
    expect(await engine.run(await engine.spawn("a"), 5, { servedBy: OPUS })).toMatch(/Ended .* ran on opus-5-6/);
    expect(engine.sent).toHaveLength(1);
  });
});

describe("budgets", () => {
  test("an agent past its own stays ended over a resume, until the line is changed", async () => {
    const engine = await under({ enforce: "deny", maxAgentCost: 3 });
    const agent = await engine.spawn("a");
    expect(await engine.run(agent, 9, DEAR)).toMatch(/Ended .* \$4\.00, against a budget of \$3 for one agent/);
    await engine.run(await engine.spawn("b"), 1);
    expect(engine.sent.map(({ id }) => id)).toEqual(["a", "a", "b"]);
    expect(engine.told).toEqual([expect.stringContaining('"maxAgentCost" at subcost.config.json:3')]);

    const resumed = await new Engine(engine.home).start();
    expect(await resumed.run(agent, 9, DEAR)).toContain("Ended");
    expect([resumed.sent, resumed.told]).toEqual([[], []]);
    engine.home.write({ [CONFIG]: { enforce: "deny", maxAgentCost: 5 } });
    await resumed.run(agent, 9, DEAR);
    expect(resumed.sent).toHaveLength(1);
  });

  test("past the session's, the overshoot is what was in flight, and nothing more starts", async () => {
    const engine = await under({ enforce: "deny", maxCost: 1 });
    const agents = await Promise.all(["a", "b", "c"].map((id) => engine.spawn(id)));
    await Promise.all(agents.map((agent) => engine.run(agent, 9, DEAR)));
    expect(engine.sent.length).toBeLessThanOrEqual(3);
    expect(await engine.spawn("d")).toHaveProperty("deny");
    expect(await engine.run(await engine.begin("e"), 1)).toContain("Refused");
    expect(await engine.step()).toBe("SECRET-REPLY");
    engine.id = "cleared";
    expect(await engine.run(await engine.spawn("f"), 1)).toBe("SECRET-REPLY");
  });

  test("ten at once against three places start three, and one that was refused takes none", async () => {
    const engine = await under({ enforce: "deny", maxAgents: 3, expect: NO_OPUS });
    await engine.run(await engine.begin("wrong"), 1);
    const agents = await Promise.all([..."0123456789"].map((id) => engine.spawn(id, { model: "haiku" })));
    expect(agents.filter(({ deny }) => !deny)).toHaveLength(3);
    expect(await engine.run(await engine.begin("skill", { model: HAIKU }), 1)).toContain("number 4");
    expect(engine.told.filter((text) => text.includes("maxAgents"))).toHaveLength(1);
  });

  test("go by the file's prices, and say which model has none", async () => {
    const engine = await under({ enforce: "deny", maxCost: 3, prices: { multiplier: 2 } });
    await engine.run(await engine.begin("a", { model: "house-1" }), 3, DEAR);
    await engine.run(await engine.begin("b"), 3, DEAR);
    expect(engine.modelsOf("b")).toHaveLength(1);
    expect(engine.told[0]).toContain("house-1 has no known price");
  });

  test("the main conversation hears of a workflow's agent, whose report goes to a script", async () => {
    const engine = await under({ enforce: "deny", maxAgentCost: 1 });
    await engine.run(await engine.spawn("call"), 2, DEAR);
    await engine.run(await engine.begin("flow", { isListed: false }), 2, DEAR);
    expect(await engine.fire("classic.UserPromptSubmit", {})).toEqual({
      additionalContext: [expect.stringContaining(" flow ")],
    });
    expect(await engine.fire("classic.UserPromptSubmit", {})).toEqual({});
  });
});

describe("maxLimitPercent", () => {
  const reading = (percentUsed, resetsAt = "2100-01-01T00:00:00Z") => [{ kind: "five_hour", percentUsed, resetsAt }];

  test("stops subagents once a window has reached it, though the reading falls, until the window is reset", async () => {
    const engine = await under({ enforce: "deny", maxLimitPercent: 80 });
    const agent = await engine.begin("a");
    for (const percent of [79, 80, 78]) {
      engine.rateLimits = reading(percent);
      await engine.step(agent);
    }
    expect(engine.sent).toHaveLength(1);
    expect(engine.told).toEqual([expect.stringContaining("five-hour window was at 80%")]);
    expect(engine.records).toContain('"limits":[{"kind":"five_hour","percent":79,"resetsAt":4102444800000}]');
    engine.rateLimits = reading(99, "2020-01-01T00:00:00Z");
    expect(await engine.step(agent)).toBe("SECRET-REPLY");
  });

  test("says once that it cannot be held with no readings", async () => {
    const engine = await under({ enforce: "deny", maxLimitPercent: 80 });
    await engine.run(await engine.begin("a"), 3);
    expect(engine.told).toEqual([expect.stringContaining("maxLimitPercent is not held")]);
  });
});

describe("a fault", () => {
  test.each(["{ torn", { enforce: "deny", maxcost: 0 }])(
    "in the config is told once, and all goes on: %j",
    async (policy) => {
      const engine = await under(policy);
      await engine.run(await engine.spawn("a"), 2);
      expect(engine.sent).toHaveLength(2);
      expect(engine.told).toEqual([expect.stringMatching(/^Not guarding.*subcost\.config\.json/)]);
      expect(engine.records.match(/"request"/g)).toHaveLength(2);
    },
  );

  test("in writing leaves the guard on", async () => {
    const engine = await new Engine(
      new Home().write({ [CONFIG]: { enforce: "deny", maxCost: 1 }, data: "a file" }),
    ).start();
    await engine.run(await engine.spawn("a"), 9, DEAR);
    expect(engine.sent).toHaveLength(1);
    expect(engine.told.filter((text) => text.startsWith("Cannot write"))).toHaveLength(1);
  });

  test("in the record is told, and the rest of it counts", async () => {
    const engine = await under({ enforce: "deny", maxCost: 1 });
    await engine.run(await engine.spawn("a"), 1, DEAR);
    appendFileSync(engine.home.filesIn("data")[0], '{"version":1,"kind":"requ');
    const resumed = await new Engine(engine.home).start();
    expect(await resumed.spawn("b")).toHaveProperty("deny");
    expect(resumed.told[0]).toContain("Cannot read all");
  });
});

describe("the config", () => {
  test("is read as people save it", () => {
    const saved = '\ufeff{\r\n // "maxCost": 9,\r\n "expect": { "a//b": "haiku", }, /* cap */ "maxCost": 1,\r\n}';
    expect(parsePolicy("f", saved).policy).toEqual({ expect: { "a//b": "haiku" }, maxCost: 1 });
  });

  test("is valid for the module exactly when it is for the commands", () => {
    const rates = { input: 1, cacheWrite5m: 1, cacheWrite1h: 1, cacheRead: 1, output: 1 };
    const leaf = fc.constantFrom(
      1,
      0,
      -1,
      1.5,
      101,
      "",
      "deny",
      null,
      true,
      [],
      ["haiku"],
      [1],
      rates,
      { ...rates, fast: rates },
      { ...rates, longPrompt: { over: 1 } },
      { input: 1 },
    );
    const within = (keys, value) => fc.dictionary(fc.constantFrom(...keys), value, { maxKeys: 1 });
    const inner = within(["multiplier", "models", "*"], fc.oneof(leaf, within(["m"], leaf)));
    const config = within([...Object.keys(userConfigSchema.shape), "other", "toString"], fc.oneof(leaf, inner));
    const isValid = (value) => {
      try {
        return !!parsePolicy("f", JSON.stringify(value));
      } catch {
        return false;
      }
    };
    fc.assert(
      fc.property(config, (value) => isValid(value) === userConfigSchema.safeParse(value).success),
      { numRuns: 8000, seed: 1 },
    );
  });
});

describe("the record", () => {
  test("keeps to its schema, and holds no prompt or reply", async () => {
    const engine = await under({ enforce: "fix", expect: NO_OPUS });
    await engine.step();
    await engine.compact();
    await engine.run(await engine.spawn("a", { description: "SECRET-TASK", workflow: { runId: "wf_1" } }), 1);
    const lines = engine.records
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(lines.map((line) => recordLineSchema.parse(line))).toEqual(lines);
    expect(new Set(lines.map(({ kind }) => kind))).toEqual(new Set(["start", "request", "agent", "action", "end"]));
    expect(engine.records).not.toContain("SECRET");
  });

  test("takes bytes in step with the session's length", async () => {
    const bytesFor = async (requests) => {
      const engine = await under({});
      await engine.run(await engine.spawn("a"), requests);
      expect(engine.records.match(/"request"/g)).toHaveLength(requests);
      return engine.bytesWritten;
    };
    expect((await bytesFor(1280)) / (await bytesFor(320))).toBeLessThan(4.2);
  });
});

describe("the command hooks", () => {
  function hooked(policy) {
    const home = new Home().write({ [CONFIG]: policy, ...reader({ model: "inherit" }) });
    const session = home.session({ id: "s" });
    const fire = (name, fields, { args = [], env } = {}) => {
      const event = {
        hook_event_name: name,
        transcript_path: join(home.logs, "s.jsonl"),
        cwd: home.project,
        ...fields,
      };
      return home.save(session).run(["hook", ...args], { input: JSON.stringify(event), env }).stdout;
    };
    const launch = (type, options) =>
      fire(
        "PreToolUse",
        { tool_name: "Agent", tool_use_id: type, model: OPUS, tool_input: { subagent_type: type } },
        options,
      );
    return { home, session, fire, launch };
  }

  test("stand aside in the session that the module guards, but for a policy in their own flags", async () => {
    const { home, fire, launch } = hooked({ enforce: "deny", expect: NO_OPUS });
    const { env } = await new Engine(home).start();
    expect([launch("Explore", { env }), fire("SessionStart", {}, { env })]).toEqual(["", ""]);
    expect(launch("Explore", { env: { [MODULE_VARIABLE]: "the parent process's" } })).toContain('"deny"');
    expect(launch("Explore", { env, args: ["--max-agents", "0"] })).toContain('"deny"');
  });

  test("still correct a launch whose model only a definition shows", () => {
    const { launch } = hooked({ enforce: "fix", expect: NO_OPUS, maxAgents: 0 });
    const env = { [MODULE_VARIABLE]: "s" };
    expect(JSON.parse(launch("reader", { env })).hookSpecificOutput.updatedInput.model).toBe("sonnet");
    expect(launch("Explore", { env })).toBe("");
  });

  test("learn the main model from the module, on a build that does not tell them", async () => {
    const { home, fire } = hooked({ enforce: "fix", expect: NO_OPUS });
    const engine = await new Engine(home).start();
    await engine.step();
    home.filesIn("data/subcost/records").forEach((path) => void rmSync(path));
    const call = { tool_name: "Agent", tool_use_id: "c", tool_input: { subagent_type: "reader" } };
    expect(fire("PreToolUse", call, { env: engine.env })).toContain('"model": "sonnet"');
  });

  test("say once what they cannot hold", () => {
    const { fire } = hooked({ enforce: "deny", expect: NO_OPUS, maxLimitPercent: 80 });
    expect(fire("SessionStart")).toMatch(/forked skills.*maxLimitPercent is not held/);
    expect(fire("SessionStart")).toBe("");
    expect(hooked({ expect: NO_OPUS }).fire("SessionStart")).toBe("");
  });

  test("refuse a message that would wake an agent past its budget", () => {
    const { session, fire } = hooked({ enforce: "deny", maxAgentCost: 1 });
    const dear = session.launch({ ran: (log) => log.reply(OPUS, DEAR), call: { name: "scout" } });
    const cheap = session.launch();
    const send = (to) => fire("PreToolUse", { tool_name: "SendMessage", tool_use_id: to, tool_input: { to } });
    expect([dear.id, "scout", cheap.id, "nobody"].map((to) => send(to).includes('"deny"'))).toEqual([
      true,
      true,
      false,
      false,
    ]);
  });

  test("give the turn's message when the turn fails", () => {
    const { session, fire } = hooked({});
    session.launch();
    expect(fire("StopFailure")).toContain("1 subagent ended");
  });
});

describe("the status", () => {
  test("is a label in the footer while nothing is wrong, and comes back with a resume", async () => {
    const engine = await under({});
    await engine.run(await engine.spawn("a"), 1, DEAR);
    for (const each of [engine, await new Engine(engine.home).start()]) {
      expect([each.status, await each.footer()]).toEqual([undefined, ["agents: 1 done · $2.00"]]);
    }
  });

  test("still warns after a resume", async () => {
    const engine = await under({ expect: NO_OPUS });
    await engine.run(await engine.spawn("a"), 1);
    const resumed = await new Engine(engine.home).start();
    expect([resumed.status, await resumed.footer()]).toEqual([expect.stringContaining("wrong model"), []]);
  });

  test.each([{}, { expect: NO_OPUS }])("is gone after /clear, though an agent goes on, under %j", async (policy) => {
    const engine = await under(policy);
    const agent = await engine.spawn("a");
    await engine.step(agent);
    await engine.step(agent);
    await Object.assign(engine, { id: "next" }).start();
    expect([engine.status, await engine.footer()]).toEqual([undefined, []]);
    await engine.run(agent, 1);
    expect([engine.status, await engine.footer()]).toEqual([undefined, []]);
  });
});
