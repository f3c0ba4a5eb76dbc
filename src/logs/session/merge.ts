import { isDeepStrictEqual } from "node:util";
import { flatMap, groupBy, isPresent, sortBy, sumBy } from "../../base/lists.js";
import type { Request } from "../../model/request.js";
import { outranks, sizeKey } from "../../model/request.js";
import type { WorkflowRun } from "../parse/side-files.js";
import type { OutlinedTranscript } from "./identify.js";
import { helperTypeById } from "./ownership.js";
import type { SessionPart, Transcript } from "./transcript.js";
import { warningsOf } from "./transcript.js";

/** It has no meta file of its own, and so may go on from a transcript under another session. */
export function mayContinue({ agentId, meta, path }: Omit<OutlinedTranscript, "outline">, isPlain: boolean): boolean {
  return agentId !== "main" && !meta && isPlain && !helperTypeById(agentId) && path.includes("subagents");
}

const isContinuable = (each: Transcript): boolean => mayContinue(each, !each.facts.isFork && !each.facts.teammateTurn);

/** Short ids recur by chance, so a shared id alone is not enough. */
function continues(later: Transcript, earlier: Transcript): boolean {
  const beganLater = (later.facts.startedAt ?? 0) > (earlier.facts.startedAt ?? Number.POSITIVE_INFINITY);
  return (
    earlier.sessionId !== later.sessionId &&
    beganLater &&
    (later.facts.opensMidway === true || earlier.meta !== undefined)
  );
}

/** One part for each session. An agent that went on under a new session id returns to the session that launched it. */
export function mergeParts(parts: readonly SessionPart[]): SessionPart[] {
  const [only] = parts;
  if (only && parts.length === 1) return [{ ...only, transcripts: withoutCovered(only.transcripts) }];
  const homes = new Map(flatMap(parts, (part) => part.transcripts.map((each) => [each, part.id] as const)));
  for (const same of groupBy(homes.keys(), (each) => each.agentId).values()) {
    if (same.length === 1 || !same.some(isContinuable)) continue;
    const inOrder = sortBy(same, ({ facts, path }) => [facts.startedAt ?? 0, path]);
    for (const [index, later] of inOrder.entries()) {
      const earlier =
        isContinuable(later) &&
        inOrder.slice(Math.max(0, index - NEAREST), index).findLast((each) => continues(later, each));
      if (earlier) homes.set(later, homes.get(earlier) ?? earlier.sessionId);
    }
  }
  const transcripts = groupBy(homes.keys(), (each) => homes.get(each));
  return [...groupBy(parts, (part) => part.id)].map(([id, group]) => {
    const closestFirst = sortBy(group, (part) => [
      Number(!!part.transcripts[0]?.facts.isPrinted),
      Number(!!part.saved),
      distanceOf(part.transcripts[0]),
      part.folder,
    ]);
    const [first = group[0]] = closestFirst;
    const saved = group.map((part) => part.saved).filter(isPresent);
    const isForeign = group.every((part) => part.saved?.isForeign);
    return {
      id,
      folder: first.folder,
      transcripts: withoutCovered(transcripts.get(id) ?? []),
      workflows: latestRuns(flatMap(closestFirst, (part) => part.workflows)),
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

/** How far back a continuation looks, which keeps many copies of one agent from costing their square. */
const NEAREST = 16;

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
  // A stream and a log, or two bills, are weighed against each other when the session is assembled.
  if (whole.facts.isPrinted !== part.facts.isPrinted) return false;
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
  return {
    ...whole,
    meta: plainer.meta ?? other.meta,
    workflowRunId: whole.workflowRunId ?? copy.workflowRunId,
    facts: {
      ...whole.facts,
      cwd: plainer.facts.cwd ?? other.facts.cwd,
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
