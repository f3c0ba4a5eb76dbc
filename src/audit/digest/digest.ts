import type { PointWorth } from "../../advice/advise.js";
import type { AdviceRow, Site } from "../../advice/adviser.js";
import type { Breakdown } from "../../aggregator/breakdown.js";
import type { PriceSources } from "../../aggregator/prices.js";
import { sumSpend } from "../../aggregator/spend.js";
import { flatMap, largest, smallest, sumBy } from "../../base/lists.js";
import { durationOf, isoTime, type Period } from "../../base/time.js";
import type { ClientDifference, WhatIf } from "../../model/advice-schema.js";
import type { LimitHit, LimitReading } from "../../model/limits.js";
import { isNamedBy } from "../../model/model-names.js";
import { isSameType } from "../../model/policy.js";
import type { Agent, Spend, Taken, UnloggedSpend, WindowShare } from "../../model/report-schema.js";
import type { AgentLog } from "../../model/session.js";
import type { Check, Finding, Fit, GuardAction, Warning } from "../../model/verdict-schema.js";
import type { Activity } from "./activity.js";

/**
 * How much a digest says. Each depth has all that the one before has.
 * `spend` has costs and verdicts, `advice` adds the breakdown and the advisers' sums,
 * `activity` stands apart: it is `spend` with the time and cost of each request, to share a window out by.
 * `agents` adds what a report says of each agent, and `requests` adds each agent's ladders and requests.
 */
export type Depth = "spend" | "activity" | "advice" | "agents" | "requests";

/** What a period or a filter can tell apart. Times are in milliseconds. */
export interface CellKey {
  model: string;
  branch?: string;
  skill?: string;
  /** Absent where the logs have no time. */
  from?: number;
}

/** Requests in a row, with no pause between them, that share their model, branch, skill, effort and local hour. */
export interface Cell extends CellKey {
  effort?: string;
  /** The time of its last request. */
  to?: number;
  /** When the agent was at work on them, by estimate. */
  work?: Period;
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
export interface AgentDigest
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
  unlogged?: (CellKey & UnloggedSpend)[];
  cells: Cell[];
  /** From the depth `agents`: the rest of what a report says of it. */
  details?: Omit<Agent, keyof AgentDigest | "durationMs">;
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
  runs: AgentDigest[];
  /** The launches whose transcript is missing. They have no cells. */
  lostRuns?: AgentDigest[];
  /** Where advice for it would apply. */
  site?: Site;
  /** Its prices are not the list's. */
  prices?: PriceSources;
  /** Its logs do not say which skill a request was made under. */
  lacksSkills?: boolean;
  /** At the depth `activity`, with the log folder that says whose it is. */
  activity?: Activity & { folder: string };
  /** Of each window, only the first and the highest. */
  limitReadings?: LimitReading[];
  /** These two depend on the account's other sessions, so they are never cached: `windowSharerOf` adds them. */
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
  const isOverdue = ({ runningUntil = Number.POSITIVE_INFINITY }: AgentDigest): boolean => now >= runningUntil;
  return { ...digest, runs: digest.runs.map((run) => (isOverdue(run) ? { ...run, outcome: "unknown" } : run)) };
}

/** An agent as a report has it, from a digest of the depth `agents` or more. */
export function agentOf(run: AgentDigest): Agent {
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

export function typeOfAgent({ role, type }: Pick<AgentDigest, "role" | "type">): string | null {
  return role === "main" || role === "unattributed" ? role : type;
}

export function hasFinding({ findings }: AgentDigest, subject: Finding["subject"]): boolean {
  return findings?.some((finding) => finding.subject === subject) ?? false;
}

/** A period, with both its ends, and filters. */
export interface Selection {
  since?: number;
  until?: number;
  /** `main` is the main conversation. */
  type?: string;
  /** A model or a family. */
  model?: string;
  branch?: string;
  skill?: string;
  /** Whose sessions, as `save --source` labelled them. */
  source?: string;
  /** Only the agents of these workflows: each a name, or the start of a run's id. */
  workflows?: readonly string[];
}

/** The part of a run that a selection takes. */
export interface Slice {
  run: AgentDigest;
  cells: readonly Cell[];
  spend: Spend;
}

/** The part of a session that a selection takes. */
export interface Selected {
  session: Digest;
  selection: Selection;
  slices: Slice[];
  lostRuns: AgentDigest[];
  /** Requests that a period leaves out because they have no time. */
  undated: number;
}

export function isBounded({ since, until }: Selection): boolean {
  return since !== undefined || until !== undefined;
}

/** Whether it takes only some of a session's agents or requests. */
export function isFiltered({ type, model, branch, skill, workflows }: Selection): boolean {
  return (type ?? model ?? branch ?? skill ?? workflows) !== undefined;
}

export function isInWorkflow({ workflow }: AgentDigest, nameOrId: string): boolean {
  return workflow?.name === nameOrId || (nameOrId.startsWith("wf_") && workflow?.id.startsWith(nameOrId) === true);
}

export function isInPeriod(time: number | undefined, selection: Selection): boolean {
  if (time === undefined) return !isBounded(selection);
  return time >= (selection.since ?? time) && time <= (selection.until ?? time);
}

function passesFilters({ model, branch, skill }: CellKey, selection: Selection, { remaps }: Digest): boolean {
  if (selection.skill !== undefined && skill !== selection.skill) return false;
  if (selection.branch !== undefined && branch !== selection.branch) return false;
  return selection.model === undefined || isNamedBy(model, selection.model, remaps && new Map(remaps));
}

export function takes(position: CellKey, { selection, session }: Pick<Selected, "selection" | "session">): boolean {
  return isInPeriod(position.from, selection) && passesFilters(position, selection, session);
}

export function sliceOf(run: AgentDigest, cells: readonly Cell[] = run.cells): Slice {
  const [only] = cells;
  if (only && cells.length === 1 && !run.missingLogs) return { run, cells, spend: only.spend };
  const spend = sumSpend(cells, (cell) => cell.spend);
  spend.missingLogs = run.missingLogs ?? 0;
  return { run, cells, spend };
}

/** A cell goes by its first request: where a period `cutsThrough` one, the digest has to be made anew. */
export function select(session: Digest, selection: Selection = {}): Selected {
  const selected: Selected = { session, selection, slices: [], lostRuns: [], undated: 0 };
  const { type, model, branch, skill, source, workflows } = selection;
  if (source !== undefined && session.source !== source) return selected;
  const takesAnyRequest = (model ?? branch ?? skill) === undefined;
  const takesAllCells = takesAnyRequest && !isBounded(selection);
  const isOfKind = (run: AgentDigest): boolean =>
    (type === undefined || isSameType(typeOfAgent(run), type)) &&
    (!workflows || workflows.some((name) => isInWorkflow(run, name)));
  // A run can begin, or hit a limit, with no request to show for it.
  const isIdleInPeriod = ({ cells, startedAt, limitHits = [] }: AgentDigest): boolean =>
    takesAnyRequest &&
    ((cells.length === 0 && isInPeriod(startedAt, selection)) ||
      limitHits.some(({ time }) => isInPeriod(time, selection)));
  selected.lostRuns = session.lostRuns?.filter((run) => isOfKind(run) && isIdleInPeriod(run)) ?? [];

  for (const run of session.runs) {
    if (!isOfKind(run)) continue;
    if (takesAllCells) {
      selected.slices.push(sliceOf(run));
      continue;
    }
    const cells = run.cells.filter((cell) => takes(cell, selected));
    if (cells.length > 0 || isIdleInPeriod(run)) selected.slices.push(sliceOf(run, cells));
    if (!isBounded(selection)) continue;
    const undated = run.cells.filter((cell) => cell.from === undefined && passesFilters(cell, selection, session));
    selected.undated += sumBy(undated, ({ spend }) => spend.requests);
  }
  return selected;
}

export function hitsOf({ runs }: Digest): LimitHit[] {
  return flatMap(runs, ({ limitHits = [] }) => limitHits);
}

/** From the first thing that a session did or saw to the last. */
export function spanOf(session: Digest): Period {
  const signs = [...hitsOf(session), ...(session.limitReadings ?? [])];
  const times = [session.startedAt, session.endedAt, ...signs.map(({ time }) => time)];
  return { from: smallest(times) ?? 0, to: largest(times) ?? 0 };
}

/** No period that begins later takes anything of it. What has no time, or could not be read, may lie in any. */
export function lastMomentOf(session: Digest): number {
  const runs = [...session.runs, ...(session.lostRuns ?? [])];
  const cells = flatMap(runs, ({ cells, unlogged = [] }): (CellKey & { to?: number })[] => [...cells, ...unlogged]);
  const isUnread = session.warnings.some(({ kind }) => kind === "unreadable-file");
  const ends = cells.map(({ from, to }) => to ?? from ?? Number.MAX_SAFE_INTEGER);
  return isUnread
    ? Number.MAX_SAFE_INTEGER
    : (largest([spanOf(session).to, ...ends, ...runs.map((run) => run.startedAt)]) ?? 0);
}

/** The first moment of a period, and the first after it. */
export function cutsOf({ since, until }: Selection): number[] {
  return [...(since === undefined ? [] : [since]), ...(until === undefined ? [] : [until + 1])];
}

export function cutsThrough({ runs }: Digest, cuts: readonly number[]): boolean {
  const isCut = ({ from = 0, to = 0 }: Pick<Cell, "from" | "to">): boolean =>
    cuts.some((cut) => from < cut && cut <= to);
  return cuts.length > 0 && runs.some(({ cells }) => cells.some((cell) => isCut(cell.advice ?? cell)));
}
