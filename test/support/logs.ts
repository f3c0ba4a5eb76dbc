// Builds small Claude Code logs for tests.

export const OPUS = "claude-opus-5-6";
export const SONNET = "claude-sonnet-5-6";
export const HAIKU = "claude-haiku-5-5";
export const BUILD = "2.1.358";
export const START = Date.parse("2025-12-01T10:00:00Z");

let serial = 0;
const nextId = (prefix) => `${prefix}_${String(++serial).padStart(6, "0")}`;

export function usage({ input = 3, write = 0, write1h = 0, read = 0, output = 100, ...rest } = {}) {
  return {
    input_tokens: input,
    cache_creation_input_tokens: write + write1h,
    cache_read_input_tokens: read,
    output_tokens: output,
    cache_creation: { ephemeral_5m_input_tokens: write, ephemeral_1h_input_tokens: write1h },
    ...rest,
  };
}

/** One transcript. Each line is a second later than the one before. */
export class Transcript {
  lines = [];

  constructor(envelope, time = START) {
    this.envelope = envelope;
    this.time = time;
  }

  add(line) {
    this.time += 1000;
    const timestamp = new Date(this.time).toISOString();
    this.lines.push({ ...this.envelope, uuid: nextId("line"), timestamp, ...line });
    return this;
  }

  wait(minutes) {
    this.time += minutes * 60_000;
    return this;
  }

  user(content, line = {}) {
    return this.add({ type: "user", message: { role: "user", content }, ...line });
  }

  /** One line for each block, as Claude Code writes them: only the last has the final output count. */
  reply(
    model,
    counts = {},
    { id = nextId("msg"), blocks = [{ type: "text", text: "Done." }], final = true, ...line } = {},
  ) {
    blocks.forEach((block, index) => {
      const isLast = index === blocks.length - 1;
      const message = {
        id,
        role: "assistant",
        model,
        content: [block],
        stop_reason: final && isLast ? "end_turn" : null,
        usage: usage(isLast ? counts : { ...counts, output: 1 }),
      };
      this.add({ type: "assistant", requestId: `req_${id}`, message, ...line });
    });
    return this;
  }

  result(callId, content, toolUseResult) {
    return this.user([{ tool_use_id: callId, type: "tool_result", content }], { toolUseResult });
  }

  /** What a recent build logs of the first prompt, in characters. */
  prompt({ system = 0, tools = {}, instructions = {} }) {
    const definitions = Object.entries(tools).map(([name, chars]) => ({ name, description: "d".repeat(chars) }));
    const files = Object.entries(instructions).map(([path, chars]) => ({ path, content: "i".repeat(chars) }));
    this.add({ type: "attachment", attachment: { type: "instructions", files } });
    return this.add({
      type: "api-request-shape",
      shape: { system: [{ text: "s".repeat(system) }], tools: definitions },
    });
  }

  text() {
    return this.lines.map((line) => `${JSON.stringify(line)}\n`).join("");
  }
}

export const toolUse = (name, input = {}, id = nextId("toolu")) => ({ type: "tool_use", id, name, input });

export class Session {
  agents = new Map();
  sideFiles = {};

  constructor({ id = nextId("session").replace("_", "-"), cwd, version = BUILD, model = OPUS, time = START } = {}) {
    Object.assign(this, { id, version, model });
    this.envelope = { sessionId: id, cwd, version, gitBranch: "main" };
    this.main = new Transcript(this.envelope, time).user("SECRET-PROMPT");
  }

  /**
   * A call and its agent. `ran` is the model of each of its requests, or a function that writes them.
   * `call` adds to the call's input, `hookSets` is what a hook changed in it, and `meta: null` leaves the meta file out.
   */
  launch({ type = "general-purpose", ran = [this.model], call = {}, meta = {}, line = {}, parent, ...options } = {}) {
    const { id = nextId("a").replace("_", ""), description = `Task of ${type}`, report = "SECRET-REPLY" } = options;
    const caller = parent?.transcript ?? this.main;
    const use = toolUse("Agent", { subagent_type: type, description, prompt: `SECRET-TASK ${id}`, ...call });
    caller.reply(parent?.model ?? this.model, { read: 10_000 }, { blocks: [use] });

    if (options.hookSets || options.hookSays) {
      const hookSpecificOutput = { updatedInput: { ...use.input, ...options.hookSets } };
      const stdout = options.hookSays ?? JSON.stringify({ hookSpecificOutput });
      const attachment = { type: "hook_success", hookName: "PreToolUse:Agent", toolUseID: use.id, stdout };
      caller.add({ type: "attachment", attachment });
    }
    const transcript = new Transcript({ ...this.envelope, agentId: id }, caller.time).user(use.input.prompt);
    if (typeof ran === "function") ran(transcript);
    else {
      for (const [index, model] of ran.entries()) {
        transcript.reply(model, index === 0 ? { write: 10_000 } : { read: 10_000, write: 500 }, line);
      }
    }
    caller.time = transcript.time;
    if (options.background) caller.result(use.id, "Launched.", { status: "async_launched", agentId: id });
    else caller.result(use.id, report, { status: "completed", agentId: id, ...options.result });

    const agent = { id, transcript, model: ran[0], callId: use.id };
    this.agents.set(id, { ...agent, meta: meta && { agentType: type, description, toolUseId: use.id, ...meta } });
    return agent;
  }

  notify(agentId, report = "SECRET-REPLY", status = "completed") {
    return this.main.user(
      `<task-notification>\n<task-id>${agentId}</task-id>\n<status>${status}</status>\n<result>${report}</result></task-notification>`,
    );
  }

  /** A workflow's run. Each step has a `label`, and perhaps a `type`, the models that it `ran` on and a `state`. */
  workflow(name, steps, runId = `wf_${name}`) {
    const use = toolUse("Workflow", { script: "SECRET-SCRIPT" });
    this.main.reply(this.model, { read: 10_000 }, { blocks: [use] });
    this.main.result(use.id, "Launched.", { status: "async_launched", runId, taskId: `task-${runId}` });
    const folder = `subagents/workflows/${runId}`;
    const agents = steps.map(({ type = "workflow-subagent", ran = [this.model] }) => {
      const id = nextId("a").replace("_", "");
      const transcript = new Transcript({ ...this.envelope, agentId: id }, this.main.time).user("SECRET-TASK");
      for (const model of ran) transcript.reply(model, { write: 20_000 });
      this.main.time = transcript.time;
      this.agents.set(id, { id, transcript, folder, meta: { agentType: type } });
      return { id, transcript };
    });
    const workflowProgress = steps.map(({ label, state = "done" }, index) => {
      const agentId = agents[index].id;
      return { type: "workflow_agent", agentId, label, phaseTitle: "Survey", state, resultPreview: "SECRET-REPLY" };
    });
    const run = { runId, workflowName: name, status: "completed", script: "SECRET-SCRIPT", workflowProgress };
    this.sideFiles[`${this.id}/workflows/${runId}.json`] = JSON.stringify(run);
    return agents;
  }

  /** Its files, by their path under a project's log folder. */
  files() {
    const files = { ...(this.main && { [`${this.id}.jsonl`]: this.main.text() }), ...this.sideFiles };
    for (const { id, transcript, meta, folder = "subagents" } of this.agents.values()) {
      files[`${this.id}/${folder}/agent-${id}.jsonl`] = transcript.text();
      if (meta) files[`${this.id}/${folder}/agent-${id}.meta.json`] = JSON.stringify(meta);
    }
    return files;
  }
}
