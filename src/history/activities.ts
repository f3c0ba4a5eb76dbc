import { dirname, sep } from "node:path";
import { SubcostError } from "../base/errors.js";
import { statOf } from "../base/files.js";
import { distinct, flatMap, largest, memoize, sortBy } from "../base/lists.js";
import { DAY_MS } from "../base/time.js";
import { leaveUnread } from "../config/claude-config.js";
import type { Digest } from "../digest/digest.js";
import type { Activity } from "../insight/limits/activity.js";
import type { LogFile } from "../logs/find/log-file.js";
import { projectsFolderOf } from "../logs/find/log-file.js";
import type { LogIndex } from "../logs/find/log-index.js";
import type { Found } from "../logs/find/targets.js";
import { isOfConfigFolder } from "../logs/find/targets.js";
import { peekLastTime } from "../logs/parse/peek.js";
import { loadHistory } from "./history.js";
import { Openings } from "./openings.js";
import type { LoadOptions } from "./options.js";
import { cacheOf, indexOf } from "./options.js";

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
    return (
      largest(
        this.#filesOf(id)
          .filter(({ kind }) => kind === "record" || kind === "transcript")
          .map(timeOf),
      ) ?? 0
    );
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
      const history = await loadHistory({ index: this.index, files }, options, request, leaveUnread);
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
