import { SubcostError } from "../base/errors.js";
import { isPresent, smallest } from "../base/lists.js";
import { warning } from "../base/warning.js";
import type { Warning } from "../base/warning-schema.js";
import { readAgentsFolder } from "../config/definitions.js";
import { isSameType } from "../config/policy.js";
import type { LogIndex } from "../logs/find/log-index.js";
import type { Found } from "../logs/find/targets.js";
import { findTargets } from "../logs/find/targets.js";
import { isNamedBy } from "../model/model-names.js";
import type { Request } from "../model/request.js";
import type { Run, SessionRecord } from "../verdict/session-record.js";
import type { Loaded, LoadOptions } from "./load.js";
import { indexOf, loadWith } from "./load.js";

export interface PeriodOptions extends LoadOptions {
  /** A local date (`2026-12-01`, `20261201`), a local time, or a span before now (`7d`, `12h`). Both ends are included. */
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
}

export function load(found: Found, options: LoadOptions): Promise<Loaded> {
  return loadWith(found, options, { readDefinitions: readAgentsFolder });
}

/** With no target: whatever `otherwise` finds. */
export async function loadTargets(
  targets: readonly string[],
  options: LoadOptions,
  otherwise: (index: LogIndex) => Found,
): Promise<Loaded> {
  const index = indexOf(options);
  return load(targets.length > 0 ? await findTargets(targets, index) : otherwise(index), options);
}

const UNIT_MS: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000, w: 7 * 86_400_000 };

export function momentOf(text: string, flag: "since" | "until" | "split"): number {
  const [, amount, unit = ""] = /^(\d{1,5})([mhdw])$/.exec(text) ?? [];
  if (amount) return Date.now() - Number(amount) * (UNIT_MS[unit] ?? 0);
  const [, yyyy, , mm, dd, clock] = /^(\d{4})(-?)(\d\d)\2(\d\d)(?:[T ](\d\d:\d\d.*))?$/.exec(text) ?? [];
  const [year, month, day] = [Number(yyyy), Number(mm) - 1, Number(dd)];
  const date = new Date(year, month, day);
  const time = clock
    ? Date.parse(`${yyyy}-${mm}-${dd}T${clock}`)
    : flag === "until"
      ? new Date(year, month, day + 1).getTime() - 1
      : date.getTime();
  if (date.getMonth() === month && date.getDate() === day && !Number.isNaN(time)) return time;
  throw new SubcostError(
    `--${flag} takes a date (2026-12-01, 20261201), a time (2026-12-01T14:30) or a span (7d, 12h), not "${text}".`,
  );
}

/** A period and filters, which choose requests. A verdict is always about a whole run, wherever they cut it. */
export class Scope {
  readonly since: number | null;
  readonly until: number | null;
  /** The warnings of the sessions that it has taken something from. */
  readonly #warnings: Warning[] = [];
  readonly #options: ScopeOptions;
  #undated = 0;
  #oldest: number | null = null;

  constructor(options: ScopeOptions) {
    this.#options = options;
    this.since = options.since === undefined ? null : momentOf(options.since, "since");
    this.until = options.until === undefined ? null : momentOf(options.until, "until");
    if (this.since !== null && this.until !== null && this.since > this.until)
      throw new SubcostError("--since is later than --until.");
  }

  get isBounded(): boolean {
    return this.since !== null || this.until !== null;
  }

  get isFiltered(): boolean {
    const { type, model, branch } = this.#options;
    return (type ?? model ?? branch) !== undefined;
  }

  holds(time: number | undefined): boolean {
    return !this.isBounded || (time !== undefined && time >= (this.since ?? time) && time <= (this.until ?? time));
  }

  /** A session's runs, each with the requests that are in scope. */
  runsOf({ log, runs }: SessionRecord): Run[] {
    const kept = this.isBounded || this.isFiltered ? runs.map((run) => this.#cut(run)).filter(isPresent) : runs;
    // A file that could not be read may hold anything.
    for (const each of log.warnings) if (kept.length > 0 || each.kind === "unreadable-file") this.#warnings.push(each);
    return kept;
  }

  #cut(run: Run): Run | undefined {
    const { type, model, branch } = this.#options;
    const { log } = run;
    this.#oldest = smallest([this.#oldest, log.startedAt]);
    if (type !== undefined && !isSameType(typeOfRun(run), type)) return undefined;
    if (log.requests.length === 0)
      return (model ?? branch) === undefined && this.holds(log.startedAt) ? run : undefined;
    const fits = (request: Request): boolean =>
      (branch === undefined || request.gitBranch === branch) &&
      (model === undefined || isNamedBy(request.model, model, run.session.settings.remaps));
    const unlogged = log.unlogged.filter(({ request, time }) => (!request || fits(request)) && this.holds(time));
    const requests = log.requests.filter((request) => {
      if (!fits(request)) return false;
      if (this.isBounded && request.time === undefined) this.#undated++;
      return this.holds(request.time);
    });
    if (requests.length === log.requests.length && unlogged.length === log.unlogged.length) return run;
    return requests.length > 0 ? { ...run, log: { ...log, requests, unlogged } } : undefined;
  }

  /** Once every session has been through `runsOf`. */
  warningsWith({ warnings }: Loaded): Warning[] {
    return [
      ...this.#warnings,
      ...warnings,
      ...(this.#undated > 0 ? [warning("undated-requests", null, null, this.#undated)] : []),
    ];
  }

  /** When the oldest log begins, if the period reaches back past it. */
  get logsBeginAt(): number | null {
    const oldest = this.#oldest;
    return this.since !== null && oldest !== null && this.since < new Date(oldest).setHours(0, 0, 0, 0) ? oldest : null;
  }
}

export function typeOfRun({ log }: Run): string | null {
  return log.role === "main" ? "main" : log.type;
}
