import { basename, dirname, join, sep } from "node:path";
import { isFolder, statOf } from "../../base/files.js";
import { fingerprint, logFolderNameOf } from "../../base/ids.js";
import { distinct, flatMap, largest, memoize, smallest } from "../../base/lists.js";
import { DAY_MS } from "../../base/time.js";
import type { LogFile } from "../../reader/find/log-file.js";
import type { LogIndex, NamedSession } from "../../reader/find/log-index.js";
import { LONGEST_WAIT_MS, type Mention, type Ties } from "../../reader/join/clusters.js";
import { type Opening, peekLastTime, peekOpening } from "../../reader/peek.js";
import { type Cache, stampOf } from "../cache/store.js";

const SHELF = { name: "openings", files: 8 };

/** By the name of the file. */
type Catalog = Record<string, Opening & { stamp: number | null }>;

/** How each session begins. That is enough to tell whether it is a copy, without reading the rest of it. */
export class Openings {
  readonly #index: LogIndex;
  readonly #cache: Cache | undefined;
  readonly #trustsGrowth: boolean;
  readonly #changedFolders = new Set<string>();
  /** Checked against their files in this run. */
  readonly #checked = new Set<Opening>();
  readonly #catalogOf = memoize((folder: string): Catalog => {
    const [text = "{}"] = this.#cache?.read({ key: folder, path: folder }, SHELF) ?? [];
    return JSON.parse(text);
  });

  /** `trustsGrowth` takes for granted that a log's first request stays what it is. */
  constructor(index: LogIndex, cache: Cache | undefined, trustsGrowth: boolean) {
    this.#index = index;
    this.#cache = cache;
    this.#trustsGrowth = trustsGrowth;
  }

  /** Of a main transcript or a saved session. One that was last changed before `since` is not read for it. */
  of(path: string, isSaved: boolean, since = 0): Opening | undefined {
    const cut = path.lastIndexOf(sep);
    const [folder, name] = [path.slice(0, cut), path.slice(cut + 1)];
    const catalog = this.#catalogOf(folder);
    const known = catalog[name];
    if (known && (this.#checked.has(known) || (this.#trustsGrowth && known.messageKey !== undefined))) return known;
    const stats = statOf(path);
    if (!stats || stats.ctimeMs < since) return undefined;
    const stamp = stampOf([stats]);
    if (!known || stamp === null || known.stamp !== stamp) {
      const { messageKey, time, cwd } = (isSaved ? this.#index.search.saved?.peek(path) : peekOpening(path)) ?? {};
      catalog[name] = { stamp, messageKey, time, cwd };
      if (JSON.stringify(catalog[name]) !== JSON.stringify(known)) this.#changedFolders.add(folder);
    }
    this.#checked.add(catalog[name] ?? {});
    return catalog[name];
  }

  keep(): void {
    if (!this.#cache || this.#changedFolders.size === 0) return;
    for (const folder of this.#changedFolders) {
      const present = Object.entries(this.#catalogOf(folder)).filter(([name]) => statOf(folder + sep + name));
      this.#cache.write({ key: folder, path: folder }, SHELF, [JSON.stringify(Object.fromEntries(present))]);
    }
    this.#changedFolders.clear();
    this.#cache.flush();
  }
}

/** A part of a session that has been read, and the folder that its files lie in. */
export interface Placed {
  ties: Ties;
  folder: string;
}

interface Stranger {
  session: NamedSession;
  opening: Opening;
  /** It lies or began in a log folder of the family. */
  isNear: boolean;
}

/** One search serves all the parts, so that many targets cost no more than their sum. */
interface Search {
  ties: Ties[];
  seeks: Mention[];
  start: number;
  /** A file that was last changed before this has nothing to do with them. */
  since: number;
  family: Set<string | undefined>;
}

/** How far a file's date may lie before the times that are written in it. */
const CLOCK_SLACK_MS = DAY_MS;

/**
 * Finds the files outside the targets that may share something with them. A session costs the same alone as beside the
 * others only if those are read too. Too many do no harm, since the ties of what was read have the last word.
 */
export class Relatives {
  readonly #index: LogIndex;
  readonly #openings: Openings;
  readonly #changedAt = memoize((path: string): number => statOf(path)?.ctimeMs ?? 0);
  readonly #nameOfFolder = memoize((cwd: string | undefined) => cwd && logFolderNameOf(cwd));

  /** The keys of the agents and workflow runs that a session's folder has files of. */
  readonly #keysHeldBy = memoize(({ folder, name }: NamedSession): number[] => {
    const files = this.#index.filesNamed(folder, name);
    return distinct(flatMap(files, ({ agentName, workflowRunId }) => [agentName, workflowRunId])).map(fingerprint);
  });

  readonly #lastTimeOf = memoize(
    ({ path = "", isSaved }: NamedSession): number =>
      (isSaved ? this.#index.search.saved?.peek(path).endedAt : peekLastTime(path)) ?? 0,
  );

  constructor(index: LogIndex, openings: Openings) {
    this.#index = index;
    this.#openings = openings;
  }

  of(parts: readonly Placed[]): LogFile[] {
    if (parts.every(({ folder }) => this.#index.knowsAllAround(folder))) return [];
    const sameId = flatMap(parts, ({ ties, folder }) =>
      flatMap([ties.id, ...ties.origins], (id) => this.#index.moreFilesOf(id, folder)),
    );
    // A record that holds only readings has no start, and would have all of the past searched.
    const tied = parts.filter(
      ({ ties }) => ties.startedAt !== undefined || ties.messages.length + ties.offers.length > 0,
    );
    if (tied.length === 0) return sameId;
    const search = this.#searchFor(tied);
    const strangers = this.#strangersTo(parts, search);
    this.#openings.keep();
    if (strangers.length === 0) return sameId;

    const messages = new Set<number | undefined>(flatMap(search.ties, (ties) => ties.messages));
    const copies = strangers.filter(({ opening }) => messages.has(opening.messageKey));
    const holders = this.#holdingTheirAgents(search, strangers);
    const related = new Set([...copies, ...holders, ...this.#openAtTheirStart(search, strangers, holders)]);
    return sameId.concat(flatMap(related, ({ session }) => this.#index.filesNamed(session.folder, session.name)));
  }

  #searchFor(parts: readonly Placed[]): Search {
    const ties = parts.map((part) => part.ties);
    const start = Math.min(smallest(ties.map(({ startedAt = 0 }) => startedAt)) ?? 0, Date.now());
    const seeks = flatMap(ties, (each) => each.seeks);
    const since = start - CLOCK_SLACK_MS - (seeks.length > 0 ? LONGEST_WAIT_MS : 0);
    return { ties, seeks, start, since, family: this.#familyOf(parts) };
  }

  /** The sessions whose folders have a file under the name of one of the parts' agents or workflow runs. */
  #holdingTheirAgents(search: Search, strangers: readonly Stranger[]): Stranger[] {
    const { ties, seeks, start } = search;
    const offers = flatMap(ties, (each) => each.offers);
    const lastChance = (largest(offers.map(({ time }) => time)) ?? 0) + LONGEST_WAIT_MS;
    const holding = (mentions: readonly Mention[], since: number): Stranger[] => {
      const keys = new Set(mentions.map(({ key }) => key));
      const isWorthListing = ({ session: { path }, opening: { time }, isNear }: Stranger): boolean => {
        if (!path || time === undefined) return true;
        // After `/clear` in a worktree, only its time ties a session to this one. One with the same start is a copy.
        return isNear ? this.#changedAt(path) >= since : time > since && time <= lastChance && time !== start;
      };
      const holdsOne = ({ session }: Stranger): boolean => this.#keysHeldBy(session).some((key) => keys.has(key));
      return strangers.filter(
        (each) => keys.size > 0 && each.session.hasFolder && isWorthListing(each) && holdsOne(each),
      );
    };
    return [...holding(offers, start - CLOCK_SLACK_MS), ...holding(seeks, search.since)];
  }

  /** For a copy of a conversation's later part, and for an agent with no call: the sessions that were open by then. */
  #openAtTheirStart(search: Search, strangers: readonly Stranger[], holders: readonly Stranger[]): Stranger[] {
    const { ties, seeks, start } = search;
    const midwayStarts = ties.map(({ opensMidway, startedAt }) => (opensMidway ? startedAt : null));
    const moment = largest([...seeks.map(({ time }) => time), ...midwayStarts]);
    if (moment === null) return [];
    const held = new Set(flatMap(holders, ({ session }) => this.#keysHeldBy(session)));
    const reach = seeks.every(({ key }) => held.has(key)) ? CLOCK_SLACK_MS : LONGEST_WAIT_MS;
    return strangers.filter(
      ({ session, opening: { time = 0 }, isNear }) =>
        isNear && session.path && time <= moment && this.#lastTimeOf(session) >= start - reach,
    );
  }

  /** The names of the log folders where the parts lie or began: `/cd` and worktrees move a log. */
  #familyOf(parts: readonly Placed[]): Set<string | undefined> {
    const names = flatMap(parts, ({ ties, folder }) => {
      const first = this.#nameOfFolder(ties.cwd);
      const hasMoved = first && first !== basename(folder) && isFolder(join(dirname(folder), first));
      return hasMoved ? [basename(folder), first] : [basename(folder)];
    });
    return new Set(names);
  }

  /** The other sessions, less those whose dates rule them out, so that a hook does not pay for a long history. */
  #strangersTo(parts: readonly Placed[], { family, since }: Search): Stranger[] {
    const isOfFamily = memoize((folder: string) => family.has(basename(folder)));
    const ids = new Set(parts.map(({ ties }) => ties.id));
    const sessions = this.#index
      .sessionsBeside(
        distinct(parts.map(({ folder }) => folder)),
        (folder) => isOfFamily(folder) || this.#changedAt(folder) >= since,
      )
      .filter(({ name }) => !ids.has(name));
    // A log says as much as its saved copy, and much sooner.
    const logged = new Set(sessions.map(({ name, path, isSaved }) => (path && !isSaved ? name : undefined)));
    return flatMap(sessions, (session) => {
      if (session.isSaved && logged.has(session.name)) return [];
      const opening = session.path ? this.#openings.of(session.path, session.isSaved, since) : {};
      if (!opening) return [];
      const isNear = isOfFamily(session.folder) || family.has(this.#nameOfFolder(opening.cwd));
      return [{ session, opening, isNear }];
    });
  }
}
