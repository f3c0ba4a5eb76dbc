import type { Warning } from "../base/warning-schema.js";
import type { AdviceRow, Site } from "../insight/advice/sums.js";
import type { Activity } from "../insight/limits/activity.js";
import type { WindowShare } from "../insight/limits/schema.js";
import type { PointWorth } from "../insight/limits/worth.js";
import type { ClientDifference, WhatIf } from "../insight/schema.js";
import type { GuardAction } from "../model/guard.js";
import type { LimitHit, LimitReading } from "../model/limits.js";
import type { AgentLog } from "../model/session.js";
import type { Breakdown } from "../spend/breakdown.js";
import type { Spend, UnloggedSpend } from "../spend/schema.js";
import type { Check, Finding, Fit } from "../verdict/schema.js";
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
  /** These two depend on the account's other sessions, so they are never cached: `addWindowShares` sets them. */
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
  /** One for each run. */
  agents: Agent[];
  guardActions: GuardAction[];
  whatIf?: WhatIf;
  clientCostUsd?: number;
  clientDifference?: ClientDifference;
}

/** An agent that has been silent for too long is no longer taken to be at work. Changes the digest in place. */
export function asOf(now: number, digest: Digest): Digest {
  digest.runs.forEach((run, index) => {
    if (run.runningUntil === undefined || now < run.runningUntil) return;
    run.outcome = "unknown";
    const agent = digest.details?.agents[index];
    if (agent) agent.outcome = "unknown";
  });
  return digest;
}

export function typeOfRun({ role, type }: Pick<RunDigest, "role" | "type">): string | null {
  return role === "main" || role === "unattributed" ? role : type;
}

export function hasFinding({ findings }: RunDigest, subject: Finding["subject"]): boolean {
  return findings?.some((finding) => finding.subject === subject) ?? false;
}
