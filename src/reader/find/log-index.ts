import type { Dirent } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { reasonOf } from "../../base/errors.js";
import { entriesOf, foldersUpwards, isFolder, realPathOf, walk } from "../../base/files.js";
import { uuidAtStartOf } from "../../base/ids.js";
import { distinct, entryOf, flatMap, groupBy, isPresent, memoize } from "../../base/lists.js";
import { RECORD_SUFFIX } from "../../base/own-folders.js";
import type { Warning } from "../../model/verdict-schema.js";
import { warning } from "../../model/warning.js";
import { type Opening, peekSessionId } from "../peek.js";
import { holdsEvents, isLogName, isSavedName, type LogFile, logFileAt, projectsFolderOf, stemOf } from "./log-file.js";

/** Where to look for logs that are not named by a path. */
export interface Search {
  projectsFolder: string;
  workingFolder: string;
  /** This user's saved sessions, in folders named like those of `projects`. */
  saved?: { folder: string; peek(path: string): Opening & { endedAt?: number } };
  /** What the plugin's module recorded, in such folders too. */
  records?: { folder: string; peek(path: string): { cwd?: string; endedAt?: number } };
}

/** What the names in a log folder say of one session. */
export interface NamedSession {
  folder: string;
  name: string;
  /** Its main transcript, or its saved file. */
  path?: string;
  isSaved: boolean;
  hasFolder: boolean;
}

const NEVER_LOGS = ["node_modules", ".git"];

/** The names under which a job's streams are kept, beside those of logs. */
const STREAM_NAME = /^[^.]+$|(?<!\.meta)\.((nd)?json|log|txt|(std)?out|stream)(\.\d+)?(\.gz)?$/i;

const isInProjects = memoize((folder: string): boolean => projectsFolderOf(folder) !== null);

/** It lies where Claude Code writes, under a name that Claude Code gives. */
function isClaudeCodes({ folder, sessionName = "", agentName }: LogFile): boolean {
  return isInProjects(folder) && (agentName ?? uuidAtStartOf(sessionName)) !== undefined;
}

/** What lies where. It lists each folder once, so that any number of targets costs no more than their parent. */
export class LogIndex {
  readonly search: Search;
  /** The folders that could not be listed. */
  readonly #faults = new Map<string, Warning>();
  readonly #walked = new Set<string>();

  readonly #entriesOf = memoize((folder: string): Dirent[] =>
    entriesOf(folder, (_, error) => this.#faults.set(folder, warning("unreadable-folder", folder, reasonOf(error)))),
  );
  readonly #upwards = memoize(foldersUpwards);
  readonly #namesIn = memoize((folder: string) => new Set(this.#entriesOf(folder).map(({ name }) => name)));
  readonly #pathsByStem = memoize((folder: string) => groupBy(this.#pathsIn(folder), (path) => stemOf(basename(path))));

  /** The entries of a log folder by session. A transcript under a name of its own is asked whose it is. */
  readonly sessionsIn = memoize((folder: string): Map<string, string[]> => {
    const sessions = new Map<string, string[]>();
    for (const [stem, paths] of this.#pathsByStem(folder)) {
      const transcript = uuidAtStartOf(stem) ? undefined : paths.find((path) => /\.jsonl(\.gz)?$/.test(path));
      const id = uuidAtStartOf(stem) ?? (transcript && peekSessionId(transcript)) ?? stem;
      const known = sessions.get(id);
      if (known) known.push(...paths);
      else sessions.set(id, [...paths]);
    }
    return sessions;
  });

  /** The log folders under a root, by the names of the sessions in them. Names only: there can be many folders. */
  readonly foldersBySession = memoize((root: string): Map<string, { folder: string }[]> => {
    const entries = flatMap(this.foldersIn(root), (folder) =>
      entriesOf(folder).map(({ name }) => ({ folder, id: uuidAtStartOf(name) ?? stemOf(name) })),
    );
    return groupBy(entries, ({ id }) => id);
  });

  constructor(search: Search) {
    this.search = search;
  }

  /** Only a folder that was meant to be read counts: another project's says nothing about this one's total. */
  get warnings(): Warning[] {
    return [...this.#faults.values()];
  }

  /** The roots that mirror each other: the logs, the sessions saved from them, and their records. */
  get roots(): string[] {
    return [this.search.projectsFolder, ...this.ownRoots];
  }

  /** Those that subcost writes to. */
  get ownRoots(): string[] {
    return distinct([this.search.saved?.folder, this.search.records?.folder]);
  }

  foldersIn(root: string): string[] {
    return this.#entriesOf(root)
      .filter((entry) => entry.isDirectory() || (entry.isSymbolicLink() && isFolder(join(root, entry.name))))
      .map(({ name }) => join(root, name));
  }

  #pathsIn(folder: string): string[] {
    return this.#entriesOf(folder)
      .filter((entry) => isLogName(entry.name) || !entry.isFile())
      .map(({ name }) => join(folder, name));
  }

  fileAt(path: string): LogFile {
    const names = this.#namesIn(path.slice(0, path.lastIndexOf(sep)) || sep);
    const file = logFileAt(path, (name) => names.has(name));
    const mayBeStream = file.kind === "transcript" && !isClaudeCodes(file);
    return mayBeStream && holdsEvents(path) ? this.streamAt(path) : file;
  }

  /** What a headless run printed has no log folder. Its session's transcripts, if any, lie in one beside this. */
  streamAt(path: string): LogFile {
    return { path, kind: "stream", folder: join(this.search.projectsFolder, "headless") };
  }

  /** Every log at any depth. In a config folder, only `projects` is looked into. */
  filesUnder(root: string): LogFile[] {
    this.#walked.add(root);
    const list = (folder: string): Dirent[] => {
      const [entries, names] = [this.#entriesOf(folder), this.#namesIn(folder)];
      const isConfigFolder = names.has("projects") && (folder.endsWith(".claude") || names.has("history.jsonl"));
      return entries.filter(({ name }) => (isConfigFolder ? name === "projects" : !NEVER_LOGS.includes(name)));
    };
    const wants = (name: string, entry: Dirent): boolean =>
      isLogName(name) ||
      name.endsWith(".output") ||
      (STREAM_NAME.test(name) && (entry.isFile() || (entry.isSymbolicLink() && name.includes("."))));
    return walk(root, { list, wants })
      .map((path) => this.#fileFoundAt(path))
      .filter(isPresent);
  }

  #fileFoundAt(path: string): LogFile | undefined {
    const name = path.slice(path.lastIndexOf(sep) + 1);
    if (isLogName(name)) return this.fileAt(path);
    if (name.endsWith(".output")) {
      // Claude Code links `tasks/<id>.output` to a background agent's transcript.
      const target = realPathOf(path);
      if (isLogName(basename(target))) return this.fileAt(target);
      if (path.includes(`${sep}tasks${sep}`)) return undefined;
    }
    // A tool's result can be what some other run printed.
    return !path.includes("tool-results") && holdsEvents(path) ? this.streamAt(path) : undefined;
  }

  savedFiles(): LogFile[] {
    return flatMap(this.ownRoots, (root) => this.filesUnder(root));
  }

  #filesAt(paths: readonly string[] = []): LogFile[] {
    return flatMap(paths, (path) =>
      isLogName(basename(path))
        ? [this.fileAt(path)]
        : flatMap(this.#namesIn(path), (name) => {
            if (name.endsWith(RECORD_SUFFIX)) return [this.fileAt(join(path, name))];
            return name === "subagents" || name === "workflows" ? this.filesUnder(join(path, name)) : [];
          }),
    );
  }

  /** The transcript and the folder of one name. */
  filesNamed(folder: string, stem: string): LogFile[] {
    return this.#filesAt(this.#pathsByStem(folder).get(stem));
  }

  filesOfSessionIn(folder: string, id: string): LogFile[] {
    return this.#filesAt(this.sessionsIn(folder).get(id));
  }

  /** Whether all that lies in a folder has been found already. */
  readonly isWalked = (folder: string): boolean => this.#upwards(folder).some((above) => this.#walked.has(above));

  /** Where more of a log folder's sessions may lie, and has not been found already. */
  readonly #rootsAround = memoize((folder: string): string[] => {
    const logs = this.ownRoots.includes(dirname(folder)) ? this.search.projectsFolder : projectsFolderOf(folder);
    return distinct([logs, ...this.ownRoots]).filter((root) => !this.isWalked(root));
  });

  knowsAllAround(folder: string): boolean {
    return this.isWalked(folder) && this.#rootsAround(folder).length === 0;
  }

  /** The sessions in these log folders and in those around them that may matter, as far as they lie in no walked folder. */
  sessionsBeside(folders: readonly string[], mayMatter: (folder: string) => boolean): NamedSession[] {
    const around = flatMap(distinct(flatMap(folders, this.#rootsAround)), (root) => this.foldersIn(root));
    // A record holds no copy of anything, and is found by its session's id.
    const isSkipped = (folder: string): boolean =>
      this.isWalked(folder) || dirname(folder) === this.search.records?.folder || !mayMatter(folder);
    return flatMap(distinct([...folders, ...around]), (folder) =>
      isSkipped(folder) ? [] : this.#sessionsNamedIn(folder),
    );
  }

  readonly #sessionsNamedIn = memoize((folder: string): NamedSession[] => {
    const sessions = new Map<string, NamedSession>();
    for (const entry of entriesOf(folder)) {
      const isLog = isLogName(entry.name);
      if (entry.name.startsWith("agent-") || (!isLog && entry.isFile())) continue;
      const name = stemOf(entry.name);
      const session = entryOf(sessions, name, (): NamedSession => ({ folder, name, isSaved: false, hasFolder: false }));
      if (isLog) Object.assign(session, { path: folder + sep + entry.name, isSaved: isSavedName(entry.name) });
      else session.hasFolder = true;
    }
    return [...sessions.values()];
  });

  /** The files of a session that lie in no walked folder: beside a known one, in another project's, or saved. */
  moreFilesOf(id: string, folder: string): LogFile[] {
    const others = flatMap(this.#rootsAround(folder), (root) => this.foldersBySession(root).get(id) ?? []);
    return flatMap(distinct([folder, ...others.map((other) => other.folder)]), (each) =>
      this.isWalked(each) ? [] : this.filesOfSessionIn(each, id),
    );
  }
}
