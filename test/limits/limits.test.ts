import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { LogIndex } from "../../src/reader/find/log-index.js";
import { Home, unwrapped } from "../support/home.js";
import { HAIKU, OPUS, SONNET, START } from "../support/logs.js";
import { RESET, subscriber, writeReadings } from "../support/subscriber.js";

const HOUR = 3_600_000;
const THAT_DAY = ["--since", "2025-12-01", "--until", "2025-12-01"];
const iso = (time) => new Date(time).toISOString();

function refuse(transcript, text, quotaLimits) {
  const message = { id: "refusal", role: "assistant", model: "<synthetic>", content: [{ type: "text", text }] };
  transcript.add({ type: "assistant", isApiErrorMessage: true, error: "rate_limit", message, quotaLimits });
}

const sharesIn = ({ agents }) => Object.fromEntries(agents.map(({ id, percent }) => [id, Math.round(percent)]));
const fiveHours = (home, flags = THAT_DAY) =>
  home.json(["limits", ...flags]).windows.find(({ kind }) => kind === "five_hour");

describe("with no readings", () => {
  test("a hit names its window, to the minute, and the agent that died on it", () => {
    const home = new Home();
    const session = home.session({ time: START - 3 * HOUR });
    session.main.reply(OPUS).wait(40).reply(OPUS).wait(140);
    const resetsAt = (RESET + HOUR / 2) / 1000;
    const ran = (agent) =>
      refuse(agent.reply(OPUS, { input: 100_000 }), "Limit", { rateLimitType: "five_hour", resetsAt });
    session.launch({ id: "a1", ran, result: { status: "failed" } });
    expect(fiveHours(home.save(session))).toMatchObject({
      resetsAt: "2025-12-01T12:30:00.000Z",
      usedPercent: null,
      total: { requests: 3 },
      agents: [{ id: "a1", percent: null, failure: "five_hour" }, { id: "main" }],
    });
    const text = unwrapped(home.run(["limits", ...THAT_DAY]).stdout);
    expect(text).toMatch(
      /^You hit the five-hour limit on 2025-12-01 10:00\. It was reset on 2025-12-01 12:30\. Agent general-purpose a1 cost/,
    );
    expect(text).toMatch(/1 agent died on it.*plugin or status line records them/);
    for (const command of ["report", "summary"])
      expect(unwrapped(home.run([command]).stdout)).toContain("1 request hit the five-hour limit on 2025-12-01 10:00.");
  });

  test("a weekly hit with no reset gets the week before it, once, and a model's own limit only that model", () => {
    const home = new Home();
    const session = home.session({ time: START - 72 * HOUR });
    session.main.reply(OPUS).reply(SONNET);
    for (const hours of [48, 20, 20]) refuse(session.main.wait(hours * 60), "Weekly limit reached");
    refuse(session.main.wait(1), "You've hit your Opus limit");
    const hits = home
      .save(session)
      .json(["limits", "--since", "2025-11-01"])
      .windows.filter(({ hitAt }) => hitAt);
    expect(hits.map(({ kind, total }) => [kind, total.requests])).toEqual([
      ["seven_day_opus", 1],
      ["seven_day", 2],
    ]);
    expect(unwrapped(home.run(["limits", "--since", "2025-11-01"]).stdout)).toContain("in the seven days before.");
  });

  test("with no hit either, it shows the last five hours and seven days", () => {
    const home = new Home();
    const session = home.session({ time: Date.now() - 8 * 24 * HOUR });
    for (const hoursAgo of [170, 160, 5.05, 4.95]) {
      session.main.time = Date.now() - hoursAgo * HOUR;
      session.main.reply(HAIKU);
    }
    const { windows } = home.save(session).json(["limits"]);
    expect(windows.map(({ kind, total }) => [kind, total.requests])).toEqual([
      ["five_hour", 1],
      ["seven_day", 3],
    ]);
    expect(home.run(["limits", "--format", "markdown"]).stdout).toMatch(
      /In the last five hours, you used.*no hit of a limit/s,
    );
    expect(home.run(["report", "--json"]).stdout).not.toMatch(/windowShare|windowPoints|limitHits/);
  });
});

describe("with readings", () => {
  test("a session has one share in every command, beside another project's that has no readings", () => {
    const { home, session, dear } = subscriber();
    const other = home.session({ cwd: join(home.path, "depot"), time: dear.transcript.time - 2500 });
    other.main.reply(OPUS, { input: 50_000, output: 50_000 });
    home.save(other, join(home.projects, "depot"));
    const window = fiveHours(home);
    expect(window).toMatchObject({ usedPercent: 52, elsewherePercent: 10 });
    const percentOf = (sessionId, id) =>
      window.agents.find((each) => each.sessionId === sessionId && each.id === id).percent;
    expect(percentOf(other.id, "main")).toBeCloseTo(10);
    expect(percentOf(session.id, "a1")).toBeCloseTo(20);

    const [{ agents, windowShare }] = home.json(["report", session.id]).sessions;
    expect(windowShare.points).toBeCloseTo(32);
    expect(agents.map(({ id, windowPoints }) => windowPoints - percentOf(session.id, id))).toEqual([0, 0, 0]);
    expect(unwrapped(home.run(["report", session.id]).stdout)).toContain(
      "The session took about 32 points of your five-hour window, all by subagents.",
    );
    expect(unwrapped(home.run(["show", "a1"]).stdout)).toContain("about 20 points of your five-hour window");
    const input = JSON.stringify({ hook_event_name: "Stop", transcript_path: join(home.logs, `${session.id}.jsonl`) });
    expect(home.run(["hook"], { input }).stdout).toContain("That took about 32 points of your five-hour window.");
  });

  test("a point's worth on each model prices the advice", () => {
    const { home } = subscriber();
    const [opus, sonnet] = home.json(["limits", ...THAT_DAY]).pointWorth;
    expect([opus.model, opus.points]).toEqual([OPUS, 30]);
    expect(sonnet).toBeUndefined();

    const session = home.session({ time: START + HOUR, model: SONNET });
    const from = session.main.time;
    const { time } = session.main.reply(SONNET, { input: 100_000, output: 100_000 });
    writeReadings(home.save(session), session, [
      [from, 60],
      [time, 72],
    ]);
    for (const args of [["summary"], ["report", home.projects]])
      expect(home.json(args).advice.find(({ kind }) => kind === "model").savingPoints).toBeCloseTo(18, 0);
    expect(unwrapped(home.run(["summary"]).stdout)).toMatch(/Save about \$[\d.]+, or 18% of a five-hour window/);
  });

  test("work before the first reading is not said to be done elsewhere", () => {
    const { home, session, readings } = subscriber();
    writeReadings(home, session, readings.slice(2));
    const text = unwrapped(home.run(["limits", ...THAT_DAY]).stdout);
    expect(text).toContain("Agent general-purpose a1 cost $2.40 of the $3.61 used here in that window. Used by");
    expect(text).toContain("The $2.41 used here before the first reading counts as elsewhere.");
  });

  test("work after the last reading makes the percent a floor, and is named when it is the most", () => {
    const { home, session } = subscriber();
    session.main.wait(20).reply(OPUS, { input: 0, output: 2_000_000 });
    const text = unwrapped(home.save(session).run(["limits", ...THAT_DAY]).stdout);
    expect(text).toMatch(/^Your five-hour window reached 52% or more and [^.]*\. The main conversation/);
    expect(text).toContain("Last read on 2025-12-01 10:00. The $40.00 used here since then has no points.");
  });

  test("a workflow's share is a floor only when much of its cost has no reading", () => {
    const home = new Home();
    const session = home.session();
    const agents = session.workflow("gen-batch", Array(20).fill({}));
    const answerFrom = (index) => {
      writeReadings(home.save(session), session, [
        [agents[index].transcript.time, 30],
        [session.main.time, 71],
      ]);
      return unwrapped(home.run(["limits", ...THAT_DAY]).stdout);
    };
    expect(answerFrom(0)).toContain("Workflow gen-batch took about 41 points of it.");
    expect(answerFrom(4)).toContain("Workflow gen-batch took at least 41 points of it.");
  });

  test("a time in seconds is no reading, and is said to be unreadable", () => {
    const { home, session, readings } = subscriber();
    writeReadings(home, session, [[START / 1000, 5], [START, 5, RESET / 1000], ...readings]);
    const { windows, warnings } = home.json(["limits", ...THAT_DAY]);
    expect(windows).toMatchObject([{ from: iso(RESET - 5 * HOUR), elsewherePercent: 10 }]);
    expect(warnings).toMatchObject([{ kind: "torn-record", lowersTotal: false }]);
  });

  test("they do not have the folders of long-ended sessions listed", async () => {
    const { home, session } = subscriber();
    const old = home.session({ cwd: join(home.path, "depot"), time: START - 30 * 24 * HOUR });
    old.launch();
    home.save(old, join(home.projects, "depot"));
    const listed = vi.spyOn(LogIndex.prototype, "filesNamed");
    onTestFinished(() => listed.mockRestore());
    const { sessions } = await home.report({}, [join(home.logs, `${session.id}.jsonl`)]);
    expect(sessions[0].windowShare.points).toBeCloseTo(42);
    expect(listed.mock.calls.map(([, name]) => name)).not.toContain(old.id);
  });

  test("a reset in mid-run makes two windows", () => {
    const { home, session, readings } = subscriber();
    const next = RESET + HOUR;
    writeReadings(home, session, [readings[0], readings[1], [readings[2][0], 0, next], [readings[3][0], 12, next]]);
    const { windows } = home.json(["limits", ...THAT_DAY]);
    expect(windows.map((window) => [window.resetsAt, window.usedPercent])).toEqual([
      [iso(next), 12],
      [iso(RESET), 40],
    ]);
    expect(home.json(["report"]).sessions[0].windowShare).toMatchObject({ points: 42, windows: 2 });
  });

  test.each([-7, 7])("a clock that is %i hours off changes no share", (hours) => {
    const { home } = subscriber(START + hours * HOUR);
    expect(sharesIn(fiveHours(home))).toEqual({ a1: 30, a2: 12, main: 0 });
  });

  test("they outlive the logs, and a teammate's count for nothing", () => {
    const { home } = subscriber();
    const before = fiveHours(home);
    const { home: theirs } = subscriber();
    theirs.run(["save", "--to", join(theirs.path, "team"), "--source", "kim"]);
    const team = join(theirs.path, "team");
    expect(fiveHours(home, [team, ...THAT_DAY])).toEqual(before);
    expect(home.json(["report", team]).sessions[0].windowShare).toBeUndefined();

    const kept = join(home.path, "kept");
    cpSync(home.logs, kept, { recursive: true });
    rmSync(home.logs, { recursive: true });
    expect(fiveHours(home)).toMatchObject({ usedPercent: 52, elsewherePercent: 52, agents: [] });
    expect(home.json(["summary"]).sessions).toBe(0);

    cpSync(kept, home.logs, { recursive: true });
    home.run(["save"]);
    for (const folder of [home.logs, join(home.path, "data/subcost/records")]) rmSync(folder, { recursive: true });
    expect(fiveHours(home)).toEqual(before);
  });
});

describe("the status line", () => {
  const resetsAt = Math.round(Date.now() / 1000) + 3600;
  const eventOf = (home, session, more) =>
    JSON.stringify({ transcript_path: join(home.logs, `${session.id}.jsonl`), cwd: home.project, ...more });
  const tell = (home, session, used, resets = resetsAt) => {
    const limits = { five_hour: { used_percentage: used, resets_at: resets }, seven_day: null };
    return home.run(["statusline"], { input: eventOf(home, session, { rate_limits: limits }) }).stdout;
  };

  test("keeps a reading once, and shows what the agents took", () => {
    const { home, session } = subscriber(Date.now() - HOUR, resetsAt * 1000);
    expect(tell(home, session, 57)).toContain("5h window at 57%, ~42 by agents");
    const kept = () => home.filesIn("data").map((path) => readFileSync(path, "utf8"));
    const before = kept();
    for (const used of [57, 57, "many", -1]) tell(home, session, used);
    expect(kept()).toEqual(before);
    expect(fiveHours(home, [])).toMatchObject({ usedPercent: 57, elsewherePercent: 15, isCurrent: true });
    expect(unwrapped(home.run(["limits"]).stdout)).toMatch(
      /^Your five-hour window is at 57% and resets .*\. Agent general-purpose a1 took about 30 points of it\./,
    );
  });

  test("lets the command hooks hold maxLimitPercent, until the window is reset", () => {
    const home = new Home().write({ "shop/subcost.config.json": { enforce: "deny", maxLimitPercent: 80 } });
    const session = home.session();
    const { id } = session.launch();
    home.save(session);
    const answerTo = (more) =>
      home.run(["hook"], { input: eventOf(home, session, { hook_event_name: "PreToolUse", ...more }) }).stdout;
    const answers = () => [
      answerTo({ tool_name: "Agent", tool_use_id: "call", tool_input: {} }),
      answerTo({ tool_name: "Read", agent_id: id, agent_type: "general-purpose" }),
      answerTo({ tool_name: "SendMessage", tool_use_id: "wake", tool_input: { to: id } }),
    ];
    tell(home, session, 79);
    expect(answers()).toEqual(["", "", ""]);
    tell(home, session, 80);
    expect(answers()).toEqual(
      Array(3).fill(expect.stringMatching(/"deny".*five-hour window was at 80%, against a limit of 80%/s)),
    );
    expect(answerTo({ tool_name: "Read" })).toBe("");
    tell(home, session, 1, resetsAt + 7200);
    expect(answers()).toEqual(["", "", ""]);
  });
});
