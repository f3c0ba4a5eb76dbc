import type { Warning } from "../base/warning-schema.js";
import type { AdviceRow, Site } from "../insight/advice/sums.js";
import type { Activity } from "../insight/limits/activity.js";
import type { Taken, WindowShare } from "../insight/limits/schema.js";
import type { PointWorth } from "../insight/limits/worth.js";
import type { ClientDifference, WhatIf } from "../insight/schema.js";
import type { GuardAction } from "../model/guard-schema.js";
import type { LimitHit, LimitReading } from "../model/limits.js";
import type { AgentLog } from "../model/session.js";
import type { Breakdown } from "../spend/breakdown.js";
import type { Spend, UnloggedSpend } from "../spend/schema.js";
import type { Check, Finding, Fit } from "../verdict/schema.js";
import { durationOf, isoTime } from "./local-time.js";
import type { Agent } from "./schema.js";

/**
 * How much a digest says. Each depth has all that the one before has.
 * `spend` has costs and verdicts, `advice` adds the breakdown and the advisers' sums,
 * `activity` stands apart: it is `spend` with the time and cost of each request, to share a window out by.
 * `agents` adds what a report says of each agent, and `requests` adds each agent's ladders and requests.
 */
export type Depth = "spend" | "activity" | "advice" | "agents" | "requests";

/** What a period or a filter can tell apart. Times are in milliseconds. */
export interface Position {
  model: string;
  branch?: string;
  /** Absent where the logs have no time. */
  from?: number;
}

/** Requests in a row that share their model, branch, effort and local hour. */
export interface Cell extends Position {
  effort?: string;
  /** The time of its last request. */
  to?: number;
  spend: Spend;
  parts?: Breakdown;
  /** On the cell of an agent's first request: the part of `spend` that is its startup. */
  startup?: Spend;
  /** Its part in the extra cost of each of its run's findings. */
  extraUsd?: number[];
  /** The advisers' sums for this cell and for those of other runs that are always chosen with it, between these times. */
  advice?: { from?: number; to?: number; rows: AdviceRow[] };
}

/** One agent's run. A verdict is about all of it, whichever cells are chosen. */
export interface RunDigest
  extends Pick<
    AgentLog,
    | "id"
    | "role"
    | "type"
    | "description"
    | "parentId"
    | "workflow"
    | "outcome"
    | "runningUntil"
    | "failure"
    | "startedAt"
    | "endedAt"
  > {
  laterIds?: string[];
  /** A teammate whose call is lost: `type` is only the name that it was given. */
  typeIsName?: boolean;
  /** At the depth `requests`: the call that launched it. */
  callId?: string;
  /** Absent when it made no request. */
  startupTokens?: number;
  missingLogs?: number;
  /** Of unattributed spend: what is known to be the main conversation's. */
  mainUsd?: number;
  check?: Check;
  fit?: Fit;
  /** Absent when nothing was expected of it, or the logs cannot say. */
  meetsPolicy?: boolean;
  findings?: Finding[];
  /** What the evidence points to and does not settle. */
  suspicions?: Finding[];
  /** From the depth `agents`: its `default` or `unknown` verdict, in the shape of a finding. */
  entry?: Finding;
  limitHits?: LimitHit[];
  unlogged?: (Position & UnloggedSpend)[];
  cells: Cell[];
  /** From the depth `agents`: the rest of what a report says of it. */
  details?: Omit<Agent, keyof RunDigest | "durationMs">;
  /** What it took of the five-hour window. Like the session's share, it is never cached. */
  taken?: Taken;
}

/** All that is said of one session, priced and judged. It is plain JSON, and does not depend on the clock. */
export interface Digest {
  id: string;
  title?: string;
  /** Whose it is, as `save --source` labelled it. */
  source?: string;
  cwd?: string;
  /** The same for a checkout and its worktrees. */
  project: string;
  /** Someone else's, or another machine's: this one's config and account say nothing about it. */
  isForeign?: boolean;
  startedAt?: number;
  endedAt?: number;
  /** How many days Claude Code keeps its logs, if they are this user's and hold more than was saved. */
  unsavedKeptDays?: number;
  /** The newest Claude Code that ran in it. */
  build?: string;
  remaps?: [name: string, id: string][];
  /** In launch order, each under its parent. */
  runs: RunDigest[];
  /** The launches whose transcript is missing. They have no cells. */
  lostRuns?: RunDigest[];
  /** Where advice for it would apply. */
  site?: Site;
  /** Its prices are not the list's. */
  hasOwnPrices?: boolean;
  /** At the depth `activity`, with the log folder that says whose it is. */
  activity?: Activity & { folder: string };
  /** Of each window, only the first and the highest. */
  limitReadings?: LimitReading[];
  /** These two depend on the account's other sessions, so they are never cached: `withWindowShares` adds them. */
  windowShare?: WindowShare;
  pointWorth?: PointWorth[];
  warnings: Warning[];
  /** About the config and the records that it was judged by. Many sessions can share one. */
  setUpWarnings: Warning[];
  /** From the depth `agents`. */
  details?: SessionDetails;
}

export interface SessionDetails {
  version: string | null;

  guardActions: GuardAction[];
  whatIf?: WhatIf;
  clientCostUsd?: number;
  clientDifference?: ClientDifference;
}

/** An agent that has been silent for too long is no longer taken to be at work. */
export function asOf(now: number, digest: Digest): Digest {
  const isOverdue = ({ runningUntil = Number.POSITIVE_INFINITY }: RunDigest): boolean => now >= runningUntil;
  return { ...digest, runs: digest.runs.map((run) => (isOverdue(run) ? { ...run, outcome: "unknown" } : run)) };
}

/** An agent as a report has it, from a digest of the depth `agents` or more. */
export function agentOf(run: RunDigest): Agent {
  const { id, role, type, description, parentId, workflow, outcome, failure, fit, check, details, taken } = run;
  if (!details) throw new Error(`The digest of ${id} is too shallow to say more of it`);
  const times = { startedAt: isoTime(run.startedAt), durationMs: durationOf(run) };
  const window = { windowPoints: taken?.points, windowPointsAreFloor: taken?.isFloor || undefined };
  return {
    id,
    role,
    type,
    description,
    parentId,
    workflow,
    outcome,
    failure,
    ...times,
    fit,
    check,
    ...details,
    ...window,
  };
}

export function typeOfRun({ role, type }: Pick<RunDigest, "role" | "type">): string | null {
  return role === "main" || role === "unattributed" ? role : type;
}

export function hasFinding({ findings }: RunDigest, subject: Finding["subject"]): boolean {
  return findings?.some((finding) => finding.subject === subject) ?? false;
}
