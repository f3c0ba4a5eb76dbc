import { spendOf } from "../../aggregator/charge.js";
import { sumSpend } from "../../aggregator/spend.js";
import { activityOf } from "../../audit/digest/activity.js";
import { type AgentDigest, type Digest, select } from "../../audit/digest/digest.js";
import { recordsFolderOf } from "../../audit/options.js";
import { type BudgetResult, measureBudgets, subagentsOf } from "../../audit/sums/budgets.js";
import { fold, noTotals, totalOf } from "../../audit/sums/fold.js";
import { modelGroupOf } from "../../audit/sums/model-groups.js";
import { flatMap, sortBy } from "../../base/lists.js";
import { keepReading } from "../../inputs/records/read.js";
import { fiveHourReadingsOf, sharedWindowsOf, takenBySubagents } from "../../limits/account.js";
import { type Shares, takenBy } from "../../limits/share-out.js";
import type { LimitReading } from "../../model/limits.js";
import type { ModelGroup, Spend, Taken } from "../../model/report-schema.js";
import { MODULE_VARIABLE } from "../../model/session.js";
import { printable } from "../../table/safe-text.js";
import { countsText, type Glance, statusText } from "../words.js";
import type { LiveContext, LiveSession } from "./context.js";
import type { HookEvent } from "./event.js";

const RATE_WINDOW_MS = 5 * 60_000;

/** A session at this moment. */
export interface Status {
  sessionId: string;
  title?: string;
  /** Subagents: those that are running first, and then the dearest. */
  agents: (AgentDigest & ModelGroup)[];
  subagents: Spend;
  /** The five-hour window that is open, and the points that the subagents took of it. */
  window?: { usedPercent: number; taken?: Taken };
}

export interface WatchStatus extends Status {
  total: Spend;
  /** Over the last five minutes. */
  usdPerMinute: number;
  budgets: BudgetResult[];
}

export function statusOf(session: Digest): Status {
  const agents = subagentsOf(session).map((slice) => ({ ...slice.run, ...modelGroupOf(slice) }));
  return {
    sessionId: session.id,
    title: session.title,
    agents: sortBy(agents, ({ outcome, total }) => [Number(outcome !== "running"), -total.costUsd]),
    subagents: sumSpend(agents, (agent) => agent.total),
  };
}

export function watchStatusOf({ digest, log, prices, policy }: LiveSession, now: number): WatchStatus {
  const recent = flatMap(log.agents, ({ requests }) => requests.filter(({ time = 0 }) => time > now - RATE_WINDOW_MS));
  const minutes = Math.max(1, Math.min(RATE_WINDOW_MS, now - (digest.startedAt ?? 0)) / 60_000);
  return {
    ...statusOf(digest),
    total: totalOf(fold(noTotals(), select(digest))),
    usdPerMinute: spendOf(recent, prices).costUsd / minutes,
    budgets: measureBudgets(digest, policy),
  };
}

/** The plugin's module takes its own readings. A disk that is full costs the reading, and not the line. */
export function keepReadings(event: HookEvent): void {
  if (event.limits.length === 0 || process.env[MODULE_VARIABLE] === event.sessionId) return;
  try {
    keepReading(recordsFolderOf({}), event);
  } catch {}
}

async function windowsWith(
  readings: readonly LimitReading[],
  { log, found, prices }: LiveSession,
  { options }: LiveContext,
): Promise<Shares[]> {
  if (readings.length === 0) return [];
  return sharedWindowsOf(readings, found, options, { ids: [], known: [activityOf(log, prices)] });
}

/** Of the five-hour window. Undefined where no two readings lie around a request of theirs. */
export async function pointsTakenBy(
  agentIds: readonly string[],
  session: LiveSession,
  context: LiveContext,
): Promise<Taken | undefined> {
  return takenBy(await windowsWith(fiveHourReadingsOf(session.digest), session, context), session.log.id, agentIds);
}

export async function currentWindowOf(session: LiveSession, context: LiveContext): Promise<Status["window"]> {
  const open = fiveHourReadingsOf(session.digest).filter(({ resetsAt }) => (resetsAt ?? 0) > Date.now());
  const window = (await windowsWith(open, session, context)).at(-1);
  return window && { usedPercent: window.used, taken: takenBySubagents([window], session.digest) };
}

function glanceAt({ agents, subagents, window }: Status): Glance {
  const running = agents.filter(({ outcome }) => outcome === "running").length;
  const wrong = agents.filter(({ fit }) => fit?.state === "wrong");
  return {
    running,
    done: agents.length - running,
    spend: subagents,
    wrong: wrong[0] && { ...wrong[0], shouldBe: wrong[0].fit?.expected ?? "" },
    wrongCount: wrong.length,
    window,
  };
}

export function countsOf(status: Status): string {
  const { running, done } = glanceAt(status);
  return countsText(running, done);
}

/** Empty until a subagent has run. */
export function statusLine(status: Status, columns: number): string {
  if (status.agents.length === 0) return "";
  const letters = [...printable(statusText(glanceAt(status)))];
  return letters.length > columns ? `${letters.slice(0, columns - 1).join("")}…` : letters.join("");
}
