import { sumBy } from "../base/lists.js";
import { isSameType } from "../config/policy.js";
import { isNamedBy } from "../model/model-names.js";
import type { Spend } from "../spend/schema.js";
import { sumSpend } from "../spend/spend.js";
import type { Cell, Digest, Position, RunDigest } from "./digest.js";
import { typeOfRun } from "./digest.js";

/** A period, with both its ends, and filters. */
export interface Selection {
  since?: number;
  until?: number;
  /** `main` is the main conversation. */
  type?: string;
  /** A model or a family. */
  model?: string;
  branch?: string;
  /** Whose sessions, as `save --source` labelled them. */
  source?: string;
  /** Only the agents of these workflows: each a name, or the start of a run's id. */
  workflows?: readonly string[];
}

/** The part of a run that a selection takes. */
export interface Slice {
  run: RunDigest;
  cells: readonly Cell[];
  spend: Spend;
}

/** The part of a session that a selection takes. */
export interface Selected {
  session: Digest;
  selection: Selection;
  slices: Slice[];
  lostRuns: RunDigest[];
  /** Requests that a period leaves out because they have no time. */
  undated: number;
}

export function isBounded({ since, until }: Selection): boolean {
  return since !== undefined || until !== undefined;
}

/** Whether it takes only some of a session's agents or requests. */
export function isFiltered({ type, model, branch, workflows }: Selection): boolean {
  return (type ?? model ?? branch ?? workflows) !== undefined;
}

export function isInWorkflow({ workflow }: RunDigest, nameOrId: string): boolean {
  return workflow?.name === nameOrId || (nameOrId.startsWith("wf_") && workflow?.id.startsWith(nameOrId) === true);
}

export function isInPeriod(time: number | undefined, selection: Selection): boolean {
  if (time === undefined) return !isBounded(selection);
  return time >= (selection.since ?? time) && time <= (selection.until ?? time);
}

function passesFilters({ model, branch }: Position, selection: Selection, { remaps }: Digest): boolean {
  if (selection.branch !== undefined && branch !== selection.branch) return false;
  return selection.model === undefined || isNamedBy(model, selection.model, remaps && new Map(remaps));
}

export function takes(position: Position, { selection, session }: Pick<Selected, "selection" | "session">): boolean {
  return isInPeriod(position.from, selection) && passesFilters(position, selection, session);
}

export function sliceOf(run: RunDigest, cells: readonly Cell[] = run.cells): Slice {
  const [only] = cells;
  if (only && cells.length === 1 && !run.missingLogs) return { run, cells, spend: only.spend };
  const spend = sumSpend(cells, (cell) => cell.spend);
  spend.missingLogs = run.missingLogs ?? 0;
  return { run, cells, spend };
}

/** A cell goes by its first request: where a period `cutsThrough` one, the digest has to be made anew. */
export function select(session: Digest, selection: Selection = {}): Selected {
  const selected: Selected = { session, selection, slices: [], lostRuns: [], undated: 0 };
  const { type, model, branch, source, workflows } = selection;
  if (source !== undefined && session.source !== source) return selected;
  const takesAllCells = !isBounded(selection) && (model ?? branch) === undefined;
  const isOfKind = (run: RunDigest): boolean =>
    (type === undefined || isSameType(typeOfRun(run), type)) &&
    (!workflows || workflows.some((name) => isInWorkflow(run, name)));
  // A run can begin, or hit a limit, with no request to show for it.
  const isIdleInPeriod = ({ cells, startedAt, limitHits = [] }: RunDigest): boolean =>
    (model ?? branch) === undefined &&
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

/** The first moment of a period, and the first after it. */
export function cutsOf({ since, until }: Selection): number[] {
  return [...(since === undefined ? [] : [since]), ...(until === undefined ? [] : [until + 1])];
}

export function cutsThrough({ runs }: Digest, cuts: readonly number[]): boolean {
  const isCut = ({ from = 0, to = 0 }: Pick<Cell, "from" | "to">): boolean =>
    cuts.some((cut) => from < cut && cut <= to);
  return cuts.length > 0 && runs.some(({ cells }) => cells.some((cell) => isCut(cell.advice ?? cell)));
}
