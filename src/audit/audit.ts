import { distinct, groupBy, sumBy } from "../base/lists.js";
import { withRecordedOnce } from "../inputs/records/reconcile.js";
import type { StoredPart } from "../inputs/saved/read.js";
import { unmasked } from "../inputs/saved/redact.js";
import { withPrintedOnce } from "../inputs/streams/reconcile.js";
import type { SessionPart } from "../reader/facts.js";
import { assembleSessions } from "../reader/join/agents.js";
import { mergeParts } from "../reader/join/merge.js";
import type { DefinitionReader } from "../verdict/config/claude-config.js";
import { Cursors } from "./cache/cursors.js";
import type { Cache } from "./cache/store.js";
import type { Digest } from "./digest/digest.js";
import { type DigestOptions, digestSession } from "./digest/make.js";
import { type JoinedSession, type JudgedSession, SessionJudge } from "./judge.js";
import { cacheOf, type LoadOptions, savedFolderOf } from "./options.js";
import { SetUp } from "./set-up.js";
import { readSource, type Source, type SourceContents } from "./sources.js";

export interface Audit {
  contents: SourceContents[];
  sessions: JudgedSession[];
  digests: Digest[];
}

/** The main job, for sources that belong together. The cache calls it for those that have changed. */
export async function audit(cluster: readonly Source[], auditor: Auditor, options: DigestOptions): Promise<Audit> {
  const contents = await Promise.all(cluster.map((source) => auditor.read(source)));
  const joined = joinSessions(contents.flatMap(({ parts }) => parts));
  const sessions = joined.map((session) => auditor.judge.judge(session));
  const digests = sessions.map((session) => digestSession(session, options));
  return { contents, sessions, digests };
}

/** Parts of sessions from every kind of source, as sessions in which each request counts once. */
function joinSessions(found: StoredPart[]): JoinedSession[] {
  const stored = unmasked(found);
  const merged = mergeParts(stored);
  const logs = assembleSessions(withRecordedOnce(merged).map(withPrintedOnce));
  const parts = new Map(merged.map((part) => [part.id, part]));
  const storedById = groupBy(stored, ({ id }) => id);
  return logs.map((log) => {
    const savings = distinct((storedById.get(log.id) ?? []).map(({ notes }) => notes));
    return { log, stored: { part: parts.get(log.id) as SessionPart, savings } };
  });
}

/** Past this many requests, a source is let go after the first look, and read again when its turn comes. */
const MOST_HELD_REQUESTS = 200_000;

/** What `audit` needs from outside: the sources' bytes, and the config to judge by. There is one on each thread. */
export class Auditor {
  readonly setUp: SetUp;
  readonly judge: SessionJudge;
  readonly #cache: Cache | undefined;
  readonly #savedFolder: string;
  readonly #isLive: boolean;
  readonly #held = new Map<Source, SourceContents>();
  #heldRequests = 0;

  /** `isLive`: logs are taken to be only appended to. */
  constructor(options: LoadOptions, readDefinitions: DefinitionReader, isLive = false) {
    this.setUp = new SetUp(options, readDefinitions);
    this.judge = new SessionJudge(options, this.setUp);
    this.#cache = cacheOf(options);
    this.#savedFolder = savedFolderOf(options);
    this.#isLive = isLive;
  }

  /** One that is growing is read on from where it was left. */
  async read(source: Source): Promise<SourceContents> {
    const held = this.#held.get(source);
    if (held) return held;
    const resumes = this.#cache && (this.#isLive || source.isGrowing);
    const cursors = resumes ? new Cursors(this.#cache, source, this.#isLive) : undefined;
    return readSource(source, { savedFolder: this.#savedFolder, cursors });
  }

  /** For a source that will be asked for again. */
  async hold(source: Source): Promise<SourceContents> {
    const contents = await this.read(source);
    if (this.#heldRequests > MOST_HELD_REQUESTS) return contents;
    this.#held.set(source, contents);
    this.#heldRequests += sumBy(contents.parts, ({ transcripts }) =>
      sumBy(transcripts, ({ facts }) => facts.requests.length),
    );
    return contents;
  }
}
