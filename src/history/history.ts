import { SubcostError } from "../base/errors.js";
import { DAY_MS } from "../base/time.js";
import type { Warning } from "../base/warning-schema.js";
import type { DefinitionReader } from "../config/claude-config.js";
import type { Depth, Digest } from "../digest/digest.js";
import { asOf } from "../digest/digest.js";
import { cellLengthMs } from "../digest/local-time.js";
import { cutsThrough } from "../digest/select.js";
import type { Found } from "../logs/find/targets.js";
import type { PriceList } from "../spend/price-list.js";
import { priceList } from "../spend/price-list.js";
import type { Source } from "../store/sources.js";

import type { Audit } from "./audit.js";
import { Auditor, audit } from "./audit.js";
import type { CachedSource } from "./entries.js";
import { DigestCache } from "./entries.js";
import type { LoadedSession } from "./judge.js";
import { Openings } from "./openings.js";
import type { LoadOptions } from "./options.js";
import { cacheOf } from "./options.js";
import type { SessionRules } from "./project-rules.js";
import { EmptinessCheck } from "./refusal.js";
import type { Survey } from "./survey.js";
import { outlineOf, survey } from "./survey.js";

export interface HistoryOptions {
  depth: Exclude<Depth, "requests">;
  /** Moments that no cell may straddle: the ends of a period. */
  cuts?: readonly number[];
  /** Also gives the other sessions of each cluster. */
  wholeClusters?: boolean;
  /** For a caller that takes `sessions`, which no cached digest can give. A `live` one follows a running session. */
  needsRequests?: boolean | "live";
}

/** A session with its digest, and still with all its requests. */
export interface AuditedSession extends LoadedSession {
  digest: Digest;
}

/** Finds all that belongs with some files. Only what has changed since the cache saw it is read. */
export async function loadHistory(
  found: Found,
  options: LoadOptions,
  wanted: HistoryOptions,
  readDefinitions: DefinitionReader,
): Promise<History> {
  const isLive = wanted.needsRequests === "live";
  const auditor = new Auditor(options, readDefinitions, isLive);
  const openings = new Openings(found.index, cacheOf(options), isLive);
  if (wanted.needsRequests) {
    const outline = async (source: Source): Promise<CachedSource> => ({
      source,
      ...outlineOf(await auditor.hold(source)),
    });
    const surveyed = await survey(found, openings, async (sources) => {
      const outlines: CachedSource[] = [];
      for (const source of sources) outlines.push(await outline(source));
      return outlines;
    });
    return new History(surveyed, auditor, options, wanted);
  }
  const cache = new DigestCache(auditor, options, {
    depth: wanted.depth,
    grid: { lengthMs: cellLengthMs(), cuts: [] },
  });
  const surveyed = await survey(found, openings, (sources) => cache.lookAt(sources));
  return new History({ ...surveyed, clusters: await cache.renew(surveyed.clusters) }, auditor, options, wanted);
}

/** The sessions that were asked for: what every command's value is made from. Take `digests` or `sessions`, once. */
export class History {
  /** Those that were given. A session's project can have its own. */
  readonly prices: PriceList;
  /** About no one session. Complete when the sessions have ended. */
  readonly warnings: Warning[];
  readonly wantedIds: ReadonlySet<string>;
  readonly #clusters: CachedSource[][];
  readonly #auditor: Auditor;
  readonly #wanted: HistoryOptions;
  readonly #clusterOf = new Map<string, CachedSource[]>();
  readonly #emptiness = new EmptinessCheck();
  readonly #setUpWarnings = new Map<string, Warning>();

  constructor(surveyed: Survey<CachedSource>, auditor: Auditor, options: LoadOptions, wanted: HistoryOptions) {
    this.prices = priceList(options.prices);
    this.warnings = surveyed.warnings;
    this.wantedIds = surveyed.wantedIds;
    this.#clusters = surveyed.clusters;
    this.#auditor = auditor;
    this.#wanted = wanted;
  }

  rulesOf(session: Digest): SessionRules {
    return this.#auditor.surroundings.rules.of(session);
  }

  /** Parsed as they are asked for, so that a caller which adds them up never holds them all. */
  async *digests(): AsyncGenerator<Digest> {
    const { depth, cuts = [], wholeClusters } = this.#wanted;
    for (const cluster of this.#clusters) {
      let all = (cluster[0]?.digests ?? []).map((text): Digest => JSON.parse(text));
      if (all.some((digest) => cutsThrough(digest, cuts))) all = (await this.#audit(cluster, depth)).digests;
      const wanted = all.filter(({ id }) => wholeClusters || this.wantedIds.has(id));
      // A target can hold nothing but the rest of another session's agent.
      for (const digest of wanted.length > 0 ? wanted : all) yield this.#seen(digest, cluster);
    }
    this.#finish();
  }

  /** Those that were asked for, and those that their files add to. */
  async *sessions(): AsyncGenerator<AuditedSession> {
    for (const cluster of this.#clusters) {
      const { sessions, digests } = await this.#audit(cluster, this.#wanted.depth);
      for (const [index, session] of sessions.entries()) {
        const ids = [session.log.id, ...session.stored.part.transcripts.map(({ sessionId }) => sessionId)];
        if (ids.some((id) => this.wantedIds.has(id)))
          yield { ...session, digest: this.#seen(digests[index] as Digest, cluster) };
      }
    }
    this.#finish();
  }

  /** A session that `digests` has given, read again for more than the cache holds. */
  async deepen(session: Digest, depth: Depth, cuts?: readonly number[]): Promise<Digest> {
    const { digests } = await this.#audit(this.#clusterOf.get(session.id) ?? [], depth, cuts);
    const deeper = digests.find(({ id }) => id === session.id);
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
    this.#emptiness.refuseIfUnread();
    this.warnings.push(...this.#auditor.surroundings.rules.warnings, ...this.#setUpWarnings.values());
  }
}
