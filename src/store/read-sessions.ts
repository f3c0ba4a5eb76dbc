import { dirname } from "node:path";
import { SubcostError } from "../base/errors.js";
import { distinct, flatMap, groupBy, isPresent } from "../base/lists.js";
import type { Warning } from "../base/warning-schema.js";
import type { LogFile } from "../logs/find/log-file.js";
import type { LogIndex } from "../logs/find/log-index.js";
import type { Found } from "../logs/find/targets.js";
import { outlineOf } from "../logs/parse/outline.js";
import { interned } from "../logs/parse/replies.js";
import { assembleSessions } from "../logs/session/assemble.js";
import type { Ties } from "../logs/session/clusters.js";
import { clustersOf, tiesOf } from "../logs/session/clusters.js";
import type { OutlinedPart } from "../logs/session/identify.js";
import { partsOf } from "../logs/session/identify.js";
import { mergeParts } from "../logs/session/merge.js";
import type { SessionPart } from "../logs/session/transcript.js";
import type { SessionLog } from "../model/session.js";
import { sweepCache } from "./cache.js";
import type { ReadOptions } from "./pool.js";
import { readGroups } from "./pool.js";
import { groupFiles } from "./read-group.js";
import type { SavedNotes, StoredPart } from "./saved-reader.js";
import { SavedReader } from "./saved-reader.js";
import { unmasked } from "./unmask.js";

/** A part of a session that has been looked at. A saved one may have to be read again. */
interface KnownPart {
  ties: Ties;
  folder: string;
  cwd?: string;
  /** Of its agents whose logs are here. */
  agentIds: string[];
  load(): StoredPart[];
}

export interface StoredSession {
  log: SessionLog;
  /** What it was made from. */
  part: SessionPart;
  savings: SavedNotes[];
}

export interface Sessions {
  /** Made as they are asked for, so that a caller which adds them up never holds them all. */
  each: Iterable<StoredSession>;
  workingFolders: string[];
  /** About no one session. Complete when `each` has ended. */
  warnings: Warning[];
}

/** Reads the sessions that were found, counting each request once and for whoever made it. */
export async function readSessions(found: Found, options: ReadOptions & { isNarrow?: boolean }): Promise<Sessions> {
  const { index } = found;
  const parts: KnownPart[] = [];
  const saved = new SavedReader(index.search.saved?.folder);
  const [seen, keys] = [new Set<string>(), [] as string[]];
  const read = async (files: readonly LogFile[], accepts?: (folder: string | undefined) => boolean): Promise<void> => {
    const fresh = files.filter(({ path }) => seen.size < seen.add(path).size);
    for (const { path } of fresh.filter(({ kind }) => kind === "saved")) {
      for (const { part, load } of saved.open(path, accepts)) parts.push(savedPart(part, dirname(path), load));
    }
    const groups = groupFiles(fresh.filter(({ kind }) => kind !== "saved"));
    for (const { key } of groups) keys.push(key);
    await readGroups(groups, options, (readings) => {
      for (const part of partsOf(readings)) parts.push(knownPart(part));
    });
  };

  await read(found.files);
  await read(found.saved?.files ?? [], found.saved?.accepts);
  const wanted = new Set(parts.map(({ ties }) => ties.id));
  if (wanted.size === 0 && found.ifNothing) throw refusal(saved.warnings[0]) ?? found.ifNothing;
  if (!options.isNarrow) {
    await read(flatMap(parts, ({ ties, folder }) => index.moreFilesOf(ties.id, folder)));
    await read(flatMap(wanted, (id) => found.alsoOf?.(id) ?? []));
    await read(relativesOf(parts, wanted, index));
    if (typeof options.cache === "string") sweepCache(options.cache, keys);
  }

  const warnings = [...index.warnings, ...saved.warnings];
  saved.warnings = warnings;
  const own = parts.filter(({ ties }) => wanted.has(ties.id));
  return { each: assemble(parts, wanted), workingFolders: distinct(own.map(({ cwd }) => cwd)), warnings };
}

function knownPart(part: OutlinedPart): KnownPart {
  const { folder, transcripts, load } = part;
  const speaker = transcripts.find(({ agentId }) => agentId === "main") ?? transcripts[0];
  return {
    ties: tiesOf(part),
    folder,
    cwd: interned(speaker?.outline.cwd),
    agentIds: transcripts.map(({ agentId }) => agentId),
    load,
  };
}

function savedPart({ id, transcripts, saved }: StoredPart, folder: string, load: KnownPart["load"]): KnownPart {
  const known = knownPart({
    id,
    folder,
    load,
    transcripts: transcripts.map((each) => ({ ...each, outline: outlineOf(each.facts) })),
  });
  return { ...known, cwd: saved?.isForeign ? undefined : known.cwd, agentIds: [] };
}

/**
 * A session costs the same alone as beside the others only if those are there that it shares something with:
 * the origin of a branch, and the rest of an agent that outlived a change of session id.
 */
function relativesOf(parts: readonly KnownPart[], wanted: ReadonlySet<string>, index: LogIndex): LogFile[] {
  const origins = new Map(flatMap(parts, ({ ties, folder }) => ties.origins.map((id) => [id, folder] as const)));
  const agents = flatMap(parts, ({ folder, agentIds }) =>
    flatMap(index.isWalked(folder) ? [] : agentIds, (id) =>
      id === "main" ? [] : (index.agentFilesIn(folder).get(id) ?? []),
    ),
  );
  return [
    ...flatMap(origins, ([id, folder]) => (wanted.has(id) ? [] : index.moreFilesOf(id, folder))),
    ...distinct(agents).map((path) => index.fileAt(path)),
  ];
}

function* assemble(known: readonly KnownPart[], wanted: ReadonlySet<string>): Generator<StoredSession> {
  let empty: SessionLog[] | undefined = [];
  for (const cluster of clustersOf(known)) {
    const stored = unmasked(flatMap(cluster.parts, ({ load }) => load()));
    const parts = new Map(mergeParts(stored).map((part) => [part.id, part]));
    const byId = groupBy(stored, (part) => part.id);
    for (const log of assembleSessions([...parts.values()], (id) => wanted.has(id), cluster.mayRepeat)) {
      if (empty && log.agents.some((agent) => agent.requests.length > 0)) empty = undefined;
      empty?.push(log);
      yield {
        log,
        part: parts.get(log.id) as SessionPart,
        savings: (byId.get(log.id) ?? []).map(({ notes }) => notes).filter(isPresent),
      };
    }
  }
  if (empty) refuseIfUnread(empty);
}

function refusal(unreadable: Warning | undefined): SubcostError | undefined {
  const reason = unreadable?.detail ?? "it does not hold lines of JSON in UTF-8";
  return unreadable && new SubcostError(`Cannot read ${unreadable.file}: ${reason}.`);
}

/** $0 would be a wrong answer for logs that hold something subcost cannot read. */
function refuseIfUnread(sessions: readonly SessionLog[]): void {
  const warnings = sessions.flatMap((session) => session.warnings);
  const lacking = warnings.filter(({ kind }) => kind === "no-usage");
  if (lacking[0]) {
    const builds = distinct(lacking.map(({ detail }) => detail)).join(", ") || "of an unknown build";
    throw new SubcostError(
      `This version does not understand these logs: the replies that Claude Code ${builds} wrote in ${lacking[0].file} ` +
        "hold no token counts where it looks for them.\nA newer subcost may read them.",
    );
  }
  const error = refusal(warnings.find(({ kind }) => kind === "unreadable-file" || kind === "unreadable-lines"));
  if (error && sessions.every(({ agents }) => agents.every((agent) => agent.startedAt === undefined))) throw error;
}
