import { SubcostError } from "../../base/errors.js";
import { distinct, flatMap } from "../../base/lists.js";
import { DAY_MS, HOUR_MS } from "../../base/time.js";
import type { Warning } from "../../model/verdict-schema.js";
import { warning } from "../../model/warning.js";
import { type Digest, type Selection, select, typeOfAgent } from "../digest/digest.js";
import type { History } from "../history.js";
import type { LoadOptions } from "../options.js";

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
