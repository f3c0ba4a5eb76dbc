import { distinct, gather, groupBy, isPresent, largest, smallest, sortBy } from "../base/lists.js";
import { warning } from "../base/warn.js";
import type { Warning } from "../base/warning.js";
import { buildHas } from "./builds.js";
import { launchOf } from "./launch.js";
import { type CallSite, callSitesOf, type Link, linkAgents, type Unlinked } from "./links.js";
import { helperTypeById, isFork, type ReadFile } from "./ownership.js";
import { promptSize } from "./tokens.js";
import { inTreeOrder } from "./tree.js";
import type { AgentLog, Meta, Request, SessionFiles, SessionLog } from "./types.js";

interface Joined extends Unlinked {
  /** The file that speaks for the agent when it has several. */
  lead: ReadFile;
  startedAt?: number;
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
  const sites = callSitesOf(joined, (agent) => agent.requests);
  // A branch can resume an agent that its origin launched.
  const inherited = callSitesOf(main ? [main] : [], ({ lead }) =>
    lead.transcript.requests.filter((each) => replays.has(each)),
  );
  const links = linkAgents(
    joined.filter((agent) => agent !== main && !agent.helperType),
    [...sites, ...inherited],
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
      ...joined
        .filter((agent) => isEmptied(agent, links.get(agent)))
        .map(({ file }) => warning("unreadable-file", file, "it is empty")),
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
  const launchedAt = smallest([requests[0]?.time, ...group.map((file) => file.transcript.startedAt)]) ?? undefined;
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
    launchedAt,
    startedAt: replaysHistory ? (requests[0]?.time ?? launchedAt) : launchedAt,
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
    typeIsName: isTeammate(meta) && (!call || link?.isAmbiguous === true),
    version,
    launchedAt: agent.launchedAt,
    startedAt: agent.startedAt,
    endedAt: largest(requests.map((request) => request.endTime ?? request.time)) ?? undefined,
    promptParts: lead.transcript.promptParts ?? [],
    lateDeliveries: lead.transcript.lateDeliveries ?? [],
  };
}

/** A teammate's meta file gives its name as its type. */
function isTeammate(meta: Meta | undefined): boolean {
  return meta?.name !== undefined && meta.name === meta.agentType;
}

function typeOf({ meta, lead, workflowRunId }: Joined, link: Link | undefined): string | null {
  const call = link?.call.tool === "agent" && !link.isAmbiguous ? link.call : undefined;
  const called = call && (call.type ?? (isFork(lead) ? "fork" : "general-purpose"));
  return (
    (isTeammate(meta) ? called : undefined) || meta?.agentType || called || (workflowRunId ? "workflow-subagent" : null)
  );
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

/** Its call says that it worked, and its transcript holds nothing. */
function isEmptied({ launchedAt, requests, lead }: Joined, link: Link | undefined): boolean {
  const hasEnded = link?.call.launched && link.call.noticeId === undefined;
  return !!hasEnded && launchedAt === undefined && requests.length === 0 && lead.transcript.warnings.length === 0;
}

/** Launches that no transcript answers to. */
function missingTranscripts(sites: CallSite[], links: Map<Unlinked, Link>, byId: Map<string, Joined>): Warning[] {
  const linked = new Set([...links.values()].map((link) => link.call));
  const unanswered = sites.filter(({ call }) => call.launched && !linked.has(call) && !byId.has(call.agentId ?? ""));
  const idOf = ({ call }: CallSite): string | undefined => call.agentId ?? call.workflowRunId;
  // A transcript that could not be tied to a call is counted all the same, and may be any nameless launch's.
  const strays = [...byId.values()].filter((agent) => agent.id !== "main" && !agent.helperType && !links.has(agent));
  const missing = [...unanswered.filter(idOf), ...unanswered.filter((site) => !idOf(site)).slice(strays.length)];
  const areInMain = byId.get("main")?.lead.transcript.hasSidechains;
  return missing.map((site) =>
    warning(
      areInMain && !idOf(site) ? "agents-in-main" : "missing-transcript",
      site.caller.file,
      idOf(site) ?? site.call.name,
    ),
  );
}
