import { SubcostError } from "../base/errors.js";
import { distinct, flatMap, smallest, sumBy } from "../base/lists.js";
import { warning } from "../base/warning.js";
import { modifiedAt } from "../logs/folders.js";
import { findAll, findTargets } from "../logs/targets.js";
import type { Request } from "../logs/types.js";
import { spendOf } from "../spend/charge.js";
import type { Spend } from "../spend/schema.js";
import type { Run } from "../verdict/session-record.js";
import { type Audit, audit, type LoadOptions, searchOf } from "./load.js";

const UNIT_MS: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000, w: 7 * 86_400_000 };

export interface PeriodOptions extends LoadOptions {
  /** A local date (`2026-12-01`, `20261201`) or a span before now (`7d`, `12h`). Both ends are included. */
  since?: string;
  until?: string;
}

/** A run with the requests that it made within the period. */
export interface RunInPeriod extends Run {
  /** As it ran in full. */
  whole: Run["log"];
  spend: Spend;
}

export interface PeriodAudit extends Audit {
  runs: RunInPeriod[];
  since: number | null;
  until: number | null;
  /** When the oldest log begins, if the period reaches back past it. */
  logsBeginAt: number | null;
}

function momentOf(text: string, end: "since" | "until"): number {
  const [, amount, unit = ""] = /^(\d{1,5})([mhdw])$/.exec(text) ?? [];
  if (amount) return Date.now() - Number(amount) * (UNIT_MS[unit] ?? 0);
  const [, year = 0, , month = 0, day = 0] = (/^(\d{4})(-?)(\d\d)\2(\d\d)$/.exec(text) ?? []).map(Number);
  const date = new Date(year, month - 1, day);
  if (date.getMonth() !== month - 1 || date.getDate() !== day) {
    throw new SubcostError(`--${end} takes a date (2026-12-01 or 20261201) or a span (7d, 12h), not "${text}".`);
  }
  return end === "since" ? date.getTime() : new Date(year, month - 1, day + 1).getTime() - 1;
}

/** With no target: every project. A verdict is always about a whole run, wherever the period cuts it. */
export async function auditPeriod(targets: readonly string[], options: PeriodOptions): Promise<PeriodAudit> {
  const since = options.since === undefined ? null : momentOf(options.since, "since");
  const until = options.until === undefined ? null : momentOf(options.until, "until");
  if (since !== null && until !== null && since > until) throw new SubcostError("--since is later than --until.");
  const found = targets.length > 0 ? findTargets(targets, searchOf(options)) : findAll(searchOf(options));
  const recent = since === null ? found : found.filter(({ files }) => modifiedAt(files) >= since);
  const audited = await audit(recent, "counts", options);
  const isUnbounded = since === null && until === null;
  const isWithin = ({ time }: Request): boolean =>
    time !== undefined && time >= (since ?? time) && time <= (until ?? time);
  const whole = audited.runs.filter(({ log }) => log.requests.length > 0);
  const runs = flatMap(whole, ({ log, session, judged, policy }): RunInPeriod[] => {
    const cut = isUnbounded ? log : { ...log, requests: log.requests.filter(isWithin) };
    if (cut.requests.length === 0) return [];
    return [{ log: cut, session, judged, policy, whole: log, spend: spendOf(cut.requests, audited.prices) }];
  });
  if (isUnbounded) return { ...audited, runs, since, until, logsBeginAt: null };

  const undated = sumBy(whole, ({ log }) => log.requests.filter(({ time }) => time === undefined).length);
  const within = new Set(runs.map((run) => run.session));
  const outside = new Set(
    distinct(whole.map((run) => run.session)).flatMap((session) =>
      within.has(session) ? [] : session.log.warnings.filter(({ kind }) => kind !== "unreadable-file"),
    ),
  );
  const oldest = recent.length < found.length ? null : smallest(whole.map(({ log }) => log.startedAt));
  return {
    ...audited,
    runs,
    since,
    until,
    logsBeginAt: since !== null && oldest !== null && since < new Date(oldest).setHours(0, 0, 0, 0) ? oldest : null,
    warnings: [
      ...audited.warnings.filter((each) => !outside.has(each)),
      ...(undated > 0 ? [warning("undated-requests", null, null, undated)] : []),
    ],
  };
}
