import type { Stats } from "node:fs";
import { packFacts, type SavedFacts, unpackFacts } from "../../inputs/saved/format.js";
import { type Cursor, type FileFacts, initialState, type ReaderState } from "../../reader/facts.js";
import { endsAsBefore, isUnchangedUpTo, type Position, type Resumer, readOn, START } from "../../reader/read-logs.js";
import { type Cache, type CacheKey, stampOf } from "./store.js";

const SHELF = { name: "cursors" };
/** Fewer bytes are parsed again sooner than their facts are written. */
const WORTH_KEEPING_BYTES = 128 * 1024;

/** What is known of one transcript, as far as its last whole line. */
interface StoredCursor {
  path: string;
  /** Null when it cannot vouch for the file. */
  stamp: number | null;
  position: Position;
  cursor: Cursor;
  facts: SavedFacts;
}

/** Lets the transcripts of a session that is still growing be read on from where they were left. */
export class Cursors implements Resumer {
  readonly #cache: Cache;
  readonly #subject: CacheKey;
  readonly #trustsGrowth: boolean;
  readonly #known: Map<string, { entry: StoredCursor; text: string }>;
  /** By path: the entries as they would be written. */
  readonly #texts = new Map<string, () => string>();
  #newBytes = 0;

  /** `trustsGrowth` takes a file that still has the last bytes that were read for one that was only appended to. */
  constructor(cache: Cache, subject: CacheKey, trustsGrowth: boolean) {
    this.#cache = cache;
    this.#subject = subject;
    this.#trustsGrowth = trustsGrowth;
    const known = cache.read(subject, SHELF).map((text) => ({ entry: JSON.parse(text) as StoredCursor, text }));
    this.#known = new Map(known.map((each) => [each.entry.path, each]));
  }

  #holds({ stamp, position }: StoredCursor, descriptor: number, stats: Stats): boolean {
    if (position.offset > stats.size) return false;
    if (stamp !== null && stamp === stampOf([stats])) return true;
    return this.#trustsGrowth ? endsAsBefore(descriptor, position) : isUnchangedUpTo(descriptor, position);
  }

  read(path: string, descriptor: number, stats: Stats): FileFacts {
    const found = this.#known.get(path);
    const known = found && this.#holds(found.entry, descriptor, stats) ? found : undefined;
    const state: ReaderState = known
      ? { facts: unpackFacts(known.entry.facts), cursor: known.entry.cursor }
      : initialState();
    const from = known?.entry.position ?? START;
    if (known) this.#texts.set(path, () => known.text);
    if (from.offset === stats.size) return state.facts;

    // What was only trusted must not pass for checked in a later run.
    const stamp = known && this.#trustsGrowth ? null : stampOf([stats]);
    readOn(descriptor, stats, state, from, (position) => {
      const textNow = (): string => {
        const entry: StoredCursor = { path, stamp, position, cursor: state.cursor, facts: packFacts(state.facts) };
        return JSON.stringify(entry);
      };
      // A last line with no line feed is about to change the state, and may still grow.
      const early = position.offset < stats.size ? textNow() : undefined;
      this.#texts.set(path, () => early ?? textNow());
      this.#newBytes += position.offset - from.offset;
    });
    return state.facts;
  }

  keep(): void {
    if (this.#newBytes < WORTH_KEEPING_BYTES) return;
    const lines = Array.from(this.#texts.values(), (textOf) => textOf());
    this.#cache.write(this.#subject, SHELF, lines);
    this.#cache.flush();
  }
}
