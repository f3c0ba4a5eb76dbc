import { sumBy } from "../base/lists.js";
import type { Warning } from "../base/warning-schema.js";
import type { DefinitionReader } from "../config/claude-config.js";
import type { Found } from "../logs/find/targets.js";
import type { PriceList } from "../spend/price-list.js";
import { priceList } from "../spend/price-list.js";
import { Cursors } from "../store/cursors.js";
import type { Reading, Source } from "../store/sources.js";
import { readSource } from "../store/sources.js";
import type { LoadedSession } from "./judge.js";
import { SessionJudge } from "./judge.js";
import { Openings } from "./openings.js";
import type { LoadOptions } from "./options.js";
import { cacheOf, savedFolderOf } from "./options.js";
import { EmptinessCheck } from "./refusal.js";
import { Surroundings } from "./surroundings.js";
import type { Surveyed } from "./survey.js";
import { outlineOf, survey } from "./survey.js";

/** Past this many requests, a source is let go after the first look, and read again when its turn comes. */
const MOST_HELD_REQUESTS = 200_000;

export interface SessionRequest {
  readDefinitions: DefinitionReader;
  /** For a caller that follows a running session: logs are taken to be only appended to, and are read on from cursors. */
  isLive?: boolean;
}

export interface LoadedSessions {
  /** Those that were asked for, and those that their files add to. */
  sessions: AsyncIterable<LoadedSession>;
  wantedIds: ReadonlySet<string>;
  prices: PriceList;
  /** About no one session. Complete when `sessions` has ended. */
  warnings: Warning[];
}

/** For the few callers that need requests, and not digests. It finds the same clusters. */
export async function loadSessions(
  found: Found,
  options: LoadOptions,
  { readDefinitions, isLive = false }: SessionRequest,
): Promise<LoadedSessions> {
  const cache = cacheOf(options);
  const savedFolder = savedFolderOf(options);
  const surroundings = new Surroundings(options, readDefinitions);
  const judge = new SessionJudge(options, surroundings);
  const read = (source: Source): Promise<Reading> => {
    const cursors = cache && new Cursors(cache, source, isLive);
    // A session that a hook has followed is saved from its cursors too, since `SessionEnd` has little time.
    return readSource(source, { savedFolder, cursors: isLive || cursors?.areKnown ? cursors : undefined });
  };

  let heldRequests = 0;
  const look = async (sources: Source[]): Promise<(Surveyed & { reading?: Reading })[]> => {
    const looked = [];
    for (const source of sources) {
      const reading = await read(source);
      const outline = outlineOf(reading);
      looked.push({ ...outline, source, reading: heldRequests < MOST_HELD_REQUESTS ? reading : undefined });
      heldRequests += sumBy(outline.ties, ({ messages }) => messages.length);
    }
    return looked;
  };
  const { clusters, wantedIds, warnings } = await survey(found, new Openings(found.index, cache, isLive), look);

  async function* sessions(): AsyncGenerator<LoadedSession> {
    const emptiness = new EmptinessCheck();
    const setUpWarnings = new Map<string, Warning>();
    for (const cluster of clusters) {
      const readings = await Promise.all(cluster.map(({ reading, source }) => reading ?? read(source)));
      for (const session of judge.sessionsOf(readings)) {
        const { id, agents } = session.log;
        if (!wantedIds.has(id) && !session.stored.part.transcripts.some(({ sessionId }) => wantedIds.has(sessionId)))
          continue;
        emptiness.see({
          hasRequests: agents.some(({ requests }) => requests.length > 0),
          hasStart: agents.some(({ startedAt }) => startedAt !== undefined),
          warnings: session.log.warnings,
        });
        for (const each of session.setUpWarnings) setUpWarnings.set(`${each.file} ${each.detail}`, each);
        yield session;
      }
    }
    emptiness.refuseIfUnread();
    warnings.push(...surroundings.rules.warnings, ...setUpWarnings.values());
  }
  return { sessions: sessions(), wantedIds, prices: priceList(options.prices), warnings };
}
