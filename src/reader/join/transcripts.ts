import { distinct, flatMap, groupBy, isPresent, smallest, sortBy } from "../../base/lists.js";
import { buildHas } from "../../model/builds.js";
import type { Call, Notice, UnloggedFact } from "../../model/facts-schema.js";
import { hasEstimatedPrompt, type Request } from "../../model/request.js";
import type { AgentLog, Outcome, Unlogged } from "../../model/session.js";
import type { Warning } from "../../model/verdict-schema.js";
import { warning } from "../../model/warning.js";
import { lastTimeOf, type Transcript, warningsOf } from "../facts.js";
import type { WorkflowRun } from "../read-logs.js";
import type { CallSite, Link, Unlinked } from "./launch.js";
import { helperTypeById, type Ownership } from "./ownership.js";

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

/** What an agent's own requests leave uncertain. `present` are the ids of the sessions that could be found. */
export function gapsOf(agent: Joined, link: Link | undefined, present: ReadonlySet<string>): Warning[] {
  const { file, requests, transcripts } = agent;
  const isStranded = ({ madeIn }: Request): boolean =>
    madeIn !== undefined && !present.has(madeIn) && !transcripts.some(({ sessionId }) => sessionId === madeIn);
  const doubtful = requests.filter(
    (request) => request.lacksUsage || hasEstimatedPrompt(request) || isStranded(request),
  );
  if (transcripts.every(({ facts }) => facts.isEcho)) return [warning("only-echoed", file, agent.id)];
  if (doubtful.length === 0) return isEmptied(agent, link) ? [warning("unreadable-file", file, "it is empty")] : [];

  const lacking = doubtful.filter((request) => request.lacksUsage);
  const builds = distinct(lacking.map((request) => request.version)).join(", ");
  const estimated = doubtful.filter((request) => !request.lacksUsage && hasEstimatedPrompt(request));
  const stranded = groupBy(doubtful.filter(isStranded), ({ madeIn }) => madeIn);
  return [
    warning("no-usage", file, builds || null, lacking.length),
    warning("estimated-prompts", file, null, estimated.length),
    ...[...stranded].map(([origin, copies]) => warning("missing-origin", file, origin, copies.length)),
  ].filter(({ count }) => count > 0);
}

/** Its call says that it worked, and its transcript holds nothing. */
function isEmptied({ launchedAt, requests, first }: Joined, link: Link | undefined): boolean {
  const hasEnded = link?.call.launched && link.call.noticeId === undefined;
  return !!hasEnded && launchedAt === undefined && requests.length === 0 && warningsOf(first).length === 0;
}

const idOf = ({ call }: CallSite): string | undefined => call.agentId ?? call.workflowRunId;

/** Launches that no transcript answers to. */
export function lostLaunches(sites: CallSite[], links: Map<Unlinked, Link>, byId: Map<string, Joined>): CallSite[] {
  const linked = new Set([...links.values()].map((link) => link.call));
  const unanswered = sites.filter(({ call }) => call.launched && !linked.has(call) && !byId.has(call.agentId ?? ""));

  // A transcript that could not be tied to a call is counted all the same, and may be any nameless launch's.
  const unlinked = [...byId.values()].filter((agent) => agent.id !== "main" && !agent.helperType && !links.has(agent));
  return [...unanswered.filter(idOf), ...unanswered.filter((site) => !idOf(site)).slice(unlinked.length)];
}

export function lostLaunchWarnings(lost: readonly CallSite[], main: Joined | undefined): Warning[] {
  const areInMain = main?.last.facts.hasSidechains;
  return lost.map((site) =>
    warning(
      areInMain && !idOf(site) ? "agents-in-main" : "missing-transcript",
      site.caller.file,
      idOf(site) ?? site.call.name,
    ),
  );
}

/** A compaction's own transcript ends just before its boundary is written. */
const LONGEST_DELAY_MS = 5 * 60_000;

/** Each agent's billed work that no usage in the session accounts for. */
export function unloggedByAgent(agents: readonly Joined[], ownership: Ownership): Map<Joined, Unlogged[]> {
  const ownOf = (file: Transcript): Unlogged[] =>
    (file.facts.unlogged ?? [])
      .filter((fact) => ownership.isOwnEvent(fact) && !isInIterations(fact, file))
      .map((fact) => entryFor(fact, file));
  const found = new Map(agents.map((agent) => [agent, [...flatMap(agent.transcripts, ownOf), ...retractedIn(agent)]]));
  const compactors = agents.filter(({ helperType }) => helperType === "compaction");
  if (compactors.length === 0) return found;

  const compactions = new Set(
    flatMap(found.values(), (entries) => entries.filter(({ kind }) => kind === "compaction")),
  );
  for (const { requests } of compactors) {
    const endedAt = requests.at(-1)?.endTime ?? requests.at(-1)?.time;
    if (!isPresent(endedAt)) continue;
    const distance = ({ time }: Unlogged): number => Math.abs((time ?? 0) - endedAt);
    const near = [...compactions].filter((each) => distance(each) <= LONGEST_DELAY_MS);
    const [logged] = sortBy(near, (each) => [distance(each)]);
    if (logged) compactions.delete(logged);
  }
  const isUnlogged = (entry: Unlogged): boolean => entry.kind !== "compaction" || compactions.has(entry);
  return new Map([...found].map(([agent, entries]) => [agent, entries.filter(isUnlogged)]));
}

/** Before it falls back, Claude Code asks the model that declined once more, and logs no reply of that. */
function retractedIn({ requests }: Joined): Unlogged[] {
  return flatMap(requests.entries(), ([at, { afterRefusal, model, time }]): Unlogged[] => {
    const request = afterRefusal && requests[at - 1];
    return request && request.model !== model ? [{ kind: "retracted", count: 1, time, request }] : [];
  });
}

function isInIterations({ kind, requestsBefore }: UnloggedFact, { facts }: Transcript): boolean {
  const compacts = (request: Request | undefined): boolean =>
    request?.billing?.iterations?.some(({ type }) => type === "compaction") ?? false;
  return (
    kind === "compaction" && (compacts(facts.requests[requestsBefore - 1]) || compacts(facts.requests[requestsBefore]))
  );
}

function entryFor(fact: UnloggedFact, { facts }: Transcript): Unlogged {
  const { kind, time, count, promptTokens, summaryChars, requestsBefore } = fact;
  return { kind, time, count, promptTokens, summaryChars, request: facts.requests[Math.max(0, requestsBefore - 1)] };
}

/** An agent with no logged ending that has been silent for longer is not taken to be at work. */
const LONGEST_SILENCE_MS = 15 * 60_000;

export interface WorkflowStep {
  run: WorkflowRun;
  label?: string;
  phaseTitle?: string;
  state?: string;
  /** What Claude Code made of the name in the script, or of the lack of one. */
  model?: string;
}

interface LoggedEndings {
  call?: Call;
  /** The latest that names the agent, or else its workflow. */
  notice?: Notice;
  step?: WorkflowStep;
}

/** Each workflow agent's entry in its run's file. An agent that was tried again has the last. */
export function workflowStepsOf(runs: readonly WorkflowRun[]): Map<string | undefined, WorkflowStep> {
  return new Map(
    flatMap(runs, (run) => (run.workflowProgress ?? []).map((step) => [step?.agentId, { ...step, run }] as const)),
  );
}

function outcomeInWorkflow({ state, run }: WorkflowStep): Outcome | undefined {
  if (state === "done") return "completed";
  if (state === "error") return "failed";
  if (run.status === "killed" || run.status === "stopped") return "killed";
  return run.status === "running" ? "running" : "unknown";
}

export function outcomeOf(
  { last, requests, meta, launchedAt }: Joined,
  { call, notice, step }: LoggedEndings,
): Pick<AgentLog, "outcome" | "runningUntil"> {
  // Its parent is told "completed" all the same.
  if (last.facts.cutShortBy === "hook") return { outcome: "killed" };
  const lastTime = requests.at(-1)?.time ?? launchedAt ?? 0;
  // An agent that was resumed has outlived the notice of its first ending.
  const isCurrent = notice !== undefined && (notice.time ?? lastTime) >= lastTime;
  const logged =
    (step && outcomeInWorkflow(step)) ??
    (isCurrent ? notice.outcome : undefined) ??
    (call?.tool === "workflow" || notice ? undefined : outcomeOfCall(call));
  if (last.facts.cutShortBy === "error" && logged !== "killed") return { outcome: "failed" };
  if (logged || meta?.finished) return { outcome: logged ?? "unknown" };
  return { outcome: "running", runningUntil: lastTime + LONGEST_SILENCE_MS };
}

function outcomeOfCall(call: Call | undefined): Outcome | undefined {
  if (call?.failed) return call.wasInterrupted ? "killed" : "failed";
  return call?.hasReturned ? "completed" : undefined;
}
