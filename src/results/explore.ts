import { distinct, flatMap } from "../base/lists.js";
import { fold, noTotals, totalOf } from "../digest/fold.js";
import { isoTime, localCalendar } from "../digest/local-time.js";
import { cutsOf, select } from "../digest/select.js";
import { readHistory } from "../history/history.js";
import type { Found } from "../logs/find/targets.js";
import { Redactor } from "../store/redact.js";
import { GROUPINGS } from "./groupings.js";
import { selectionOf } from "./period.js";
import type { Session } from "./schema.js";
import { reportSchema } from "./schema.js";
import { sessionOf } from "./session.js";
import { Summariser } from "./summariser.js";
import type { Summary, SummaryOptions } from "./summary.js";
import type { SummaryRow } from "./summary-rows.js";
import { RowTable } from "./summary-rows.js";

export interface ExploreOptions extends SummaryOptions {
  redact?: boolean;
}

/** A session in a list, and the means to get all of it. */
export interface ExploredSession
  extends Pick<Session, "id" | "title" | "source" | "project" | "startedAt" | "total" | "tally"> {
  /** The local days on which it spent something. */
  days: string[];
  /** Its agents that have a finding. */
  flaggedIds: string[];
  open(): Promise<Session>;
}

export interface History extends Summary {
  days: SummaryRow[];
}

/** For any part of a report or a summary. */
export function resultRedactor(): Redactor {
  return new Redactor({ schemas: [reportSchema], words: ["summary", ...GROUPINGS], blank: null });
}

/** A history, with a visit to each of its sessions. */
export async function explore(
  found: Found,
  options: ExploreOptions,
  visit: (session: ExploredSession) => Promise<void>,
): Promise<History> {
  const selection = selectionOf(options);
  const history = await readHistory(found, options, { depth: "advice", cuts: cutsOf(selection) });
  const redactor = options.redact ? resultRedactor() : undefined;
  const shared = <Value>(value: Value): Value => redactor?.redacted(value) ?? value;
  const summariser = new Summariser(selection, options);
  const days = new RowTable(["day"]);
  const calendar = localCalendar();
  for await (const session of history.digests()) {
    const selected = summariser.add(session);
    if (selected.slices.length === 0) continue;
    days.add(selected);
    redactor?.hideNamesOf(session.runs, []);
    const totals = fold(noTotals(), selected);
    const cells = flatMap(selected.slices, (slice) => slice.cells);
    const brief = {
      id: session.id,
      title: session.title,
      source: session.source,
      project: session.cwd ?? null,
      startedAt: isoTime(session.startedAt),
      total: totalOf(totals),
      tally: totals.tally,
      flaggedIds: flatMap(totals.findings.merged(), (finding) => finding.agentIds),
      days: distinct(cells.map(({ from }) => (from === undefined ? null : calendar(from).day))),
    };
    const open = async (): Promise<Session> => {
      const whole = sessionOf(select(await history.deepen(session, "requests")));
      redactor?.hideNamesOf(session.runs, whole.guardActions);
      return shared(whole);
    };
    await visit({ ...shared(brief), open });
  }
  const summary = summariser.finish(history);
  return shared({ ...summary, days: days.rows(summary.total.costUsd).rows });
}
