import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { distinct, flatMap, groupBy, isPresent, sortBy, sumBy } from "../../base/lists.js";
import { distinctReadings } from "../../model/limits.js";
import { outranks, type Request, sizeKey } from "../../model/request.js";
import { type SessionPart, type Transcript, warningsOf } from "../facts.js";
import type { WorkflowRun } from "../read-logs.js";
import { CALL_LAG_MS, LONGEST_WAIT_MS, mayContinue, nameOfCall, namesOfAgent } from "./clusters.js";
import { findOwners } from "./ownership.js";

/** How far back a continuation looks, which keeps many copies of one agent from costing their square. */
const NEAREST = 16;

interface Launch {
  name: string;
  time: number;
  caller: Transcript;
  folder: string;
}

/** A branch repeats its origin's calls, so only those of a transcript's own requests count. */
function launchesIn(parts: readonly SessionPart[]): Map<string, Launch[]> {
  const { ownRequests } = findOwners(parts);
  const launches: Launch[] = [];
  for (const { transcripts, folder } of parts) {
    for (const caller of transcripts) {
      for (const { calls = [], time = 0 } of ownRequests(caller)) {
        for (const name of flatMap(calls, (call) => [call.id, nameOfCall(call)])) {
          launches.push({ name, time: time - CALL_LAG_MS, caller, folder: basename(folder) });
        }
      }
    }
  }
  return groupBy(launches, ({ name }) => name);
}

/** The latest call before it began, since a workflow's run can be resumed by another session. */
function callerOf(agent: Transcript, part: SessionPart, launches: Map<string, Launch[]>): Transcript | undefined {
  const { startedAt = 0 } = agent.facts;
  const fitting = flatMap(namesOfAgent(agent), (name) => launches.get(name) ?? []).filter(
    ({ time, caller }) => caller.agentId !== agent.agentId && time < startedAt && time >= startedAt - LONGEST_WAIT_MS,
  );
  return sortBy(fitting, ({ folder, time }) => [Number(folder === basename(part.folder)), time]).at(-1)?.caller;
}

/** Short ids recur by chance, so a shared id alone is not enough. */
function continues(later: Transcript, earlier: Transcript): boolean {
  const beganLater = (later.facts.startedAt ?? 0) > (earlier.facts.startedAt ?? Number.POSITIVE_INFINITY);
  const fits = later.facts.opensMidway === true || earlier.meta !== undefined;
  return mayContinue(later) && earlier.sessionId !== later.sessionId && beganLater && fits;
}

/** A branch takes along copies of its origin's agents, and can resume them as its own. */
function isCopyOf(agent: Transcript, other: Transcript): boolean {
  return other.sessionId !== agent.sessionId && other.facts.startedAt === agent.facts.startedAt;
}

/** The session of each transcript: the one that holds its call, or else its earlier lines, wherever its file lies. */
function homesOf(parts: readonly SessionPart[]): Map<Transcript, string> {
  const placed = flatMap(parts, (part) => part.transcripts.map((transcript) => ({ transcript, part })));
  const homes = new Map(placed.map(({ transcript, part }) => [transcript, part.id]));
  if (parts.every(({ id }) => id === parts[0]?.id)) return homes;

  const launches = launchesIn(parts);
  // A caller begins before its agents, and so has found its own home by then.
  const inOrder = sortBy(placed, ({ transcript }) => [transcript.facts.startedAt ?? 0, transcript.path]);
  const byAgent = groupBy(homes.keys(), ({ agentId }) => agentId);
  const earlierOnes = new Map<string, Transcript[]>();
  for (const { transcript, part } of inOrder) {
    const { agentId } = transcript;
    if (agentId === "main") continue;
    const earlier = earlierOnes.get(agentId) ?? [];
    earlierOnes.set(agentId, [...earlier.slice(1 - NEAREST), transcript]);
    const leader = earlier.findLast((each) => continues(transcript, each)) ?? callerOf(transcript, part, launches);
    const home = leader && homes.get(leader);
    if (home === undefined || home === part.id) continue;
    const isCopy = byAgent.get(agentId)?.some((other) => other.sessionId === home && isCopyOf(transcript, other));
    if (!isCopy) homes.set(transcript, home);
  }
  return homes;
}

/** One part for each session, with the agents that belong to it. */
export function mergeParts(parts: readonly SessionPart[]): SessionPart[] {
  const [only] = parts;
  if (only && parts.length === 1) return [{ ...only, transcripts: withoutCovered(only.transcripts) }];
  const homes = homesOf(parts);
  const allRuns = flatMap(parts, ({ workflows }) => workflows);
  const runs = groupBy(allRuns, ({ runId }) => runId);
  const transcripts = groupBy(homes.keys(), (each) => homes.get(each));
  return [...groupBy(parts, (part) => part.id)].map(([id, group]) => {
    const closestFirst = sortBy(group, (part) => [
      Number(!!part.transcripts[0]?.facts.isPrinted),
      Number(!!part.transcripts[0]?.facts.recorded && !part.saved),
      Number(!!part.saved),
      distanceOf(part.transcripts[0]),
      part.folder,
    ]);
    const [first = group[0]] = closestFirst;
    const own = transcripts.get(id) ?? [];
    const runsOfItsAgents = flatMap(distinct(own.map((each) => each.workflowRunId)), (runId) => runs.get(runId) ?? []);
    const saved = group.map((part) => part.saved).filter(isPresent);
    const isForeign = group.every((part) => part.saved?.isForeign);
    return {
      id,
      folder: first.folder,
      transcripts: withoutCovered(own),
      workflows: latestRuns([...flatMap(closestFirst, (part) => part.workflows), ...runsOfItsAgents]),
      launchersOfGuests: launchersOfGuests(group, homes),
      saved:
        saved.length > 0
          ? {
              source: saved
                .map(({ source }) => source)
                .filter(isPresent)
                .sort()[0],
              isForeign,
            }
          : undefined,
    };
  });
}

function launchersOfGuests(parts: readonly SessionPart[], homes: ReadonlyMap<Transcript, string>): string[] {
  const guests = flatMap(parts, ({ id, transcripts }) => transcripts.filter((each) => homes.get(each) !== id));
  return [...new Map(guests.map((each) => [each.agentId, homes.get(each)])).values()].filter(isPresent);
}

function latestRuns(runs: readonly WorkflowRun[]): WorkflowRun[] {
  const ended = (run: WorkflowRun): number =>
    sumBy(run.workflowProgress ?? [], (agent) => (agent?.state === "progress" ? 1 : 2));
  return [...groupBy(runs, (run) => run.runId).values()].map(
    (copies) => sortBy(copies, (run) => [-ended(run)])[0] ?? copies[0],
  );
}

/** From the log itself: a saved copy is one step away, and a redacted one two. */
function distanceOf(transcript: Transcript | undefined): number {
  return Number(!!transcript?.isSaved) + Number(!!transcript?.isRedacted);
}

/** Among transcripts with as many requests, it grows as they do. */
function extentOf({ facts }: Transcript): number {
  const answered = (request: Request): number =>
    sumBy(request.calls ?? [], (call) => Number(call.launched !== undefined));
  const lists = [facts.notices, facts.rewrites, facts.rateLimits, facts.sizes.promptParts, facts.sizes.lateHandBacks];
  const marks = [facts.firstMessageHash, facts.cutShortBy, facts.clientTotal];
  return (
    sumBy(lists, (list) => list?.length ?? 0) +
    marks.filter(isPresent).length +
    sumBy(facts.requests, (request) => Number(request.final) + answered(request))
  );
}

const startOf = ({ facts }: Transcript): number => facts.startedAt ?? Number.POSITIVE_INFINITY;

/** A log that has lost its top no longer says what its task was, or when it began. */
function lacksTopOf(whole: Transcript, part: Transcript): boolean {
  const lacksTask = part.facts.firstMessageHash !== undefined && whole.facts.firstMessageHash === undefined;
  return lacksTask || startOf(whole) > startOf(part);
}

function covers(whole: Transcript, part: Transcript): boolean {
  // Of a file that could not be read, nothing says what it holds.
  const isUnread = part.facts.startedAt === undefined && warningsOf(part).length > 0;
  if (isUnread && !(part.isSaved && part.path === whole.path)) return false;
  if (lacksTopOf(whole, part)) return false;
  // A stream, a record and a log, or two bills, are weighed against each other when the session is assembled.
  if (whole.facts.isPrinted !== part.facts.isPrinted || !whole.facts.recorded !== !part.facts.recorded) return false;
  if (part.facts.bill)
    return (
      isDeepStrictEqual(whole.facts.bill?.resultIds, part.facts.bill.resultIds) &&
      whole.facts.bill?.lacksEvents === part.facts.bill.lacksEvents
    );
  const keyOf = (request: Request): string =>
    request.lineIds?.[0] ?? (request.lineIds ? sizeKey(request) : request.messageId);
  const held = new Map(whole.facts.requests.map((request) => [keyOf(request), request]));
  return part.facts.requests.every((request) => {
    const own = held.get(keyOf(request));
    return own !== undefined && !outranks(request, own);
  });
}

/** With what only the shorter copy still has. */
function completed(whole: Transcript, copy: Transcript): Transcript {
  const [plainer, other] = whole.isRedacted && !copy.isRedacted ? [copy, whole] : [whole, copy];
  const readings = flatMap([whole, copy], ({ facts }) => facts.limitReadings ?? []);
  return {
    ...whole,
    meta: plainer.meta ?? other.meta,
    workflowRunId: whole.workflowRunId ?? copy.workflowRunId,
    facts: {
      ...whole.facts,
      cwd: plainer.facts.cwd ?? other.facts.cwd,
      limitReadings: readings.length > 0 ? distinctReadings(readings) : undefined,
      generatedTitle: plainer.facts.generatedTitle ?? other.facts.generatedTitle,
      customTitle: plainer.facts.customTitle ?? other.facts.customTitle,
    },
  };
}

/** Drops each transcript that adds nothing to another of the same agent: a stray copy, or an earlier saving. */
function withoutCovered(transcripts: readonly Transcript[]): Transcript[] {
  return flatMap(groupBy(transcripts, (each) => each.agentId).values(), (copies) => {
    if (copies.length === 1) return copies;
    const kept: Transcript[] = [];
    const rank = (each: Transcript): (number | string)[] => [
      -each.facts.requests.length,
      startOf(each),
      -extentOf(each),
      distanceOf(each),
      Number(!each.meta),
      each.path.length,
      each.path,
    ];
    for (const copy of sortBy(copies, rank)) {
      const at = kept.findIndex((whole) => covers(whole, copy));
      const whole = kept[at];
      if (whole) kept[at] = completed(whole, copy);
      else kept.push(copy);
    }
    return kept;
  });
}
