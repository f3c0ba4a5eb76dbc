import { flatMap, groupBy, isPresent, sortBy } from "../../base/lists.js";
import { absorb, type Request, sizeKey } from "../../model/request.js";
import { eventsOf, type LoggedEvent, originOf, type SessionPart, type Transcript } from "../facts.js";

interface Copy {
  request: Request;
  file: Transcript;
  /** The session that it counts for. */
  sessionId: string;
  origin: string | undefined;
}

export interface Ownership {
  /** The requests that a transcript's agent made itself, each with the best counts of all its copies. */
  ownRequests(transcript: Transcript): Request[];
  copiedRequests(transcript: Transcript): Request[];
  /** True for one copy of each event. */
  isOwnEvent(event: LoggedEvent): boolean;
}

const HELPER_TYPES = new Map<string | undefined, string>([
  ["acompact", "compaction"],
  ["aside_question", "side-question"],
  ["aprompt_suggestion", "prompt-suggestion"],
]);

export function helperTypeById(agentId: string): string | undefined {
  return HELPER_TYPES.get(agentId.split("-")[0]);
}

export function isFork({ facts, meta }: Transcript): boolean {
  return Boolean(facts.isFork || meta?.isFork);
}

/** Whoever can only be copying comes last; of equals, the one that began and ended first made the request. */
function seniority(file: Transcript): (number | string)[] {
  const { requests } = file.facts;
  return [
    file.agentId === "main" ? 0 : helperTypeById(file.agentId) ? 3 : isFork(file) ? 2 : 1,
    file.meta?.spawnDepth ?? 1,
    file.agentId === "main" && file.facts.isBackground ? 1 : 0,
    requests[0]?.time ?? Number.POSITIVE_INFINITY,
    requests.at(-1)?.time ?? Number.POSITIVE_INFINITY,
    file.sessionId,
    file.path,
  ];
}

/** Finds the copies of each request over all transcripts, and leaves the request with whoever made it first. */
export function findOwners(parts: readonly SessionPart[]): Ownership {
  /** Null for a copy. */
  const merged = new Map<Request, Request | null>();
  const touched = new Set<Transcript>();
  for (const copies of groupCopies(parts)) {
    const owner = firstInOrigin(copies) ?? copies[0];
    const kept = { ...owner.request };
    for (const { request, file } of copies) {
      absorb(kept, request);
      if (request.tools.length > kept.tools.length) kept.tools = request.tools;
      if (request.sizes.replyChars > kept.sizes.replyChars)
        kept.sizes = { ...kept.sizes, replyChars: request.sizes.replyChars };
      if (!kept.sizes.resultChars && request.sizes.resultChars?.length === kept.tools.length)
        kept.sizes = { ...kept.sizes, resultChars: request.sizes.resultChars };
      merged.set(request, request === owner.request ? kept : null);
      touched.add(file);
    }
  }
  const copiedEvents = copiedEventsIn(parts);
  return {
    isOwnEvent: (event) => !copiedEvents.has(event),
    ownRequests: (file) =>
      touched.has(file)
        ? file.facts.requests.map((request) => (merged.has(request) ? merged.get(request) : request)).filter(isPresent)
        : file.facts.requests,
    copiedRequests: (file) =>
      touched.has(file) ? file.facts.requests.filter((request) => merged.get(request) === null) : [],
  };
}

function copiedEventsIn(parts: readonly SessionPart[]): Set<LoggedEvent> {
  const allFiles = flatMap(parts, ({ transcripts }) => transcripts);
  const files = sortBy(allFiles, seniority);
  const events = flatMap(files, ({ facts }) => eventsOf(facts));
  const originalsFirst = sortBy(events, ({ isCopy }) => [isCopy ? 1 : 0]);
  const byId = groupBy(originalsFirst, ({ id }) => id);
  return new Set(flatMap(byId.values(), (copies) => copies.slice(1)));
}

/** One marked copy settles it for all. A branch of a branch names a session whose own copy is marked too. */
function firstInOrigin(copies: readonly Copy[]): Copy | undefined {
  const marked = copies.filter(({ origin }) => origin);
  const [origins, branches] = [
    new Set(marked.map(({ origin }) => origin)),
    new Set(marked.map(({ sessionId }) => sessionId)),
  ];
  const named = copies.filter(({ sessionId }) => origins.has(sessionId));
  const isOriginal = ({ sessionId }: Copy): boolean => !branches.has(sessionId);
  return named.find(isOriginal) ?? named[0] ?? copies.find(isOriginal);
}

/** The requests that stand in more than one place, each with its most senior copy first. */
function groupCopies(parts: readonly SessionPart[]): [Copy, ...Copy[]][] {
  const files = flatMap(parts, ({ id, transcripts }) => transcripts.map((file) => ({ file, sessionId: id })));
  const [seen, repeated] = [new Set<string>(), new Set<string>()];
  for (const { file } of files) {
    for (const { messageId } of file.facts.requests) {
      if (seen.has(messageId)) repeated.add(messageId);
      else seen.add(messageId);
    }
  }
  if (repeated.size === 0) return [];
  const isRepeated = (request: Request): boolean => repeated.has(request.messageId);
  const seniorFirst = sortBy(files, ({ file }) => seniority(file));
  const copies = flatMap(seniorFirst, ({ file, sessionId }) =>
    file.facts.requests
      .filter(isRepeated)
      .map((request) => ({ request, file, sessionId, origin: originOf(request, file) })),
  );
  return flatMap(groupBy(copies, ({ request }) => request.messageId).values(), (group) =>
    group.every(({ request }) => !request.lineIds) ? [group] : splitSharedId(group),
  );
}

/** With no request id, one message id can cover many requests: copies share a line, or an agent and a prompt size. */
function splitSharedId(copies: readonly Copy[]): [Copy, ...Copy[]][] {
  const firstByKey = new Map<string, Copy>();
  const sizesWithRequestId = new Set(
    copies.filter(({ request }) => !request.lineIds).map(({ request }) => sizeKey(request)),
  );
  const groups = groupBy(copies, (copy) => {
    const { request, file, sessionId } = copy;
    const inSession = `session ${sessionId} ${sizeKey(request)}`;
    const inFile = `file ${file.agentId === "main" ? sessionId : file.agentId} ${sizeKey(request)}`;
    const keys = [inFile, ...(request.lineIds ?? []).map((id) => `line ${id}`)];
    // A copy can have lost its request id, or gained one.
    if (sizesWithRequestId.has(sizeKey(request))) keys.unshift("with a request id");
    // A fork gives the reply that it copies a new line id.
    const sought = request.inherited ? [...keys, inSession] : keys;
    const first = sought.map((key) => firstByKey.get(key)).find(Boolean) ?? copy;
    for (const key of [...keys, inSession]) if (!firstByKey.has(key)) firstByKey.set(key, first);
    return first;
  });
  return [...groups.values()];
}
