import { basename, dirname, join, resolve } from "node:path";
import { SubcostError } from "../base/errors.js";
import { foldersUpwards, isFolder, statOf } from "../base/files.js";
import { findUnder } from "../base/glob.js";
import { distinct, groupBy } from "../base/lists.js";
import { agentIdOf, mergeSessions, projectFolders, sessionAt, sessionIdOf, sessionsAt, sessionsIn } from "./folders.js";
import type { SessionFiles } from "./types.js";
import { latestSessionIn, logFoldersOf, namedLogFolder } from "./working-folders.js";

/** Where to look for logs that are not named by a path. */
export interface Search {
  projectsFolder: string;
  workingFolder: string;
}

const KINDS_OF_TARGET =
  "A target is a session folder, a transcript, a session id, a project's log folder or a projects folder.";
const LISTED_MATCHES = 5;
const ID = /^[\w-]+$/;

export function findTargets(targets: readonly string[], search: Search): SessionFiles[] {
  return mergeSessions(targets.flatMap((target) => findTarget(target, search)));
}

export function findLatest({ projectsFolder, workingFolder }: Search): SessionFiles[] {
  const sessions = latestSessionIn(logFoldersOf(projectsFolder, workingFolder));
  if (sessions.length > 0) return sessions;
  if (!isFolder(projectsFolder)) throw noLogsAtAll(projectsFolder);
  throw new SubcostError(
    `Found no session of ${workingFolder} in ${projectsFolder}.\n` +
      "Run subcost where you ran Claude Code, or name a session: `subcost summary --by session` lists them.",
  );
}

export function findAll({ projectsFolder }: Search): SessionFiles[] {
  const sessions = sessionsIn(projectFolders(projectsFolder));
  if (sessions.length === 0) throw noLogsAtAll(projectsFolder);
  return sessions;
}

function noLogsAtAll(projectsFolder: string): SubcostError {
  return new SubcostError(
    `Found no Claude Code logs in ${projectsFolder}.\n` +
      "If they are elsewhere, set CLAUDE_CONFIG_DIR, pass --config-dir, or name a session folder.",
  );
}

function findTarget(target: string, search: Search): SessionFiles[] {
  const path = resolve(target);
  // A session with no subagents has no folder, only the transcript beside where that would be.
  const existing = [path, `${path}.jsonl`].find(statOf);
  if (target && existing) {
    const sessions = sessionsAtPath(existing, search);
    if (sessions.length > 0) return sessions;
    throw new SubcostError(`Found no Claude Code logs in ${existing}.\n${KINDS_OF_TARGET}`);
  }
  if (ID.test(target)) return sessionWithId(target, search.projectsFolder);
  throw new SubcostError(`There is no file or folder ${target && path}.\n${KINDS_OF_TARGET}`);
}

function sessionsAtPath(path: string, search: Search): SessionFiles[] {
  const subagents = foldersUpwards(path)
    .slice(0, 4)
    .find((folder) => basename(folder) === "subagents");
  const inSession = subagents ? sessionAt(dirname(dirname(subagents)), basename(dirname(subagents))) : [];
  if (inSession.some(({ files }) => files.some((file) => file.path.startsWith(path.replace(/\.meta\.json$/, ""))))) {
    return inSession;
  }
  if (!isFolder(path)) return path.endsWith(".jsonl") ? sessionAt(dirname(path), sessionIdOf(path)) : [];

  const readings = [
    () =>
      isFolder(join(path, "subagents")) || statOf(`${path}.jsonl`) ? sessionAt(dirname(path), basename(path)) : [],
    () => sessionsIn(projectFolders(join(path, "projects"))),
    () => latestSessionIn(distinct([namedLogFolder(search.projectsFolder, path)])),
    () => (basename(path) === "projects" ? sessionsIn([path, ...projectFolders(path)]) : sessionsAt(path)),
    () => sessionsIn(projectFolders(path)),
  ];
  for (const reading of readings) {
    const sessions = reading();
    if (sessions.length > 0) return sessions;
  }
  return [];
}

function pathsWithId(prefix: string, projectsFolder: string): string[] {
  if (!ID.test(prefix)) return [];
  return findUnder(projectsFolder, [`*/${prefix}*.jsonl`, `*/${prefix}*/subagents`])
    .filter((entry) => !agentIdOf(basename(entry)))
    .map((entry) => join(projectsFolder, entry.replace(/\/subagents$/, "")));
}

export function hasSessionId(prefix: string, projectsFolder: string): boolean {
  return pathsWithId(prefix, projectsFolder).length > 0;
}

function sessionWithId(prefix: string, projectsFolder: string): SessionFiles[] {
  const matches = groupBy(pathsWithId(prefix, projectsFolder), sessionIdOf);
  const id = matches.has(prefix) || matches.size !== 1 ? prefix : [...matches.keys()][0];
  const match = id === undefined ? undefined : matches.get(id);
  if (id !== undefined && match) return sessionAt(dirname(match[0]), id);
  if (matches.size > 1) throw ambiguous(prefix, "sessions", [...matches.keys()]);
  throw new SubcostError(
    `"${prefix}" is no file or folder here, and no session in ${projectsFolder} has an id that starts with it.\n` +
      "`subcost summary --by session` lists the sessions, and `subcost --help` the commands.",
  );
}

export function ambiguous(prefix: string, things: string, ids: readonly string[]): SubcostError {
  const more = ids.length > LISTED_MATCHES ? ` and ${ids.length - LISTED_MATCHES} more` : "";
  return new SubcostError(
    `"${prefix}" fits ${ids.length} ${things}: ${ids.slice(0, LISTED_MATCHES).join(", ")}${more}.\nGive more of the id.`,
  );
}
