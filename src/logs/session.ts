import { distinct, gather, groupBy, isPresent, largest, smallest, sortBy } from "../base/lists.js";
import { warning } from "../base/warn.js";
import type { Warning } from "../base/warning.js";
import { buildHas } from "./builds.js";
import { launchOf } from "./launch.js";
import { type CallSite, callSitesOf, type Link, linkAgents, type Unlinked } from "./links.js";
import { helperTypeById, isFork, type ReadFile } from "./ownership.js";
import { promptSize } from "./tokens.js";
import { inTreeOrder } from "./tree.js";
import type { AgentLog, Request, SessionFiles, SessionLog } from "./types.js";

interface Joined extends Unlinked {
  /** The file that speaks for the agent when it has several. */
  lead: ReadFile;
  version?: string;
  helperType?: string;
  replaysHistory: boolean;
}

/** Turns a session's files into agents, each with its own requests and its launch. */
export function assembleSession(found: SessionFiles, files: readonly ReadFile[], replays: Set<Request>): SessionLog {
  const joined = sortBy(
    [...groupBy(files, (file) => file.agentId).values()].map((group) => join(group, replays)),
    (agent) => [agent.id === "main" ? 0 : 1, agent.startedAt ?? Number.POSITIVE_INFINITY, agent.id],
  );
  const byId = new Map(joined.map((agent) => [agent.id, agent]));
  const main = byId.get("main");
  const sites = callSitesOf(joined);
  const links = linkAgents(
    joined.filter((agent) => agent !== main && !agent.helperType),
    sites,
  );
  const siteOrder = new Map(sites.map((site, index) => [site.call, index]));
  const launchOrder = sortBy(joined, (agent) => {
    const link = links.get(agent);
    const time = link?.request.time ?? agent.startedAt ?? Number.POSITIVE_INFINITY;
    return [agent === main ? 0 : 1, time, (link && siteOrder.get(link.call)) ?? 0];
  });
  const { agents, loops } = inTreeOrder(launchOrder.map((agent) => describe(agent, links.get(agent), byId)));

  return {
    id: found.id,
    folder: found.folders[0] ?? "",
    cwd: joined.map((agent) => agent.lead.transcript.cwd).find(isPresent),
    agents,
    clientTotal: main?.lead.transcript.clientTotal,
    warnings: [
      ...gather(files, (file) => file.transcript.warnings),
      ...gather(joined, usageWarnings),
      ...missingTranscripts(sites, links, byId),
      ...loops.map((agent) => warning("parent-loop", agent.file, agent.id)),
    ],
  };
}

function join(group: [ReadFile, ...ReadFile[]], replays: Set<Request>): Joined {
  const lastTime = (file: ReadFile): number => file.transcript.requests.at(-1)?.time ?? 0;
  // A copied session goes on in the file that ends last.
  const [lead = group[0]] = group.length === 1 ? group : sortBy(group, (file) => [-lastTime(file), file.path]);
  const { transcript } = lead;
  const own = gather(group, (file) => file.transcript.requests.filter((request) => !replays.has(request)));
  const requests = group.length === 1 ? own : sortBy(own, (request) => [request.time ?? 0, request.messageId]);
  const [opening] = transcript.requests;
  const replaysHistory = opening !== undefined && opening.messageId !== requests[0]?.messageId;
  const version = requests[0]?.version ?? transcript.version;
  return {
    id: lead.agentId,
    file: lead.path,
    lead,
    requests,
    version,
    replaysHistory,
    meta: group.map((file) => file.transcript.meta).find(isPresent),
    workflowRunId: lead.workflowRunId,
    firstMessageHash: transcript.firstMessageHash,
    startedAt: replaysHistory
      ? (requests[0]?.time ?? transcript.startedAt)
      : (smallest([requests[0]?.time, ...group.map((file) => file.transcript.startedAt)]) ?? undefined),
    helperType: helperTypeOf(lead, version),
  };
}

function helperTypeOf({ agentId, transcript }: ReadFile, version: string | undefined): string | undefined {
  if (agentId === "main") return undefined;
  const hasNoTask = transcript.firstMessageHash === undefined && !buildHas(version, "unnamedInherits");
  return helperTypeById(agentId) ?? (transcript.isWarmUp || hasNoTask ? "warm-up" : undefined);
}

function describe(agent: Joined, link: Link | undefined, byId: Map<string, Joined>): AgentLog {
  const { meta, lead, version } = agent;
  const isMain = agent.id === "main";
  const call = link?.call.tool === "agent" ? link.call : undefined;
  const forked = isFork(lead) || call?.type === "fork";
  const isNested = (meta?.spawnDepth ?? 1) > 1 && !agent.workflowRunId;
  const parentId = isMain ? null : (link?.caller.id ?? meta?.parentAgentId ?? (isNested ? null : "main"));
  const parent = parentId === null ? undefined : byId.get(parentId);
  const requests = withReportedOutput(agent.requests, link).filter((request) => !request.lacksUsage);
  return {
    id: agent.id,
    role: isMain ? "main" : agent.helperType ? "helper" : "subagent",
    type: agent.helperType ?? typeOf(agent, link),
    description: meta?.description ?? (link?.isAmbiguous ? null : (link?.call.description ?? null)),
    parentId,
    file: agent.file,
    requests,
    launch: launchOf(agent, { link, parent, main: byId.get("main"), version, isFork: forked }),
    isFork: forked,
    replaysHistory: agent.replaysHistory,
    isBuiltIn: meta?.isBuiltIn,
    version,
    startedAt: agent.startedAt,
    endedAt: largest(requests.map((request) => request.endTime ?? request.time)) ?? undefined,
    promptParts: lead.transcript.promptParts ?? [],
    lateDeliveries: lead.transcript.lateDeliveries ?? [],
  };
}

function typeOf({ meta, lead, workflowRunId }: Joined, link: Link | undefined): string | null {
  const call = link?.call.tool === "agent" && !link.isAmbiguous ? link.call : undefined;
  const called = call && (call.type ?? (isFork(lead) ? "fork" : "general-purpose"));
  // A teammate's meta file gives its name as its type.
  const isTeammate = meta?.name !== undefined && meta.name === meta.agentType;
  return (isTeammate ? called : undefined) || meta?.agentType || called || (workflowRunId ? "workflow-subagent" : null);
}

/** The parent's result can hold a later output count for the last request, though it too can be a placeholder. */
function withReportedOutput(requests: Request[], link: Link | undefined): Request[] {
  const last = requests.at(-1);
  const reported = link?.call.lastUsage;
  if (!last || last.final || !reported || reported.output <= last.tokens.output) return requests;
  // After a resume, the result describes an earlier request than the last.
  if (promptSize(reported) !== promptSize(last.tokens)) return requests;
  return requests.with(-1, { ...last, tokens: { ...last.tokens, output: reported.output } });
}

function usageWarnings(agent: Joined): Warning[] {
  const lacking = agent.requests.filter((request) => request.lacksUsage);
  if (lacking.length === 0) return [];
  const builds = distinct(lacking.map((request) => request.version)).join(", ");
  return [warning("no-usage", agent.file, builds || null, lacking.length)];
}

function missingTranscripts(sites: CallSite[], links: Map<Unlinked, Link>, byId: Map<string, Joined>): Warning[] {
  const linked = new Set([...links.values()].map((link) => link.call));
  // Some teammates' transcripts cannot be tied to their call, though they are there and are counted.
  const hasStrays = [...byId.values()].some((agent) => agent.id !== "main" && !agent.helperType && !links.has(agent));
  return sites
    .filter(({ call }) => call.launched && !linked.has(call))
    .filter(({ call }) => (call.agentId ? !byId.has(call.agentId) : call.workflowRunId || !hasStrays))
    .map(({ call, caller }) =>
      warning("missing-transcript", caller.file, call.agentId ?? call.workflowRunId ?? call.name),
    );
}
