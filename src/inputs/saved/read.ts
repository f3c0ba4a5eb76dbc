import { basename, dirname, join } from "node:path";
import { reasonOf } from "../../base/errors.js";
import { entriesOf, isWithin, MEGABYTE, readSmallFile, statOf } from "../../base/files.js";
import { fileNameFor, fingerprint } from "../../base/ids.js";
import { parseObject } from "../../base/json.js";
import { isPresent, largest, sortBy, sumBy } from "../../base/lists.js";
import { compiledWhenHot } from "../../base/schemas.js";
import type { Evidence, ManagedPrices } from "../../model/evidence-schema.js";
import type { GuardAction, Warning } from "../../model/verdict-schema.js";
import { warning } from "../../model/warning.js";
import { lastTimeOf, type SessionPart } from "../../reader/facts.js";
import { isPlaceholderName, isSavedName, SAVED_SUFFIX, stemOf } from "../../reader/find/log-file.js";
import { messageKeyOf, type Opening } from "../../reader/peek.js";
import { SAVED_VERSION, type SavedSession, savedSessionSchema, unpackFacts } from "./format.js";

/** The checksum in a name is counted up from the content's, past names that are taken or that look like a word. */
const MOST_STEPS = 100;
/** Letters and digits both, so that a word or a date in a name that someone chose is not taken for one. */
const CHECKSUM = /^(?=.*\d)(?=.*[a-z])([\da-z]{9,10}|1[0-8][\da-z]{9})$/;

/** The names that a saved text may take, the usual one first. */
export function* namesFor(sessionId: string, text: string): Generator<string> {
  const first = fingerprint(text);
  for (let step = 0; step < MOST_STEPS; step++) {
    const checksum = (first + step).toString(36).padStart(9, "0");
    if (CHECKSUM.test(checksum)) yield `${fileNameFor(sessionId)}.${checksum}${SAVED_SUFFIX}`;
  }
}

/** A name with no checksum in it fits any text. */
function nameFits(name: string, text: string): boolean {
  const checksum = /\.([\da-z]+)( \(.*\))?\.subcost\b/.exec(name)?.[1] ?? "";
  if (!CHECKSUM.test(checksum)) return true;
  const steps = Number.parseInt(checksum, 36) - fingerprint(text);
  return steps >= 0 && steps < MOST_STEPS;
}

const LARGEST_FILE = 400 * MEGABYTE;

/** What a saving holds beside the transcripts. */
export interface SavedNotes {
  path: string;
  isRedacted: boolean;
  revision: number;
  requests: number;
  /** By agent. `isSettled` when its verdict was not `unknown`. */
  evidence: Map<string, { evidence: Evidence; isSettled: boolean }>;
  guardActions: GuardAction[];
  modelPricing?: ManagedPrices;
}

export interface StoredPart extends SessionPart {
  notes?: SavedNotes;
}

const schema = compiledWhenHot(savedSessionSchema);

/** Only what the format has, in the format's order, and so readable by this very code. */
export function savedFormOf(session: unknown): SavedSession {
  return schema().parse(session);
}

export function savedTextOf(session: object): string {
  return `${JSON.stringify(session)}\n`;
}

/** Undefined when there is no such file; throws when it cannot be used. */
export function readSavedFile(path: string): { session: SavedSession; asWritten: object } | undefined {
  const name = basename(path);
  if (isPlaceholderName(name)) throw new Error("it is in the cloud, and has to be downloaded first");
  if (/\.(zst|xz|bz2|zip|br)$/.test(name)) throw new Error("it is compressed, and not with gzip");
  const file = readSmallFile(path, LARGEST_FILE);
  if (!file) return undefined;
  if (!file.text.trim()) throw new Error("it is empty, as a file can be that is not downloaded yet");
  const value = parseObject(file.text);
  const { version } = (value ?? {}) as { version?: unknown };
  if (typeof version === "number" && version > SAVED_VERSION)
    throw new Error(`a newer subcost wrote it, in version ${version}`);
  const { data } = schema().safeParse(value);
  const isWhole = data?.transcripts.every(({ facts }) => facts.requests.every((request) => facts.contexts[request[1]]));
  if (!value || !data || !isWhole) throw new Error("it is damaged");
  // Other line endings or indentation change nothing.
  if (!nameFits(name, file.text) && !nameFits(name, savedTextOf(value))) {
    throw new Error("it has been changed, and no longer fits the checksum in its name");
  }
  return { session: data, asWritten: value };
}

/** Where and when a saved session ran. A fault is reported if the file turns out to matter. */
export function peekSaved(path: string): Opening & { endedAt?: number } {
  const transcripts = readSavedParts(path).parts[0]?.transcripts ?? [];
  const { facts } = transcripts.find(({ agentId }) => agentId === "main") ?? transcripts[0] ?? {};
  const [first] = facts?.requests ?? [];
  const endedAt = largest(transcripts.map(lastTimeOf)) || undefined;
  return { cwd: facts?.cwd, time: facts?.startedAt, messageKey: first && messageKeyOf(first), endedAt };
}

/** What a saved file holds, or the reason why it cannot be used. `ownFolder` is that of this user's saved sessions. */
export function readSavedParts(path: string, ownFolder?: string): { parts: StoredPart[]; warnings: Warning[] } {
  try {
    const file = readSavedFile(path);
    if (file) return { parts: [partOf(file.session, path, ownFolder)], warnings: [] };
    // A saving that runs beside this has put a fuller file in its place.
    const successors = entriesOf(dirname(path))
      .filter(({ name }) => isSavedName(name) && stemOf(name) === stemOf(basename(path)))
      .map(({ name }) => join(dirname(path), name))
      .filter(statOf)
      .map((other) => readSavedParts(other, ownFolder));
    if (successors.length === 0) throw new Error("it is gone");
    return {
      parts: successors.flatMap(({ parts }) => parts),
      warnings: successors.flatMap(({ warnings }) => warnings),
    };
  } catch (error) {
    return { parts: [], warnings: [warning("unreadable-saved", path, reasonOf(error))] };
  }
}

function partOf(saved: SavedSession, path: string, ownFolder: string | undefined): StoredPart {
  const isRedacted = saved.logFolder === undefined;
  const isOwn = ownFolder !== undefined && isWithin(path, ownFolder) && !isRedacted;
  const evidence = saved.verdicts.flatMap(({ agentId, model, evidence: at }) => {
    const found = saved.evidence[at];
    return found ? [[agentId, { evidence: found, isSettled: model.verdict !== "unknown" }] as const] : [];
  });
  return {
    id: saved.id,
    folder: saved.logFolder ?? basename(dirname(path)),
    transcripts: saved.transcripts.map((each) => ({
      ...each,
      facts: unpackFacts(each.facts),
      isSaved: true,
      isRedacted,
    })),
    workflows: saved.workflows,
    saved: { source: saved.source, isForeign: !isOwn },
    notes: {
      path,
      isRedacted,
      revision: saved.revision ?? 0,
      requests: sumBy(saved.transcripts, ({ facts }) => facts.requests.length),
      evidence: new Map(evidence),
      guardActions: saved.guardActions,
      modelPricing: saved.modelPricing,
    },
  };
}

/** An agent's evidence from the saving that could tell most. */
export function savedEvidenceOf(agentId: string, savings: readonly SavedNotes[]): Evidence | undefined {
  const plainFirst = sortBy(savings, ({ isRedacted }) => [Number(isRedacted)]);
  const held = plainFirst.map(({ evidence }) => evidence.get(agentId)).filter(isPresent);
  return (
    held.find(({ isSettled, evidence }) => isSettled && evidence.trust === "launch") ??
    held.find(({ isSettled }) => isSettled) ??
    held[0]
  )?.evidence;
}
