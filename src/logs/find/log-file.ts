import { basename, dirname, sep } from "node:path";
import { RECORD_SUFFIX } from "../../base/own-folders.js";
import type { SessionPart } from "../session/transcript.js";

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

/** `has` says whether a name lies beside the file. */
export function logFileAt(path: string, has: (name: string) => boolean): LogFile {
  const parts = path.split(sep);
  const name = parts.at(-1) ?? "";
  const upTo = (index: number): string => {
    let end = path.length;
    for (let cut = index < 0 ? -index : parts.length - index; cut > 0; cut--) end = path.lastIndexOf(sep, end - 1);
    return path.slice(0, Math.max(end, 1));
  };
  if (isSavedName(name)) return { path, kind: "saved", folder: upTo(-1), sessionName: stemOf(name) };
  if (name.endsWith(RECORD_SUFFIX)) return { path, kind: "record", folder: upTo(-2), sessionName: parts.at(-2) };
  if (WORKFLOW.test(name)) return { path, kind: "workflow", folder: upTo(-3), sessionName: parts.at(-3) };

  const stem = stemOf(name);
  const at = parts.lastIndexOf("subagents");
  const isInSession = at > 1 && at >= parts.length - 6 && (at >= parts.length - 4 || stem.startsWith("agent-"));
  const meta = [`${stem}.meta.json`, `${stem}.meta.json.gz`].find(has);
  return {
    path,
    kind: "transcript",
    folder: upTo(isInSession ? at - 1 : -1),
    sessionName: isInSession ? parts[at - 1] : stem.startsWith("agent-") ? undefined : stem,
    agentName: /^agent-([^ ]+)/.exec(stem)?.[1] ?? (isInSession ? stem : undefined),
    workflowRunId: isInSession && parts[at + 1] === "workflows" ? parts[at + 2] : undefined,
    metaPath: meta && path.slice(0, -name.length) + meta,
  };
}

/** The `projects` folder that holds a project's log folder, if one does. */
export function projectsFolderOf(folder: string): string | null {
  return basename(dirname(folder)) === "projects" ? dirname(folder) : null;
}
