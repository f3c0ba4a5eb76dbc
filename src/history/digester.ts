import { fingerprint } from "../base/hash.js";
import { readAgentsFolder } from "../config/definitions.js";
import type { Depth, Digest } from "../digest/digest.js";
import { digestSession } from "../digest/digest-session.js";
import type { PriceList } from "../spend/price-list.js";
import { priceList } from "../spend/price-list.js";
import type { Cache } from "../store/cache.js";
import { Cursors } from "../store/cursors.js";
import type { Reading, Source } from "../store/sources.js";
import { readSource } from "../store/sources.js";
import { SessionJudge } from "./judge.js";
import type { LoadOptions } from "./options.js";
import { cacheOf, savedFolderOf } from "./options.js";
import type { Dependency } from "./surroundings.js";
import { Surroundings } from "./surroundings.js";
import type { Outline } from "./survey.js";
import { outlineOf } from "./survey.js";

/** How digests are to be made. Plain data, so that a thread can be given it. */
export interface Terms extends Omit<LoadOptions, "onProgress"> {
  depth: Depth;
  cellLengthMs: number;
}

/** A source as it lies on disk now. */
export interface Stamped {
  source: Source;
  stamp: number | null;
  /** It has changed since an earlier run saw it, and will likely do so again. */
  isGrowing: boolean;
}

/** What is known of a source. It is what the cache holds, and what a thread hands back. */
export interface Entry extends Outline {
  stamp: number | null;
  /** On the first source of a cluster: what its digests were made from. */
  madeFrom?: { sourcesAndTerms: number; dependencies: Dependency[] };
  /** As JSON, which takes a fraction of the memory and is only parsed when its turn comes. */
  digests: string[];
}

/** Turns the bytes of a cluster into its digests, on whichever thread. */
export class Digester {
  readonly surroundings: Surroundings;
  readonly prices: PriceList;
  readonly #terms: Terms;
  readonly #termsText: string;
  readonly #savedFolder: string;
  readonly #judge: SessionJudge;
  readonly #cache: Cache | undefined;

  constructor(terms: Terms) {
    const { cellLengthMs, prices, project, configDir, trustConfig } = terms;
    this.#terms = terms;
    this.#savedFolder = savedFolderOf(terms);
    this.#termsText = JSON.stringify([cellLengthMs, prices, project, configDir, trustConfig, this.#savedFolder]);
    this.#cache = cacheOf(terms);
    this.surroundings = new Surroundings(terms, readAgentsFolder, true);
    this.prices = priceList(prices);
    this.#judge = new SessionJudge(terms, this.surroundings);
  }

  #sourcesAndTerms(cluster: readonly Stamped[]): number {
    return fingerprint(this.#termsText + cluster.map(({ source, stamp }) => `${source.key} ${stamp}`).join());
  }

  /** Whatever its stamp. */
  cachedEntryOf(source: Source): Entry | undefined {
    const [head, ...digests] = this.#cache?.read(source, this.#terms.depth) ?? [];
    return head === undefined ? undefined : Object.assign(JSON.parse(head), { digests });
  }

  isCurrent({ madeFrom }: Entry, cluster: readonly Stamped[]): boolean {
    return (
      madeFrom?.sourcesAndTerms === this.#sourcesAndTerms(cluster) &&
      this.surroundings.stillHolds(madeFrom.dependencies)
    );
  }

  read({ source, isGrowing }: Stamped): Promise<Reading> {
    const cursors = isGrowing && this.#cache ? new Cursors(this.#cache, source, false) : undefined;
    return readSource(source, { savedFolder: this.#savedFolder, cursors });
  }

  digestsOf(readings: readonly Reading[], depth: Depth, cuts: readonly number[] = []): Digest[] {
    const options = { prices: this.prices, depth, grid: { lengthMs: this.#terms.cellLengthMs, cuts } };
    return this.#judge.sessionsOf(readings).map((session) => digestSession(session, options));
  }

  /** One entry for each source. They are kept, unless a file was too fresh, or may be readable the next time. */
  async entriesOf(cluster: readonly Stamped[], read = (each: Stamped) => this.read(each)): Promise<Entry[]> {
    const readings: Reading[] = [];
    for (const each of cluster) readings.push(await read(each));
    const digests = this.digestsOf(readings, this.#terms.depth).map((digest) => JSON.stringify(digest));
    const madeFrom = {
      sourcesAndTerms: this.#sourcesAndTerms(cluster),
      dependencies: this.surroundings.takeDependencies(),
    };
    // A source with no stamp, such as a pipe, may hold anything the next time.
    const isVouchedFor = cluster.every(({ stamp }) => stamp !== null);
    return cluster.map(({ source, stamp }, index) => {
      const reading = readings[index] as Reading;
      const head = {
        ...outlineOf(reading),
        stamp: hasPassingFault(reading) ? null : stamp,
        madeFrom: index === 0 ? madeFrom : undefined,
      };
      const own = index === 0 ? digests : [];
      const kept = isVouchedFor ? head : { ...head, madeFrom: undefined };
      const texts = [JSON.stringify(kept), ...(isVouchedFor && head.stamp !== null ? own : [])];
      if (!source.files[0].parts) this.#cache?.write(source, this.#terms.depth, texts);
      return { ...head, digests: own };
    });
  }
}

function hasPassingFault({ parts, warnings }: Reading): boolean {
  const isUnread = ({ warnings, isSaved }: Reading["parts"][number]["transcripts"][number]): boolean =>
    !isSaved && warnings.some(({ kind }) => kind === "unreadable-file");
  return warnings.length > 0 || parts.some(({ transcripts }) => transcripts.some(isUnread));
}
