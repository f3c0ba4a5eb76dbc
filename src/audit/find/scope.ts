import { statOf } from "../../base/files.js";
import { distinct, entryOf, flatMap } from "../../base/lists.js";
import type { LogIndex } from "../../reader/find/log-index.js";
import { readAgentsFolder } from "../../verdict/config/definitions.js";
import { isInWorkflow } from "../digest/digest.js";
import { type History, type HistoryOptions, historyWith } from "../history.js";
import { indexOf, type LoadOptions } from "../options.js";
import { ambiguous, type Found, findAll, findTargets, hasSessionId, isPipe, type Targets } from "./targets.js";

export interface Scope {
  found: Found;
  /** The targets that are a workflow's name or id. */
  workflows?: readonly string[];
}

/** With the definitions on disk. `historyWith` stands apart because the status line can afford no YAML parser. */
export function readHistory(found: Found, options: LoadOptions, wanted: HistoryOptions): Promise<History> {
  return historyWith(found, options, wanted, readAgentsFolder);
}

/** A workflow is looked for in the other targets, or else in every project. A path or a session's id wins over it. */
export async function findScope(
  targets: Targets,
  options: LoadOptions & Pick<Scope, "workflows">,
  otherwise: (index: LogIndex) => Found,
): Promise<Scope> {
  // An index knows which folders it has walked, so each search takes a fresh one.
  const find = (some: Targets): Promise<Found> => findTargets(some, indexOf(options), otherwise);
  const index = indexOf(options);
  const given = Array.isArray(targets) && targets.every((each) => typeof each === "string") ? targets : [];
  const names = distinct(given.filter((target) => mayNameWorkflow(target, index)));
  if (names.length === 0) return { found: await find(targets), workflows: options.workflows };

  const places = given.filter((target) => !names.includes(target));
  const within = places.length > 0 ? await find(places) : sessionsWithWorkflows(index);
  const sessionsByName = await sessionsOf(names, within, options);
  // What names no workflow is refused as any other target is.
  const others = names.filter((name) => !sessionsByName.has(name));
  if (others.length > 0) return { found: await find([...others, ...given]) };
  const sessionIds = distinct(flatMap(sessionsByName.values(), (ids) => [...ids]));
  return { found: places.length > 0 ? within : await find(sessionIds), workflows: names };
}

function mayNameWorkflow(target: string, index: LogIndex): boolean {
  return /^[^\\/*?]+$/.test(target) && !isPipe(target) && !statOf(target) && !hasSessionId(target, index);
}

/** The names of files spare reading the sessions that ran none. */
function sessionsWithWorkflows(index: LogIndex): Found {
  const { files, saved } = findAll(index);
  const ranOne = new Set(
    files.filter((file) => file.kind === "workflow" || file.workflowRunId).map((file) => file.sessionName),
  );
  return { index, files: files.filter((file) => ranOne.has(file.sessionName)), saved };
}

async function sessionsOf(names: string[], found: Found, options: LoadOptions): Promise<Map<string, Set<string>>> {
  const sessions = new Map<string, Set<string>>();
  const runIds = new Map<string, Set<string>>();
  if (found.files.length + (found.saved?.files.length ?? 0) === 0) return sessions;
  const history = await readHistory(found, options, { depth: "advice" });
  for await (const session of history.digests()) {
    for (const name of names) {
      for (const { workflow } of session.runs.filter((run) => isInWorkflow(run, name))) {
        entryOf(sessions, name, () => new Set()).add(session.id);
        if (workflow && workflow.name !== name) entryOf(runIds, name, () => new Set()).add(workflow.id);
      }
    }
  }
  for (const [name, ids] of runIds) if (ids.size > 1 && !ids.has(name)) throw ambiguous(name, "workflows", [...ids]);
  return sessions;
}
