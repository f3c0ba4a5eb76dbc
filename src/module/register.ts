import { parseObject } from "../base/json.js";
import { GUARD_SIGNATURE } from "../model/session.js";
import type { Chunk, Engine, Host, On, Step, StepResult } from "./engine.js";
import { Sessions } from "./sessions.js";

// The plugin's module. Claude Code loads it from source, with no Node and no packages, and reads this file to see what
// it calls: so every use of `$` is spelled out here, and every variable is named by a literal.

const HOOK_TIMEOUT_MS = 10_000;

function hostOf($: Engine): Host {
  return {
    fs: {
      read: (path) => $.fs.read(path),
      write: (path, text) => $.fs.write(path, text),
      exists: (path) => $.fs.exists(path),
      list: (path) => $.fs.list(path),
    },
    session: {
      id: () => $.session.id(),
      cwd: () => $.session.cwd(),
      root: () => $.session.root(),
      repo: () => $.session.repo(),
      model: () => $.session.model(),
      usage: () => $.session.usage(),
      version: () => $.session.version(),
    },
    agent: { list: () => $.agent.list() },
    settings: { read: () => $.settings.read() },
    ui: { log: (text) => $.ui.log(text), status: (text) => $.ui.status(text) },
    announce: (sessionId) => $.env.set("SUBCOST_MODULE", sessionId),
    muteSummaries: (isMuted) => $.env.set("CLAUDE_CODE_DISABLE_AGENT_PROGRESS_SUMMARIES", isMuted ? "1" : undefined),
    async runHook(event) {
      const argv = ["node", `${$.plugin.root}/dist/cli.cjs`, "hook"];
      return (await $.process.run(argv, { stdin: JSON.stringify(event), timeoutMs: HOOK_TIMEOUT_MS })).stdout;
    },
    async variables() {
      const values = {
        HOME: $.env.get("HOME"),
        CLAUDE_CONFIG_DIR: $.env.get("CLAUDE_CONFIG_DIR"),
        TMUX_PANE: $.env.get("TMUX_PANE"),
        USERPROFILE: $.env.get("USERPROFILE"),
        LOCALAPPDATA: $.env.get("LOCALAPPDATA"),
        XDG_DATA_HOME: $.env.get("XDG_DATA_HOME"),
        ANTHROPIC_DEFAULT_HAIKU_MODEL: $.env.get("ANTHROPIC_DEFAULT_HAIKU_MODEL"),
        ANTHROPIC_DEFAULT_SONNET_MODEL: $.env.get("ANTHROPIC_DEFAULT_SONNET_MODEL"),
        ANTHROPIC_DEFAULT_OPUS_MODEL: $.env.get("ANTHROPIC_DEFAULT_OPUS_MODEL"),
        ANTHROPIC_DEFAULT_FABLE_MODEL: $.env.get("ANTHROPIC_DEFAULT_FABLE_MODEL"),
        CLAUDE_CODE_DISABLE_AGENT_PROGRESS_SUMMARIES: $.env.get("CLAUDE_CODE_DISABLE_AGENT_PROGRESS_SUMMARIES"),
        CLAUDE_CODE_SUBAGENT_MODEL: $.env.get("CLAUDE_CODE_SUBAGENT_MODEL"),
        CLAUDE_CODE_SUBAGENT_MODEL_FORCE: $.env.get("CLAUDE_CODE_SUBAGENT_MODEL_FORCE"),
        CLAUDE_CODE_WORKFLOW_SUBAGENT_MODEL: $.env.get("CLAUDE_CODE_WORKFLOW_SUBAGENT_MODEL"),
      };
      const entries = Object.entries(values).map(async ([name, value]) => [name, await value] as const);
      return Object.fromEntries(await Promise.all(entries));
    },
  };
}

/** Ends an agent without a request. The text becomes its report, which is how its parent learns why. */
async function* answerWith(text: string, { turnId, index }: Step): AsyncGenerator<Chunk, StepResult> {
  yield { kind: "text", index: 0, text };
  yield { kind: "stop", stopReason: "end_turn", usage: null };
  return { turnId, index, answer: text, toolUses: [], stopReason: "end_turn", usage: null };
}

export function register(on: On): void {
  const sessions = new Sessions();

  on("classic.SessionStart", async ($, event, next) => {
    const host = hostOf($);
    await sessions.safely(host, async () => {
      const session = await sessions.open(host, event.session_id);
      await host.announce(event.session_id);
      if (event.agent_type) await session.noteMainType(host, event.agent_type);
    });
    return next(event);
  });

  // After a reload this is the only start.
  on("session.start", async ($, event, next) => {
    const host = hostOf($);
    await sessions.safely(host, async () => {
      await sessions.of(host);
      await host.announce(await host.session.id());
    });
    return next(event);
  });

  on("session.end", async ($, event, next) => {
    if (event.reason === "unload") await hostOf($).announce(undefined);
    return next(event);
  });

  on("agent.offer", async (_$, offer, next) => {
    sessions.sources.set(offer.agent, offer.source);
    return next(offer);
  });

  on("agent.spawn", async ($, spawn, next) => {
    const host = hostOf($);
    // A resume is held at its first request, as on the builds that raise no spawn for one.
    const session = spawn.resume
      ? undefined
      : await sessions.safely(host, () => sessions.of(host, spawn.parentAgentId));
    if (!session) return next(spawn);
    const scene = await sessions.safely(host, () => session.guard.look(host));
    return session.launch(host, spawn, scene, (changed) => next(changed));
  });

  on("classic.SubagentStart", async ($, event, next) => {
    const host = hostOf($);
    const session = await sessions.safely(host, () => sessions.of(host, event.agent_id));
    session?.noteStart(event.agent_id, event.agent_type);
    return next(event);
  });

  // It fires for the notice of a workflow's end too.
  on("classic.UserPromptSubmit", async ($, event, next) => {
    const host = hostOf($);
    const result = await next(event);
    const news = (await sessions.safely(host, () => sessions.of(host)))?.takeNews() ?? [];
    return news.length > 0 ? { ...result, additionalContext: [...(result.additionalContext ?? []), ...news] } : result;
  });

  // Claude Code shows nothing of what a command hook says here. That Node is missing was told at the start.
  on("classic.StopFailure", async ($, event, next) => {
    const host = hostOf($);
    const printed = event.agent_id ? "" : await host.runHook(event).catch(() => "");
    const { systemMessage = "" } = (parseObject(printed) ?? {}) as { systemMessage?: string };
    for (const line of systemMessage.split("\n").filter(Boolean)) host.ui.log(line.replace(GUARD_SIGNATURE, ""));
    return next(event);
  });

  on("turn.step", async function* ($, step, next) {
    const host = hostOf($);
    const session = await sessions.safely(host, () => sessions.of(host, step.agentId));
    if (!session) return yield* next(step);
    const order = await sessions.safely(host, async () => {
      const agent = await session.subagentOf(host, step.agentId);
      return agent && session.holdRequest(host, agent, step);
    });
    if (order?.refusal) return yield* answerWith(order.refusal, step);

    session.noteRequest(step, order?.moveTo);
    if (order?.moveTo) await sessions.safely(host, () => sessions.summaries.muteFor(host, step.agentId));
    const time = Date.now();
    const result = yield* next(order?.moveTo ? { ...step, model: order.moveTo } : step);
    await sessions.safely(host, () => session.recordReply(host, step, time, result));
    return result;
  });

  on("session.compact", async ($, event, next) => {
    const host = hostOf($);
    const session = await sessions.safely(host, () => sessions.of(host, event.agentId));
    if (!session) return next(event);
    const order = await sessions.safely(host, async () => {
      const agent = await session.subagentOf(host, event.agentId);
      return agent && session.holdCompaction(host, agent);
    });
    if (order?.refusal) return { skip: order.refusal };

    const time = Date.now();
    const result = await next(event);
    const { usage } = result;
    if (usage) await sessions.safely(host, () => session.recordCompaction(host, event.agentId, time, usage));
    return result;
  });

  on("turn.complete", async ($, event, next) => {
    const host = hostOf($);
    const { agentId, reason } = event;
    await sessions.safely(host, async () => (await sessions.of(host, agentId)).recordEnd(host, agentId, reason));
    await sessions.safely(host, () => sessions.release(host, agentId));
    return next(event);
  });
}
