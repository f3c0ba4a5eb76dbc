import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { register } from "../../plugin/module.js";
import { BUILD, HAIKU, OPUS, SONNET } from "./logs.js";

const ALIASES = { haiku: HAIKU, sonnet: SONNET, opus: OPUS };

/** As much of Claude Code as the plugin's module meets. A new one on the same home is a resume, or a reload. */
export class Engine {
  /** What reached the API. */
  sent = [];
  /** What the user saw. */
  told = [];
  status;
  bytesWritten = 0;
  rateLimits = [];
  settings = {};
  #handlers = new Map();
  #listed = [];

  constructor(home, { id = "s", build = BUILD, env = {} } = {}) {
    Object.assign(this, { home, id, build, cwd: home.project, root: home.project, env: { ...home.env, ...env } });
    const gives = (value) => async () => value();
    this.$ = {
      fs: {
        read: async (path) => readFileSync(path, "utf8"),
        exists: async (path) => existsSync(path),
        list: async (path) => readdirSync(path).map((name) => ({ name })),
        write: async (path, text) => {
          mkdirSync(dirname(path), { recursive: true });
          writeFileSync(path, text);
          this.bytesWritten += text.length;
        },
      },
      env: {
        get: async (name) => this.env[name],
        set: async (name, value) => Object.assign(this.env, { [name]: value }),
      },
      session: {
        id: gives(() => this.id),
        cwd: gives(() => this.cwd),
        root: gives(() => this.root),
        repo: gives(() => this.repo ?? null),
        model: gives(() => OPUS),
        usage: gives(() => ({ rateLimits: this.rateLimits })),
        version: gives(() => ({ version: build })),
      },
      agent: { list: gives(() => this.#listed) },
      settings: { read: gives(() => this.settings) },
      ui: {
        log: (text) => this.told.push(text),
        status: (text) => Object.assign(this, { status: text }),
        invalidate: () => {},
      },
    };
    register((name, ...rest) => this.#handlers.set(name, rest.at(-1)));
  }

  fire(name, event, core = () => ({})) {
    return this.#handlers.get(name)(this.$, event, async (passed) => core(passed));
  }

  async start() {
    await this.fire("classic.SessionStart", {
      session_id: this.id,
      transcript_path: join(this.home.logs, `${this.id}.jsonl`),
    });
    await this.fire("agent.offer", { agent: "general-purpose", source: "built-in" });
    return this;
  }

  /** A launch by a call. `defined` is the model that the type's definition names. */
  async spawn(id, { type = "general-purpose", defined = OPUS, ...fields } = {}) {
    const event = {
      tool_use_id: `toolu_${id}`,
      subagentType: type,
      description: "A task",
      prompt: "SECRET-TASK",
      parentModel: OPUS,
      fork: false,
      ...fields,
    };
    const spawned = await this.fire("agent.spawn", event, async ({ model }) => {
      await this.begin(id, { type, isListed: !fields.workflow });
      return { agentId: id, model: (!event.fork && (ALIASES[model] ?? model)) || defined };
    });
    return { id, ...spawned };
  }

  /** An agent that no spawn announces: a forked skill, or on an early build a workflow's. */
  async begin(id, { type = "general-purpose", model = OPUS, isListed = true } = {}) {
    if (isListed) this.#listed.push({ id, type });
    await this.fire("classic.SubagentStart", { agent_id: id, agent_type: type });
    return { id, model };
  }

  /** One request, of the main conversation if the agent has no id. Returns the text of the answer. */
  async step({ id, model = OPUS } = {}, { servedBy, ...counts } = {}) {
    const engine = this;
    async function* api(step) {
      const resolved = (engine.build === BUILD && ALIASES[step.model]) || step.model;
      engine.sent.push({ id, model: resolved });
      yield { kind: "text", index: 0, text: "SECRET-REPLY" };
      const usage = { ...usageOf(counts), model: servedBy ?? resolved };
      return {
        answer: "SECRET-REPLY",
        toolUses: [{ name: "Read", input: "SECRET-INPUT" }],
        stopReason: "tool_use",
        usage,
      };
    }
    let text = "";
    for await (const chunk of this.#handlers.get("turn.step")(
      this.$,
      { turnId: "t", index: 0, agentId: id, model },
      api,
    )) {
      text += chunk.text ?? "";
    }
    // Its tool runs.
    await setImmediate();
    return text;
  }

  /** Asks until the agent is stopped, or has asked `most` times. Returns its report. */
  async run(agent, most, counts) {
    let text = "SECRET-REPLY";
    for (let asked = 0; asked < most && text === "SECRET-REPLY"; asked++) text = await this.step(agent, counts);
    await this.fire("turn.complete", { agentId: agent.id, reason: "answer", answer: text });
    return text;
  }

  compact({ id } = {}, counts = {}) {
    return this.fire("session.compact", { agentId: id }, () => ({ usage: usageOf(counts) }));
  }

  /** The labels at the right of the prompt's footer. */
  footer() {
    return this.fire("ui.render", { props: { modes: [] } }, ({ props }) => props.modes);
  }

  modelsOf(id) {
    return this.sent.filter((request) => request.id === id).map(({ model }) => model);
  }

  get records() {
    return this.home
      .filesIn("data/subcost/records")
      .map((path) => readFileSync(path, "utf8"))
      .join("");
  }
}

function usageOf({ input = 0, write = 0, read = 0, output = 100, hasLifetimes = true }) {
  return {
    input_tokens: input,
    cache_creation_input_tokens: write,
    cache_read_input_tokens: read,
    output_tokens: output,
    ephemeral_1h_input_tokens: hasLifetimes ? 0 : undefined,
  };
}
