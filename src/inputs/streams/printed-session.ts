import { fingerprint } from "../../base/ids.js";
import { entryOf, flatMap, sortBy, sumBy } from "../../base/lists.js";
import type { Call } from "../../model/facts-schema.js";
import type { LimitReading } from "../../model/limits.js";
import type { Request } from "../../model/request.js";
import { warning } from "../../model/warning.js";
import { outcomeOfStatus } from "../../reader/calls.js";
import type { SessionPart, Transcript } from "../../reader/facts.js";
import { blocksOf, lineOf, timeOf } from "../../reader/line-schema.js";
import type { WorkflowRun } from "../../reader/read-logs.js";
import { billOf, Runs } from "./bill.js";
import type { Init, Result, StreamEvent, Task } from "./event-schema.js";
import {
  backgroundSchema,
  callResultSchema,
  compactionSchema,
  initSchema,
  messageSchema,
  partialSchema,
  rateLimitSchema,
  resultSchema,
  taskSchema,
} from "./event-schema.js";
import { PrintedAgent, rewritesOf, typeCorrectedIn } from "./printed-agent.js";

type Step = NonNullable<NonNullable<WorkflowRun["workflowProgress"]>[number]>;

interface Workflow {
  name?: string;
  call?: Call;
  status?: string;
  steps: Map<PrintedAgent, Step>;
}

/** The rules that give each event of one session to its agent. */
export class PrintedSession {
  readonly #id: string;
  readonly #runs = new Runs();
  readonly #main: PrintedAgent;
  readonly #agents: PrintedAgent[] = [];
  /** By an agent's own id, and by that of each call that set it to work. */
  readonly #known = new Map<string | undefined, PrintedAgent>();
  readonly #calls = new Map<string | undefined, Call>();
  readonly #workflows = new Map<string, Workflow>();
  readonly #correctedTypes = new Set<string>();
  readonly #readings: LimitReading[] = [];
  /** Older builds date few events. The others take the next time that is printed. */
  #undated: ((time: number) => void)[] = [];
  #time: number | undefined;
  #init: Init | undefined;
  /** A reply came before any `init`, as in the tail of a job's log. */
  #lacksStart = false;
  /** What the last list of background tasks holds, of agents and workflows. */
  #backgroundIds: (string | undefined)[] = [];
  /** The last result counts more subagents as started than as ended. */
  #awaitsAgents = false;

  constructor(id: string) {
    this.#id = id;
    this.#main = this.#newAgent("main");
  }

  add(event: StreamEvent, value: object): void {
    const { type, subtype } = event;
    const time = timeOf({ timestamp: event.timestamp ?? event.written_at });
    if (time !== undefined) this.#setTime(time);
    if (type === "assistant") this.#addReply(event);
    else if (type === "user") this.#addUserEvent(event);
    else if (type === "stream_event") this.#addPartial(event, value);
    else if (type === "rate_limit_event") this.#addReadings(value);
    else if (type === "result") this.#addResult(event, value);
    else if (subtype === "init") this.#addInit(initSchema.parse(value));
    else if (subtype === "compact_boundary") this.#addCompaction(event, value);
    else if (subtype === "ui_log" || subtype === "informational") this.#addMessage(value);
    else if (subtype === "background_tasks_changed") this.#addBackground(value);
    else if (subtype === "task_started") this.#addStart(taskSchema().parse(value));
    else if (subtype === "task_progress") this.#addProgress(taskSchema().parse(value));
    else if (subtype === "task_notification") this.#addEnd(taskSchema().parse(value));
    if (time !== undefined) this.#setTime(time);
  }

  #setTime(time: number): void {
    this.#time = time;
    for (const date of this.#undated.splice(0)) date(time);
  }

  #newAgent(id: string): PrintedAgent {
    const agent = new PrintedAgent(id, (request, maker) => this.#addRequest(request, maker));
    this.#agents.push(agent);
    this.#undated.push((time) => {
      agent.facts.startedAt ??= time;
    });
    return agent;
  }

  #addRequest(request: Request, agent: PrintedAgent): void {
    request.version ??= this.#init?.claude_code_version;
    this.#runs.addReply({ request, agent, mainModel: agent === this.#main ? this.#init?.model : undefined });
    if (request.time !== undefined) return;
    this.#undated.push((time) => {
      request.time ??= time;
    });
  }

  #agentWith(id: string | undefined, callId: string | undefined): PrintedAgent {
    const agent = this.#known.get(id) ?? this.#known.get(callId) ?? this.#newAgent(callId ?? "");
    agent.id = id ?? agent.id;
    agent.call ??= this.#calls.get(callId);
    if (id) this.#known.set(id, agent);
    if (callId) this.#known.set(callId, agent);
    return agent;
  }

  #speakerOf(event: StreamEvent): PrintedAgent {
    const callId = event.parent_tool_use_id;
    if (!callId) return this.#main;
    const isStranger = !this.#known.has(callId) && !this.#calls.has(callId);
    const agent = this.#agentWith(event.agent_id ?? (isStranger ? this.#resumedFor(event)?.id : undefined), callId);
    agent.meta.agentType ??= event.subagent_type;
    agent.meta.description ??= event.task_description;
    return agent;
  }

  /** A resumed agent's events name the call of an earlier run, and on older builds no agent. */
  #resumedFor({ task_description }: StreamEvent): PrintedAgent | undefined {
    return this.#agents.find(
      ({ isResumed, facts, meta }) =>
        isResumed && facts.sessionIds.length === 0 && (task_description ?? meta.description) === meta.description,
    );
  }

  #addInit(init: Init): void {
    const { facts } = this.#main;
    this.#init = init;
    facts.cwd ??= init.cwd;
    facts.version ??= init.claude_code_version;
    if (init.additional_directories?.length) facts.addedFolders = init.additional_directories;
    this.#runs.begin();
  }

  #addReply(event: StreamEvent): void {
    const agent = this.#speakerOf(event);
    if (!this.#init) this.#lacksStart = true;
    agent.add(event, this.#init);
    for (const call of agent.facts.requests.at(-1)?.calls ?? []) this.#calls.set(call.id, call);
  }

  #addUserEvent(event: StreamEvent): void {
    const awaited = blocksOf(lineOf({ message: event.message }).message?.content)
      .flatMap((block) => this.#calls.get(block.tool_use_id ?? "") ?? [])
      .filter((call) => call.launched === undefined);
    this.#speakerOf(event).add(event, this.#init);
    for (const call of awaited) {
      if (!call.launched || call.tool === "workflow") continue;
      const toolUses = callResultSchema.safeParse(event.tool_use_result).data?.totalToolUseCount;
      const agent = this.#agentWith(call.agentId, call.id);
      // The oldest builds give a result no status.
      agent.addAnswer({ ...call, hasReturned: call.hasReturned ?? event.tool_use_result === undefined }, toolUses);
    }
  }

  #addPartial(event: StreamEvent, value: object): void {
    const partial = partialSchema().parse(value).event;
    if (partial) this.#speakerOf(event).addPartial(event, partial, this.#init);
  }

  #addCompaction(event: StreamEvent, value: object): void {
    const preTokens = compactionSchema.parse(value).compact_metadata?.pre_tokens;
    this.#speakerOf(event).add(event, this.#init, { compactMetadata: { preTokens } });
  }

  #addMessage(value: object): void {
    const { text, content } = messageSchema.parse(value);
    const type = typeCorrectedIn(text ?? content);
    if (type) this.#correctedTypes.add(type);
  }

  #addBackground(value: object): void {
    const tasks = backgroundSchema.parse(value).tasks ?? [];
    this.#backgroundIds = tasks
      .filter((task) => /^local_(agent|workflow)$/.test(task?.task_type ?? ""))
      .map((task) => task?.task_id);
  }

  /** A result is not the end while work goes on in the background, though the GitHub Action stops reading there. */
  get #isUnfinished(): boolean {
    const hasEnded = (id: string | undefined): boolean =>
      this.#known.get(id)?.hasEnded ?? this.#workflows.get(id ?? "")?.status !== undefined;
    return (
      this.#awaitsAgents ||
      !this.#backgroundIds.every(hasEnded) ||
      ![...this.#workflows.keys()].every(hasEnded) ||
      this.#agents.some(({ wasAnnounced, hasEnded, call }) => wasAnnounced && !hasEnded && !call?.failed)
    );
  }

  #addStart(task: Task): void {
    const call = this.#calls.get(task.tool_use_id);
    if (task.task_type === "local_workflow" && task.task_id) {
      this.#workflows.set(task.task_id, { name: task.workflow_name, call, steps: new Map() });
    }
    if (task.task_type ? task.task_type !== "local_agent" : !call) return;
    const isNew = !this.#known.has(task.task_id);
    const agent = this.#agentWith(task.task_id, task.tool_use_id);
    agent.wasAnnounced = true;
    agent.hasEnded = false;
    if (isNew && !call && task.tool_use_id && !task.parent_task_id) agent.isResumed = true;
    agent.meta.agentType ??= task.subagent_type;
    agent.meta.description ??= task.description;
    agent.meta.parentAgentId ??= task.parent_task_id;
    agent.meta.spawnDepth ??= task.spawn_depth;
  }

  /** All that a stream says of a workflow's agents. */
  #addProgress({ task_id, workflow_progress }: Task): void {
    if (!task_id || !workflow_progress) return;
    const { steps } = entryOf(this.#workflows, task_id, (): Workflow => ({ steps: new Map() }));
    for (const step of workflow_progress) {
      if (!step?.agentId) continue;
      const agent = this.#agentWith(step.agentId, undefined);
      agent.meta.agentType = step.agentType;
      agent.meta.inWorkflowRun = true;
      agent.askedModel = step.model;
      agent.hasEnded = step.state === "done" || step.state === "error";
      agent.standInForFirst();
      // With no label of its own, an agent goes by the start of its prompt.
      const isPrompt = step.promptPreview?.startsWith(step.label?.slice(0, -1) ?? "");
      const label = isPrompt ? undefined : step.label;
      steps.set(agent, { agentId: step.agentId, label, phaseTitle: step.phaseTitle, state: step.state });
    }
  }

  #addEnd({ task_id: id, status }: Task): void {
    const workflow = this.#workflows.get(id ?? "");
    if (workflow) workflow.status = status;
    const agent = this.#known.get(id);
    if (!id || !agent) return;
    const outcome = outcomeOfStatus(status);
    agent.hasEnded = true;
    // The result of a foreground call is still to come, and says more.
    const isAwaited = agent.call !== undefined && agent.call.launched === undefined;
    const mayHaveWorked = outcome === "completed" || agent.meta.parentAgentId !== undefined;
    if (mayHaveWorked && !(isAwaited && outcome === "completed")) agent.standInForFirst();
    const { facts } = this.#main;
    this.#undated.push((time) => {
      agent.endedAt = time;
      facts.notices ??= [];
      facts.notices.push({ id, outcome, time });
    });
  }

  #addReadings(value: object): void {
    const info = rateLimitSchema.parse(value).rate_limit_info;
    const windows = info?.unifiedWindows ?? (info?.rateLimitType ? { [info.rateLimitType]: info } : {});
    for (const [kind, window] of Object.entries(windows)) {
      if (window?.utilization === undefined) continue;
      // 0.14 * 100 is 14.000000000000002.
      const percent = Math.round(window.utilization * 10_000) / 100;
      const resetsAt = window.resetsAt === undefined ? null : window.resetsAt * 1000;
      const add = (time: number): void => void this.#readings.push({ time, kind, percent, resetsAt });
      // It follows the reply that brought it. The next time may be the next reply's, which it does not hold yet.
      if (this.#time !== undefined && this.#undated.length === 0) add(this.#time);
      else this.#undated.push(add);
    }
  }

  #addResult(event: StreamEvent, value: object): void {
    const result = resultSchema.parse(value);
    // A later run may begin long after this one.
    if (this.#time !== undefined) this.#setTime(this.#time);
    const { spawned = 0, completed = spawned, failed = 0, killed = 0 } = result.subagent_stats ?? {};
    const killedInAll = typeof killed === "number" ? killed : sumBy(Object.values(killed), (count) => count ?? 0);
    this.#awaitsAgents = spawned > completed + failed + killedInAll;
    this.#standInForSkill(result);
    const id = fingerprint(event.uuid ?? JSON.stringify(result));
    this.#runs.addResult(id, result, { time: this.#time, version: this.#init?.claude_code_version });
  }

  /** A run that is only a forked skill prints no reply, and all that its result holds is that agent's. */
  #standInForSkill({ modelUsage = {} }: Result): void {
    const [, skill, ...others] = this.#agents;
    if (!skill || skill.call || others.length > 0 || this.#main.facts.requests.length > 0) return;
    const [dearest] = sortBy(Object.entries(modelUsage), ([, { costUSD = 0 }]) => [-costUSD]);
    skill.askedModel ??= dearest?.[0];
    skill.standInForFirst();
  }

  /** No transcripts when the events held no reply and no result. */
  finish(path: string): Pick<SessionPart, "transcripts" | "workflows"> {
    if (this.#time !== undefined) this.#setTime(this.#time);
    const runs = this.#runs.billed;
    const main = this.#main.facts;
    if (!this.#init && runs.length === 0 && this.#agents.every(({ facts }) => facts.requests.length === 0)) {
      return { transcripts: [], workflows: [] };
    }
    const workflows = [...this.#workflows].map(([id, each]) => ({ ...each, runId: each.call?.workflowRunId ?? id }));
    const runIds = new Map(
      flatMap(workflows, ({ steps, runId }) => [...steps.keys()].map((agent) => [agent, runId] as const)),
    );
    const hasEvents = this.#init !== undefined || main.requests.length > 0 || this.#agents.length > 1;
    const agents = (hasEvents ? this.#agents : []).map((agent) => this.#transcriptOf(agent, path, runIds.get(agent)));
    const bills = runs.map((run) => billOf(run, this.#id, path));
    if (this.#correctedTypes.size > 0) main.rewrites = rewritesOf(this.#agents, this.#correctedTypes);
    if (this.#readings.length > 0) main.limitReadings = this.#readings;
    if (runs.some(({ carriedOver }) => carriedOver.size > 0)) main.opensMidway = true;
    if (this.#lacksStart) agents[0]?.warnings.push(warning("no-start", path));
    if (this.#runs.isCutOff) (agents[0] ?? bills[0])?.warnings.push(warning("no-result", path));
    else if (this.#isUnfinished) (agents[0] ?? bills[0])?.warnings.push(warning("unfinished-run", path));
    return {
      transcripts: [...agents, ...bills],
      workflows: workflows.map(({ runId, name, status, steps }) => ({
        runId,
        workflowName: name,
        status: status ?? "running",
        workflowProgress: [...steps.values()],
      })),
    };
  }

  #transcriptOf(agent: PrintedAgent, path: string, workflowRunId: string | undefined): Transcript {
    const { id, facts, meta, call } = agent;
    const isMain = agent === this.#main;
    facts.isPrinted = true;
    facts.sessionIds = [this.#id];
    facts.agentIds = isMain ? [] : [id];
    facts.version ??= this.#init?.claude_code_version;
    facts.opensMidway = agent.isResumed;
    facts.lastTurn = undefined;
    // A result holds what a log leaves out.
    if (this.#runs.billed.length > 0) facts.unlogged = undefined;
    if (this.#time !== undefined) facts.faults = facts.faults?.filter(({ kind }) => kind !== "bad-timestamps");
    return {
      path,
      sessionId: this.#id,
      agentId: id,
      workflowRunId,
      meta: isMain ? undefined : { ...meta, toolUseId: call?.id, isFork: meta.agentType === "fork" || undefined },
      facts,
      warnings: agent.gapsIn(path),
    };
  }
}
