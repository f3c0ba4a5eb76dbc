import { basename, dirname, join, resolve } from "node:path";
import { reasonOf, SubcostError } from "../base/errors.js";
import { isWithin, realPathOf } from "../base/files.js";
import { fileNameFor, uuidAtStartOf } from "../base/ids.js";
import { entryOf, flatMap, groupBy, sortBy } from "../base/lists.js";
import { packFacts, SAVED_VERSION, type SavedSession, savedSessionSchema } from "../inputs/saved/format.js";
import { type SavedNotes, savedFormOf } from "../inputs/saved/read.js";
import { Redactor } from "../inputs/saved/redact.js";
import { redactedId } from "../inputs/saved/redact-rules.js";
import { abandonedFilesIn, type Destination, removeFiles, type Saving, writeSaved } from "../inputs/saved/write.js";
import { evidenceSchema } from "../model/evidence-schema.js";
import type { Basis } from "../model/report-schema.js";
import { checkSchema, type Warning } from "../model/verdict-schema.js";
import type { LogFile } from "../reader/find/log-file.js";
import { evidenceFor } from "../verdict/config/lookup.js";
import type { CachedSource } from "./cache/digests.js";
import { Savings } from "./cache/savings.js";
import { findScope, readHistory } from "./find/scope.js";
import { findAll } from "./find/targets.js";
import type { JudgedSession } from "./judge.js";
import { needlessRecordsOf, removeOldRecords } from "./old-records.js";
import { cacheOf, indexOf, type LoadOptions, savedFolderOf } from "./options.js";

export interface SaveOptions extends LoadOptions {
  /** In place of subcost's data folder. */
  to?: string;
  /** Whose sessions they are. */
  source?: string;
  /** Keeps only the texts that are known to say nothing of the work, and drops or hashes the rest. */
  redact?: boolean;
  /** `live` goes on from the hooks' cursors, since a session's end has little time. */
  needsRequests?: "live";
}

export interface SaveResult extends Pick<Basis, "schemaVersion" | "warnings"> {
  kind: "save";
  folder: string;
  isRedacted: boolean;
  sessions: Record<Saving["state"], number>;
  bytes: number;
  /** After a redacted saving: its sessions of which the folder also holds a file that is not. */
  unredacted: number;
}

/** Keeps what every command needs of some sessions. With no target: of all that are new or have changed. */
export async function save(targets: readonly string[] = [], options: SaveOptions = {}): Promise<SaveResult> {
  const ownFolder = savedFolderOf(options);
  const folder = options.to === undefined ? ownFolder : resolve(options.to);
  if (isWithin(realPathOf(folder), realPathOf(indexOf(options).search.projectsFolder))) {
    throw new SubcostError(`${folder} is Claude Code's own folder of logs, and subcost never writes there.`);
  }
  // A folder can hold subcost's own, whose files are no part of it.
  const liesInFolder = (path: string): boolean =>
    isWithin(path, folder) && (isWithin(folder, ownFolder) || !isWithin(path, ownFolder));
  const { found } = await findScope(targets, options, findAll);
  // What the folder holds of a session goes into its new file, so that saving again loses nothing.
  const there = folder === ownFolder ? [] : indexOf(options).filesUnder(folder);
  const saved = there.filter(({ path, kind }) => kind === "saved" && liesInFolder(path));
  const earlier = groupBy(saved, ({ sessionName = "" }) => uuidAtStartOf(sessionName) ?? sessionName);
  const alsoOf = (id: string): LogFile[] =>
    [id, redactedId(id)].flatMap((each) => earlier.get(fileNameFor(each)) ?? []);
  // For all of a history, the cache says what has changed.
  const cache = targets.length === 0 ? cacheOf(options) : undefined;
  const savings = cache && new Savings(cache, [folder, options.source, options.redact]);
  const needsRequests = options.needsRequests ?? !cache;
  const history = await readHistory({ ...found, alsoOf }, options, { depth: "spend", needsRequests });

  const result: SaveResult = {
    schemaVersion: 1,
    kind: "save",
    folder,
    isRedacted: !!options.redact,
    sessions: { new: 0, changed: 0, unchanged: 0 },
    bytes: 0,
    unredacted: 0,
    warnings: [],
  };
  const dataFolder = dirname(ownFolder);
  const isPrivate = isWithin(folder, dataFolder);
  const toDo: CachedSource[][] = [];
  for (const cluster of history.clusters) {
    const known = savings?.of(cluster);
    if (!known) toDo.push(cluster);
    result.sessions.unchanged += known?.sessions ?? 0;
    result.bytes += known?.bytes ?? 0;
  }
  const unchanged = new Map(toDo.map((cluster) => [cluster, { sessions: 0, bytes: 0 }]));
  const records: string[][] = [];
  const superseded: string[] = [];
  const kept = new Set<string>();
  for await (const session of history.sessions(toDo)) {
    const inFolder = session.stored.savings.filter(({ path }) => liesInFolder(path));
    // A redacted file never takes the place of one that holds more.
    const replaced = inFolder.filter(({ isRedacted }) => isRedacted || !options.redact);
    const saving = saveSession(session, replaced, { folder, isPrivate }, options);
    const logs = session.stored.part.transcripts.filter(({ isSaved, facts }) => !isSaved && !facts.recorded);
    result.warnings.push(...flatMap(logs, ({ warnings }) => warnings).filter(({ kind }) => kind === "unreadable-file"));
    result.sessions[saving.state]++;
    result.bytes += saving.bytes;
    if (replaced.length < inFolder.length) result.unredacted++;
    kept.add(realPathOf(saving.path));
    superseded.push(...saving.superseded);
    const needless = folder === ownFolder && !options.redact ? needlessRecordsOf(session, dataFolder) : [];
    records.push(needless);

    const sums = unchanged.get(session.cluster);
    const isSettled =
      saving.state === "unchanged" && inFolder.length === 1 && replaced.length === 1 && needless.length === 0;
    if (!sums || !isSettled) unchanged.delete(session.cluster);
    else unchanged.set(session.cluster, { sessions: sums.sessions + 1, bytes: sums.bytes + saving.bytes });
  }
  savings?.keep(unchanged);
  removeOldRecords(records, dataFolder);
  // Only now, since an agent can have moved from one session's file to another's.
  // A link can show the file that was kept under a second path.
  removeFiles([...superseded.filter((path) => !kept.has(realPathOf(path))), ...abandonedFilesIn(folder)]);
  return { ...result, warnings: [...result.warnings, ...history.warnings.filter(({ lowersTotal }) => lowersTotal)] };
}

function saveSession(
  session: JudgedSession,
  replaced: readonly SavedNotes[],
  { folder, isPrivate }: Destination,
  options: SaveOptions,
): Saving {
  const whole = savedSessionOf(session, options.source);
  const saved = inOrder(options.redact || whole.logFolder === undefined ? redacted(whole, session) : whole);
  const subfolder =
    saved.logFolder === undefined
      ? (saved.transcripts.find(({ facts }) => facts.cwd)?.facts.cwd ?? "project")
      : basename(session.log.folder);
  try {
    return writeSaved(saved, replaced, { folder: join(folder, subfolder), isPrivate });
  } catch (error) {
    throw new SubcostError(`Cannot save to ${folder}: ${reasonOf(error)}. What was saved before is unharmed.`);
  }
}

export function logsNotKept({ warnings }: SaveResult): Warning[] {
  return warnings.filter(({ kind }) => kind === "unreadable-file" || kind === "unreadable-folder");
}

function redacted(whole: SavedSession, { log, guardActions }: JudgedSession): SavedSession {
  const redactor = new Redactor({ schemas: [savedSessionSchema, checkSchema], blank: undefined });
  redactor.hideNamesOf(log.agents, guardActions);
  return savedFormOf(redactor.redacted(whole));
}

/** So that the same session is the same text. */
function inOrder(saved: SavedSession): SavedSession {
  return { ...saved, transcripts: sortBy(saved.transcripts, ({ agentId, path }) => [agentId, path]) };
}

function savedSessionOf(
  { log, runs, guardActions, stored, modelPricing }: JudgedSession,
  source: string | undefined,
): SavedSession {
  const kept = new Map<string, number>();
  const verdicts = runs.flatMap(({ log: agent, judged }) => {
    if (!judged) return [];
    const text = JSON.stringify(evidenceSchema.parse(evidenceFor(agent.type, judged.evidence)));
    // The schema puts the fields in one order, so that the same evidence is the same text.
    const evidence = entryOf(kept, text, () => kept.size);
    return [{ agentId: agent.id, model: judged.model.check, effort: judged.effort.check, evidence }];
  });
  const isRedacted = log.saved?.isForeign && stored.savings.every((saving) => saving.isRedacted);
  return savedFormOf({
    format: "subcost-session",
    version: SAVED_VERSION,
    id: log.id,
    source: source ?? log.saved?.source,
    logFolder: isRedacted ? undefined : log.folder,
    transcripts: stored.part.transcripts.map((each) => ({
      ...each,
      facts: packFacts(each.facts),
    })),
    workflows: stored.part.workflows,
    verdicts,
    evidence: [...kept.keys()].map((text) => JSON.parse(text)),
    guardActions,
    modelPricing,
  });
}
