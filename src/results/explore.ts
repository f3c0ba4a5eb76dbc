import { distinct, flatMap } from "../base/lists.js";
import { sumSpend, withMissingLogs } from "../spend/spend.js";
import { Redactor } from "../store/redact.js";
import { GROUPINGS } from "./groupings.js";
import type { Loaded } from "./load.js";
import type { Session } from "./schema.js";
import { reportSchema } from "./schema.js";
import { Scope } from "./scope.js";
import { sessionOf } from "./session.js";
import type { Summary, SummaryOptions } from "./summary.js";
import { summarize } from "./summary.js";
import type { SummaryRow } from "./summary-rows.js";
import { localDate, RowTable } from "./summary-rows.js";
import { addToTally, isoTime, lostLaunchesOf, noTally, startOf } from "./totals.js";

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
  /** Only good during the visit. */
  open(): Session;
}

export interface History extends Summary {
  days: SummaryRow[];
}

/** For any part of a report or a summary. */
export function resultRedactor(): Redactor {
  return new Redactor({ schemas: [reportSchema], words: ["summary", ...GROUPINGS], blank: null });
}

/** A history, with a visit to each of its sessions. */
export function explore(loaded: Loaded, options: ExploreOptions, visit: (session: ExploredSession) => void): History {
  const { prices } = loaded;
  const redactor = options.redact ? resultRedactor() : undefined;
  const shared = <Value>(value: Value): Value => redactor?.redacted(value) ?? value;
  const days = new RowTable(["day"], prices);
  const summary = summarize(loaded, new Scope(options), options, (session, runs, findings) => {
    const { id, title, saved, cwd = null, warnings } = session.log;
    days.add(runs);
    redactor?.hideNamesOf(session.log.agents, session.guardActions);
    const brief = {
      id,
      title,
      source: saved?.source,
      project: cwd,
      startedAt: isoTime(startOf(session.log)),
      total: withMissingLogs(
        sumSpend(runs, (run) => run.spend),
        lostLaunchesOf(session.log),
      ),
      tally: addToTally(noTally(), runs, warnings),
      flaggedIds: flatMap(findings, (finding) => finding.agentIds),
      days: distinct(flatMap(runs, ({ log }) => distinct(log.requests.map(({ time }) => localDate(time, "day"))))),
    };
    visit({ ...shared(brief), open: () => shared(sessionOf(session, runs, prices, true)) });
  });
  return shared({ ...summary, days: days.rows(summary.total.costUsd).rows });
}
