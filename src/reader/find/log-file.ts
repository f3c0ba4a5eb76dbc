import { readSync } from "node:fs";
import { basename, dirname, sep } from "node:path";
import { MEGABYTE, withRegularFile } from "../../base/files.js";
import { memoize } from "../../base/lists.js";
import { RECORD_SUFFIX } from "../../base/own-folders.js";
import type { SessionPart } from "../facts.js";
import { unzippedAsFarAsItGoes } from "../peek.js";

/** The second is tried when the first held no sign, as behind a long reply or much other output. */
const WINDOWS = [16 * 1024, 4 * MEGABYTE];
/** The first key that only a stream has, or only a log. Inside a string, its quotes would be escaped. */
const SIGN = /"(?:(parent_tool_use_id"\s*:|total_cost_usd"\s*:|subtype"\s*:\s*"init")|(?:parentUuid|sessionId)"\s*:)/;

export function isGzipped(head: Buffer): boolean {
  return head[0] === 0x1f && head[1] === 0x8b;
}

/** As Windows PowerShell writes what is redirected to a file. */
export function isUtf16(head: Buffer): boolean {
  return head[0] === 0xff && head[1] === 0xfe;
}

/** Whether a file holds what a headless run printed, whatever its name. */
export function holdsEvents(path: string): boolean {
  try {
    return withRegularFile(path, (descriptor, { size }) => {
      for (const window of WINDOWS) {
        const buffer = Buffer.allocUnsafe(Math.min(size, window));
        const raw = buffer.subarray(0, readSync(descriptor, buffer, 0, buffer.length, 0));
        const head = isGzipped(raw) ? unzippedAsFarAsItGoes(raw) : raw;
        const sign = SIGN.exec(head.toString(isUtf16(head) ? "utf16le" : "latin1"));
        if (sign || size <= window) return sign?.[1] !== undefined;
      }
      return false;
    });
  } catch {
    // It is then read as a transcript, which reports the fault.
    return false;
  }
}

export const SAVED_SUFFIX = ".subcost.json";

const SAVED = /\.subcost( .*)?\.json(\.gz)?$/s;
/** A sync tool marks a conflict copy before or after `.json`. A hidden or unfinished one is still on its way. */
const SAVED_COPY = /^(?!\.).*\.[\da-z]{9,11}\.subcost\b.*\.json(?!.*\.(tmp|part|partial|crdownload)$)/s;
/** What iCloud leaves of a file that it has moved off the disk. */
const SAVED_PLACEHOLDER = /^\..*\.subcost\b.*\.icloud$/s;
/** macOS keeps a file's attributes under such a name, on a disk that has no place for them. */
const ATTRIBUTES_PREFIX = "._";
const TRANSCRIPT = /\.jsonl(\.gz)?$/;
const WORKFLOW = /^wf_.*\.json(\.gz)?$/;
/** A workflow's journal, Cowork's repeat of the replies, and the prompts typed. */
const NO_TRANSCRIPT = /^(journal|audit|history)\.jsonl/;

/** What a file's path says about it. Its lines may say otherwise, and then they are right. */
export interface LogFile {
  path: string;
  kind: "transcript" | "workflow" | "saved" | "record" | "stream";
  /** The project's log folder. */
  folder: string;
  /** Absent for an agent that lies beside the sessions, as in 2.0. */
  sessionName?: string;
  /** Absent for a main conversation. */
  agentName?: string;
  workflowRunId?: string;
  metaPath?: string;
  /** Of a pipe or an iterable, which has been read already. `path` is then only its name. */
  parts?: SessionPart[];
}

export function isPlaceholderName(name: string): boolean {
  return SAVED_PLACEHOLDER.test(name);
}

/** Also as sync tools leave it. One that cannot be opened is then named in a warning, and not passed over. */
export function isSavedName(name: string): boolean {
  if (!name.includes(".subcost") || name.startsWith(ATTRIBUTES_PREFIX)) return false;
  return SAVED.test(name) || SAVED_COPY.test(name) || isPlaceholderName(name);
}

export function isLogName(name: string): boolean {
  if (name.startsWith(ATTRIBUTES_PREFIX)) return false;
  return TRANSCRIPT.test(name) ? !NO_TRANSCRIPT.test(name) : isSavedName(name) || WORKFLOW.test(name);
}

/** The name without what a transcript's or a saved session's has at its end. */
export function stemOf(name: string): string {
  if (isSavedName(name)) return name.replace(/^\.|(\.[\w-]+( \(.*\))?)?\.subcost\b.*$/gs, "");
  return name.replace(/(\.orphaned-.*)?\.jsonl(\.gz)?$/s, "");
}

/** The names in a folder's path, and the folders that far up from it. Worked out once for all the files in it. */
const placeOf = memoize((folder: string) => {
  const names = folder.split(sep);
  const above = memoize((steps: number): string => names.slice(0, Math.max(0, names.length - steps)).join(sep) || sep);
  return { names, above, subagentsAt: names.lastIndexOf("subagents") };
});

/** `has` says whether a name lies beside the file. */
export function logFileAt(path: string, has: (name: string) => boolean): LogFile {
  const cut = path.lastIndexOf(sep);
  const name = path.slice(cut + 1);
  const { names, above, subagentsAt: at } = placeOf(path.slice(0, cut));
  if (isSavedName(name)) return { path, kind: "saved", folder: above(0), sessionName: stemOf(name) };
  if (name.endsWith(RECORD_SUFFIX)) return { path, kind: "record", folder: above(1), sessionName: names.at(-1) };
  if (WORKFLOW.test(name)) return { path, kind: "workflow", folder: above(2), sessionName: names.at(-2) };

  const stem = stemOf(name);
  const isAgent = stem.startsWith("agent-");
  const depth = names.length - at;
  const isInSession = at > 1 && depth <= (isAgent ? 5 : 3);
  const meta = [`${stem}.meta.json`, `${stem}.meta.json.gz`].find(has);
  return {
    path,
    kind: "transcript",
    folder: above(isInSession ? depth + 1 : 0),
    sessionName: isInSession ? names[at - 1] : isAgent ? undefined : stem,
    agentName: /^agent-([^ ]+)/.exec(stem)?.[1] ?? (isInSession ? stem : undefined),
    workflowRunId: isInSession && names[at + 1] === "workflows" ? names[at + 2] : undefined,
    metaPath: meta && path.slice(0, cut + 1) + meta,
  };
}

/** The `projects` folder that holds a project's log folder, if one does. */
export function projectsFolderOf(folder: string): string | null {
  return basename(dirname(folder)) === "projects" ? dirname(folder) : null;
}
