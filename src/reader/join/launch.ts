import { distinct, flatMap, groupBy, isPresent } from "../../base/lists.js";
import { buildHas } from "../../model/builds.js";
import type { Call, Recorded, Rewrite, Stage } from "../../model/facts-schema.js";
import { meets } from "../../model/model-names.js";
import type { Request } from "../../model/request.js";
import type { Launch } from "../../model/session.js";
import type { Meta } from "../read-logs.js";
import type { WorkflowStep } from "./transcripts.js";

/** An agent's files joined, before it is known who launched it. */
export interface Unlinked {
  id: string;
  file: string;
  requests: Request[];
  meta?: Meta;
  /** It is known from a stream, whose meta says nothing of what the launch named. */
  isPrinted?: boolean;
  workflowRunId?: string;
  firstMessageHash?: string;
  launchedAt?: number;
}

export interface CallSite {
  call: Call;
  request: Request;
  caller: Unlinked;
}

export function callSitesOf<Agent extends Unlinked>(
  agents: readonly Agent[],
  requestsOf: (agent: Agent) => readonly Request[],
): CallSite[] {
  const sites: CallSite[] = [];
  for (const caller of agents) {
    for (const request of requestsOf(caller))
      request.calls?.forEach((call) => void sites.push({ call, request, caller }));
  }
  return sites;
}

interface LinkRule {
  ofAgent(agent: Unlinked): string | undefined;
  ofCall(call: Call): string | undefined;
  /** A name or a prompt can recur, so it links only calls that are still free. */
  isWeak?: boolean;
}

/** Best first. */
const RULES: readonly LinkRule[] = [
  { ofAgent: (agent) => agent.meta?.toolUseId, ofCall: (call) => call.id },
  { ofAgent: (agent) => agent.id, ofCall: (call) => call.agentId },
  { ofAgent: (agent) => agent.workflowRunId, ofCall: (call) => call.workflowRunId },
  { ofAgent: (agent) => agent.meta?.name, ofCall: (call) => call.name, isWeak: true },
  { ofAgent: (agent) => agent.firstMessageHash, ofCall: (call) => call.promptHash, isWeak: true },
];

export interface Link extends CallSite {
  /** Several calls fit equally, and they did not all ask for the same. */
  isAmbiguous: boolean;
}

/** The Agent call whose type, model and effort are surely this agent's. */
export function sureCallOf(link: Link | undefined): Call | undefined {
  return link?.call.tool === "agent" && !link.isAmbiguous ? link.call : undefined;
}

/** The call that launched each agent. `agents` come in the order in which they began. */
export function linkAgents(agents: readonly Unlinked[], sites: readonly CallSite[]): Map<Unlinked, Link> {
  const links = new Map<Unlinked, Link>();
  const taken = new Set<Call>();
  for (const rule of RULES) {
    if (links.size === agents.length || sites.length === 0) break;
    const isFree = ({ call }: CallSite): boolean => !taken.has(call) && !call.agentId;
    const open = sites.filter((site) => isPresent(rule.ofCall(site.call)) && (!rule.isWeak || isFree(site)));
    const sitesByKey = groupBy(open, ({ call }) => rule.ofCall(call));
    const ambiguousKeys = new Set(
      [...sitesByKey].flatMap(([key, group]) => (rule.isWeak && differ(group) ? [key] : [])),
    );

    for (const agent of agents) {
      if (links.has(agent) || (rule.isWeak && agent.meta?.toolUseId)) continue;
      const key = rule.ofAgent(agent);
      const candidates = sitesByKey.get(key);
      if (!candidates) continue;
      const fits = (site: CallSite): boolean => site.caller !== agent && (!rule.isWeak || isFree(site));
      // A call fails when it is denied, but also when its agent is interrupted.
      const site = candidates.find((each) => fits(each) && !each.call.failed) ?? candidates.find(fits);
      if (!site) continue;
      const { call, request, caller } = site;
      links.set(agent, { call, request, caller, isAmbiguous: ambiguousKeys.has(key) });
      taken.add(site.call);
    }
  }
  return links;
}

function differ(sites: readonly CallSite[]): boolean {
  return new Set(sites.map(({ call }) => JSON.stringify([call.type, call.model, call.effort]))).size > 1;
}

export interface LaunchClues {
  link?: Link;
  rewrite?: Rewrite;
  parent?: Unlinked;
  main?: Unlinked;
  version?: string;
  isFork: boolean;
  type: string | null;
  /** The skill that its own transcript names. */
  skill?: string;
  /** Those that the session had reached. */
  stages: readonly Stage[];
  step?: WorkflowStep;
}

/** What the logs say about how an agent was launched, and what they leave open. */
export function launchOf(agent: Unlinked, clues: LaunchClues): Launch {
  const { link, rewrite, parent, main, version, isFork, type, skill, stages, step } = clues;
  const { meta } = agent;
  const via = viaOf(agent, link, skill);
  const callRequest = link && via !== "workflow" ? link.request : undefined;
  const around = callRequest
    ? distinct([...modelsAt(link?.caller, callRequest), link?.call.callerModel])
    : modelsAround(parent, agent.launchedAt);
  // A workflow launches agents long after its call, and may hold on to the model of that moment.
  const atCall = link && !callRequest ? modelsAt(link.caller, link.request) : [];
  const parentModels = distinct([...around, ...atCall, step?.run.defaultModel]);
  const call = sureCallOf(link);
  const inMeta = !call && meta && !isFork && !agent.isPrinted ? namedInMeta(meta, via, version) : undefined;
  const named = inMeta?.modelIsKnown || call || !step ? inMeta : namedInScript(step);
  return {
    via,
    callId: link?.call.id ?? meta?.toolUseId,
    noticeId: link?.call.noticeId,
    model: (call ?? named)?.model,
    effort: (call ?? meta)?.effort,
    rewrite,
    // Only the main conversation's prompts log the mode.
    inPlanMode:
      link?.caller === main ? link?.call.inPlanMode === true : lastCallOf(main, agent.launchedAt)?.inPlanMode === true,
    modelIsKnown: call !== undefined || (named?.modelIsKnown ?? false),
    effortIsKnown: !!call || meta?.effort !== undefined || (via === "call" && !buildHas(version, "callEffort")),
    resolvedModel: link?.isAmbiguous ? undefined : link?.call.resolvedModel,
    parentModels,
    mainModels: parent === main ? parentModels : modelsAround(main, agent.launchedAt),
    sessionStartedAt: main?.launchedAt,
    file: link?.caller.file,
    skill: via === "skill" ? (skill ?? link?.call.description) : undefined,
    listed: listingOf(type, stages),
  };
}

/** The plugin's module saw the launch, where the logs only let it be worked out. A call in the log is what Claude wrote. */
export function withRecordedLaunch(launch: Launch, recorded: Recorded | undefined, hasCall: boolean): Launch {
  if (!recorded) return launch;
  const { parentModel, movedTo, moveChangedAt, isFromFlag } = recorded;
  const named = recorded.launch && !hasCall && { model: recorded.launch.model, modelIsKnown: true };
  const parentModels = distinct([parentModel, ...launch.parentModels]);
  return { ...launch, ...named, parentModels, movedTo, moveChangedAt, isFromFlag };
}

export function stagesReached(stages: readonly Stage[], { launchedAt = 0 }: Unlinked, link: Link | undefined): Stage[] {
  const launch = Math.max(launchedAt, link?.request.time ?? 0);
  return stages.filter(({ time }) => time !== undefined && time <= launch);
}

function listingOf(type: string | null, stages: readonly Stage[]): Launch["listed"] {
  const at = stages.findLastIndex(({ types }) => types?.includes(type ?? ""));
  const { types = [], hashes = [], time = 0 } = stages[at] ?? {};
  const hash = hashes[types.indexOf(type ?? "")];
  return hash === undefined ? undefined : { hash, time, isBeforeMove: stages.slice(at).some(({ cwd }) => cwd) };
}

function lastCallOf(agent: Unlinked | undefined, time: number | undefined): Call | undefined {
  return agent?.requests.findLast((request) => request.calls && (request.time ?? 0) <= (time ?? 0))?.calls?.[0];
}

function viaOf({ meta, workflowRunId }: Unlinked, link: Link | undefined, skill?: string): Launch["via"] {
  if (workflowRunId || meta?.inWorkflowRun) return "workflow";
  if (link) return link.call.tool === "agent" ? "call" : link.call.tool;
  return meta?.toolUseId ? "call" : skill ? "skill" : "unknown";
}

/** The meta file's `model` has meant different things over time. */
function namedInMeta(meta: Meta, via: Launch["via"], version?: string): Pick<Launch, "model" | "modelIsKnown"> {
  if (meta.modelNotNamed) return { modelIsKnown: true };
  if (!meta.model) {
    return { modelIsKnown: (via === "call" || via === "workflow") && buildHas(version, "metaHoldsCallModel") };
  }
  const mayBeResolved = buildHas(version, "metaHoldsResolvedModel") && !buildHas(version, "metaMarksUnnamedModel");
  const isAlias = /^[a-z]+(\[1m\])?$/i.test(meta.model);
  return mayBeResolved && !isAlias ? { modelIsKnown: false } : { model: meta.model, modelIsKnown: true };
}

/** A script does not say which agent each name is for. One that no agent got may have been this one's, and overruled. */
function namedInScript({ model = "", run }: WorkflowStep): Pick<Launch, "model" | "modelIsKnown"> {
  const { scriptModels, workflowProgress = [] } = run;
  const allApplied = scriptModels?.every((each) => workflowProgress.some((step) => meets(step?.model ?? "", each)));
  const name = allApplied ? scriptModels?.find((each) => meets(model, each)) : undefined;
  return { model: name, modelIsKnown: name !== undefined || scriptModels?.length === 0 };
}

/** What was asked for and what answered. An inline skill can change the model, so both sides of one count too. */
function modelsAt(agent: Unlinked | undefined, request: Request): string[] {
  const meetsSkill = request.inSkillTurn || request.calls?.some((call) => call.tool === "skill");
  const requests = (meetsSkill && agent?.requests) || [];
  const at = requests.indexOf(request);
  const beforeSkill = requests.slice(0, at + 1).findLast((each) => !each.inSkillTurn);
  const afterSkill = requests[at + 1]?.inSkillTurn ? requests[at + 1] : undefined;
  return distinct([request.requestedModel, request.model, beforeSkill?.model, afterSkill?.model]);
}

/** With no call to go by, either of the requests around a moment may show the model of that moment. */
function modelsAround(agent: Unlinked | undefined, time: number | undefined): string[] {
  const requests = agent?.requests ?? [];
  if (time === undefined) return distinct(requests.map((request) => request.model));
  const before = requests.findLastIndex((request) => (request.time ?? 0) <= time);
  return distinct(flatMap(requests.slice(Math.max(before, 0), before + 2), (request) => modelsAt(agent, request)));
}
