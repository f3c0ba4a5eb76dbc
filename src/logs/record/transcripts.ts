import { fingerprint } from "../../base/hash.js";
import { flatMap, groupBy, sortBy, sumBy } from "../../base/lists.js";
import type { ClientTotal, Recorded } from "../../model/facts-schema.js";
import { guardActionSchema } from "../../model/guard-schema.js";
import type { LimitReading } from "../../model/limits.js";
import { promptSize } from "../../model/tokens.js";
import type { FileFacts } from "../parse/facts.js";
import { noFacts } from "../parse/facts.js";
import type { Transcript } from "../session/transcript.js";
import { requestOf } from "./requests.js";
import type { AgentLine, RecordLine, RequestLine } from "./schema.js";

type Lines<Kind> = Extract<RecordLine, { kind: Kind }>[];

/** A session's record as a transcript for each agent. A compaction is a helper of its own, as builds once logged it. */
export function transcriptsOf(written: readonly RecordLine[], sessionId: string, path: string): Transcript[] {
  const lines = sortBy([...new Map(written.map((line) => [line.id, line])).values()], ({ time }) => [time]);
  const byKind = groupBy(lines, ({ kind }) => kind);
  const ofKind = <Kind extends RecordLine["kind"]>(kind: Kind): Lines<Kind> => (byKind.get(kind) ?? []) as Lines<Kind>;
  const [starts, requests] = [ofKind("start"), ofKind("request")];
  const buildAt = (time: number): string | undefined => starts.findLast((start) => start.time <= time)?.build;
  const agents = groupBy(ofKind("agent"), ({ agentId }) => agentId);
  const endings = new Map(ofKind("end").map((line) => [line.agentId, line]));
  const afterCompactions = firstAfterCompactions(requests);
  const requestsByOwner = groupBy(requests, ({ id, agentId = "main", isCompaction }) =>
    isCompaction ? `acompact-${fingerprint(id).toString(16)}` : agentId,
  );

  return [...new Set(["main", ...agents.keys(), ...requestsByOwner.keys()])].map((agentId): Transcript => {
    const own: RequestLine[] = requestsByOwner.get(agentId) ?? [];
    const [agent, ending] = [agents.get(agentId)?.[0], endings.get(agentId)];
    const startedAt = (agentId === "main" ? lines.find(({ kind }) => kind !== "reading") : (agent ?? own[0]))?.time;
    const facts: FileFacts = {
      ...noFacts(),
      requests: own.map((line) => {
        const request = requestOf(line, buildAt(line.time));
        request.afterCompaction = afterCompactions.has(line) || undefined;
        return request;
      }),
      sessionIds: [sessionId],
      agentIds: agentId === "main" ? [] : [agentId],
      cwd: starts[0]?.cwd,
      version: buildAt(startedAt ?? 0),
      startedAt,
      notices: ending && [{ id: agentId, outcome: ending.outcome, time: ending.time }],
      recorded: recordedOf(agentId === "main" ? undefined : agent, own),
    };
    if (agentId === "main") {
      facts.recorded = {
        ...facts.recorded,
        guardActions: ofKind("action").map((line) => guardActionSchema.parse(line)),
      };
      facts.limitReadings = readingsIn(lines);
      // Whether a resumed process goes on from the earlier total depends on its build.
      facts.clientTotal = starts.length === 1 ? clientTotalOf(requests) : undefined;
    }
    return { path, sessionId, agentId, facts, warnings: [] };
  });
}

function recordedOf(agent: AgentLine | undefined, requests: readonly RequestLine[]): Recorded {
  const [first] = requests;
  const { correctedTo, ...launch } = agent?.launch ?? {};
  return {
    type: agent?.type,
    isBuiltIn: agent?.source === undefined ? undefined : agent.source === "built-in",
    isFromFlag: agent?.source === "flagSettings" || undefined,
    parentId: first?.isCompaction ? first.agentId : agent?.parentId,
    parentModel: agent?.parentModel,
    skill: agent?.skill,
    launch: agent?.launch && launch,
    movedTo: first?.movedFrom ? first.requestedModel : correctedTo,
    moveChangedAt: requests.find(({ movedFrom }) => !movedFrom !== !first?.movedFrom)?.time,
    lacksLifetimes: requests.some((line) => line.lacksLifetimes && !line.isCompaction) || undefined,
  };
}

function firstAfterCompactions(requests: readonly RequestLine[]): Set<RequestLine> {
  const loops = groupBy(requests, ({ agentId }) => agentId).values();
  return new Set(flatMap(loops, (loop) => loop.filter((line, at) => !line.isCompaction && loop[at - 1]?.isCompaction)));
}

function readingsIn(lines: readonly RecordLine[]): LimitReading[] {
  return flatMap(lines, (line) => {
    if (line.kind !== "request" && line.kind !== "reading") return [];
    const time = line.kind === "request" ? line.endTime : line.time;
    return (line.limits ?? []).map((limit) => ({ time, ...limit }));
  });
}

function clientTotalOf(requests: readonly RequestLine[]): ClientTotal | undefined {
  const costUsd = sortBy(requests, ({ endTime }) => [endTime]).at(-1)?.clientCostUsd;
  const promptTokens = sumBy(requests, ({ tokens }) => promptSize(tokens));
  return costUsd === undefined ? undefined : { costUsd, promptTokens, isStale: false };
}
