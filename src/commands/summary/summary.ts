import { dirname } from "node:path";
import { isAboutModel, withSavingPoints } from "../../advice/advise.js";
import { digestsIn, selectionOf } from "../../audit/find/filters.js";
import { findScope, readHistory } from "../../audit/find/scope.js";
import { type Found, findAll, type Targets } from "../../audit/find/targets.js";
import { periodOf } from "../../audit/history.js";
import { USUAL_KEPT_DAYS } from "../../audit/judge.js";
import { isNearExpiry, Summariser, type Summary, type SummaryOptions } from "../../audit/sums/summariser.js";
import { environmentOf } from "../../base/environment.js";
import { isWithin, statOf } from "../../base/files.js";
import { fiveHourReadingsOf, recentPointWorth } from "../../limits/account.js";
import type { LimitReading } from "../../model/limits.js";
import { configLoader, leaveUnread } from "../../verdict/config/claude-config.js";
import { SettingsView } from "../../verdict/settings-view.js";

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
  if (history.hasLeftOut) summary.expiring = expiringAmong(found, options);
  if (!summary.advice.some(isAboutModel)) return summary;
  const worth = await recentPointWorth(readings, found, options);
  return { ...summary, advice: withSavingPoints(summary.advice, worth) };
}

/** The oldest sessions go first, and a period leaves them unread. So this goes by the names and dates of files. */
function expiringAmong({ files, saved, index }: Found, options: SummaryOptions): Summary["expiring"] {
  const { projectsFolder } = index.search;
  const config = configLoader(environmentOf(options.env), leaveUnread)({ configFolder: dirname(projectsFolder) });
  const keptDays = new SettingsView(config.settings).setting("cleanupPeriodDays") ?? USUAL_KEPT_DAYS;
  const savedNames = new Set(saved?.files.map(({ kind, sessionName }) => kind === "saved" && sessionName));
  const expiring = files.filter(({ kind, agentName, sessionName, path }) => {
    const isUnsaved =
      kind === "transcript" && !agentName && !savedNames.has(sessionName) && isWithin(path, projectsFolder);
    return isUnsaved && isNearExpiry(statOf(path)?.mtimeMs, keptDays);
  });
  return config.isOwn && expiring.length > 0 ? { sessions: expiring.length, keptDays } : undefined;
}
