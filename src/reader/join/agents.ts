import { flatMap, groupBy, isPresent, sortBy, sumBy } from "../../base/lists.js";
import type { ClientTotal, Notice, Rewrite } from "../../model/facts-schema.js";
import { distinctReadings } from "../../model/limits.js";
import { promptSize, type Request, withTokens } from "../../model/request.js";
import { type AgentLog, type SessionLog, UNATTRIBUTED, type Unlogged } from "../../model/session.js";
import type { Warning } from "../../model/verdict-schema.js";
import { missingLogsIn, warning } from "../../model/warning.js";
import { noFacts, type SessionPart, type Transcript, warningsOf } from "../facts.js";
import type { Meta, WorkflowRun } from "../read-logs.js";
import type { CallSite, Link, Unlinked } from "./launch.js";
import { callSitesOf, launchOf, linkAgents, stagesReached, sureCallOf, withRecordedLaunch } from "./launch.js";
import { findOwners, isFork, type Ownership } from "./ownership.js";
import type { Joined, WorkflowStep } from "./transcripts.js";
import {
  gapsOf,
  groupByAgent,
  joinTranscripts,
  lostLaunches,
  lostLaunchWarnings,
  outcomeOf,
  unloggedByAgent,
  workflowStepsOf,
} from "./transcripts.js";

/** Turns sessions that may share requests into agents, each with its own requests and its launch. */
export function assembleSessions(parts: readonly SessionPart[]): SessionLog[] {
  const ownership = findOwners(parts);
  const present = new Set(parts.map((part) => part.id));
  return parts
    .filter(({ transcripts }) => transcripts.length > 0)
    .map((part) => assembleSession(part, ownership, present));
}

/** What a session's transcripts say about each other. */
interface Relations {
  byId: Map<string, Joined>;
  links: Map<Unlinked, Link>;
  notices: Map<string | undefined, Notice>;
  rewrites: Map<string | undefined, Rewrite>;
  steps: Map<string | undefined, WorkflowStep>;
  workflows: readonly WorkflowRun[];
  warnings: Map<Joined, Warning[]>;
  ownership: Ownership;
  unlogged: Map<Joined, Unlogged[]>;
}

function assembleSession(part: SessionPart, ownership: Ownership, present: ReadonlySet<string>): SessionLog {
  const { transcripts, workflows } = part;
  const joined = sortBy(
    [...groupByAgent(transcripts)].map(([id, group]) => joinTranscripts(id, group, ownership)),
    (agent) => [agent.id === "main" ? 0 : 1, agent.startedAt ?? Number.POSITIVE_INFINITY, agent.id],
  );
  const byId = new Map(joined.map((agent) => [agent.id, agent]));
  const main = byId.get("main");
  const sites = callSitesOf(joined, (agent) => agent.requests);
  // A branch can resume an agent that its origin launched.
  const inherited = callSitesOf(main ? [main] : [], ({ last }) => ownership.copiedRequests(last));
  const subagents = joined.filter((agent) => roleOf(agent) === "subagent");
  const links = linkAgents(subagents, sites.concat(inherited));
  const faultsOf = (agent: Joined): Warning[] => [
    ...flatMap(agent.transcripts, warningsOf),
    ...gapsOf(agent, links.get(agent), present),
  ];
  const warnings = new Map(joined.map((agent) => [agent, faultsOf(agent)]));
  const allNotices = flatMap(transcripts, ({ facts }) => facts.notices ?? []);
  const notices = sortBy(allNotices, ({ time }) => [time ?? 0]);
  const relations: Relations = {
    byId,
    links,
    notices: new Map(notices.map((notice) => [notice.id, notice])),
    rewrites: new Map(flatMap(transcripts, ({ facts }) => facts.rewrites ?? []).map((each) => [each.callId, each])),
    steps: workflowStepsOf(workflows),
    workflows,
    warnings,
    ownership,
    unlogged: unloggedByAgent(joined, ownership),
  };
  const siteOrder = new Map(sites.map((site, index) => [site.call, index]));
  const launchOrder = sortBy(joined, (agent) => {
    const link = links.get(agent);
    const time = link?.request.time ?? agent.startedAt ?? Number.POSITIVE_INFINITY;
    return [agent === main ? 0 : agent.id === UNATTRIBUTED ? 2 : 1, time, (link && siteOrder.get(link.call)) ?? 0];
  });
  const { agents, loops } = inTreeOrder(launchOrder.map((agent) => describe(agent, relations)));
  const lost = lostLaunches(sites, links, byId);
  const titled = main ? [main.last, ...main.transcripts].map(({ facts }) => facts) : [];

  return {
    id: part.id,
    folder: part.folder,
    cwd: joined.find((agent) => agent.first.facts.cwd)?.first.facts.cwd,
    addedFolders: joined.find((agent) => agent.first.facts.addedFolders)?.first.facts.addedFolders,
    agents,
    lostAgents: lost.filter(({ call }) => call.tool === "agent").map((site) => lostAgentOf(site, part.id, relations)),
    title: [...titled.map((facts) => facts.customTitle), ...titled.map((facts) => facts.generatedTitle)].find(
      isPresent,
    ),
    lastTurn: main?.last.facts.lastTurn,
    logsSkills: transcripts.some(({ facts }) => facts.logsSkills),
    failedCallIds: sites.filter(({ call }) => call.failed).map(({ call }) => call.id),
    saved: part.saved,
    clientTotal: main?.last.facts.clientTotal ?? billedTotalOf(transcripts),
    guardActions: flatMap(transcripts, ({ facts }) => facts.recorded?.guardActions ?? []),
    limitReadings: distinctReadings(flatMap(transcripts, ({ facts }) => facts.limitReadings ?? [])),
    warnings: [
      ...flatMap(warnings.values(), (own) => own),
      ...lostLaunchWarnings(lost, main),
      ...(part.launchersOfGuests ?? []).map((launcher) => warning("counted-elsewhere", null, launcher)),
      ...loops.map((agent) => warning("parent-loop", agent.file, agent.id)),
    ],
  };
}

/** Claude Code's own account, where a headless run's results cover the whole session. */
function billedTotalOf(transcripts: readonly Transcript[]): ClientTotal | undefined {
  const totals = transcripts.filter(({ facts }) => facts.bill).map(({ facts }) => facts.clientTotal);
  if (totals.length === 0 || !totals.every(isPresent) || !transcripts.every(({ facts }) => facts.isPrinted))
    return undefined;
  const costUsd = sumBy(totals, (total) => total.costUsd);
  return { costUsd, promptTokens: sumBy(totals, (total) => total.promptTokens), isStale: false };
}

/** All that a call says of an agent with no transcript. */
function lostAgentOf(site: CallSite, sessionId: string, relations: Relations): AgentLog {
  const { call, request, caller } = site;
  const agentId = call.agentId ?? call.id;
  const facts = { ...noFacts(), version: request.version, startedAt: request.time };
  const transcripts: [Transcript] = [{ path: caller.file, sessionId, agentId, facts, warnings: [] }];
  const blank = joinTranscripts(agentId, transcripts, relations.ownership);
  const agent = { ...blank, helperType: undefined };
  return describe(agent, { ...relations, links: new Map([[agent, { ...site, isAmbiguous: false }]]) });
}

function roleOf({ id, helperType }: Joined): AgentLog["role"] {
  if (id === "main" || id === UNATTRIBUTED) return id;
  return helperType ? "helper" : "subagent";
}

function describe(agent: Joined, relations: Relations): AgentLog {
  const { id, meta, first, last, version, transcripts } = agent;
  const { byId, steps, notices, ownership } = relations;
  const link = relations.links.get(agent);
  const role = roleOf(agent);
  const call = link?.call.tool === "agent" ? link.call : undefined;
  const rewrite = relations.rewrites.get(sureCallOf(link)?.id);
  const forked = isFork(first) || ((rewrite ?? call)?.type ?? first.facts.agentType) === "fork";
  const isNested = (meta?.spawnDepth ?? 1) > 1 && !agent.workflowRunId;
  const parentId =
    role === "main" || role === UNATTRIBUTED
      ? null
      : (link?.caller.id ?? meta?.parentAgentId ?? (isNested ? null : "main"));
  const parent = parentId === null ? undefined : byId.get(parentId);
  const logged = withOutputFromResult(agent.requests, link);
  const requests = logged.some((request) => request.lacksUsage)
    ? logged.filter((request) => !request.lacksUsage)
    : logged;
  const step = steps.get(id);
  const runId = agent.workflowRunId ?? step?.run.runId;
  const run = step?.run ?? relations.workflows.find((each) => each.runId === runId);
  const rateLimits = flatMap(transcripts, ({ facts }) => facts.rateLimits ?? []);
  const { outcome, runningUntil } =
    role === "subagent" ? outcomeOf(agent, { call: link?.call, notice: notices.get(id), step }) : {};
  const fatalError = outcome === "failed" ? last.facts.lastError : undefined;
  let endedAt = fatalError?.time;
  for (const { endTime, time } of requests) endedAt = Math.max(endedAt ?? 0, endTime ?? time ?? 0) || undefined;
  const main = byId.get("main");
  const type = agent.helperType ?? typeOf(agent, link, rewrite);
  const stages = role === "subagent" ? stagesReached(main?.last.facts.stages ?? [], agent, link) : [];
  const recorded = transcripts.find(({ facts }) => facts.recorded)?.facts.recorded;
  const launch = launchOf(agent, {
    link,
    rewrite,
    parent,
    main,
    version,
    isFork: forked,
    type,
    skill: first.facts.skill,
    stages,
    step,
  });
  const skill = launch.skill ?? link?.request.skill;
  const movedTo = stages.findLast(({ cwd }) => cwd)?.cwd;
  return {
    id,
    laterIds: transcripts.map((each) => each.agentId).filter((other) => other !== id),
    role,
    type,
    description: step?.label ?? meta?.description ?? (link?.isAmbiguous ? null : (link?.call.description ?? null)),
    parentId,
    file: agent.file,
    requests: skill ? requests.map((request) => (request.skill ? request : { ...request, skill })) : requests,
    launch: withRecordedLaunch(launch, recorded, sureCallOf(link) !== undefined),
    cwd: movedTo === main?.first.facts.cwd ? undefined : movedTo,
    isFork: forked,
    inheritsHistory: agent.inheritsHistory,
    isBuiltIn: meta?.isBuiltIn ?? recorded?.isBuiltIn,
    typeIsName: isTeammate(meta) && !sureCallOf(link),
    version,
    launchedAt: agent.launchedAt,
    startedAt: agent.startedAt,
    endedAt,
    workflow: runId ? { id: runId, name: run?.workflowName ?? null, phase: step?.phaseTitle ?? null } : undefined,
    outcome,
    runningUntil,
    failure: fatalError?.reason,
    limitHits: rateLimits
      .filter(ownership.isOwnEvent)
      .map(({ time, kind = "unknown", resetsAt = null }) => ({ time, kind, resetsAt })),
    unlogged: relations.unlogged.get(agent) ?? [],
    missingLogs: missingLogsIn(relations.warnings.get(agent) ?? []),
    sizes: { promptParts: first.facts.sizes.promptParts, lateHandBacks: last.facts.sizes.lateHandBacks },
  };
}

/** A teammate's meta file gives its name as its type. */
function isTeammate(meta: Meta | undefined): boolean {
  return meta?.name !== undefined && meta.name === meta.agentType;
}

function typeOf({ meta, first, workflowRunId }: Joined, link: Link | undefined, rewrite?: Rewrite): string | null {
  const call = rewrite ?? sureCallOf(link);
  const called = call && (call.type ?? (isFork(first) ? "fork" : "general-purpose"));
  if (isTeammate(meta) && called) return called;
  return meta?.agentType || called || first.facts.agentType || (workflowRunId ? "workflow-subagent" : null);
}

/** The parent's result can hold a later output count for the last request, though it too can be a placeholder. */
function withOutputFromResult(requests: Request[], link: Link | undefined): Request[] {
  const last = requests.at(-1);
  const told = link?.call.lastUsage;
  if (!last || last.final || !told || told.output <= last.tokens.output) return requests;
  // After a resume, the result describes an earlier request than the last.
  if (promptSize(told) !== promptSize(last.tokens)) return requests;
  return requests.with(-1, withTokens(last, { ...last.tokens, output: told.output }));
}

/** Puts each agent after its parent, keeping their order otherwise. A loop of parents is cut, and returned. */
function inTreeOrder(agents: readonly AgentLog[]): { agents: AgentLog[]; loops: AgentLog[] } {
  const byId = new Map<string | null, AgentLog>(agents.map((agent) => [agent.id, agent]));
  const children = groupBy(agents, (agent) => agent.parentId);
  const placed = new Set<AgentLog>();
  const place = (root: AgentLog): void => {
    const waiting = [root];
    for (let agent = waiting.pop(); agent; agent = waiting.pop()) {
      if (placed.has(agent)) continue;
      placed.add(agent);
      for (const child of children.get(agent.id)?.toReversed() ?? []) waiting.push(child);
    }
  };
  for (const agent of agents) if (!byId.has(agent.parentId)) place(agent);

  const loops: AgentLog[] = [];
  for (const agent of agents) {
    if (placed.has(agent)) continue;
    const climbed = new Set<AgentLog>();
    let member = agent;
    for (; !climbed.has(member); member = byId.get(member.parentId) ?? member) climbed.add(member);
    member.parentId = null;
    member.launch.parentModels = [];
    loops.push(member);
    place(member);
  }
  return { agents: [...placed], loops };
}
