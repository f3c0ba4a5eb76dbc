import { basename } from "node:path";
import { SubcostError } from "../../base/errors.js";
import { statOf } from "../../base/files.js";
import { fileNameFor } from "../../base/ids.js";
import { distinct, flatMap, groupBy, lazily } from "../../base/lists.js";
import type { Warning } from "../../model/verdict-schema.js";
import { type LogFile, stemOf } from "../../reader/find/log-file.js";
import { clustersOf, type Ties, tiesOf } from "../../reader/join/clusters.js";
import { type Source, type SourceContents, sourcesOf } from "../sources.js";
import { type Openings, Relatives } from "./relatives.js";
import type { Found } from "./targets.js";

/** As much of a source as it takes to tell what belongs together. */
export interface Outline {
  ties: Ties[];
  warnings: Warning[];
  /** Of a saved session or a record. `logFolder` is absent when it is redacted. */
  saved?: { logFolder?: string; isForeign: boolean };
}

export interface Surveyed extends Outline {
  source: Source;
}

export function outlineOf({ parts, warnings }: SourceContents): Outline {
  const { saved, notes, folder } = parts[0] ?? {};
  const isKept = saved !== undefined || parts[0]?.transcripts[0]?.facts.recorded !== undefined;
  return {
    ties: parts.map(tiesOf),
    warnings,
    saved: isKept ? { logFolder: notes?.isRedacted ? undefined : folder, isForeign: !!saved?.isForeign } : undefined,
  };
}

export interface Survey<Known> {
  /** Each holds a session that was asked for. Its sources come in order of their keys. */
  clusters: Known[][];
  wantedIds: Set<string>;
  warnings: Warning[];
}

/** Finds the clusters of the sessions that were asked for. Every command, the hook and the status line go by this. */
export async function survey<Known extends Surveyed>(
  found: Found,
  openings: Openings,
  look: (sources: Source[]) => Promise<Known[]>,
): Promise<Survey<Known>> {
  const known = new Map<string, Known>();
  const seenPaths = new Set<string>();
  /** More files under a name that is known have it read again, with them. */
  const lookAt = async (files: readonly LogFile[]): Promise<Known[]> => {
    const fresh: LogFile[] = [];
    for (const file of files) {
      if (!seenPaths.has(file.path)) fresh.push(file);
      seenPaths.add(file.path);
    }
    const sources = flatMap(sourcesOf(fresh), (source) => {
      const earlier = known.get(source.key)?.source.files;
      return earlier ? sourcesOf([...earlier, ...source.files]) : [source];
    });
    const looked = sources.length > 0 ? await look(sources) : [];
    for (const each of looked) known.set(each.source.key, each);
    return looked;
  };

  const named = await lookAt(found.files);
  const saved = await lookAt(found.saved?.files ?? []);
  const wanted = [...named, ...saved.filter((each) => !each.saved || found.saved?.accepts(each.saved.logFolder))];
  const wantedIds = new Set(flatMap(wanted, ({ ties }) => ties.map(({ id }) => id)));
  const faults = flatMap(wanted, ({ warnings }) => warnings);
  if (wantedIds.size === 0 && found.ifNothing) throw refusalOf(faults[0]) ?? found.ifNothing;
  await lookAt(flatMap(wantedIds, (id) => found.alsoOf?.(id) ?? []));

  const relatives = new Relatives(found.index, openings);
  const followed = new Set<Known>();
  let clusters: Known[][];
  let added: Known[];
  do {
    clusters = clustersOf([...known.values()]).filter((cluster) =>
      cluster.some(({ ties }) => ties.some(({ id }) => wantedIds.has(id))),
    );
    const toFollow = flatMap(clusters, (cluster) => cluster.filter((each) => !followed.has(each)));
    for (const each of toFollow) followed.add(each);
    const parts = flatMap(toFollow, ({ ties, source }) =>
      ties.map((each) => ({ ties: each, folder: source.files[0].folder })),
    );
    added = await lookAt(relatives.of(parts));
  } while (added.length > 0);
  // An agent can work on under another session's id, long after its own session's last line.
  for (const { source, ties } of known.values()) {
    if (found.past?.has(source.path)) for (const { id } of ties) wantedIds.add(id);
  }

  const isAboutWanted = ({ source, warnings }: Known): boolean =>
    warnings.length > 0 && wantedIds.has(source.files[0].sessionName ?? "");
  const unread = distinct([
    ...faults,
    ...flatMap([...known.values()].filter(isAboutWanted), ({ warnings }) => warnings),
  ]);
  const holders = lazily(() =>
    groupBy(
      flatMap(known.values(), ({ ties, source }) => ties.map(({ id }) => ({ id, source }))),
      ({ id }) => fileNameFor(id),
    ),
  );
  const byKey = (a: Known, b: Known): number => (a.source.key < b.source.key ? -1 : 1);
  return {
    // One order, whichever of them came from the cache, keeps the last digits of every sum the same.
    clusters: clusters.map((cluster) => cluster.sort(byKey)).sort((a, b) => byKey(a[0] as Known, b[0] as Known)),
    wantedIds,
    warnings: [
      ...found.index.warnings,
      ...unread.map((each) => (isMadeGood(each, holders) ? { ...each, lowersTotal: false } : each)),
    ],
  };
}

/** A damaged saved file hides nothing where its session's log is still there, or has been saved again since. */
function isMadeGood({ kind, file }: Warning, holders: () => Map<string, { source: Source }[]>): boolean {
  if (kind !== "unreadable-saved" || !file) return false;
  const damagedAt = statOf(file)?.mtimeMs ?? Number.POSITIVE_INFINITY;
  const holdsAll = ({ kind, path, agentName }: LogFile): boolean =>
    kind === "saved" ? (statOf(path)?.mtimeMs ?? 0) >= damagedAt : kind === "transcript" && agentName === undefined;
  const sameSession = holders().get(stemOf(basename(file))) ?? [];
  return sameSession.some(({ source }) => source.files.some(holdsAll));
}

export function refusalOf(unreadable: Warning | undefined): SubcostError | undefined {
  const reason = unreadable?.detail ?? "it does not hold lines of JSON in UTF-8";
  return unreadable && new SubcostError(`Cannot read ${unreadable.file}: ${reason}.`);
}
