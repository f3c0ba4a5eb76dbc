import { groupBy, sortBy } from "../base/lists.js";
import { absorb, sizeKey } from "./requests.js";
import type { LogFile, Request, Transcript } from "./types.js";

/** A file that was read, in its session. */
export interface ReadFile extends LogFile {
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
 * Returns the requests that are kept; each holds the best counts of all its copies.
 */
export function ownRequests(files: readonly ReadFile[]): Set<Request> {
  const kept = new Set<Request>();
  for (const copies of groupCopies(sortBy(files, seniority))) {
    const origin = copies.find(({ request }) => request.origin)?.request.origin;
    const owner = (origin && firstInOrigin(copies)) || copies[0];
    for (const { request } of copies) {
      if (request === owner.request) continue;
      absorb(owner.request, request);
      if (request.replyChars) owner.request.replyChars = Math.max(owner.request.replyChars ?? 0, request.replyChars);
    }
    kept.add(owner.request);
  }
  return kept;
}

/** One marked copy settles it for all. A branch of a branch names a session whose own copy is marked too. */
function firstInOrigin(copies: readonly Copy[]): Copy | undefined {
  const named = copies.filter(({ file }) => copies.some(({ request }) => request.origin === file.sessionId));
  const branches = new Set(copies.filter(({ request }) => request.origin).map(({ file }) => file.sessionId));
  const isOriginal = ({ file }: Copy): boolean => !branches.has(file.sessionId);
  return named.find(isOriginal) ?? named[0] ?? copies.find(isOriginal);
}

function groupCopies(files: readonly ReadFile[]): [Copy, ...Copy[]][] {
  const copies = files.flatMap((file) => file.transcript.requests.map((request) => ({ request, file })));
  const byMessageId = groupBy(copies, ({ request }) => request.messageId);
  return [...byMessageId.values()].flatMap((group) =>
    group.length === 1 || group.some(({ request }) => !request.lineIds) ? [group] : splitSharedId(group),
  );
}

/** With no request id, one message id can cover many requests: copies share a line, or an agent and a prompt size. */
function splitSharedId(copies: readonly Copy[]): [Copy, ...Copy[]][] {
  const firstByKey = new Map<string, Copy>();
  const groups = groupBy(copies, (copy) => {
    const { request, file } = copy;
    const inSession = `session ${file.sessionId} ${sizeKey(request)}`;
    const inFile = `file ${file.agentId === "main" ? file.sessionId : file.agentId} ${sizeKey(request)}`;
    const keys = [inFile, ...(request.lineIds ?? []).map((id) => `line ${id}`)];
    // A fork gives the reply that it replays a new line id.
    const sought = request.inherited ? [...keys, inSession] : keys;
    const first = sought.map((key) => firstByKey.get(key)).find(Boolean) ?? copy;
    for (const key of [...keys, inSession]) if (!firstByKey.has(key)) firstByKey.set(key, first);
    return first;
  });
  return [...groups.values()];
}
