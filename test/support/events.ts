// Builds what a headless run prints, and keeps the bill that its result states.
import { BUILD, OPUS, START, usage } from "./logs.js";

let serial = 0;
const nextId = (prefix) => `${prefix}_e${String(++serial).padStart(6, "0")}`;
const COUNTS = {
  inputTokens: "input_tokens",
  cacheCreationInputTokens: "cache_creation_input_tokens",
  cacheReadInputTokens: "cache_read_input_tokens",
  outputTokens: "output_tokens",
};

export class Run {
  events = [];
  /** By the model that was asked for. */
  billed = {};
  #recent = {};
  #mainOutput = 0;
  #results = 0;

  /** `after` is the run that this one resumes. `omits` are the fields that an older build lacks. */
  constructor({ id = nextId("session"), cwd = "/srv/shop", build = BUILD, forwards = false, after, omits = [] } = {}) {
    Object.assign(this, { id: after?.id ?? id, forwards, omits, time: after ? after.time + 60_000 : START });
    if (after) this.billed = structuredClone(after.billed);
    this.add({ type: "system", subtype: "init", cwd, model: OPUS, claude_code_version: build });
  }

  add(fields) {
    this.time += 1000;
    const event = {
      ...fields,
      session_id: this.id,
      uuid: nextId("event"),
      timestamp: new Date(this.time).toISOString(),
    };
    this.events.push(Object.fromEntries(Object.entries(event).filter(([key]) => !this.omits.includes(key))));
    return this;
  }

  /** Billed, and in no event. */
  bill(model, counts) {
    for (const totals of [this.billed, this.#recent]) {
      totals[model] ??= Object.fromEntries(Object.keys(COUNTS).map((name) => [name, 0]));
      for (const [name, key] of Object.entries(COUNTS)) totals[model][name] += usage(counts)[key];
    }
    return this;
  }

  /** Its output count is a placeholder, as in every stream. */
  reply(model, counts = {}, { from = { parent_tool_use_id: null }, asked = model, id = nextId("msg"), block } = {}) {
    if (!from.parent_tool_use_id) this.#mainOutput += usage(counts).output_tokens;
    const content = [block ?? { type: "text", text: "Done." }];
    const message = {
      id,
      role: "assistant",
      model,
      content,
      stop_reason: null,
      usage: usage({ ...counts, output: 1 }),
    };
    return this.bill(asked, counts).add({ type: "assistant", message, request_id: `req_${id}`, ...from });
  }

  /** A foreground agent with two replies: one calls a tool, and the last reports. `inside` runs between them. */
  agent(id, options = {}) {
    const {
      type = "general-purpose",
      model,
      asked,
      ran = asked,
      last = ran,
      lastAsked = asked,
      parent,
      inside,
    } = options;
    const { first = { write: 5000, output: 200 }, second = { write: 300, read: 5000, output: 400 } } = options;
    const callId = nextId("toolu");
    const input = { subagent_type: type, description: `Task of ${id}`, prompt: "SECRET prompt", model };
    const caller = parent?.from ?? { parent_tool_use_id: null };
    const call = { type: "tool_use", id: callId, name: "Agent", input };
    this.reply(parent?.ran ?? OPUS, { write: 100, read: 9000 + this.events.length }, { from: caller, block: call });
    const task = { type: "system", task_id: id, tool_use_id: callId };
    const start = { subagent_type: type, description: input.description, parent_task_id: parent?.id };
    this.add({ ...task, subtype: "task_started", task_type: "local_agent", prompt: input.prompt, ...start });

    const from = { parent_tool_use_id: callId, agent_id: id, subagent_type: type };
    const read = { type: "tool_use", id: nextId("toolu"), name: "Read", input: {} };
    if (this.forwards || !parent) this.reply(ran, first, { from, asked, block: read });
    else this.bill(asked, first);
    inside?.({ id, from, ran });
    if (this.forwards) this.reply(last, second, { from, asked: lastAsked });
    else this.bill(lastAsked, second);

    this.add({ ...task, subtype: "task_notification", status: "completed", summary: "SECRET report" });
    const result = {
      status: "completed",
      agentId: id,
      resolvedModel: asked,
      totalToolUseCount: 1,
      usage: usage(second),
    };
    const content = [{ type: "tool_result", tool_use_id: callId, content: "SECRET report" }];
    return this.add({ type: "user", message: { role: "user", content }, tool_use_result: result, ...caller });
  }

  result(fields = {}) {
    this.add({
      type: "result",
      subtype: "success",
      result: "SECRET answer",
      total_cost_usd: 0,
      usage: usage({ output: this.#mainOutput }),
      modelUsage: structuredClone(this.billed),
      model_usage_since_last_result: this.#recent,
      result_index: this.#results++,
      ...fields,
    });
    this.#recent = {};
    this.#mainOutput = 0;
    return this;
  }

  /** Input, cache writes, cache reads and output, as billed. */
  get tokens() {
    return Object.keys(COUNTS).map((name) => Object.values(this.billed).reduce((sum, each) => sum + each[name], 0));
  }

  get text() {
    return this.events.map((event) => `${JSON.stringify(event)}\n`).join("");
  }
}

export const tokensIn = (spend) => [
  spend.input,
  spend.cacheWrite5m + spend.cacheWrite1h,
  spend.cacheRead,
  spend.output,
];
