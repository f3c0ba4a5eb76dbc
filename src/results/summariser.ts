import { smallest } from "../base/lists.js";
import { DAY_MS } from "../base/time.js";
import type { Digest } from "../digest/digest.js";
import type { Totals } from "../digest/fold.js";
import { fold, noTotals, strayFaultsOf, totalOf } from "../digest/fold.js";
import { isoTime } from "../digest/local-time.js";
import type { ModelGroup } from "../digest/schema.js";
import type { Selected, Selection } from "../digest/select.js";
import { select } from "../digest/select.js";
import { adviceFrom } from "../insight/advice/advise.js";
import type { Advice } from "../insight/schema.js";
import type { Breakdown } from "../spend/breakdown.js";
import { breakdownOf } from "../spend/breakdown.js";
import type { Spend, UnloggedSpend } from "../spend/schema.js";
import { withMissingLogs } from "../spend/spend.js";
import type { Finding } from "../verdict/schema.js";
import type { Circumstances } from "./basis.js";
import { basisOf } from "./basis.js";
import type { Grouping } from "./groupings.js";
import type { RankOptions, SortKey } from "./ranking.js";
import { sortKeyOf } from "./ranking.js";
import type { Basis, Endings, Tally } from "./schema.js";
import type { Rest, SummaryRow } from "./summary-rows.js";
import { RowTable, rowOf } from "./summary-rows.js";

export interface Layout extends RankOptions {
  /** One grouping or two. The default is by type. */
  by?: readonly Grouping[];
  /** Adds `charts`. */
  detail?: boolean;
}

export interface Summary extends Basis {
  kind: "summary";
  by: readonly Grouping[];
  sort?: SortKey;
  filters: Pick<Selection, "type" | "model" | "branch" | "source"> & { workflow?: string };
  period: {
    since: string | null;
    until: string | null;
    /** When the oldest log begins, if the period reaches back past it. */
    logsBeginAt: string | null;
    /** Of the requests that were counted. */
    firstAt: string | null;
    lastAt: string | null;
  };
  sessions: number;
  total: Spend;
  breakdown: Breakdown;
  /** Null where there was none. */
  main: SummaryRow | null;
  subagents: SummaryRow | null;
  helpers: SummaryRow | null;
  tally: Tally;
  endings: Endings;
  rows: SummaryRow[];
  /** The rows that `top` left out, added up. */
  rest?: Rest;
  groups: ModelGroup[];
  findings: Finding[];
  advice: Advice[];
  missingOutput?: Totals["missingOutput"];
  unlogged?: UnloggedSpend;
  /** This user's sessions that Claude Code will soon delete, and that nothing has saved. */
  expiring?: { sessions: number; keptDays: number };
  charts?: { byDayAndModel: SummaryRow[]; byType: SummaryRow[] };
}

const WARNING_DAYS = 7;

/** Takes in digests one by one, and keeps only sums. It touches no disk, so a page can run it too. */
export class Summariser {
  readonly #selection: Selection;
  readonly #layout: Layout;
  readonly #totals = noTotals();
  readonly #table: RowTable;
  readonly #charts: RowTable[];
  #oldest: number | null = null;
  #expiring: Summary["expiring"];

  constructor(selection: Selection, layout: Layout) {
    this.#selection = selection;
    this.#layout = layout;
    this.#table = new RowTable(layout.by?.length ? layout.by : ["type"]);
    this.#charts = layout.detail ? [new RowTable(["day", "model"]), new RowTable(["type"])] : [];
  }

  /** Returns what it took of the session. */
  add(session: Digest): Selected {
    const selected = select(session, this.#selection);
    fold(this.#totals, selected);
    for (const table of [this.#table, ...this.#charts]) table.add(selected);
    this.#oldest = smallest([this.#oldest, session.startedAt]);
    const { unsavedKeptDays: keptDays, endedAt } = session;
    if (keptDays !== undefined && endedAt !== undefined && Date.now() - endedAt > (keptDays - WARNING_DAYS) * DAY_MS) {
      this.#expiring = { sessions: (this.#expiring?.sessions ?? 0) + 1, keptDays };
    }
    return selected;
  }

  finish(circumstances: Circumstances): Summary {
    const totals = this.#totals;
    const { since, until, type, model, branch, source, workflows } = this.#selection;
    const total = totalOf(totals, circumstances.warnings);
    const rowOfRole = (role: keyof Totals["roles"], missingLogs = 0): SummaryRow | null => {
      const sums = totals.roles[role];
      return sums.runs > 0 ? rowOf({ ...sums, spend: withMissingLogs(sums.spend, missingLogs) }, total.costUsd) : null;
    };
    const [byDayAndModel, byType] = this.#charts.map((chart) => chart.rows(total.costUsd).rows);
    const oldest = this.#oldest;
    const reachesPastLogs = since !== undefined && oldest !== null && since < new Date(oldest).setHours(0, 0, 0, 0);
    return {
      kind: "summary",
      ...basisOf(totals, circumstances),
      by: this.#table.by,
      sort: sortKeyOf(this.#layout),
      filters: { type, model, branch, source, workflow: workflows?.join(", ") },
      period: {
        since: isoTime(since),
        until: isoTime(until),
        logsBeginAt: isoTime(reachesPastLogs ? oldest : null),
        firstAt: isoTime(totals.firstAt),
        lastAt: isoTime(totals.lastAt),
      },
      sessions: totals.sessions,
      total,
      breakdown: breakdownOf(totals.parts),
      main: rowOfRole("main"),
      subagents: rowOfRole("subagent", strayFaultsOf(totals, circumstances.warnings)),
      helpers: rowOfRole("helper"),
      groups: totals.groups.sorted(),
      tally: totals.tally,
      endings: totals.endings,
      ...this.#table.rows(total.costUsd, this.#layout),
      findings: totals.findings.merged(),
      advice: adviceFrom(totals.advice, total.costUsd),
      missingOutput: totals.missingOutput,
      unlogged: totals.unlogged,
      expiring: this.#expiring,
      charts: byDayAndModel && byType && { byDayAndModel, byType },
    };
  }
}
