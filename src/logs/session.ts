import { flatMap, groupBy, isPresent, largest, sortBy } from "../base/lists.js";
import { warning } from "../base/warning.js";
import { promptSize } from "../model/tokens.js";
import { gapsIn } from "./gaps.js";
import { type Joined, joinFiles } from "./join.js";
import { launchOf } from "./launch.js";
import { callSitesOf, type Link, linkAgents, sureCallOf } from "./links.js";
import { isFork, type ReadFile } from "./ownership.js";
import { inTreeOrder } from "./tree.js";
import type { AgentLog, Meta, Request, SessionFiles, SessionLog } from "./types.js";

/** Turns a session's files into agents, each with its own requests and its launch. */
export function assembleSession(found: SessionFiles, files: readonly ReadFile[], replays: Set<Request>): SessionLog {
  const joined = sortBy(
    [...groupBy(files, (file) => file.agentId).values()].map((group) => joinFiles(group, replays)),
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
      ...flatMap(files, (file) => file.transcript.warnings),
      ...gapsIn(byId, sites, links),
      ...loops.map((agent) => warning("parent-loop", agent.file, agent.id)),
    ],
  };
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
    inheritsHistory: agent.inheritsHistory,
    isBuiltIn: meta?.isBuiltIn,
    typeIsName: isTeammate(meta) && !sureCallOf(link),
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
  const call = sureCallOf(link);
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
