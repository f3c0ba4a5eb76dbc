import { distinct, shareOf } from "../base/lists.js";
import { advise } from "../insight/advice/advise.js";
import type { Advice } from "../insight/schema.js";
import type { AgentLog } from "../logs/types.js";
import type { Spend } from "../spend/schema.js";
import { sumSpend } from "../spend/spend.js";
import { findingsOf } from "../verdict/findings.js";
import type { Finding } from "../verdict/schema.js";
import type { Grouping } from "./groupings.js";
import { basisOf } from "./load.js";
import { auditPeriod, type PeriodOptions } from "./period.js";
import type { Basis, Tally } from "./schema.js";
import { rowsBy, type SummaryRow } from "./summary-rows.js";
import { isoTime, tallyOf } from "./totals.js";

export interface SummaryOptions extends PeriodOptions {
  /** One grouping or two. The default is by type. */
  by?: readonly Grouping[];
  /** Adds `charts`. */
  detail?: boolean;
}

export interface Summary extends Basis {
  kind: "summary";
  by: readonly Grouping[];
  period: {
    since: string | null;
    until: string | null;
    /** When the oldest log begins, if the period reaches back past it. */
    logsBeginAt: string | null;
  };
  sessions: number;
  total: Spend;
  /** Null where there was none. */
  main: SummaryRow | null;
  subagents: SummaryRow | null;
  helpers: SummaryRow | null;
  tally: Tally;
  rows: SummaryRow[];
  findings: Finding[];
  advice: Advice[];
  charts?: { byDayAndModel: SummaryRow[]; byType: SummaryRow[] };
}

/** Where the money went across sessions. With no target: every project. */
export async function summary(targets: readonly string[] = [], options: SummaryOptions = {}): Promise<Summary> {
  const audited = await auditPeriod(targets, options);
  const { runs, prices } = audited;
  const by = options.by?.length ? options.by : (["type"] as const);
  const rows = rowsBy(by, runs, prices);
  const total = sumSpend(rows, (row) => row);
  const rowOfRole = (role: AgentLog["role"]): SummaryRow | null => {
    const [row] = rowsBy(
      [],
      runs.filter(({ log }) => log.role === role),
      prices,
    );
    return row ? { ...row, share: shareOf(row.costUsd, total.costUsd) } : null;
  };
  return {
    kind: "summary",
    ...basisOf(audited),
    by,
    period: { since: isoTime(audited.since), until: isoTime(audited.until), logsBeginAt: isoTime(audited.logsBeginAt) },
    sessions: distinct(runs.map((run) => run.session)).length,
    total,
    main: rowOfRole("main"),
    subagents: rowOfRole("subagent"),
    helpers: rowOfRole("helper"),
    tally: tallyOf(audited),
    rows,
    findings: findingsOf(runs, prices),
    advice: advise(runs, total.costUsd, prices, "counts"),
    charts: options.detail
      ? { byDayAndModel: rowsBy(["day", "model"], runs, prices), byType: rowsBy(["type"], runs, prices) }
      : undefined,
  };
}
