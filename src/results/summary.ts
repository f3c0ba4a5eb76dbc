import { cutsOf } from "../digest/select.js";
import { isAboutModel, withSavingPoints } from "../insight/limits/worth.js";
import type { Targets } from "../logs/find/piped.js";
import { findAll } from "../logs/find/targets.js";
import type { LimitReading } from "../model/limits.js";
import type { ScopeOptions } from "./period.js";
import { selectionOf } from "./period.js";
import { digestsIn, findScope, readHistory } from "./scope.js";
import type { Layout, Summary } from "./summariser.js";
import { Summariser } from "./summariser.js";
import { fiveHourReadingsOf, recentPointWorth } from "./window-share.js";

export type { Summary };

export interface SummaryOptions extends ScopeOptions, Layout {}

/** Where the money went across sessions. With no target: every project. */
export async function summary(targets: Targets = [], options: SummaryOptions = {}): Promise<Summary> {
  const { found, workflows } = await findScope(targets, options, findAll);
  const selection = selectionOf({ ...options, workflows });
  const history = await readHistory(found, options, { depth: "advice", cuts: cutsOf(selection) });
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
