import { basename, dirname, join, sep } from "node:path";
import { reasonOf, SubcostError } from "../base/errors.js";
import { isFolder, statOf } from "../base/files.js";
import { findUnder, literal } from "../base/glob.js";
import { distinct, flatMap, groupBy, largest, sortBy } from "../base/lists.js";
import { metaPathOf, peek } from "./read-file.js";
import type { LogFile, SessionFiles } from "./types.js";

const MAIN_FILE = /^(.+?)(?:\.orphaned-.*)?\.jsonl$/s;
const AGENT_FILE = /^agent-(.+)\.jsonl$/s;

interface Found {
  sessionId: string;
  folder: string;
  file: LogFile;
}

/** A folder that cannot be listed may hold any amount of spend, so it ends the run. */
function list(folder: string, patterns: string[]): string[] {
  return findUnder(folder, patterns, (path, error) => {
    throw new SubcostError(`Cannot list ${path}: ${reasonOf(error)}.`);
  });
}

export function projectFolders(projectsFolder: string): string[] {
  return list(projectsFolder, ["*"])
    .map((name) => join(projectsFolder, name))
    .filter(isFolder);
}

/** The `projects` folder that holds a project's log folder, if one does. */
export function projectsFolderOf(folder: string): string | null {
  return basename(dirname(folder)) === "projects" ? dirname(folder) : null;
}

export function agentIdOf(fileName: string): string | undefined {
  return AGENT_FILE.exec(fileName)?.[1];
}

/** The session of a transcript that lies directly in a project's log folder. */
export function sessionIdOf(path: string): string {
  const name = basename(path);
  if (agentIdOf(name)) return peek(path, "sessionId") ?? name.replace(/\.jsonl$/, "");
  return MAIN_FILE.exec(name)?.[1] ?? name;
}

function filesIn(folder: string, sessionId?: string): Found[] {
  const session = sessionId === undefined ? "*" : literal(sessionId);
  const entries = list(folder, ["*.jsonl", "agent-*.meta.json", `${session}/subagents/**/agent-*`]);
  const known = new Set(entries);
  return flatMap(entries, (entry) => {
    const parts = entry.split("/");
    const name = parts.at(-1) ?? "";
    if (!name.endsWith(".jsonl") || name === "journal.jsonl") return [];
    const path = folder + sep + parts.join(sep);
    const id = parts.length > 1 ? (parts[0] ?? "") : sessionIdOf(path);
    const workflowRunId = parts[2] === "workflows" ? parts[3] : undefined;
    const file = { path, agentId: agentIdOf(name) ?? "main", workflowRunId, hasMeta: known.has(metaPathOf(entry)) };
    return sessionId === undefined || id === sessionId ? [{ sessionId: id, folder, file }] : [];
  });
}

/** One session can lie in two folders, and one file can be reached by two targets. */
export function mergeSessions(sessions: readonly SessionFiles[]): SessionFiles[] {
  return [...groupBy(sessions, (session) => session.id)].map(([id, group]) => ({
    id,
    folders: distinct(group.flatMap((session) => session.folders)),
    files: [...new Map(group.flatMap((session) => session.files).map((file) => [file.path, file])).values()],
  }));
}

/** The sessions in project log folders: all of them, or the one with an id. */
export function sessionsIn(folders: readonly string[], sessionId?: string): SessionFiles[] {
  const found = flatMap(folders, (folder) => filesIn(folder, sessionId));
  return [...groupBy(found, (each) => each.sessionId)].map(([id, group]) => ({
    id,
    folders: distinct(group.map((each) => each.folder)),
    files: group.map((each) => each.file),
  }));
}

function foldersBeside(folder: string): string[] {
  const projects = projectsFolderOf(folder);
  return (projects ? list(projects, ["*"]).map((name) => join(projects, name)) : []).filter(
    (other) => other !== folder,
  );
}

/** A session in a project's log folder, with its continuation in any folder beside that. */
export function sessionAt(folder: string, sessionId: string): SessionFiles[] {
  const holdsIt = (other: string): unknown =>
    statOf(join(other, `${sessionId}.jsonl`)) ?? statOf(join(other, sessionId));
  return sessionsIn([folder, ...foldersBeside(folder).filter(holdsIt)], sessionId);
}

/** The sessions of a project's log folder, each with its continuation. */
export function sessionsAt(folder: string): SessionFiles[] {
  const sessions = sessionsIn([folder]);
  const ids = new Set(sessions.map((session) => session.id));
  const continued = foldersBeside(folder).flatMap((other) =>
    distinct(findUnder(other, ["*"]).map((name) => name.replace(/\.jsonl$/, "")))
      .filter((id) => ids.has(id))
      .flatMap((id) => sessionsIn([other], id)),
  );
  return mergeSessions([...sessions, ...continued]);
}

export function modifiedAt(files: readonly { path: string }[]): number {
  return largest(files.map((file) => statOf(file.path)?.mtimeMs)) ?? 0;
}

export function newestFirst(sessions: readonly SessionFiles[]): SessionFiles[] {
  return sortBy(sessions, (session) => [-modifiedAt(session.files), session.id]);
}
