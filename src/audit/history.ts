import { SubcostError } from "../base/errors.js";
import { distinct } from "../base/lists.js";
import { cellLengthMs, DAY_MS } from "../base/time.js";
import type { Warning } from "../model/verdict-schema.js";
import type { DefinitionReader } from "../verdict/config/claude-config.js";
import { type Audit, Auditor, audit } from "./audit.js";
import { type CachedSource, DigestCache, unpacked } from "./cache/digests.js";
import type { Selection } from "./digest/digest.js";
import { asOf, cutsOf, cutsThrough, type Depth, type Digest, isFiltered, lastMomentOf } from "./digest/digest.js";
import { withoutPast } from "./find/period.js";
import { Openings } from "./find/relatives.js";
import type { Surveyed } from "./find/survey.js";
import { outlineOf, refusalOf, type Survey, survey } from "./find/survey.js";
import type { Found } from "./find/targets.js";
import type { JudgedSession } from "./judge.js";
import { cacheOf, type LoadOptions } from "./options.js";
import { ProjectPolicies, type SessionPolicy } from "./policies.js";

export interface HistoryOptions {
  depth: Exclude<Depth, "requests">;
  /** Moments that no cell may straddle: the ends of a period. */
  cuts?: readonly number[];
  /** `digests` leaves out the sessions that were over by then. */
  since?: number;
  /** Also gives the other sessions of each cluster. */
  wholeClusters?: boolean;
  /** For a caller that takes `sessions`, which no cached digest can give. A `live` one follows a running session. */
  needsRequests?: boolean | "live";
}

/** A session with its digest, and still with all its requests. */
export interface AuditedSession extends JudgedSession {
  digest: Digest;
  cluster: CachedSource[];
}

/** Finds all that belongs with some files. Only what has changed since the cache saw it is read. */
export async function historyWith(
  found: Found,
  options: LoadOptions,
  wanted: HistoryOptions,
  readDefinitions: DefinitionReader,
): Promise<History> {
  const isLive = wanted.needsRequests === "live";
  const auditor = new Auditor(options, readDefinitions, isLive);
  const openingsIn = ({ index }: Found): Openings => new Openings(index, cacheOf(options), isLive);
  if (wanted.needsRequests) {
    const surveyed = await survey(found, openingsIn(found), async (sources) => {
      const outlines: Surveyed[] = [];
      for (const source of sources) outlines.push({ source, ...outlineOf(await auditor.hold(source)) });
      return outlines;
    });
    return new History(surveyed, auditor, options, wanted);
  }
  const grid = { lengthMs: cellLengthMs(), cuts: [] };
  const cache = new DigestCache(auditor, options, { depth: wanted.depth, grid });
  const { since } = wanted;
  const recent = since === undefined ? undefined : withoutPast(found, since, options, (source) => cache.has(source));
  const surveyed = await survey(recent ?? found, openingsIn(recent ?? found), (sources) => cache.lookAt(sources));
  const clusters = await cache.renew(surveyed.clusters);
  // Only the first search has listed every folder.
  const unlisted = found.index.warnings.filter(({ file }) => !surveyed.warnings.some((each) => each.file === file));
  const history = new History({ ...surveyed, clusters }, auditor, options, wanted);
  history.warnings.push(...unlisted);
  history.hasLeftOut = recent !== undefined;
  return history;
}

/** A filter is held against all sessions, since one that takes nothing of any is most likely misspelled. */
export function periodOf(selection: Selection): Pick<HistoryOptions, "cuts" | "since"> {
  const hasFilter = isFiltered(selection) || selection.source !== undefined;
  return { cuts: cutsOf(selection), since: hasFilter ? undefined : selection.since };
}

/** The sessions that were asked for: what every command's value is made from. Take `digests` or `sessions`, once. */
export class History {
  /** About no one session. Complete when the sessions have ended. */
  readonly warnings: Warning[];
  readonly wantedIds: ReadonlySet<string>;
  readonly clusters: CachedSource[][];
  /** There are more sessions than it gave. Complete when they have ended. */
  hasLeftOut = false;
  readonly #auditor: Auditor;
  /** Apart from the auditor's, which also knows the faults of projects that are left out. */
  readonly #policies: ProjectPolicies;
  readonly #wanted: HistoryOptions;
  readonly #clusterOf = new Map<string, CachedSource[]>();
  /** What `deepen` made of a cluster's other sessions, which are likely to be asked for too. */
  readonly #deepened = new Map<string, Digest>();
  readonly #emptiness = new EmptinessCheck();
  readonly #setUpWarnings = new Map<string, Warning>();

  constructor(surveyed: Survey<CachedSource>, auditor: Auditor, options: LoadOptions, wanted: HistoryOptions) {
    this.#policies = new ProjectPolicies(options);
    this.warnings = surveyed.warnings;
    this.wantedIds = surveyed.wantedIds;
    this.clusters = surveyed.clusters;
    this.#auditor = auditor;
    this.#wanted = wanted;
  }

  rulesOf(session: Digest): SessionPolicy {
    return this.#policies.of(session);
  }

  /** Parsed as they are asked for, so that a caller which adds them up never holds them all. */
  async *digests(): AsyncGenerator<Digest> {
    const { depth, cuts = [], since, wholeClusters } = this.#wanted;
    const isOver = (lastMoment: () => number | undefined): boolean => {
      const isOlder = since !== undefined && (lastMoment() ?? since) < since;
      this.hasLeftOut ||= isOlder;
      return isOlder;
    };
    for (const cluster of this.clusters) {
      if (isOver(() => cluster[0]?.lastMoment)) continue;
      let all = (cluster[0]?.digests ?? []).map(unpacked);
      if (all.some((digest) => cutsThrough(digest, cuts))) all = (await this.#audit(cluster, depth)).digests;
      const wanted = all.filter(({ id }) => wholeClusters || this.wantedIds.has(id));
      // A target can hold nothing but the rest of another session's agent.
      for (const digest of wanted.length > 0 ? wanted : all) {
        if (!isOver(() => lastMomentOf(digest))) yield this.#seen(digest, cluster);
      }
    }
    this.#finish();
  }

  /** Those that were asked for, and those that their files add to. */
  async *sessions(clusters = this.clusters): AsyncGenerator<AuditedSession> {
    this.hasLeftOut ||= clusters.length < this.clusters.length;
    for (const cluster of clusters) {
      const { sessions, digests } = await this.#audit(cluster, "spend");
      for (const [index, session] of sessions.entries()) {
        const ids = [session.log.id, ...session.stored.part.transcripts.map(({ sessionId }) => sessionId)];
        if (ids.some((id) => this.wantedIds.has(id)))
          yield { ...session, cluster, digest: this.#seen(digests[index] as Digest, cluster) };
      }
    }
    this.#finish();
  }

  /** A session that `digests` has given, read again for more than the cache holds. */
  async deepen(session: Digest, depth: Depth, cuts?: readonly number[]): Promise<Digest> {
    const keyOf = ({ id }: Digest): string => `${id} ${depth} ${cuts}`;
    if (!this.#deepened.has(keyOf(session))) {
      const { digests } = await this.#audit(this.#clusterOf.get(session.id) ?? [], depth, cuts);
      for (const digest of digests) this.#deepened.set(keyOf(digest), digest);
    }
    const deeper = this.#deepened.get(keyOf(session));
    this.#deepened.delete(keyOf(session));
    if (!deeper) throw new SubcostError(`The logs of session ${session.id} went away while they were being read.`);
    return asOf(Date.now(), deeper);
  }

  #audit(cluster: readonly CachedSource[], depth: Depth, cuts = this.#wanted.cuts ?? []): Promise<Audit> {
    const lengthMs = this.#wanted.needsRequests ? DAY_MS : cellLengthMs();
    const sources = cluster.map(({ source }) => source);
    return audit(sources, this.#auditor, { depth, grid: { lengthMs, cuts } });
  }

  #seen(digest: Digest, cluster: CachedSource[]): Digest {
    this.#emptiness.see(digest);
    for (const each of digest.setUpWarnings) this.#setUpWarnings.set(`${each.file} ${each.detail}`, each);
    // Reading its project's rules is what finds their faults.
    this.rulesOf(digest);
    this.#clusterOf.set(digest.id, cluster);
    return asOf(Date.now(), digest);
  }

  #finish(): void {
    if (!this.hasLeftOut) this.#emptiness.refuseIfUnread();
    this.warnings.push(...this.#policies.warnings, ...this.#setUpWarnings.values());
  }
}

/** Watches the sessions go by: $0 would be a wrong answer for logs that hold something subcost cannot read. */
class EmptinessCheck {
  #hasRequests = false;
  #hasStart = false;
  readonly #warnings: Warning[] = [];

  see(session: Digest): void {
    this.#hasRequests ||= session.runs.some(({ cells }) => cells.length > 0);
    this.#hasStart ||= session.startedAt !== undefined;
    if (!this.#hasRequests) for (const each of session.warnings) this.#warnings.push(each);
  }

  refuseIfUnread(): void {
    if (this.#hasRequests) return;
    const lacking = this.#warnings.filter(({ kind }) => kind === "no-usage");
    if (lacking[0]) {
      const builds = distinct(lacking.map(({ detail }) => detail)).join(", ") || "of an unknown build";
      throw new SubcostError(
        `This version does not understand these logs: the replies that Claude Code ${builds} wrote in ${lacking[0].file} ` +
          "hold no token counts where it looks for them.\nA newer subcost may read them.",
      );
    }
    const error = refusalOf(
      this.#warnings.find(({ kind }) => kind === "unreadable-file" || kind === "unreadable-lines"),
    );
    if (error && !this.#hasStart) throw error;
  }
}
