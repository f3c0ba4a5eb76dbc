import { buildHas } from "../../model/builds.js";
import { FIVE_HOUR } from "../../model/limits.js";
import { aliasOf, claudeModelOf, meets } from "../../model/model-names.js";
import { expectedOf } from "../../model/policy.js";
import type { AgentLine } from "../../model/record-schema.js";
import { withoutControls } from "../../table/units.js";
import { isEnforcing } from "../rules.js";
import { noCompactionSentence, OUTSIDE_TMUX, progressLabelsSentence, statusText, type WrongModel } from "../words.js";
import type { CallResult, Host, Spawn, Spawned, Step, StepResult, TurnEnd, Usage } from "./engine.js";
import { isUnexpected, ruleOnLaunch, ruleOnRequest, ruleOnStart, type Scene } from "./rulings.js";
import type { Guarded, Order, SessionGuard } from "./session-guard.js";
import { MAIN, type SpendSoFar, type Subagent, teamOfPane } from "./spend.js";

const MOST_NEWS = 5;
const TMUX_PANE_ID = /^%\d+$/;
const OUTCOMES: Record<string, "completed" | "killed"> = { answer: "completed", aborted: "killed" };

function guardedOf({ line, requests }: Subagent): Guarded {
  return { id: line.agentId, type: line.type, hasSpent: requests.length > 0 };
}

/** Follows one session's agents from their launch, through each request, to their end. */
export class SessionAgents {
  readonly guard: SessionGuard;

  readonly #status = new AgentStatus();
  /** The types of agents that have started, until their first request. */
  readonly #started = new Map<string, string>();
  readonly #launches = new Map<Spawn, Promise<unknown>>();
  /** By loop: the model that Claude Code has it on, and the one that its last request went to. */
  readonly #models = new Map<string, { own: string; sent: string }>();
  readonly #refusals = new Map<string, string>();
  /** What a workflow's agents hand back goes to its script, which need not pass it on. */
  readonly #forMain = new Set<string>();
  #scene: Scene | undefined;

  constructor(guard: SessionGuard) {
    this.guard = guard;
  }

  /** Claude Code's internal agents have no type. */
  noteStart(agentId: string, type: string): void {
    if (type) this.#started.set(agentId, type);
  }

  /** `type` is that of a main conversation which runs as an agent. Under `--agent` it is the user's own. */
  async noteMainType(host: Host, type: string): Promise<void> {
    const { configFolder } = this.guard.recorder.folders;
    const team = await teamOfPane(host, configFolder, type);
    if (team) await this.#recordAgent(host, { agentId: MAIN, type });
    if (team?.name) await this.guard.recorder.joinTeam(host, team.name);
  }

  /** `scene` is undefined after a fault. */
  async launch(
    host: Host,
    spawn: Spawn,
    scene: Scene | undefined,
    next: (spawn: Spawn) => Promise<Spawned>,
  ): Promise<Spawned> {
    const { guard } = this;
    const { places } = guard.recorder.tally;
    const subject = { id: spawn.tool_use_id, type: spawn.subagentType, hasSpent: false };
    const isBuiltIn = guard.sources.get(spawn.subagentType) === "built-in";
    // Under `warn` only the budgets speak here, and otherwise they refuse: so one ruling is all that there can be.
    const ruling = scene && (ruleOnStart(scene, false) ?? ruleOnLaunch(spawn, isBuiltIn, scene));
    const { moveTo, refusal, action } = scene ? guard.orderFor(ruling, subject, scene) : {};
    if (refusal) {
      await guard.report(host, action);
      if (spawn.workflow) this.#forMain.add(refusal);
      return { deny: refusal };
    }

    places.add(spawn);
    const launching = next(moveTo ? { ...spawn, model: moveTo } : spawn).then(async (spawned) => {
      places.delete(spawn);
      const { agentId } = spawned;
      if (!agentId) return spawned;
      places.add(agentId);
      const { subagentType: type, parentAgentId: parentId, parentModel } = spawn;
      const agent = { agentId, type, parentId, parentModel, launch: launchOf(spawn, moveTo) };
      if (agentId !== spawned.teammateId) await this.#recordAgent(host, agent);
      await guard.report(host, action && { ...action, subjectId: agentId });
      return spawned;
    });
    this.#launches.set(spawn, launching);
    return launching.finally(() => {
      places.delete(spawn);
      this.#launches.delete(spawn);
    });
  }

  /** Early builds raise no spawn for a teammate, so the call's result is asked. */
  async noteCallResult(host: Host, { team_name: team, tmux_pane_id: pane }: CallResult): Promise<void> {
    if (!team || !pane || pane === "in-process") return;
    const { recorder } = this.guard;
    if (TMUX_PANE_ID.test(pane)) return recorder.joinTeam(host, team);
    if (isEnforcing((await this.guard.look(host)).file.policy)) recorder.tell(host, OUTSIDE_TMUX);
  }

  /** Undefined for the main conversation and for Claude Code's own helpers, which the guard never touches. */
  async subagentOf(host: Host, agentId: string | undefined): Promise<Subagent | undefined> {
    const { agents } = this.guard.recorder.tally;
    if (agentId === undefined) return agents.get(MAIN);
    // Its first request can overtake the answer to its launch.
    const mayBeIts = ([{ subagentType }]: [Spawn, unknown]): boolean => subagentType === this.#started.get(agentId);
    if (!agents.has(agentId))
      await Promise.allSettled([...this.#launches].filter(mayBeIts).map(([, answer]) => answer));
    if (!agents.has(agentId)) {
      const listed = (await host.agent.list()).find(({ id }) => id === agentId);
      const type = listed?.type ?? this.#started.get(agentId);
      const parentModel = this.#models.get(listed?.parentId ?? MAIN)?.own;
      const skill = /^\/([\w:.-]+)/.exec(listed?.description ?? "")?.[1];
      if (type) await this.#recordAgent(host, { agentId, type, parentId: listed?.parentId, parentModel, skill });
    }
    this.#started.delete(agentId);
    return agents.get(agentId);
  }

  async holdRequest(host: Host, agent: Subagent, step: Step): Promise<Order> {
    const { agentId } = agent.line;
    const { places } = this.guard.recorder.tally;
    this.#status.running.add(agentId);
    this.#scene = await this.guard.look(host);
    const order = this.guard.orderFor(ruleOnRequest(agent, step.model, this.#scene), guardedOf(agent), this.#scene);
    if (order.refusal) this.#refusals.set(agentId, order.refusal);
    else this.#refusals.delete(agentId);
    if (!order.refusal) places.add(agentId);
    else if (agent.requests.length === 0) places.delete(agentId);
    if (order.refusal && !(await this.#reportsToParent(host, agent))) this.#forMain.add(order.refusal);
    await this.guard.report(host, order.action);
    if (order.moveTo && !buildHas(this.#scene.build, "mutesProgressLabels")) {
      this.guard.recorder.tell(host, progressLabelsSentence(step.model));
    }
    return order;
  }

  /** Claude Code lists every agent but a workflow's. */
  async #reportsToParent(host: Host, { line }: Subagent): Promise<boolean> {
    if (line.agentId === MAIN) return true;
    if (line.launch) return !line.launch.workflowRunId;
    return (await host.agent.list().catch(() => [])).some(({ id }) => id === line.agentId);
  }

  /** What the main conversation has not heard. Asking counts as telling. */
  takeNews(): string[] {
    const news = [...this.#forMain].slice(0, MOST_NEWS);
    this.#forMain.clear();
    return news;
  }

  async statusLine(host: Host): Promise<StatusLine> {
    const { tally } = this.guard.recorder;
    if (tally.agents.size === 0) return {};
    // After a resume, the agents of the record have yet to meet the policy and its prices.
    if (!this.#scene) {
      this.#scene = await this.guard.look(host);
      for (const agent of tally.agents.values()) if (agent.requests[0]) this.#status.noteReply(agent, this.#scene);
    }
    return this.#status.lineOf(tally);
  }

  noteRequest({ agentId = MAIN, model }: Step, moveTo: string | undefined): void {
    this.#models.set(agentId, { own: model, sent: moveTo ?? model });
  }

  async recordReply(host: Host, step: Step, time: number, { usage, stopReason, toolUses }: StepResult): Promise<void> {
    if (!usage) return;
    const { recorder } = this.guard;
    const { agentId } = step;
    const requestedModel = this.#models.get(agentId ?? MAIN)?.sent ?? step.model;
    const reply = {
      time,
      agentId,
      model: usage.model ?? requestedModel,
      requestedModel,
      movedFrom: requestedModel === step.model ? undefined : step.model,
      effort: step.effort?.toString(),
      isCutShort: stopReason === null || undefined,
      tools: toolUses.length > 0 ? toolUses.map(({ name }) => name) : undefined,
    };
    await recorder.recordReply(host, reply, usage);
    const agent = recorder.tally.agents.get(agentId ?? MAIN);
    if (agent && this.#scene) this.#status.noteReply(agent, this.#scene);
  }

  /** A compaction is a request too, and one that cannot be moved: it goes to the model that Claude Code has the agent on. */
  async holdCompaction(host: Host, agent: Subagent): Promise<Order> {
    const model = this.#models.get(agent.line.agentId)?.own;
    if (!model) return {};
    const scene = await this.guard.look(host);
    const { refusal, moveTo } = this.guard.orderFor(ruleOnRequest(agent, model, scene), guardedOf(agent), scene);
    if (!moveTo) return { refusal };
    const reason = noCompactionSentence(agent.line.type, model);
    this.guard.recorder.tell(host, reason);
    return { refusal: reason };
  }

  async recordCompaction(host: Host, agentId: string | undefined, time: number, usage: Usage): Promise<void> {
    const model = (agentId && this.#models.get(agentId)?.own) || (await host.session.model());
    await this.guard.recorder.recordReply(host, { time, agentId, model, isCompaction: true }, usage);
  }

  async recordEnd(host: Host, loop: string | undefined, { reason, answer = "" }: TurnEnd): Promise<void> {
    const agentId = loop ?? MAIN;
    const { recorder } = this.guard;
    if (!recorder.tally.agents.has(agentId)) return;
    this.#status.running.delete(agentId);
    const refusal = this.#refusals.get(agentId);
    this.#refusals.delete(agentId);
    // An agent that has to hand its report back by a tool may deliver something else than its last words.
    if (refusal && !answer.includes(refusal)) this.#forMain.add(refusal);
    const outcome = refusal ? "killed" : (OUTCOMES[reason] ?? "failed");
    await recorder.record(host, { kind: "end", agentId, outcome });
  }

  #recordAgent(host: Host, agent: Omit<AgentLine, "version" | "id" | "time" | "kind">): Promise<void> {
    return this.guard.recorder.record(host, { kind: "agent", ...agent, source: this.guard.sources.get(agent.type) });
  }
}

function launchOf(spawn: Spawn, correctedTo: string | undefined): AgentLine["launch"] {
  // With no call of its own, an agent's description is the start of its prompt.
  const isCall = spawn.tool_use_id !== "" && !spawn.workflow;
  return {
    callId: spawn.tool_use_id || undefined,
    description: isCall ? spawn.description : undefined,
    workflowRunId: spawn.workflow?.runId,
    isFork: spawn.fork || undefined,
    model: spawn.model,
    correctedTo,
  };
}

/** Claude Code draws a plugin's status behind a warning sign, so routine figures go among the footer's labels. */
export interface StatusLine {
  warning?: string;
  label?: string;
}

/** The status line's text, kept up without a pass over the agents. */
class AgentStatus {
  readonly running = new Set<string>();
  readonly #wrong = new Map<string, WrongModel>();

  /** The module reads no definitions, so it knows what the policy and the launch name. */
  noteReply(agent: Subagent, scene: Scene): void {
    const { agentId, type, launch } = agent.line;
    const { model = "", movedFrom } = agent.requests.at(-1) ?? {};
    const named = movedFrom || launch?.correctedTo || launch?.isFork ? undefined : aliasOf(launch?.model ?? "");
    const missesName = named && claudeModelOf(model) && !meets(model, named, scene.settings.remaps);
    const unmet = isUnexpected(model, agent, scene) ? expectedOf(type, scene.file.expectations)?.join(",") : undefined;
    const shouldBe = missesName ? named : unmet;
    if (shouldBe) this.#wrong.set(agentId, { type, models: [model], shouldBe });
  }

  lineOf({ agents, spend, readings }: SpendSoFar): StatusLine {
    const [wrong] = this.#wrong.values();
    const counts = { running: this.running.size, done: agents.size - this.running.size };
    const reading = readings.find(({ kind, resetsAt }) => kind === FIVE_HOUR && (resetsAt ?? 0) > Date.now());
    const window = reading && { usedPercent: reading.percent };
    const text = withoutControls(statusText({ ...counts, spend, wrong, wrongCount: this.#wrong.size, window }));
    return wrong ? { warning: text } : { label: text };
  }
}
