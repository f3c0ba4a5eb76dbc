import { dirname, sep } from "node:path";
import { type PointWorth, pointWorthOf } from "../advice/advise.js";
import type { Activity } from "../audit/digest/activity.js";
import type { Digest } from "../audit/digest/digest.js";
import { Openings } from "../audit/find/relatives.js";
import { type Found, isOfConfigFolder } from "../audit/find/targets.js";
import { historyWith } from "../audit/history.js";
import { cacheOf, indexOf, type LoadOptions } from "../audit/options.js";
import { SubcostError } from "../base/errors.js";
import { statOf } from "../base/files.js";
import { distinct, flatMap, groupBy, isPresent, largest, memoize, smallest, sortBy } from "../base/lists.js";
import { DAY_MS } from "../base/time.js";
import { FIVE_HOUR, type LimitReading } from "../model/limits.js";
import type { Taken, WindowShare } from "../model/report-schema.js";
import { type LogFile, projectsFolderOf } from "../reader/find/log-file.js";
import type { LogIndex } from "../reader/find/log-index.js";
import { peekLastTime } from "../reader/peek.js";
import { leaveUnread } from "../verdict/config/claude-config.js";
import { type Shares, shareOut, takenBy } from "./share-out.js";
import { SEVEN_DAYS_MS, windowsOf } from "./windows.js";

/** The sessions that share a subscription's windows: those of one config folder, and nobody else's saved ones. */
export class Account {
  readonly index: LogIndex;
  readonly #options: LoadOptions;

  readonly #streams: LogFile[];

  /** The account of the sessions that were found. */
  constructor(found: Found, options: LoadOptions) {
    this.#options = { ...options, configDir: configFolderOfLogs(found) ?? options.configDir };
    // A fresh index has walked no folder, and so finds every session's relatives.
    this.index = indexOf(this.#options);

    this.#streams = found.files.filter(({ kind }) => kind === "stream");
  }

  /** The sessions that may have been at work between two moments, by their files' dates and their first lines. */
  sessionsDuring(from: number, to: number): string[] {
    const { index } = this;
    const openings = new Openings(index, cacheOf(this.#options), true);

    // An agent can work on after the main conversation's last line.
    const earliest = from - DAY_MS;
    const beganAt = (path: string, isSaved: boolean): number => openings.of(path, isSaved)?.time ?? 0;
    const wasAtWork = (id: string, folder: string): boolean => {
      const stem = folder + sep + id;
      const mainChangedAt = statOf(`${stem}.jsonl`)?.mtimeMs;
      const changedAt = mainChangedAt ?? statOf(stem)?.mtimeMs;
      // This spares listing the folders of other times' sessions.
      if (changedAt !== undefined) {
        if (changedAt < earliest) return false;
        const began = mainChangedAt === undefined ? 0 : beganAt(`${stem}.jsonl`, false);
        const lastTime = (): number => peekLastTime(`${stem}.jsonl`) ?? this.#lastTimeOf(id);
        if (began > to || (began < earliest && lastTime() < earliest)) return false;
      }
      // A session can be saved long after it ended.
      return this.#filesOf(id).some(
        ({ path, kind }) =>
          (statOf(path)?.mtimeMs ?? 0) >= from &&
          (kind !== "saved" || (mainChangedAt === undefined && beganAt(path, true) <= to)),
      );
    };
    // The logs come last, and so have the say.
    const places = new Map(flatMap(index.roots.toReversed(), (root) => [...index.foldersBySession(root)]));
    const ids = [...places]
      .filter(([id, folders]) => !id.startsWith("agent-") && folders.some(({ folder }) => wasAtWork(id, folder)))
      .map(([id]) => id);
    openings.keep();

    return ids;
  }

  #lastTimeOf(id: string): number {
    const timeOf = ({ kind, path }: LogFile) => (kind === "record" ? statOf(path)?.mtimeMs : peekLastTime(path));
    const logs = this.#filesOf(id).filter(({ kind }) => kind === "record" || kind === "transcript");
    return largest(logs.map(timeOf)) ?? 0;
  }

  readonly #filesOf = memoize((id: string): LogFile[] => {
    const places = flatMap(this.index.roots, (root) => this.index.foldersBySession(root).get(id) ?? []);
    return flatMap(distinct(places.map(({ folder }) => folder)), (folder) => this.index.filesOfSessionIn(folder, id));
  });

  /** Of these sessions, and of any stream that was found. Only those that changed since the cache saw them are read. */
  async activitiesOf(ids: readonly string[], known: readonly Activity[] = []): Promise<Activity[]> {
    const unknown = ids.filter((id) => !known.some(({ sessionId }) => sessionId === id));
    const logged = await this.#read(flatMap(unknown, this.#filesOf));
    const isOwn = memoize((folder: string) => isOfConfigFolder(folder, this.index));
    const all = [...logged.filter(({ folder }) => isOwn(folder)), ...(await this.#read(this.#streams)), ...known];
    return sortBy([...new Map(all.map((each) => [each.sessionId, each])).values()], ({ sessionId }) => [sessionId]);
  }

  async #read(files: LogFile[]): Promise<NonNullable<Digest["activity"]>[]> {
    if (files.length === 0) return [];
    const activities = [];
    try {
      const request = { depth: "activity", wholeClusters: true } as const;
      const options = { ...this.#options, onProgress: undefined };
      const history = await historyWith({ index: this.index, files }, options, request, leaveUnread);
      for await (const { activity, isForeign } of history.digests())
        if (activity && !isForeign) activities.push(activity);
    } catch (error) {
      // None of them holds a request that can be read. That is no reason to refuse another session's report.
      if (!(error instanceof SubcostError)) throw error;
    }
    return activities;
  }
}

/** The config folder that the transcripts lie in, where that is not the one that was searched. */
export function configFolderOfLogs({ files, index }: Found): string | undefined {
  const log = files.find(({ kind }) => kind === "transcript");
  const projects = log && projectsFolderOf(log.folder);
  return projects && projects !== index.search.projectsFolder ? dirname(projects) : undefined;
}

/** Someone else's readings are of someone else's account. */
export function fiveHourReadingsOf({ isForeign, limitReadings = [] }: Digest): LimitReading[] {
  return isForeign ? [] : limitReadings.filter(({ kind, resetsAt }) => kind === FIVE_HOUR && resetsAt !== null);
}

/** The windows that some readings are of, each shared among all of the account's sessions that ran in it. */
export async function sharedWindowsOf(
  readings: readonly LimitReading[],
  found: Found,
  options: LoadOptions,
  { ids, known }: { ids: readonly string[]; known?: readonly Activity[] },
): Promise<Shares[]> {
  const windows = windowsOf(readings, []);
  const [from, to] = [smallest(windows.map((each) => each.from)), largest(windows.map((each) => each.to))];
  if (from === null || to === null) return [];
  const account = new Account(found, options);
  const activities = await account.activitiesOf([...new Set([...ids, ...account.sessionsDuring(from, to)])], known);
  return shareOut(windows, activities).filter(isPresent);
}

export function takenBySubagents(windows: readonly Shares[], { id, runs }: Digest): Taken | undefined {
  const ids = runs.flatMap((run) => (run.role === "subagent" ? [run.id] : []));
  return takenBy(windows, id, ids);
}

function windowShareOf(session: Digest, windows: readonly Shares[]): WindowShare | undefined {
  const ids = session.runs.map(({ id }) => id);
  const taken = takenBy(windows, session.id, ids);
  const last = windows.findLast(({ points }) => points.has(session.id));
  if (!taken || !last) return undefined;
  return {
    ...taken,
    subagentPoints: takenBySubagents(windows, session)?.points ?? 0,
    windows: windows.filter(({ points }) => points.has(session.id)).length,
    usedPercent: last.used,
  };
}

/** What a point was worth, and the means to give one of these sessions, at any depth, its share. With no readings, it reads nothing. */
export async function windowSharerOf(
  sessions: readonly Digest[],
  found: Found,
  options: LoadOptions,
): Promise<{ worth: PointWorth[]; withShare(session: Digest): Digest }> {
  const read = sessions.filter((session) => fiveHourReadingsOf(session).length > 0);
  const ids = read.map(({ id }) => id);
  const windows = await sharedWindowsOf(flatMap(read, fiveHourReadingsOf), found, options, { ids });
  const worth = pointWorthOf(windows);
  const sharers = flatMap(windows, (window) => Array.from(window.costs.keys(), (id) => ({ id, window })));
  const bySession = groupBy(sharers, ({ id }) => id);
  const withShare = (session: Digest): Digest => {
    if (fiveHourReadingsOf(session).length === 0) return session;
    const own = bySession.get(session.id)?.map(({ window }) => window) ?? [];
    const runs = session.runs.map((run) => ({ ...run, taken: takenBy(own, session.id, [run.id]) }));
    return { ...session, runs, pointWorth: worth, windowShare: windowShareOf(session, own) };
  };
  return { worth, withShare };
}

/** By the last week of these readings: a plan can change, and a long history need not be read for this. */
export async function recentPointWorth(
  readings: readonly LimitReading[],
  found: Found,
  options: LoadOptions,
): Promise<PointWorth[]> {
  const since = (largest(readings.map(({ resetsAt }) => resetsAt)) ?? 0) - SEVEN_DAYS_MS;
  const recent = readings.filter(({ resetsAt }) => (resetsAt ?? 0) > since);
  return pointWorthOf(await sharedWindowsOf(recent, found, options, { ids: [] }));
}
