import { SubcostError } from "../base/errors.js";
import type { Warning } from "../base/warning-schema.js";
import type { DefinitionReader } from "../config/claude-config.js";
import type { Depth, Digest } from "../digest/digest.js";
import { asOf } from "../digest/digest.js";
import { cellLengthMs } from "../digest/local-time.js";
import { cutsThrough } from "../digest/select.js";
import type { Found } from "../logs/find/targets.js";
import type { PriceList } from "../spend/price-list.js";
import { Digester } from "./digester.js";
import type { Known } from "./entries.js";
import { Entries } from "./entries.js";
import { Openings } from "./openings.js";
import type { LoadOptions } from "./options.js";
import { cacheOf } from "./options.js";
import type { SessionRules } from "./project-rules.js";
import { EmptinessCheck } from "./refusal.js";
import type { Survey } from "./survey.js";
import { survey } from "./survey.js";

export interface DigestRequest {
  depth: Exclude<Depth, "requests">;
  /** Moments that no cell may straddle: the ends of a period. */
  cuts?: readonly number[];
  /** Also gives the other sessions of each cluster. */
  wholeClusters?: boolean;
}

/** Lists, stats and merges. Only what has changed since the cache saw it is read. */
export async function historyOf(
  found: Found,
  options: LoadOptions,
  request: DigestRequest,
  readDefinitions: DefinitionReader,
): Promise<History> {
  const { onProgress, env = process.env, ...rest } = options;
  const cache = cacheOf(options);
  const entries = new Entries(
    new Digester({ ...rest, env: { ...env }, depth: request.depth, cellLengthMs: cellLengthMs() }, readDefinitions),
    cache,
    onProgress,
  );
  // With a cache object of their own, the openings are written without waiting for the digests, or closing their files.
  const surveyed = await survey(found, new Openings(found.index, cacheOf(options), false), (sources) =>
    entries.lookAt(sources),
  );

  const clusters = await entries.renew(surveyed.clusters);
  cache?.sweep();
  return new History({ ...surveyed, clusters }, entries, request);
}

/** The digests of the sessions that were asked for: what every command's value is made from. */
export class History {
  /** Those that were given. A session's project can have its own. */
  readonly prices: PriceList;
  /** About no one session. Complete when `digests` has ended. */
  readonly warnings: Warning[];
  readonly #survey: Survey<Known>;
  readonly #entries: Entries;
  readonly #request: DigestRequest;
  readonly #clusterOf = new Map<string, Known[]>();

  constructor(surveyed: Survey<Known>, entries: Entries, request: DigestRequest) {
    this.#survey = surveyed;
    this.#entries = entries;
    this.#request = request;
    this.prices = entries.digester.prices;
    this.warnings = surveyed.warnings;
  }

  rulesOf(session: Digest): SessionRules {
    return this.#entries.digester.surroundings.rules.of(session);
  }

  async #fromRequests(cluster: readonly Known[], depth: Depth, cuts = this.#request.cuts): Promise<Digest[]> {
    const readings = await Promise.all(cluster.map((each) => this.#entries.read(each)));
    return this.#entries.digester.digestsOf(readings, depth, cuts);
  }

  /** Parsed as they are asked for, so that a caller which adds them up never holds them all. Call it once. */
  async *digests(): AsyncGenerator<Digest> {
    const { depth, cuts = [], wholeClusters } = this.#request;
    const emptiness = new EmptinessCheck();
    const setUpWarnings = new Map<string, Warning>();
    for (const cluster of this.#survey.clusters) {
      let all = (cluster[0]?.digests ?? []).map((text): Digest => JSON.parse(text));
      if (all.some((digest) => cutsThrough(digest, cuts))) all = await this.#fromRequests(cluster, depth);
      const wanted = all.filter(({ id }) => wholeClusters || this.#survey.wantedIds.has(id));
      // A target can hold nothing but the rest of another session's agent.
      for (const digest of wanted.length > 0 ? wanted : all) {
        const hasRequests = digest.runs.some(({ cells }) => cells.length > 0);
        emptiness.see({ hasRequests, hasStart: digest.startedAt !== undefined, warnings: digest.warnings });
        for (const each of digest.setUpWarnings) setUpWarnings.set(`${each.file} ${each.detail}`, each);
        this.rulesOf(digest);
        this.#clusterOf.set(digest.id, cluster);
        yield asOf(Date.now(), digest);
      }
    }
    emptiness.refuseIfUnread();
    this.warnings.push(...this.#entries.digester.surroundings.rules.warnings, ...setUpWarnings.values());
  }

  /** A session that `digests` has given, read again for more than the cache holds. */
  async deepen(session: Digest, depth: Depth, cuts?: readonly number[]): Promise<Digest> {
    const all = await this.#fromRequests(this.#clusterOf.get(session.id) ?? [], depth, cuts);
    const deeper = all.find(({ id }) => id === session.id);
    if (!deeper) throw new SubcostError(`The logs of session ${session.id} went away while they were being read.`);
    return asOf(Date.now(), deeper);
  }
}
