import { flatMap, isPresent, smallest, sortBy } from "../base/lists.js";
import { buildHas } from "../model/builds.js";
import type { Unlinked } from "./links.js";
import { helperTypeById, type ReadFile } from "./ownership.js";
import type { Request } from "./types.js";

export interface Joined extends Unlinked {
  /** The file that speaks for the agent when it has several. */
  lead: ReadFile;
  startedAt?: number;
  version?: string;
  helperType?: string;
  inheritsHistory: boolean;
}

/** The files of one agent as one, with only the requests that it made itself. */
export function joinFiles(group: [ReadFile, ...ReadFile[]], replays: Set<Request>): Joined {
  const lastTime = (file: ReadFile): number => file.transcript.requests.at(-1)?.time ?? 0;
  // A copied session goes on in the file that ends last.
  const [lead = group[0]] = group.length === 1 ? group : sortBy(group, (file) => [-lastTime(file), file.path]);
  const { transcript } = lead;
  const own = flatMap(group, (file) => file.transcript.requests.filter((request) => !replays.has(request)));
  const requests = group.length === 1 ? own : sortBy(own, (request) => [request.time ?? 0, request.messageId]);
  const [opening] = transcript.requests;
  const inheritsHistory = opening !== undefined && opening.messageId !== requests[0]?.messageId;
  const version = requests[0]?.version ?? transcript.version;
  const launchedAt = smallest([requests[0]?.time, ...group.map((file) => file.transcript.startedAt)]) ?? undefined;
  return {
    id: lead.agentId,
    file: lead.path,
    lead,
    requests,
    version,
    inheritsHistory,
    meta: group.map((file) => file.transcript.meta).find(isPresent),
    workflowRunId: lead.workflowRunId,
    firstMessageHash: transcript.firstMessageHash,
    launchedAt,
    startedAt: inheritsHistory ? (requests[0]?.time ?? launchedAt) : launchedAt,
    helperType: helperTypeOf(lead, version),
  };
}

function helperTypeOf({ agentId, transcript }: ReadFile, version: string | undefined): string | undefined {
  if (agentId === "main") return undefined;
  const hasNoTask = transcript.firstMessageHash === undefined && !buildHas(version, "unnamedInherits");
  return helperTypeById(agentId) ?? (transcript.isWarmUp || hasNoTask ? "warm-up" : undefined);
}
