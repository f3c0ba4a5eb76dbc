import type { Stats } from "node:fs";
import type { Cursor, FileFacts, ReaderState } from "../logs/parse/facts.js";
import { initialState } from "../logs/parse/facts.js";
import type { Position } from "../logs/parse/read-file.js";
import { endsAsBefore, isUnchangedUpTo, readOn, START } from "../logs/parse/read-file.js";
import type { Request } from "../model/request.js";
import { newRequest } from "../model/request.js";
import { NO_TOKENS } from "../model/tokens.js";
import type { Cache, Subject } from "./cache.js";
import { stampOf } from "./cache.js";

const SHELF = { name: "cursors" };
/** Fewer bytes are parsed again sooner than their facts are written. */
const WORTH_KEEPING_BYTES = 128 * 1024;

/** What is known of one transcript, as far as its last whole line. */
interface Entry {
  path: string;
  /** Null when it cannot vouch for the file. */
  stamp: number | null;
  position: Position;
  cursor: Cursor;
  facts: Omit<FileFacts, "requests">;
  /** Each request by the fields in which it differs from the one before. Null stands for undefined. */
  changes: object[];
}

type Fields = Record<string, unknown>;
const BEFORE_THE_FIRST = newRequest("", "", NO_TOKENS, false);

function changesIn(requests: readonly Request[]): object[] {
  return requests.map((request, index) => {
    const previous: Fields = { ...(requests[index - 1] ?? BEFORE_THE_FIRST) };
    const changes: Fields = {};
    for (const [key, value] of Object.entries(request)) if (value !== previous[key]) changes[key] = value ?? null;
    return changes;
  });
}

function requestsFrom(allChanges: readonly object[]): Request[] {
  const current = { ...BEFORE_THE_FIRST };
  return allChanges.map((changes) => {
    for (const key in changes) (current as Fields)[key] = (changes as Fields)[key] ?? undefined;
    return { ...current };
  });
}

/** Lets the transcripts of a session that is still growing be read on from where they were left. */
export class Cursors {
  readonly #cache: Cache;
  readonly #subject: Subject;
  readonly #trustsGrowth: boolean;
  readonly #known: Map<string, { entry: Entry; text: string }>;
  /** By path: the entries as they would be written. */
  readonly #texts = new Map<string, () => string>();
  #newBytes = 0;

  /** `trustsGrowth` takes a file that still has the last bytes that were read for one that was only appended to. */
  constructor(cache: Cache, subject: Subject, trustsGrowth: boolean) {
    this.#cache = cache;
    this.#subject = subject;
    this.#trustsGrowth = trustsGrowth;
    const known = cache.read(subject, SHELF).map((text) => ({ entry: JSON.parse(text) as Entry, text }));
    this.#known = new Map(known.map((each) => [each.entry.path, each]));
  }

  get areKnown(): boolean {
    return this.#known.size > 0;
  }

  #holds({ stamp, position }: Entry, descriptor: number, stats: Stats): boolean {
    if (position.offset > stats.size) return false;
    if (stamp !== null && stamp === stampOf([stats])) return true;
    return this.#trustsGrowth ? endsAsBefore(descriptor, position) : isUnchangedUpTo(descriptor, position);
  }

  read(path: string, descriptor: number, stats: Stats): FileFacts {
    const found = this.#known.get(path);
    const known = found && this.#holds(found.entry, descriptor, stats) ? found : undefined;
    const state: ReaderState = known
      ? { facts: { ...known.entry.facts, requests: requestsFrom(known.entry.changes) }, cursor: known.entry.cursor }
      : initialState();
    const from = known?.entry.position ?? START;
    if (known) this.#texts.set(path, () => known.text);
    if (from.offset === stats.size) return state.facts;

    // What was only trusted must not pass for checked in a later run.
    const stamp = known && this.#trustsGrowth ? null : stampOf([stats]);
    readOn(descriptor, stats, state, from, (position) => {
      const textNow = (): string => {
        const { requests, ...facts } = state.facts;
        const entry: Entry = { path, stamp, position, cursor: state.cursor, facts, changes: changesIn(requests) };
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
