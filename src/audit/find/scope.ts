import { SubcostError } from "../../base/errors.js";
import { statOf } from "../../base/files.js";
import { randomPartOf } from "../../base/ids.js";
import { distinct, entryOf, flatMap, sortBy, sumBy } from "../../base/lists.js";
import { DAY_MS, HOUR_MS } from "../../base/time.js";
import { idsOf } from "../../model/session.js";
import type { Warning } from "../../model/verdict-schema.js";
import { warning } from "../../model/warning.js";
import type { LogIndex } from "../../reader/find/log-index.js";
import { filesOfProject, latestOfProject } from "../../reader/find/projects.js";
import { readAgentsFolder } from "../../verdict/config/definitions.js";
import { type AgentDigest, type Digest, isInWorkflow, type Selection, select, typeOfAgent } from "../digest/digest.js";
import { type History, type HistoryOptions, loadHistory } from "../history.js";
import { find, indexOf, type LoadOptions } from "../options.js";
import { ambiguous, type Found, findAll, findLatest, hasSessionId, isPipe, type Targets } from "./targets.js";

export interface PeriodOptions extends LoadOptions {
  /** A local date (`2026-12-01`, `20261201`, `today`, `yesterday`), a local time, or a span before now (`7d`, `12h`). Both ends are included. */
  since?: string;
  until?: string;
}

export interface ScopeOptions extends PeriodOptions {
  /** Only agents of this type; `main` is the main conversation. */
  type?: string;
  /** Only requests on this model, or family. */
  model?: string;
  /** Only requests on this git branch. */
  branch?: string;
  /** Only the sessions that `save --source` gave this label. */
  source?: string;
  /** Only the agents of these workflows. Naming one as a target sets this. */
  workflows?: readonly string[];
}

const UNIT_MS: Record<string, number> = { m: 60_000, h: HOUR_MS, d: DAY_MS, w: 7 * DAY_MS };
const NAMED_DAYS = ["today", "yesterday"];

type Flag = "since" | "until" | "split";

/** A local day's first moment, or its last for `until`. */
function edgeOfDay(year: number, month: number, day: number, flag: Flag): number {
  return flag === "until" ? new Date(year, month, day + 1).getTime() - 1 : new Date(year, month, day).getTime();
}

export function momentOf(text: string, flag: Flag): number {
  const [, amount, unit = ""] = /^(\d{1,5})([mhdw])$/.exec(text) ?? [];
  if (amount) return Date.now() - Number(amount) * (UNIT_MS[unit] ?? 0);
  const daysAgo = NAMED_DAYS.indexOf(text.toLowerCase());
  if (daysAgo >= 0) {
    const now = new Date();
    return edgeOfDay(now.getFullYear(), now.getMonth(), now.getDate() - daysAgo, flag);
  }
  const [, inYear, inMonth] = /^(\d{4})-(0[1-9]|1[0-2])$/.exec(text) ?? [];
  // Day 0 of the next month is the last of this one.
  if (inYear && flag === "until") return edgeOfDay(Number(inYear), Number(inMonth), 0, flag);
  if (inYear) return edgeOfDay(Number(inYear), Number(inMonth) - 1, 1, flag);

  const [, yyyy, , mm, dd, clock] = /^(\d{4})(-?)(\d\d)\2(\d\d)(?:[T ](\d\d:\d\d.*))?$/.exec(text) ?? [];
  const [year, month, day] = [Number(yyyy), Number(mm) - 1, Number(dd)];
  const date = new Date(year, month, day);
  const time = clock ? Date.parse(`${yyyy}-${mm}-${dd}T${clock}`) : edgeOfDay(year, month, day, flag);
  if (date.getMonth() === month && date.getDate() === day && !Number.isNaN(time)) return time;
  throw new SubcostError(
    `--${flag} takes a date (2026-12-01, 20261201, today, yesterday), a month (2026-11), a time (2026-12-01T14:30) or a span (7d, 12h), not "${text}".`,
  );
}

export function selectionOf({ since, until, type, model, branch, source, workflows }: ScopeOptions): Selection {
  const period = {
    since: since === undefined ? undefined : momentOf(since, "since"),
    until: until === undefined ? undefined : momentOf(until, "until"),
  };
  if (period.since !== undefined && period.until !== undefined && period.since > period.until) {
    throw new SubcostError("--since is later than --until.");
  }
  return { ...period, type, model, branch, source, workflows };
}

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
        for (const cell of run.cells) values.add(filter === "type" ? typeOfAgent(run) : cell[filter]);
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

export interface AgentSearch extends LoadOptions {
  /** The targets to look in. */
  in?: readonly string[];
}

export interface FoundAgent {
  found: Found;
  history: History;
  session: Digest;
  run: AgentDigest;
}

/** Finds an agent by the start of its id: in a target, or else in the latest session, this project and then all. */
export async function findAgent(typed: string, options: AgentSearch): Promise<FoundAgent> {
  const prefix = typed.replace(/^agent-|\.jsonl(\.gz)?$/g, "");
  const index = indexOf(options);
  const within = options.in === undefined ? undefined : await findScope(options.in, options, findLatest);
  const scopes: (() => Found)[] = within
    ? [() => within.found]
    : prefix === "main"
      ? [() => findLatest(index)]
      : [
          () => ({ index, files: latestOfProject(index) }),
          () => ({ index, files: filesOfProject(index) }),
          () => findAll(index),
        ];
  for (const scope of scopes) {
    const found = scope();
    // Names spare reading the rest, unless the agent's file has another name, or only its saved copy is left.
    const named = found.files.filter(({ agentName }) => agentName && beginsWith(agentName, prefix));
    const files = flatMap(named, (file) => [file, ...index.filesNamed(file.folder, file.sessionName ?? "")]);
    const agent =
      (files.length > 0 ? await searchIn({ index: indexOf(options), files }, prefix, options) : undefined) ??
      (await searchIn(found, prefix, options));
    if (agent) return agent;
  }
  throw new SubcostError(
    prefix === "main"
      ? "The main transcript of that session is gone; only its agents remain."
      : `No agent in ${options.in?.join(" or ") ?? index.search.projectsFolder} has an id that starts with "${prefix}".\n` +
          "`subcost report` lists the ids, and --in <target> says where else to look.",
  );
}

function beginsWith(id: string, prefix: string): boolean {
  return id.startsWith(prefix) || randomPartOf(id).startsWith(prefix);
}

async function searchIn(found: Found, prefix: string, options: LoadOptions): Promise<FoundAgent | undefined> {
  const history = await readHistory(found, options, { depth: "advice", wholeClusters: prefix !== "main" });
  const fits = (id: string): boolean => id === prefix || (id !== "main" && prefix !== "main" && beginsWith(id, prefix));
  // A branch can hold a copy of an agent: the session that made its requests comes first. `main` is the latest one's.
  const rankOf = ({ id, endedAt = 0, startedAt = 0, cells }: AgentDigest): number[] => [
    id === "main" ? -endedAt : -sumBy(cells, ({ spend }) => spend.requests),
    -startedAt,
  ];
  const best = new Map<string, FoundAgent>();
  for await (const session of history.digests()) {
    for (const run of session.runs.filter((each) => idsOf(each).some(fits))) {
      const rivals = distinct([best.get(run.id), { found, history, session, run }]);
      best.set(run.id, sortBy(rivals, (each) => rankOf(each.run))[0] as FoundAgent);
    }
  }
  const exact = [...best.values()].find(({ run }) => idsOf(run).includes(prefix));
  if (!exact && best.size > 1) throw ambiguous(prefix, "agents", [...best.keys()].sort());
  return exact ?? [...best.values()][0];
}
