import { flatMap, groupBy, sortBy } from "../base/lists.js";
import { absorb, sizeKey } from "./requests.js";
import type { LogFile, Request, Transcript } from "./types.js";

/** A file that was read, in its session. */
export interface ReadFile extends Omit<LogFile, "hasMeta"> {
  sessionId: string;
  transcript: Transcript;
}

interface Copy {
  request: Request;
  file: ReadFile;
}

const HELPER_TYPES = new Map<string | undefined, string>([
  ["acompact", "compaction"],
  ["aside_question", "side-question"],
  ["aprompt_suggestion", "prompt-suggestion"],
]);

export function helperTypeById(agentId: string): string | undefined {
  return HELPER_TYPES.get(agentId.split("-")[0]);
}

export function isFork({ transcript }: ReadFile): boolean {
  return Boolean(transcript.isFork || transcript.meta?.isFork);
}

/** Whoever can only be replaying comes last; of equals, the one that began and ended first made the request. */
function seniority(file: ReadFile): (number | string)[] {
  const { transcript } = file;
  return [
    file.agentId === "main" ? 0 : helperTypeById(file.agentId) ? 3 : isFork(file) ? 2 : 1,
    transcript.meta?.spawnDepth ?? 1,
    transcript.requests[0]?.time ?? Number.POSITIVE_INFINITY,
    transcript.requests.at(-1)?.time ?? Number.POSITIVE_INFINITY,
    file.path,
  ];
}

/**
 * Finds the copies of each request over all files, and leaves the request with whoever made it first.
 * The one that is kept takes the best counts of them all. Returns the others.
 */
export function findReplays(files: readonly ReadFile[]): Set<Request> {
  const replays = new Set<Request>();
  for (const copies of groupCopies(files)) {
    const owner = (copies.some(({ request }) => request.origin) && firstInOrigin(copies)) || copies[0];
    for (const { request } of copies) {
      if (request === owner.request) continue;
      absorb(owner.request, request);
      if (request.replyChars) owner.request.replyChars = Math.max(owner.request.replyChars ?? 0, request.replyChars);
      replays.add(request);
    }
  }
  return replays;
}

/** One marked copy settles it for all. A branch of a branch names a session whose own copy is marked too. */
function firstInOrigin(copies: readonly Copy[]): Copy | undefined {
  const named = copies.filter(({ file }) => copies.some(({ request }) => request.origin === file.sessionId));
  const branches = new Set(copies.filter(({ request }) => request.origin).map(({ file }) => file.sessionId));
  const isOriginal = ({ file }: Copy): boolean => !branches.has(file.sessionId);
  return named.find(isOriginal) ?? named[0] ?? copies.find(isOriginal);
}

/** The requests that stand in more than one place, each with its most senior copy first. */
function groupCopies(files: readonly ReadFile[]): [Copy, ...Copy[]][] {
  const [seen, repeated] = [new Set<string>(), new Set<string>()];
  for (const { transcript } of files) {
    for (const { messageId } of transcript.requests)
      if (seen.size === seen.add(messageId).size) repeated.add(messageId);
  }
  const isRepeated = (request: Request): boolean => repeated.has(request.messageId);
  const holders = files.filter(({ transcript }) => transcript.requests.some(isRepeated));
  const copies = flatMap(sortBy(holders, seniority), (file) =>
    file.transcript.requests.filter(isRepeated).map((request) => ({ request, file })),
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
    const { request, file } = copy;
    const inSession = `session ${file.sessionId} ${sizeKey(request)}`;
    const inFile = `file ${file.agentId === "main" ? file.sessionId : file.agentId} ${sizeKey(request)}`;
    const keys = [inFile, ...(request.lineIds ?? []).map((id) => `line ${id}`)];
    // A copy can have lost its request id, or gained one.
    if (sizesWithRequestId.has(sizeKey(request))) keys.unshift("with a request id");
    // A fork gives the reply that it replays a new line id.
    const sought = request.inherited ? [...keys, inSession] : keys;
    const first = sought.map((key) => firstByKey.get(key)).find(Boolean) ?? copy;
    for (const key of [...keys, inSession]) if (!firstByKey.has(key)) firstByKey.set(key, first);
    return first;
  });
  return [...groups.values()];
}
