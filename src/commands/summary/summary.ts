import { isAboutModel, withSavingPoints } from "../../advice/advise.js";
import { digestsIn, selectionOf } from "../../audit/find/filters.js";
import { findScope, readHistory } from "../../audit/find/scope.js";
import { findAll, type Targets } from "../../audit/find/targets.js";
import { periodOf } from "../../audit/history.js";
import type { SummaryOptions } from "../../audit/sums/summariser.js";
import { Summariser, type Summary } from "../../audit/sums/summariser.js";
import { fiveHourReadingsOf, recentPointWorth } from "../../limits/account.js";
import type { LimitReading } from "../../model/limits.js";

/** Where the money went across sessions. With no target: every project. */
export async function summary(targets: Targets = [], options: SummaryOptions = {}): Promise<Summary> {
  const { found, workflows } = await findScope(targets, options, findAll);
  const selection = selectionOf({ ...options, workflows });
  const history = await readHistory(found, options, { depth: "advice", ...periodOf(selection) });
  const summariser = new Summariser(selection, options);
  const readings: LimitReading[] = [];
  for await (const session of digestsIn(history, selection)) {
    if (summariser.add(session).slices.length > 0) readings.push(...fiveHourReadingsOf(session));
  }
  const summary = summariser.finish(history);
  if (!summary.advice.some(isAboutModel)) return summary;
  const worth = await recentPointWorth(readings, found, options);
  return { ...summary, advice: withSavingPoints(summary.advice, worth) };
}
