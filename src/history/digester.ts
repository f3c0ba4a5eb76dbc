import { crc32 } from "node:zlib";
import type { DefinitionReader } from "../config/claude-config.js";
import type { Depth, Digest } from "../digest/digest.js";
import { digestSession } from "../digest/digest-session.js";
import type { PriceList } from "../spend/price-list.js";
import { priceList } from "../spend/price-list.js";
import type { Cache } from "../store/cache.js";
import { Cursors } from "../store/cursors.js";
import type { Reading, Source } from "../store/sources.js";
import { readSource, stampOfSource } from "../store/sources.js";
import { SessionJudge } from "./judge.js";
import type { LoadOptions } from "./options.js";
import { cacheOf, givenFolder, savedFolderOf } from "./options.js";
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

/** What is known of a source. */
export interface Head extends Outline {
  /** Null when it must be read again the next time. */
  stamp: number | null;
  /** On the first source of a cluster: what its digests were made from. */
  madeFrom?: { sourcesAndTerms: number; dependencies: Dependency[] };
}

/**
 * A head, and then the digests, each as JSON. It is what the cache holds and what a thread hands back:
 * text takes a fraction of the memory, and a digest is only parsed when its turn comes.
 */
export type Entry = readonly string[];

/** Turns the bytes of a cluster into its digests, on whichever thread. */
export class Digester {
  readonly surroundings: Surroundings;
  readonly prices: PriceList;
  readonly terms: Terms;
  readonly termsStamp: number;
  readonly #savedFolder: string;
  readonly #judge: SessionJudge;
  readonly #cache: Cache | undefined;

  constructor(terms: Terms, readDefinitions: DefinitionReader) {
    const { cellLengthMs, prices, project, configDir, trustConfig } = terms;
    this.terms = terms;
    this.#savedFolder = savedFolderOf(terms);
    const folders = [givenFolder(project, "project"), givenFolder(configDir, "config folder")];
    this.termsStamp = crc32(JSON.stringify([cellLengthMs, prices, folders, trustConfig]));
    this.#cache = cacheOf(terms);
    this.surroundings = new Surroundings(terms, readDefinitions, true);
    this.prices = priceList(prices);
    this.#judge = new SessionJudge(terms, this.surroundings);
  }

  stampOf(source: Source): number | null {
    return this.terms.cache ? stampOfSource(source, this.#savedFolder) : null;
  }

  #sourcesAndTerms(cluster: readonly Stamped[]): number {
    return cluster.reduce((sum, { stamp }) => crc32(String(stamp), sum), this.termsStamp);
  }

  isCurrent({ madeFrom }: Head, cluster: readonly Stamped[]): boolean {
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
    const options = { depth, grid: { lengthMs: this.terms.cellLengthMs, cuts } };
    return this.#judge.sessionsOf(readings).map((session) => digestSession(session, options));
  }

  /** One entry for each source. */
  async entriesOf(cluster: readonly Stamped[], read = (each: Stamped) => this.read(each)): Promise<Entry[]> {
    const readings: Reading[] = [];
    for (const each of cluster) readings.push(await read(each));
    const digests = this.digestsOf(readings, this.terms.depth).map((digest) => JSON.stringify(digest));
    const madeFrom = {
      sourcesAndTerms: this.#sourcesAndTerms(cluster),
      dependencies: this.surroundings.takeDependencies(),
    };
    return readings.map((reading, index) => {
      const head: Head = {
        ...outlineOf(reading),
        stamp: hasPassingFault(reading) ? null : (cluster[index]?.stamp ?? null),
      };
      return index === 0 ? [JSON.stringify({ ...head, madeFrom }), ...digests] : [JSON.stringify(head)];
    });
  }
}

/** A file that could not be opened may be readable the next time, with the same stamp. */
function hasPassingFault({ parts, warnings }: Reading): boolean {
  const isUnread = ({ warnings, isSaved }: Reading["parts"][number]["transcripts"][number]): boolean =>
    !isSaved && warnings.some(({ kind }) => kind === "unreadable-file");
  return warnings.length > 0 || parts.some(({ transcripts }) => transcripts.some(isUnread));
}
