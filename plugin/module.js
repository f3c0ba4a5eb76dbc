import { newHandlers } from "../src/guard/module/handlers.js";

// The entry of the plugin's module. Claude Code reads this file to see what the module hooks and calls, so every event,
// every use of `$` and every variable is spelled out here. It is JavaScript because `claude plugin validate` would
// type-check a TypeScript entry without Node's types or any package.

const HOOK_TIMEOUT_MS = 10_000;

function hostOf($) {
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
    ui: {
      log: (text) => $.ui.log(text),
      status: (text) => $.ui.status(text),
      redraw: () => $.ui.invalidate("ui.render"),
    },
    announce: (sessionId) => $.env.set("SUBCOST_MODULE", sessionId),
    announceModel: (model) => $.env.set("SUBCOST_MAIN_MODEL", model),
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
      const entries = Object.entries(values).map(async ([name, value]) => [name, await value]);
      return Object.fromEntries(await Promise.all(entries));
    },
  };
}

export function register(on) {
  const handlers = newHandlers();
  on("classic.SessionStart", ($, event, next) => handlers["classic.SessionStart"](hostOf($), event, next));
  on("session.start", ($, event, next) => handlers["session.start"](hostOf($), event, next));
  on("session.end", ($, event, next) => handlers["session.end"](hostOf($), event, next));
  on("agent.offer", ($, event, next) => handlers["agent.offer"](hostOf($), event, next));
  on("agent.spawn", ($, event, next) => handlers["agent.spawn"](hostOf($), event, next));
  on("classic.SubagentStart", ($, event, next) => handlers["classic.SubagentStart"](hostOf($), event, next));
  on("classic.PostToolUse", { tool_name: "Agent" }, ($, event, next) =>
    handlers["classic.PostToolUse"](hostOf($), event, next),
  );
  on("classic.UserPromptSubmit", ($, event, next) => handlers["classic.UserPromptSubmit"](hostOf($), event, next));
  on("classic.StopFailure", ($, event, next) => handlers["classic.StopFailure"](hostOf($), event, next));
  on("turn.step", async function* ($, step, next) {
    return yield* handlers["turn.step"](hostOf($), step, next);
  });
  on("session.compact", ($, event, next) => handlers["session.compact"](hostOf($), event, next));
  on("ui.render", { component: "SessionMode" }, ($, event, next) => handlers["ui.render"](hostOf($), event, next));
  on("turn.complete", ($, event, next) => handlers["turn.complete"](hostOf($), event, next));
}
