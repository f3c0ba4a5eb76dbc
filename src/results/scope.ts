import { SubcostError } from "../base/errors.js";
import { statOf } from "../base/files.js";
import { distinct, entryOf, flatMap } from "../base/lists.js";
import { warning } from "../base/warning.js";
import type { Warning } from "../base/warning-schema.js";
import { readAgentsFolder } from "../config/definitions.js";
import type { Digest } from "../digest/digest.js";
import { typeOfRun } from "../digest/digest.js";
import type { Selection } from "../digest/select.js";
import { isInWorkflow, select } from "../digest/select.js";
import type { History, HistoryOptions } from "../history/history.js";
import { loadHistory } from "../history/history.js";
import type { LoadOptions } from "../history/options.js";
import { find, indexOf } from "../history/options.js";
import type { LogIndex } from "../logs/find/log-index.js";
import type { Targets } from "../logs/find/piped.js";
import { isPipe } from "../logs/find/piped.js";
import type { Found } from "../logs/find/targets.js";
import { ambiguous, findAll, hasSessionId } from "../logs/find/targets.js";

export interface Scope {
  found: Found;
  /** The targets that are a workflow's name or id. */
  workflows?: readonly string[];
}

/** With the definitions on disk. `loadHistory` stands apart because the status line can afford no YAML parser. */
export function readHistory(found: Found, options: LoadOptions, wanted: HistoryOptions): Promise<History> {
  return loadHistory(found, options, wanted, readAgentsFolder);
}

/** A workflow is looked for in the other targets, or else in every project. A path or a session's id wins over it. */
export async function findScope(
  targets: Targets,
  options: LoadOptions & Pick<Scope, "workflows">,
  otherwise: (index: LogIndex) => Found,
): Promise<Scope> {
  const index = indexOf(options);
  const given = Array.isArray(targets) && targets.every((each) => typeof each === "string") ? targets : [];
  const names = distinct(given.filter((target) => mayNameWorkflow(target, index)));
  if (names.length === 0) return { found: await find(targets, options, otherwise), workflows: options.workflows };

  const places = given.filter((target) => !names.includes(target));
  const within = places.length > 0 ? await find(places, options, otherwise) : sessionsWithWorkflows(index);
  const sessionsByName = await sessionsOf(names, within, options);
  // What names no workflow is refused as any other target is.
  const others = names.filter((name) => !sessionsByName.has(name));
  if (others.length > 0) return { found: await find([...others, ...given], options, otherwise) };
  const sessionIds = distinct(flatMap(sessionsByName.values(), (ids) => [...ids]));
  return { found: places.length > 0 ? within : await find(sessionIds, options, otherwise), workflows: names };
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

/** Watches the sessions go by, to say what there is where a filter names something that is in none of them. */
export class FilterCheck {
  readonly #selection: Selection;
  readonly #sources = new Set<string | undefined>();
  /** For each filter that has taken nothing so far, the values that it passed over. */
  readonly #unmatched = new Map<"type" | "model" | "branch", Set<string | null | undefined>>();

  constructor(selection: Selection) {
    this.#selection = selection;
    for (const filter of ["type", "model", "branch"] as const)
      if (selection[filter] !== undefined) this.#unmatched.set(filter, new Set());
  }

  see(session: Digest): void {
    this.#sources.add(session.source);
    for (const [filter, values] of this.#unmatched) {
      if (select(session, { [filter]: this.#selection[filter] }).slices.length > 0) this.#unmatched.delete(filter);
      for (const run of session.runs)
        for (const cell of run.cells) values.add(filter === "type" ? typeOfRun(run) : cell[filter]);
    }
  }

  /** A misspelled source is refused, since a check of nothing passes. That a model never ran is an answer. */
  finish(): Warning[] {
    const { source } = this.#selection;
    const sources = distinct(this.#sources).sort();
    if (source !== undefined && !sources.includes(source)) {
      throw new SubcostError(
        `No session there has the source "${source}". ` +
          (sources.length > 0
            ? `The sources are: ${sources.join(", ")}.`
            : "`subcost save --source <name>` gives them one."),
      );
    }
    return flatMap(this.#unmatched, ([filter, values]) =>
      distinct(values)
        .sort()
        .map((value) => warning(`no-such-${filter}`, null, value)),
    );
  }
}

export async function* digestsIn(history: History, selection: Selection): AsyncGenerator<Digest> {
  const filters = new FilterCheck(selection);
  for await (const session of history.digests()) {
    filters.see(session);
    yield session;
  }
  history.warnings.push(...filters.finish());
}
