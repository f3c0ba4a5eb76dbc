import { SubcostError } from "../base/errors.js";
import { distinct, flatMap, groupBy, smallest, sortBy } from "../base/lists.js";
import { warning } from "../base/warning.js";
import type { Warning } from "../base/warning-schema.js";
import { sessionAt } from "./folders.js";
import { findReplays, type ReadFile } from "./ownership.js";
import { type Progress, readTranscripts } from "./pool.js";
import { assembleSession } from "./session.js";
import type { Depth, SessionFiles, SessionLog, Transcript } from "./types.js";

/** Reads sessions, oldest first, counting each request once and for whoever made it. */
export async function readSessions(
  found: readonly SessionFiles[],
  depth: Depth,
  onProgress?: Progress,
): Promise<SessionLog[]> {
  const files = await readFiles(found, depth, onProgress);
  const origins = await readOrigins(found, files);
  const all = [...files, ...origins];
  const replays = findReplays(all);
  const present = new Set(all.map((file) => file.sessionId));
  const filesOf = groupBy(files, (file) => file.sessionId);

  const sessions = found.map((each) => {
    const session = assembleSession(each, filesOf.get(each.id) ?? [], replays);
    session.warnings = session.warnings.concat(originWarnings(session, present));
    return session;
  });
  refuseIfNothingWasRead(sessions);
  return sortBy(sessions, ({ agents, id }) => [smallest(agents.map((agent) => agent.startedAt)) ?? 0, id]);
}

async function readFiles(found: readonly SessionFiles[], depth: Depth, onProgress?: Progress): Promise<ReadFile[]> {
  const jobs = flatMap(found, ({ id, files }) => files.map((file) => ({ file, sessionId: id, depth })));
  const transcripts = await readTranscripts(jobs, onProgress);
  return jobs.map(({ file: { path, agentId, workflowRunId }, sessionId }, index) => {
    return { path, agentId, workflowRunId, sessionId, transcript: transcripts[index] as Transcript };
  });
}

/** A branch costs the same alone as beside its origin only if the origin is there to claim its own requests. */
async function readOrigins(found: readonly SessionFiles[], files: readonly ReadFile[]): Promise<ReadFile[]> {
  const folderOf = new Map(found.map(({ id, folders }) => [id, folders[0] ?? ""]));
  const wanted = new Map<string, string>();
  for (const { sessionId, transcript } of files) {
    for (const { origin } of transcript.requests) {
      if (origin && !folderOf.has(origin) && /^[\w-]+$/.test(origin)) wanted.set(origin, folderOf.get(sessionId) ?? "");
    }
  }
  const origins = [...wanted].flatMap(([id, folder]) => sessionAt(folder, id));
  return readFiles(origins, "counts");
}

function originWarnings({ agents }: SessionLog, present: Set<string>): Warning[] {
  return flatMap(agents, (agent) => {
    const stranded = agent.requests.filter(({ origin }) => origin && !present.has(origin));
    if (stranded.length === 0) return [];
    return [...groupBy(stranded, ({ origin }) => origin)].map(([origin, requests]) =>
      warning("missing-origin", agent.file, origin, requests.length),
    );
  });
}

/** $0 would be a wrong answer for logs that hold something subcost cannot read. */
function refuseIfNothingWasRead(sessions: readonly SessionLog[]): void {
  const agents = flatMap(sessions, (session) => session.agents);
  if (agents.some((agent) => agent.requests.length > 0)) return;
  const warnings = sessions.flatMap((session) => session.warnings);
  const lacking = warnings.filter(({ kind }) => kind === "no-usage");
  if (lacking[0]) {
    const builds = distinct(lacking.map(({ detail }) => detail)).join(", ") || "of an unknown build";
    throw new SubcostError(
      `This version does not understand these logs: the replies that Claude Code ${builds} wrote in ${lacking[0].file} ` +
        "hold no token counts where it looks for them.\nA newer subcost may read them.",
    );
  }
  const unreadable = warnings.find(({ kind }) => kind === "unreadable-file" || kind === "unreadable-lines");
  if (unreadable && agents.every((agent) => agent.startedAt === undefined)) {
    throw new SubcostError(
      `Cannot read ${unreadable.file}: ${unreadable.detail ?? "it does not hold lines of JSON in UTF-8"}.`,
    );
  }
}
