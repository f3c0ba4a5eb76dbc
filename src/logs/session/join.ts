import { flatMap, groupBy, isPresent, smallest, sortBy } from "../../base/lists.js";
import { buildHas } from "../../model/builds.js";
import type { Unlinked } from "./links.js";
import type { Ownership } from "./ownership.js";
import { helperTypeById } from "./ownership.js";
import type { Transcript } from "./transcript.js";
import { lastTimeOf } from "./transcript.js";

export interface Joined extends Unlinked {
  /** Its transcripts. The first says how it began, and the last how it ended. */
  transcripts: Transcript[];
  first: Transcript;
  last: Transcript;
  startedAt?: number;
  version?: string;
  helperType?: string;
  inheritsHistory: boolean;
}

/** A session's transcripts by agent. Each turn of a teammate is a file that answers a line of the one before. */
export function groupByAgent(transcripts: readonly Transcript[]): Map<string, [Transcript, ...Transcript[]]> {
  const turns = transcripts.filter(({ facts }) => facts.teammateTurn);
  const holders = new Map<number | undefined, string>();
  const firstIds = new Map<string, string>();
  for (const { agentId, facts } of sortBy(turns, (turn) => [turn.facts.startedAt ?? 0, turn.agentId])) {
    const firstId = firstIds.get(agentId) ?? holders.get(facts.teammateTurn?.follows) ?? agentId;
    firstIds.set(agentId, firstId);
    for (const line of facts.teammateTurn?.lines ?? []) holders.set(line, firstId);
  }
  return groupBy(transcripts, ({ agentId }) => firstIds.get(agentId) ?? agentId);
}

/** The transcripts of one agent as one, with only the requests that it made itself. */
export function joinTranscripts(id: string, group: [Transcript, ...Transcript[]], ownership: Ownership): Joined {
  const isAlone = group.length === 1;
  // A copied session goes on in the file that ends last.
  const [last = group[0]] = isAlone ? group : sortBy(group, (each) => [-lastTimeOf(each), each.path]);
  const [first = last] = isAlone
    ? group
    : sortBy(group, (each) => [each.facts.startedAt ?? Number.POSITIVE_INFINITY, -lastTimeOf(each), each.path]);
  const own = isAlone ? ownership.ownRequests(first) : flatMap(group, ownership.ownRequests);
  const requests = isAlone ? own : sortBy(own, (request) => [request.time ?? 0, request.messageId]);
  const opening = first.facts.requests[0];
  const opensWithCopy = opening !== undefined && opening.messageId !== requests[0]?.messageId;
  const opensCompacted = opening?.afterCompaction === true || first.facts.unlogged?.[0]?.requestsBefore === 0;
  const isResumed = first.facts.isPrinted === true && first.facts.opensMidway === true;
  const version = requests[0]?.version ?? first.facts.version;
  const launchedAt = smallest([requests[0]?.time, first.facts.startedAt]) ?? undefined;
  return {
    id,
    file: first.path,
    isPrinted: first.facts.isPrinted,
    transcripts: group,
    first,
    last,
    requests,
    version,
    inheritsHistory: opensWithCopy || opensCompacted || isResumed,
    meta: first.meta ?? group.map((each) => each.meta).find(isPresent),
    workflowRunId: first.workflowRunId,
    firstMessageHash: first.facts.firstMessageHash,
    launchedAt,
    startedAt: opensWithCopy ? (requests[0]?.time ?? launchedAt) : launchedAt,
    helperType: helperTypeOf(first, version),
  };
}

function helperTypeOf({ agentId, facts }: Transcript, version: string | undefined): string | undefined {
  if (agentId === "main" || facts.isPrinted) return undefined;
  if (facts.hasNoLog && !facts.recorded?.type) return helperTypeById(agentId) ?? "internal";
  const hasNoTask = facts.firstMessageHash === undefined && !buildHas(version, "unnamedInherits");
  return helperTypeById(agentId) ?? (facts.isWarmUp || hasNoTask ? "warm-up" : undefined);
}
