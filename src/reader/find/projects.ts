import { basename, join, sep } from "node:path";
import { foldersUpwards, isFolder, isWithin, realPathOf, statOf } from "../../base/files.js";
import { repositoryOf, worktreesOf } from "../../base/git.js";
import { LONGEST_FOLDER_NAME, logFolderNameOf, WINDOWS_PATH } from "../../base/ids.js";
import { distinct, flatMap, groupBy, largest, lazily, sortBy } from "../../base/lists.js";
import { peekLastFolder, peekLastTime, peekWorkingFolder } from "../peek.js";
import { isLogName, type LogFile } from "./log-file.js";
import type { LogIndex, Search } from "./log-index.js";

/** A session that has been found, and not read. */
interface Candidate {
  files: LogFile[];
  /** Those that say where and when it ran: the main conversation, or else all. */
  speakers: LogFile[];
}

/** Windows ignores case, and an editor starts in `c:\` where a shell has `C:\`. `text` is the path, or a name made of it. */
export function foldCase(path: string, text = path): string {
  return WINDOWS_PATH.test(path) ? text.toLowerCase() : text;
}

function spellingsOf(folder: string): string[] {
  const paths = [folder, realPathOf(folder)].map((path) => foldCase(path));
  return distinct(paths.flatMap((path) => [path, path.normalize("NFC"), path.normalize("NFD")]));
}

function sessionsOf(index: LogIndex, folders: readonly string[]): Candidate[] {
  const found = flatMap(folders, (folder) =>
    [...index.sessionsIn(folder)].map(([id, paths]) => ({ id, folder, paths })),
  );
  return [...groupBy(found, ({ id }) => id)].map(([id, places]) => {
    const files = lazily(() => flatMap(places, ({ folder }) => index.filesOfSessionIn(folder, id)));
    const mains = flatMap(places, ({ paths }) => paths.filter((path) => isLogName(basename(path))))
      .map((path) => index.fileAt(path))
      .filter((file) => file.agentName === undefined);
    return {
      get files(): LogFile[] {
        return files();
      },
      speakers: mains.length > 0 ? mains : files().filter(({ kind }) => kind === "transcript" || kind === "record"),
    };
  });
}

const keeperOf = (kind: LogFile["kind"], search: Search): Search["records"] =>
  kind === "saved" ? search.saved : search.records;

function workingFolderOf({ search }: LogIndex, { speakers }: Candidate): string | undefined {
  for (const { path, kind } of speakers) {
    const cwd = kind === "transcript" ? peekWorkingFolder(path) : keeperOf(kind, search)?.peek(path).cwd;
    if (cwd) return foldCase(cwd);
  }
  return undefined;
}

export function lastTimeIn({ path, kind }: LogFile, search: Search): number | undefined {
  return kind === "transcript" ? peekLastTime(path) : keeperOf(kind, search)?.peek(path).endedAt;
}

/** By the last line, since a copy or an unzip resets the dates of files. Those with no time come last. */
function* latestFirst({ search }: LogIndex, sessions: readonly Candidate[]): Generator<Candidate> {
  // No line is later than its file's last change of status, which no tool can set back.
  const boundOf = ({ speakers }: Candidate): number => largest(speakers.map(({ path }) => statOf(path)?.ctimeMs)) ?? 0;
  const bounded = sessions.map((session) => ({ session, bound: boundOf(session) }));
  const unread = sortBy(bounded, ({ bound }) => [bound]);
  const read: { session: Candidate; end: number }[] = [];
  let clockIsAhead = false;
  for (;;) {
    const [next, best] = [unread.at(-1), read.at(-1)];
    if (best && (!next || (best.end > next.bound && !clockIsAhead))) yield (read.pop() ?? best).session;
    else if (!next) return;
    else {
      const end = largest(next.session.speakers.map((file) => lastTimeIn(file, search))) ?? 0;
      clockIsAhead ||= end > next.bound;
      read.splice(read.findLastIndex((other) => other.end < end) + 1, 0, { session: next.session, end });
      unread.pop();
    }
  }
}

/** The sessions that may be a working folder's, and how to tell. A main checkout's include its worktrees'. */
function projectAt(index: LogIndex, folder: string): { sessions: Candidate[]; fit(session: Candidate): number } {
  const own = [folder, ...worktreesOf(folder)].flatMap(spellingsOf);
  // Claude Code removes its own worktrees when they are done with.
  const removed = spellingsOf(join(folder, ".claude", "worktrees"));
  const names = own.map(logFolderNameOf);
  const isNamed = (name: string): boolean =>
    names.includes(name.slice(0, LONGEST_FOLDER_NAME)) ||
    removed.some((path) => name.startsWith(logFolderNameOf(path)));
  const folders = flatMap(index.roots, (root) => index.foldersIn(root)).filter((path) =>
    isNamed(foldCase(folder, basename(path))),
  );
  return {
    sessions: sessionsOf(index, folders),
    fit(session: Candidate): number {
      const cwd = workingFolderOf(index, session);
      if (cwd === undefined) return FIT.silent;
      if (own.includes(cwd) || removed.some((path) => isWithin(cwd, path))) return FIT.sure;
      if (isNamed(logFolderNameOf(cwd))) return FIT.other;
      if (session.speakers.some((file) => hasMovedInto([...own, ...removed], file))) return FIT.sure;
      // A project that was moved together with its log folder.
      return isFolder(cwd) ? FIT.other : FIT.moved;
    },
  };
}

/** `/cd` and `EnterWorktree` take the log along. A saved session lies under the name of its log's folder. */
function hasMovedInto(folders: readonly string[], { path, kind }: LogFile): boolean {
  return kind !== "transcript" || folders.some((folder) => isWithin(foldCase(peekLastFolder(path) ?? ""), folder));
}

const FIT = { sure: 0, moved: 1, silent: 2, other: 3 };

/** The working folder, then those above it within the same repository. */
function foldersToTry(workingFolder: string): string[] {
  const root = repositoryOf(workingFolder) ?? workingFolder;
  return foldersUpwards(workingFolder).filter((folder) => isWithin(folder, root));
}

/** People rename log folders: the logs still say where they were made. */
function inRenamedFolders(index: LogIndex, workingFolders: readonly string[]): Candidate[] {
  const all = flatMap(index.roots, (root) => index.foldersIn(root)).map((folder) => sessionsOf(index, [folder]));
  const firstOf = (sessions: Candidate[]): string | undefined => {
    const first = sessions.find((session) => workingFolderOf(index, session));
    return first && workingFolderOf(index, first);
  };
  const byFolder = groupBy(all, firstOf);
  const found = workingFolders.flatMap(spellingsOf).find((folder) => byFolder.has(folder));
  return found ? (byFolder.get(found) ?? []).flat().filter((session) => workingFolderOf(index, session) === found) : [];
}

/** The latest session of exactly this working folder. One that is empty, as after `/clear`, is passed over. */
export function latestOfFolder(index: LogIndex, folder: string): LogFile[] {
  const { sessions, fit } = projectAt(index, folder);
  let best: { session: Candidate; fit: number } | undefined;
  for (const session of latestFirst(index, sessions)) {
    const each = { session, fit: session.speakers.length > 0 ? fit(session) : FIT.other };
    if (each.fit < (best?.fit ?? FIT.other)) best = each;
    if (each.fit === FIT.sure) break;
  }
  return best?.session.files ?? [];
}

export function latestOfProject(index: LogIndex): LogFile[] {
  const folders = foldersToTry(index.search.workingFolder);
  for (const folder of folders) {
    const files = latestOfFolder(index, folder);
    if (files.length > 0) return files;
  }
  const [latest] = latestFirst(index, inRenamedFolders(index, folders));
  return latest?.files ?? [];
}

function inSubfolders(index: LogIndex, folder: string): Candidate[] {
  const spellings = spellingsOf(folder);
  const logFolders = flatMap(index.roots, (root) => index.foldersIn(root)).filter((path) =>
    spellings.some((each) => foldCase(folder, basename(path)).startsWith(logFolderNameOf(each + sep))),
  );
  return sessionsOf(index, logFolders).filter((session) =>
    spellings.some((each) => isWithin(workingFolderOf(index, session) ?? "", each)),
  );
}

/** Every session of the working folder, or of the nearest one above it that has any. In a repository, of its subfolders too. */
export function filesOfProject(index: LogIndex): LogFile[] {
  const folders = foldersToTry(index.search.workingFolder);
  for (const folder of folders) {
    const { sessions, fit } = projectAt(index, folder);
    const own = [
      ...sessions.filter((session) => fit(session) !== FIT.other),
      ...(repositoryOf(folder) ? inSubfolders(index, folder) : []),
    ];
    if (own.length > 0) return flatMap(own, (session) => session.files);
  }
  return flatMap(inRenamedFolders(index, folders), (session) => session.files);
}
