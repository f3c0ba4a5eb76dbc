import { createReadStream } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { isatty } from "node:tty";
import { reasonOf, SubcostError } from "../../base/errors.js";
import { foldersUpwards, isFolder, realPathOf, statOf } from "../../base/files.js";
import { distinct, flatMap, memoize } from "../../base/lists.js";
import type { StreamReader } from "../../inputs/streams/read.js";
import { holdsEvents, isLogName, type LogFile, projectsFolderOf, stemOf } from "../../reader/find/log-file.js";
import type { LogIndex } from "../../reader/find/log-index.js";
import { filesOfProject, latestOfFolder, latestOfProject } from "../../reader/find/projects.js";
import { peekSessionId } from "../../reader/peek.js";

/** What targets came to, before any of it is read. */
export interface Found {
  index: LogIndex;
  files: LogFile[];
  /** Saved sessions that count only if they were saved from one of the folders that were asked for. */
  saved?: { files: LogFile[]; accepts(logFolder: string | undefined): boolean };
  /** The paths of files that were asked for too, and are read only if they are relatives of the others. */
  past?: ReadonlySet<string>;
  /** Further files of a session that turns out to be among them. */
  alsoOf?(sessionId: string): LogFile[];
  /** The error for when it all turns out to hold no session. */
  ifNothing?: SubcostError;
}

const KINDS_OF_TARGET =
  "A target is a session folder, a transcript, a session id, a workflow's name or id, a project's log folder, a projects folder, or what a headless run printed as JSON.";
const NO_PERSISTENCE =
  "A run with --no-session-persistence leaves no log: pipe `claude -p --output-format stream-json --verbose` into `subcost report -`.";
const LISTED_MATCHES = 5;
const ID = /^[\w-]+$/;

/** With no target: whatever `otherwise` finds. */
export async function findTargets(
  targets: Targets,
  index: LogIndex,
  otherwise: (index: LogIndex) => Found,
): Promise<Found> {
  const given = await sortTargets(targets, index);
  if (given.names.length + given.files.length === 0) return otherwise(index);
  const found: Target[] = given.files.map((file) => ({ files: [file] }));
  for (const target of distinct(given.names)) {
    if (isPipe(target)) found.push({ files: [await pipedFile(target, index)] });
    else for (const each of await expanded(target)) found.push(findTarget(each, index));
  }
  const folders = new Set(found.map(({ folder }) => folder));
  const ifNothing = found.find((each) => each.ifNothing)?.ifNothing;
  const accepts = (logFolder: string | undefined): boolean =>
    logFolder !== undefined && foldersUpwards(logFolder).some((above) => folders.has(above));
  const saved = savedFrom(distinct(folders), index);
  const empty = found.find(({ files, folder }) => files.length === 0 && (!folder || saved.length === 0));
  if (empty) throw unlistable(index) ?? empty.ifNothing;
  const files = flatMap(found, (each) => each.files);
  return { index, files, saved: { files: saved, accepts }, ifNothing };
}

/** Not every shell expands a pattern. */
async function expanded(target: string): Promise<string[]> {
  if (!/[*?]/.test(target) || statOf(target)) return [target];
  const { default: glob } = await import("fast-glob");
  const paths = await glob(target.replaceAll(sep, "/"), { onlyFiles: false, dot: true, followSymbolicLinks: false });
  return paths.length > 0 ? paths.sort() : [target];
}

function savedFrom(folders: readonly string[], index: LogIndex): LogFile[] {
  if (folders.length === 0) return [];
  return folders.every(projectsFolderOf)
    ? flatMap(folders, (folder) => flatMap(index.ownRoots, (root) => index.filesUnder(join(root, basename(folder)))))
    : index.savedFiles();
}

export function findLatest(index: LogIndex): Found {
  return inProject(latestOfProject(index), index);
}

export function findProject(index: LogIndex): Found {
  return inProject(filesOfProject(index), index);
}

function inProject(files: LogFile[], index: LogIndex): Found {
  const { projectsFolder, workingFolder } = index.search;
  if (files.length > 0) return { index, files };
  throw (
    unlistable(index) ??
    (isFolder(projectsFolder)
      ? new SubcostError(
          `Found no session of ${workingFolder} in ${projectsFolder}.\n` +
            "Run subcost where you ran Claude Code, or name a session: `subcost summary --by session` lists them.\n" +
            NO_PERSISTENCE,
        )
      : noLogsAtAll(projectsFolder))
  );
}

/** What was saved from another config folder that is still in use belongs to that one. */
export function isOfConfigFolder(logFolder: string | undefined, { search }: LogIndex): boolean {
  const projects = logFolder && projectsFolderOf(logFolder);
  if (!projects) return true;
  return realPathOf(dirname(projects)) === realPathOf(dirname(search.projectsFolder)) || !isFolder(dirname(projects));
}

export function findAll(index: LogIndex): Found {
  const { projectsFolder } = index.search;
  const accepts = (logFolder: string | undefined): boolean => isOfConfigFolder(logFolder, index);
  const files = index.filesUnder(projectsFolder);
  const saved = { files: index.savedFiles(), accepts: memoize(accepts) };
  return { index, files, saved, ifNothing: unlistable(index) ?? noLogsAtAll(projectsFolder) };
}

function unlistable({ warnings: [first] }: LogIndex): SubcostError | undefined {
  return first && new SubcostError(`Cannot list ${first.file}: ${first.detail}.`);
}

function noLogsAtAll(projectsFolder: string): SubcostError {
  return new SubcostError(
    `Found no Claude Code logs in ${projectsFolder}.\n` +
      "If they are elsewhere, set CLAUDE_CONFIG_DIR, pass --config-dir, or name a session folder.\n" +
      NO_PERSISTENCE,
  );
}

interface Target {
  files: LogFile[];
  /** It stands for every session below this folder. */
  folder?: string;
  ifNothing?: SubcostError;
}

function findTarget(target: string, index: LogIndex): Target {
  const path = resolve(target);
  const stats = target ? statOf(path) : null;
  // A run that fails to start leaves an empty file, which must not pass for one with no subagents.
  const ifBlank = stats?.isFile() ? new SubcostError(`Found no Claude Code logs or events in ${path}.`) : undefined;
  if (stats?.isFile() && holdsEvents(path)) return { files: [index.streamAt(path)], ifNothing: ifBlank };
  const files = target ? sessionAt(stats?.isFile() && !isLogName(basename(path)) ? realPathOf(path) : path, index) : [];
  if (files.length > 0) return { files, ifNothing: ifBlank };
  if (!stats && ID.test(target)) return { files: sessionWithId(target, index) };
  const latest = stats?.isDirectory() && !holdsLogs(path, index) ? latestOfFolder(index, path) : [];
  if (latest.length > 0) return { files: latest };

  const problem = stats ? `Found no Claude Code logs in ${path}` : `There is no file or folder ${target && path}`;
  const ifNothing = new SubcostError(`${problem}.\n${KINDS_OF_TARGET}`);
  if (!target || stats?.isFile()) return { files: [], ifNothing };
  return { files: index.filesUnder(path), folder: path, ifNothing };
}

/** A config folder or a log folder, though someone may also have run Claude Code in it. */
function holdsLogs(folder: string, index: LogIndex): boolean {
  return (
    projectsFolderOf(folder) === index.search.projectsFolder || join(folder, "projects") === index.search.projectsFolder
  );
}

/** The session that a path names or lies in, also when only its saved copy or its record is left. */
function sessionAt(path: string, index: LogIndex): LogFile[] {
  const name = basename(path);
  const isTranscript = isLogName(name) || (statOf(path)?.isFile() && peekSessionId(path) !== undefined);
  const subagents = foldersUpwards(path)
    .slice(0, 4)
    .find((folder) => basename(folder) === "subagents");
  const session =
    subagents && (subagents === path || /^(agent-|wf_|workflows$)/.test(name) || isTranscript)
      ? dirname(subagents)
      : path;
  const [folder, stem] = [dirname(session), stemOf(basename(session))];
  const files =
    statOf(folder) && (session !== path || !statOf(path)?.isFile() || isTranscript)
      ? index.filesNamed(folder, stem)
      : [];
  if (isTranscript && statOf(path) && !files.some((file) => file.path === path)) files.push(index.fileAt(path));
  if (files.length > 0) return files;
  return flatMap(index.ownRoots, (root) => index.filesNamed(join(root, basename(folder)), stem));
}

/** Each session whose id starts so, with a folder that it lies in. */
function sessionsStarting(prefix: string, index: LogIndex): Map<string, string> {
  const byName = flatMap(ID.test(prefix) ? index.roots : [], (root) =>
    [...index.foldersBySession(root)].filter(([id]) => id.startsWith(prefix) && !id.startsWith("agent-")),
  );
  const found = byName.flatMap(([id, places]) => places.map(({ folder }) => [id, folder] as const));
  return new Map(
    found.filter(([id, folder]) => index.filesNamed(folder, id).length + index.filesOfSessionIn(folder, id).length > 0),
  );
}

export function hasSessionId(prefix: string, index: LogIndex): boolean {
  return sessionsStarting(prefix, index).size > 0;
}

function sessionWithId(prefix: string, index: LogIndex): LogFile[] {
  const matches = sessionsStarting(prefix, index);
  // Only now is it worth asking every renamed transcript whose it is.
  if (matches.size === 0) {
    for (const folder of index.foldersIn(index.search.projectsFolder)) {
      for (const id of index.sessionsIn(folder).keys()) {
        if (id.startsWith(prefix) && index.filesOfSessionIn(folder, id).length > 0) matches.set(id, folder);
      }
    }
  }
  const [id = ""] = matches.has(prefix) ? [prefix] : matches.size === 1 ? matches.keys() : [];
  const folder = matches.get(id);
  if (folder) return [...index.filesNamed(folder, id), ...index.filesOfSessionIn(folder, id)];
  if (matches.size > 1) throw ambiguous(prefix, "sessions", [...matches.keys()]);
  throw new SubcostError(
    `"${prefix}" is no file or folder here, and no session in ${index.search.projectsFolder} has an id that starts with it or a workflow of that name.\n` +
      "`subcost summary --by session` lists the sessions, and `subcost --help` the commands.",
  );
}

export function ambiguous(prefix: string, things: string, ids: readonly string[]): SubcostError {
  const more = ids.length > LISTED_MATCHES ? ` and ${ids.length - LISTED_MATCHES} more` : "";
  return new SubcostError(
    `"${prefix}" fits ${ids.length} ${things}: ${ids.slice(0, LISTED_MATCHES).join(", ")}${more}.\nGive more of the id.`,
  );
}

/** Names and paths, or the events of a headless run: what the Agent SDK's `query` yields, or a list of it. */
export type Targets = Iterable<string | object> | AsyncIterable<string | object>;

const STANDARD_INPUT = ["-", "/dev/stdin"];
const HOW_TO_PRINT = "`claude -p --output-format stream-json --verbose` prints them.";

/** Standard input, or a shell's `<(command)`. */
export function isPipe(target: string): boolean {
  return STANDARD_INPUT.includes(target) || /^\/(dev|proc\/self)\/fd\/\d+$/.test(target);
}

/** What cannot be read twice is read at once. */
async function pipedFile(target: string, index: LogIndex): Promise<LogFile> {
  const isInput = STANDARD_INPUT.includes(target);
  if (isInput && isatty(0)) throw new SubcostError(`"-" reads a headless run's events from a pipe.\n${HOW_TO_PRINT}`);
  const file = index.streamAt(isInput ? "stdin" : target);
  const { partsIn } = await import("../../inputs/streams/read.js");
  const parts = await partsIn(isInput ? process.stdin : createReadStream(target), file).catch((error) => {
    throw new SubcostError(`Cannot read ${file.path}: ${reasonOf(error)}.`);
  });
  if (parts.length === 0) throw new SubcostError(`Found no events of a headless run in ${file.path}.\n${HOW_TO_PRINT}`);
  return { ...file, parts };
}

const isIterable = (item: object): item is Targets => Symbol.iterator in item || Symbol.asyncIterator in item;

/** Sets the names apart, and reads the events as they come. */
async function sortTargets(targets: Targets, index: LogIndex): Promise<{ names: string[]; files: LogFile[] }> {
  const names: string[] = [];
  const file = index.streamAt("SDK stream");
  let reader: StreamReader | undefined;
  const take = async (items: Targets): Promise<void> => {
    for await (const item of items) {
      if (typeof item === "string") names.push(item);
      else if (isIterable(Object(item))) await take(item as Targets);
      else {
        reader ??= new (await import("../../inputs/streams/read.js")).StreamReader(file);
        reader.add(Object(item));
      }
    }
  };
  await take(typeof targets === "string" ? [targets] : targets);
  const parts = reader?.finish() ?? [];
  // Only an empty list means "no target": a run that yielded nothing must not stand for the latest session.
  const isNoTarget = Array.isArray(targets) && targets.length === 0;
  if (parts.length === 0 && (reader || (names.length === 0 && !isNoTarget))) {
    throw new SubcostError("Found no events of a headless run in what was given.");
  }
  return { names, files: parts.length > 0 ? [{ ...file, parts }] : [] };
}
