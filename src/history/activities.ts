import { dirname, sep } from "node:path";
import { SubcostError } from "../base/errors.js";
import { statOf } from "../base/files.js";
import { distinct, flatMap, largest, memoize, sortBy, sumBy } from "../base/lists.js";
import { DAY_MS } from "../base/time.js";
import { leaveUnread } from "../config/claude-config.js";
import type { Activity } from "../insight/limits/activity.js";
import { activityOf } from "../insight/limits/activity.js";
import type { LogFile } from "../logs/find/log-file.js";
import { projectsFolderOf } from "../logs/find/log-file.js";
import type { LogIndex } from "../logs/find/log-index.js";
import type { Found } from "../logs/find/targets.js";
import { isOfConfigFolder } from "../logs/find/targets.js";
import { peekLastTime } from "../logs/parse/peek.js";
import type { PriceList } from "../spend/price-list.js";
import { sourcesOf, stampOfSource } from "../store/sources.js";
import { LastTimes } from "./last-times.js";
import { Openings } from "./openings.js";
import type { LoadOptions } from "./options.js";
import { cacheOf, indexOf } from "./options.js";
import { loadSessions } from "./sessions.js";

const SHELF = { name: "activity" };
/** No more sessions than this are taken to be still growing, and get cursors. */
const MOST_GROWING = 8;

/** An activity, with the log folder that says whose it is. */
type Placed = Activity & { folder: string };

/** The sessions that share a subscription's windows: those of one config folder, and nobody else's saved ones. */
export class Account {
  readonly index: LogIndex;
  readonly #options: LoadOptions;
  readonly #prices: PriceList;
  readonly #streams: LogFile[];

  /** The account of the sessions that were found. */
  constructor(found: Found, options: LoadOptions, prices: PriceList) {
    this.#options = { ...options, configDir: configFolderOfLogs(found) ?? options.configDir };
    // A fresh index has walked no folder, and so finds every session's relatives.
    this.index = indexOf(this.#options);
    this.#prices = prices;
    this.#streams = found.files.filter(({ kind }) => kind === "stream");
  }

  /** The sessions that may have been at work between two moments, by their files' dates and their first lines. */
  sessionsDuring(from: number, to: number): string[] {
    const { index } = this;
    const openings = new Openings(index, cacheOf(this.#options), true);
    const lastTimes = new LastTimes(index.search.projectsFolder, cacheOf(this.#options));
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
        if (began > to || (began < earliest && lastTimes.of(stem, changedAt, lastTime) < earliest)) return false;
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
    lastTimes.keep(earliest);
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
    const cache = cacheOf(this.#options);
    const cached: Placed[] = [];
    const stale: { id: string; files: LogFile[]; stamp: string | null }[] = [];
    const subjectOf = (id: string) => ({ key: id, path: this.#filesOf(id)[0]?.path ?? "" });
    for (const id of ids.filter((each) => !known.some(({ sessionId }) => sessionId === each))) {
      const files = this.#filesOf(id);
      const stamp = this.#stampOf(files);
      const [head, ...texts] = cache?.read(subjectOf(id), SHELF) ?? [];
      if (head === stamp) cached.push(...texts.map((text): Placed => JSON.parse(text)));
      else if (files.length > 0) stale.push({ id, files, stamp });
    }

    const read = await this.#read(
      flatMap(stale, ({ files }) => files),
      stale.length <= MOST_GROWING,
    );
    for (const { id, stamp } of stale) {
      const texts = read.filter(({ names }) => names.includes(id)).map(({ activity }) => JSON.stringify(activity));
      if (stamp !== null) cache?.write(subjectOf(id), SHELF, [stamp, ...texts]);
    }
    cache?.flush();
    const printed = await this.#read(this.#streams, false);
    // An agent can go on in another session's folder, whose entry then knows more of it.
    const fullestLast = sortBy([...cached, ...read.map(({ activity }) => activity)], ({ timelines }) => [
      sumBy(timelines, ({ requests }) => requests.length),
    ]);
    const isOwn = memoize((folder: string) => isOfConfigFolder(folder, this.index));
    const all = [
      ...fullestLast.filter(({ folder }) => isOwn(folder)),
      ...printed.map((each) => each.activity),
      ...known,
    ];
    return sortBy([...new Map(all.map((each) => [each.sessionId, each])).values()], ({ sessionId }) => [sessionId]);
  }

  #stampOf(files: readonly LogFile[]): string | null {
    const stamps = sourcesOf(files).map((source) => stampOfSource(source, this.#prices.key));
    return stamps.includes(null) ? null : JSON.stringify(stamps);
  }

  /** `names` are the sessions whose files an activity was made from. */
  async #read(files: LogFile[], mayGrow: boolean): Promise<{ activity: Placed; names: string[] }[]> {
    if (files.length === 0) return [];
    const request = { readDefinitions: leaveUnread, isLive: mayGrow };
    const read = [];
    try {
      const { sessions } = await loadSessions({ index: this.index, files }, this.#options, request);
      for await (const { log, stored } of sessions) {
        if (log.saved?.isForeign) continue;
        const names = distinct([log.id, ...stored.part.transcripts.map(({ sessionId }) => sessionId)]);
        read.push({ activity: { ...activityOf(log, this.#prices), folder: log.folder }, names });
      }
    } catch (error) {
      // None of them holds a request that can be read. That is no reason to refuse another session's report.
      if (!(error instanceof SubcostError)) throw error;
    }
    return read;
  }
}

/** The config folder that the transcripts lie in, where that is not the one that was searched. */
export function configFolderOfLogs({ files, index }: Found): string | undefined {
  const log = files.find(({ kind }) => kind === "transcript");
  const projects = log && projectsFolderOf(log.folder);
  return projects && projects !== index.search.projectsFolder ? dirname(projects) : undefined;
}
